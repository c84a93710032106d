"""What a host sets beside a model's arguments."""

import hashlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import alive, eventually

from shellhelper import CommandTimeout, InvalidArguments, Shell

EVERY_BYTE = bytes(range(256))


def peak_mib(sh):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{sh.info()['pid']}/status").read_text())[1]) // 1024


def test_input_and_output_are_exact(sh):
    result = sh.run("cat; printf '\\377' >&2", input=EVERY_BYTE, raw=True)
    assert (result.stdout_raw, result.stderr_raw) == (EVERY_BYTE, b"\xff")
    assert sh.run("cat", input="é\n").stdout == "é\n"
    assert sh.run("cat", input="", raw=True).stdout_raw == b""
    assert sh.run("echo hi").stdout_raw is None


@pytest.mark.heavy
def test_a_large_input_takes_flat_memory(sh):
    data = os.urandom(1 << 20) * 100
    assert sh.run("sha256sum", input=data).stdout.split()[0] == hashlib.sha256(data).hexdigest()
    assert peak_mib(sh) < 40


def test_a_command_need_not_read_its_input(sh):
    assert sh.run("head -c 3", input=b"x" * (20 << 20)).stdout == "xxx"
    with pytest.raises(CommandTimeout):
        sh.run("sleep 100", input=b"x" * (20 << 20), timeout=0.2)


def test_a_calls_variables_are_its_own_and_stay_out_of_the_log(client, monkeypatch):
    monkeypatch.setenv("OLD", "old")
    with client(preset="coding", audit_log="audit") as sh:
        sh.run("PLAIN=plain")
        changed = sh.run(
            'echo "$NEW,${OLD-gone},$PLAIN"; NEW=$NEW$NEW', env={"NEW": "made-up", "OLD": None, "PLAIN": "p"}
        )
        assert changed.stdout == "made-up,gone,p\n"
        assert sh.run('echo "${NEW-gone},$OLD"').stdout == "gone,old\n"
    assert "made-up" not in Path("audit").read_text()


def test_the_cap_and_the_merge_are_for_one_call(sh):
    assert sh.run("seq 100000", max_output=1000).truncated
    assert not sh.run("seq 100000").truncated
    assert sh.run("echo a; echo b >&2", merge_streams=True).stdout == "a\nb\n"
    assert sh.run("echo a; echo b >&2").stdout == "a\n"


def test_every_ending_has_a_return_code(sh):
    assert [sh.run(command).return_code for command in ("true", "exit 3", "kill -TERM $$")] == [0, 3, 143]
    assert sh.call_tool("shell", {"command": "sleep 100", "timeout": 0.01}).result.return_code == 124
    assert sh.run("sleep 100", background=True).return_code is None


@pytest.mark.parametrize("name", ["input", "env", "max_output", "merge_streams", "raw", "for_program"])
def test_a_model_cannot_set_a_control(name):
    with Shell() as sh:
        assert isinstance(sh.call_tool("shell", {"command": "true", name: "1"}).error, InvalidArguments)


def test_a_session_takes_levers(sh):
    with sh.session(levers={"timeout": None, "jobs": False}, default_timeout=0.1) as sub:
        assert "out.log" in sub.call_tool("shell", {"command": "sleep 100"}).text


@pytest.mark.parametrize(
    ("ending", "survives"), [("sh.close()", True), ("pass", True), ("os.kill(os.getpid(), 9)", False)]
)
def test_kept_jobs_outlive_only_a_clean_close(ending, survives):
    agent = (
        "import os, shellhelper; sh = shellhelper.Shell(keep_jobs=True); "
        f"print(sh.info()['pid'], sh.run('sleep 100 & echo $!').stdout, flush=True); {ending}"
    )
    helper, service = map(int, subprocess.run([sys.executable, "-c", agent], capture_output=True).stdout.split())
    eventually(lambda: not alive(helper))
    assert alive(service) == survives
    if survives:
        os.kill(service, signal.SIGTERM)
