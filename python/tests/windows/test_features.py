"""The features that every system has, where Windows could make them go wrong."""

import ctypes
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from family import PATIENCE, PYTHON, Watched

from shellhelper import ExecutionError, Shell
from shellhelper._binary import find_binary


def trustees(path):
    """Whom the access list of path names, apart from the system."""
    text, rights, dacl = ctypes.c_wchar_p(), ctypes.c_void_p(), 4
    api = ctypes.windll.advapi32
    assert api.GetNamedSecurityInfoW(str(path), 1, dacl, None, None, None, None, ctypes.byref(rights)) == 0
    assert api.ConvertSecurityDescriptorToStringSecurityDescriptorW(rights, 1, dacl, ctypes.byref(text), None)
    return set(re.findall(r";([^;]+)\)", text.value)) - {"SY"}


def test_names_of_variables_match_in_any_case():
    names = {"OpenAI_Api_Key": "made-up-key", "My_Token": "made-up-token", "Kept_One": "kept", "Git_Editor": "vi"}
    # os.environ would put the names in capitals.
    launch = f"import os, subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], env=dict(os.environ, **{names})))"
    settings = {"env_deny": ["openai_*", "KEPT_*"], "env_allow": ["kept_one"], "redact": ["MY_TOKEN"]}
    with Shell(launcher=[PYTHON, "-c", launch, find_binary()], **settings) as sh:
        result = sh.run(
            '"$env:OPENAI_API_KEY|$env:my_token|$env:KEPT_ONE|$env:GIT_EDITOR|$env:PAGER|$env:EDITOR"; exit 1',
            env={"pager": "mine", "Editor": None},
        )
    assert result.stdout == "|[redacted $My_Token]|kept||mine|\r\n"
    assert "OpenAI_Api_Key is set for the agent, but withheld" in result.text


def test_folders_may_have_drives_spaces_and_either_slash(sh, folder):
    inner = folder / "a [b]"
    inner.mkdir()
    for cwd in (inner.as_posix(), str(inner)[2:]):
        assert sh.run("$PWD.Path", cwd=cwd).stdout == f"{inner}\r\n"
    assert sh.run("$PWD.Path", cwd="~\\").stdout == f"{Path.home()}\r\n"
    Path("file").touch()
    for cwd in ("file", "missing", "Q:\\"):
        with pytest.raises(ExecutionError, match="cannot be entered"):
            sh.run("echo", cwd=cwd)


def test_saved_output_is_whole_private_and_removed(folder):
    with Shell(max_output=32768) as sh:
        result = sh.run("python -c 'import sys; sys.stdout.buffer.write(bytes(range(32, 127)) * 100000)'")
        saved = Path(result.stdout_file)
        assert saved.read_bytes() == bytes(range(32, 127)) * 100000
        assert len(trustees(saved.parent)) == 1 < len(trustees(folder))
        assert sh.run("'x' * 100000; 'do' + 'ne'; sleep 300", until="done").matched  # Its file is still open.
    assert not saved.parent.exists()


def test_a_job_takes_input_and_shows_its_port(sh):
    Path("server.py").write_text(
        "import socket, sys\ns = socket.create_server(('127.0.0.1', 0))\nprint('port', s.getsockname()[1], '.')\n"
        "for line in sys.stdin: print(line.upper())\nsys.exit(4)"
    )
    started = sh.run("python server.py", until=r"port \d+ \.")
    job, port = sh.job(started.job), int(started.stdout.split()[1])
    assert job.write("é\n", until="É").matched
    for _ in range(PATIENCE):  # A look that takes too long is left out.
        if ports := [p["ports"] for p in job.wait(timeout=1).processes if "ports" in p]:
            break
    assert ports == [[port]]
    job.write("\x04")
    assert job.wait().exit_code == 4


def test_a_write_that_nobody_reads_returns_on_time(sh):
    job = sh.start("sleep 300")
    result = job.write("x" * 500_000, timeout=0.5)
    assert (result.cause, "of 500000 bytes" in result.text) == ("running", True)


def test_a_persistent_session_keeps_its_folder_and_variables(sh, folder):
    (folder / "é b").mkdir()
    (folder / "other").mkdir()
    with sh.session(persistent=True, env={"Gone": "1"}) as session:
        session.run("cd 'é b'; $env:Two = \"a`n=日\"; $env:GONE = $null", env={"once": "1"})
        session.run("$env:Thrown = 'yes'; throw", cwd=folder / "other")
        session.run("$env:Left = 'yes'; cd env:; function f { exit 3 }; f")
        result = session.run('"$PWD|$env:Two|$env:Gone|$env:ONCE|$env:Thrown|$env:Left"')
        assert (result.stdout, result.notes) == (f"{folder}\\é b|a\n=日|||yes|yes\r\n", [])
        (folder / "é b").rmdir()
        with pytest.raises(ExecutionError, match="can no longer be entered"):
            session.run("echo")


def test_a_session_that_runs_out_of_time_leaves_a_transcript(sh, folder):
    with sh.session(budget=1) as session:
        transcript = Path(session.call_tool("shell", {"command": "sleep 300"}).error.data["transcript"])
    assert transcript.is_relative_to(folder.parent / "cache")
    assert "sleep 300" in transcript.read_text()


def test_an_init_script_sets_variables():
    Path("init.ps1").write_text("$env:FROM_INIT = 'set'")
    with Shell(init_script="init.ps1") as sh:
        assert sh.run("$env:FROM_INIT").stdout == "set\r\n"


def test_approval_and_the_audit_log():
    with Shell(audit_log="log.jsonl", approve=lambda question: "allowed" in question.command or "Not that.") as sh:
        sh.run("echo allowed")
        assert len(trustees("log.jsonl")) == 1
        os.rename("log.jsonl", "old.jsonl")
        with pytest.raises(ExecutionError, match="Not that"):
            sh.run("New-Item made")
    lines = [json.loads(line) for name in ("old.jsonl", "log.jsonl") for line in Path(name).read_bytes().splitlines()]
    assert {line.get("command") for line in lines} >= {"echo allowed", "New-Item made"}
    assert sorted(os.listdir()) == ["log.jsonl", "old.jsonl"]


def test_files_are_read_and_written(sh, folder):
    content = os.urandom(3 << 20)
    sh.write_file("new dir\\é.bin", content, parents=True)
    assert sh.read_file(folder / "new dir/é.bin") == content
    sh.write_file("new dir/é.bin", "short")
    assert [(path.name, path.read_text()) for path in Path("new dir").iterdir()] == [("é.bin", "short")]
    for path, error in (("missing", FileNotFoundError), ("new dir", IsADirectoryError)):
        with pytest.raises(error):
            sh.read_file(path)


def test_mcp():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    call = {"name": "shell", "arguments": {"command": "echo 日本"}}
    with subprocess.Popen([find_binary(), "mcp"], 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for id, (method, params) in enumerate({"initialize": hello, "tools/call": call}.items()):
            request = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\r\n")
            reply = json.loads(server.stdout.readline())
        server.stdin.close()
        assert server.wait() == 0
    assert reply["result"]["content"][0]["text"] == "日本\n"


def test_the_installed_command_runs_once():
    command = Path(sys.executable).with_name("shellhelper.exe")
    shown = subprocess.run([command, "run", "echo a; cmd /c exit", "42"], capture_output=True)
    assert (shown.returncode, shown.stdout, shown.stderr) == (42, b"a\r\n", b"[Exit code 42.]\n")


def test_a_helper_that_does_not_answer_is_ended():
    with pytest.raises(ExecutionError, match="did not answer for 1 s and was ended"):
        Shell(launcher=[PYTHON, "-c", "import time; time.sleep(300)"], ping_timeout=1)


def test_a_new_helper_needs_the_folder_of_the_first(folder):
    with Shell() as sh:
        helper = Watched([sh.info()["pid"]])
        helper.kill()
        assert helper.gone(PATIENCE)
        os.chdir(folder.parent)
        folder.rmdir()
        sh.call_tool("shell", {"command": "echo"})  # This one may still go to the dead helper.
        with pytest.raises(ExecutionError, match=r"its folder, .*, is gone"):
            sh.run("echo")


def test_the_example():
    shown = subprocess.check_output([sys.executable, Path(__file__).parents[3] / "examples/retry.py"], text=True)
    assert "Timed out after 1 s" in shown
    assert "compiling\nbuilt\n" in shown
    assert "Timed out after 30 s" in shown  # It cannot be seen here that the second command is stuck.
