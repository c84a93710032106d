"""A program gets its command's whole and exact output, and a model gets it cut and masked."""

import os
import re
from pathlib import Path

import pytest
from test_controls import peak_mib

from shellhelper import ExecutionError, Shell

NUMBERS = "".join(f"{n}\n" for n in range(1, 20001))
SECRET = "made0up1secret2value3"


def test_a_program_gets_whole_output_and_a_model_a_marked_cut(sh):
    assert sh.run("seq 20000").stdout == NUMBERS
    cut = sh.call_tool("shell", {"command": "seq 20000"}).result
    assert cut.truncated
    [marker] = [line for line in cut.stdout.splitlines() if line and not line.isdigit()]
    assert "bytes cut" in marker


def test_a_programs_job_gives_whole_output(sh):
    job = sh.start("read go; seq 20000; read go; seq 20000")
    assert job.write("\n", until="^20000\n").stdout == NUMBERS
    last = job.write("\n")
    assert last.stdout + (sh.wait_any().stdout if last.cause == "running" else "") == NUMBERS


def test_an_operators_cap_holds_for_a_program_too():
    with Shell(max_output=1000) as sh:
        assert sh.run("seq 20000").truncated


@pytest.mark.parametrize(("settings", "masked"), [({}, False), ({"preset": "coding"}, True), ({"redact": ["A"]}, True)])
def test_a_program_gets_masks_only_for_values_and_only_if_asked(settings, masked, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    Path(".env").write_text("API_TOKEN=another0made1up2value\n")
    with Shell(**settings) as sh:
        streamed = []
        result = sh.run("echo $DB_PASSWORD; cat .env", on_output=lambda _, text: streamed.append(text))
        assert (SECRET not in result.stdout, "another0made" in result.stdout) == (masked, True)
        assert "".join(streamed) == result.stdout
        assert not re.search("made[01]up", result.text)
        assert not re.search(
            "made[01]up", sh.call_tool("shell", {"command": "echo $DB_PASSWORD; cat .env"}).result.stdout
        )


def test_the_presets_early_answers_are_not_for_a_program():
    stuck = "mkfifo gate; (sleep 2; echo opened >gate) >/dev/null & cat gate"
    with Shell(preset="coding", stall_time=0.1) as sh:
        assert sh.run(stuck).stdout == "opened\n"


@pytest.mark.heavy
@pytest.mark.parametrize("unit", [b"\1\1", b"\xff\xff", b"a\xff"], ids=["control", "bad", "mixed"])
def test_a_flood_is_cut_at_16_mib_and_takes_bounded_memory(unit):
    Path("flood").write_bytes(unit * (1 << 19))
    with Shell() as sh:
        result = sh.run("for i in $(seq 17); do cat flood; cat flood >&2; done", raw=True)
        assert peak_mib(sh) < 150
    assert result.truncated
    assert (len(result.stdout_raw), len(result.stderr_raw)) == (16 << 20, 16 << 20)
    assert "bytes cut" in result.stdout
    assert "bytes cut" in result.stderr


@pytest.mark.parametrize("options", [{}, {"launcher": ["env"], "install": True}], ids=["here", "behind a launcher"])
def test_commands_files_and_sessions_start_in_cwd(client, options, tmp_path):
    project = tmp_path / "my project"
    (project / "sub").mkdir(parents=True)
    with client(cwd=Path("my project"), **options) as sh:
        sh.write_file("file", "text")
        assert sh.run("pwd; cat file").stdout == f"{project}\ntext"
        assert sh.session(cwd="sub").run("pwd").stdout == f"{project}/sub\n"
        os.chdir("/")
        assert sh.call_tool("shell", {"command": f"kill -KILL {sh.info()['pid']}; sleep 100"}).is_error
        assert sh.run("pwd").stdout == f"{project}\n"


def test_a_cwd_that_is_missing_is_named(client):
    with pytest.raises(ExecutionError, match=r"cwd = .*no-such-folder"), client(cwd="no-such-folder"):
        pass
