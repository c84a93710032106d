"""The helper as the only shell of the real Codex CLI and Gemini CLI. `nox -s hosts` installs them."""

import ctypes
import fcntl
import json
import os
import re
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from hosts import MODEL_KEY, PACKAGES, PAGE, Codex, Gemini
from support import alive, descendants, eventually

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
PR_SET_CHILD_SUBREAPER = 36
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
TOKEN = "q7Zp3Lm9Xw2Rt8Vb5Nc1"

pytestmark = pytest.mark.timeout(300)


@pytest.fixture(scope="module", autouse=True)
def only_loopback(binary):
    """Moves this process to a network of its own, since both hosts would call their makers."""
    libc, user, group = ctypes.CDLL(None, use_errno=True), os.getuid(), os.getgid()
    assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
    for name, text in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
        Path("/proc/self", name).write_text(text)
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as probe:
        fcntl.ioctl(probe, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    # What a host leaves behind then stays among our descendants.
    assert libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


@pytest.fixture(params=[Codex, Gemini])
def host(request, binary, tmp_path, monkeypatch):
    """A host that waits for its model's first answer. Once it has exited, nothing of ours may be left."""
    for name in ("home", "project", "bin", "tmp"):
        (tmp_path / name).mkdir()
    (tmp_path / "bin/shellhelper").symlink_to(binary)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    variables = {"TMPDIR": str(tmp_path / "tmp"), "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"]}
    variables |= {"VIRTUAL_ENV": "/made/up", "COLOUR": "green", "DEPLOY_TOKEN": TOKEN}
    with request.param(tmp_path / "home", tmp_path / "project").running(**variables) as host:
        yield host
    eventually(lambda: not any(map(alive, descendants(os.getpid()))))
    assert not list(tmp_path.glob("tmp/shellhelper-*"))


@pytest.mark.parametrize("kind", [Codex, Gemini])
def test_the_page_names_the_version_that_is_run(kind):
    version = json.loads((PACKAGES / kind.package / "package.json").read_text())["version"]
    assert f"{kind.title} {version} " in PAGE


def test_a_conversation(host, sleeper, subtests):
    """One conversation takes all the steps, since a host is slow to start."""
    for step in (the_tools, the_text, the_surroundings, a_timeout_and_its_retry, a_server, a_masked_token, an_undo):
        with subtests.test(step.__name__):
            step(host)

    host.call("shell", command=sleeper.command, background=True)
    assert all(map(alive, sleeper.pids()))
    assert host.finish() == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_a_host_that_is_ended_in_a_call_leaves_nothing(host, sleeper, number):
    host.begin("shell", command=sleeper.command)
    assert all(map(alive, sleeper.pids()))
    host.signal(number)
    host.process.wait()
    eventually(sleeper.gone)


def shellhelper(host, *args):
    env = os.environ | {"HOME": str(host.home)}
    return subprocess.check_output(["shellhelper", *args], cwd=host.workspace, env=env, text=True)


def the_tools(host):
    assert not host.offers_its_own_shell()
    ours = json.loads(shellhelper(host, "schema", "--format", "mcp", "--preset", "coding"))
    assert [tool["name"] for tool in ours] == ["shell", "shell_job"]
    for tool in ours:
        description, schema = host.tools()[host.prefix + tool["name"]]
        assert (description, schema["required"]) == (tool["description"], tool["inputSchema"]["required"])
        assert schema["properties"].keys() - tool["inputSchema"]["properties"].keys() == set(host.added_flags)
        for name, written in tool["inputSchema"]["properties"].items():
            for key in ("type", "description", "enum", "items"):
                assert schema["properties"][name].get(key) == written.get(key)


def the_surroundings(host):
    assert host.call("shell", command="pwd; echo $VIRTUAL_ENV") == f"{host.workspace}\n/made/up\n"
    names = host.call("shell", command="compgen -e").split()
    assert ("COLOUR" in names) == isinstance(host, Gemini)
    assert not {"DEPLOY_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY"} & set(names)
    host.call("shell", command="step=second")
    assert host.call("shell", command="echo $step") == "second\n"


def a_timeout_and_its_retry(host):
    build = "sleep 3; echo built $((6 * 7))"
    told = host.call("shell", command=build, timeout=0.5)
    assert "Timed out after 0.5 s" in told
    assert "built 42" not in told
    [advised] = re.findall(r'"timeout": (\d+)', told)
    assert host.call("shell", command=build, timeout=int(advised)) == "built 42\n"


def a_server(host):
    (host.workspace / "page.txt").write_text("served\n")
    told = host.call("shell", command="python3 -m http.server --bind 127.0.0.1 8000")
    assert "is a server listening on port 8000" in told
    fetch = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8000/page.txt').read().decode(), end='')"
    assert host.call("shell", command="python3 -c", args=[fetch]) == "served\n"
    told = host.call("shell_job", action="stop", job=re.search(r"job-\w+", told)[0])
    assert "GET /page.txt" in told
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", 8000))


def the_text(host):
    """Output arrives as it is, also where it reads as JSON, or is the longest that we show whole."""
    longest = "".join(f"{number**5:031x}\n" for number in range(1024))
    for number, output in enumerate(['"a" <b> & é\n', "42\n", '["a"]\n', '"a"\n', "null\n", '{"a": 1}\n', longest]):
        file = host.workspace / f"output-{number}"  # Gemini takes the same call, made again and again, for a loop.
        file.write_text(output)
        assert host.call("shell", command="cat", args=[file.name]) == output


def a_masked_token(host):
    file = host.workspace / ".env"
    file.write_text(f"DEPLOY_TOKEN={TOKEN}\n")
    line, note = host.call("shell", command="cat .env").splitlines()
    assert line.startswith("DEPLOY_TOKEN=[redacted")
    assert "Never write a mask to a file" in note
    assert "Refused; nothing ran." in host.call("shell", command=f"echo '{line}' >.env")
    assert file.read_text() == f"DEPLOY_TOKEN={TOKEN}\n"
    assert host.call("shell", command=". ./.env; echo ${#DEPLOY_TOKEN}") == f"{len(TOKEN)}\n"
    assert host.call("shell", command="echo $DEPLOY_TOKEN").startswith("[redacted $DEPLOY_TOKEN]")
    assert not re.search(f"{TOKEN}|{MODEL_KEY}", json.dumps(host.requests))


def an_undo(host):
    file = host.workspace / "notes.txt"
    file.write_text("a day's work\n")
    told = host.call("shell", command="rm notes.txt")
    assert 'Deleted "notes.txt"' in told
    assert not file.exists()
    host.call("shell", command=re.search(r"shellhelper undo \w+", told)[0])
    assert file.read_text() == "a day's work\n"

    host.call("shell", command="echo slip >notes.txt")
    shellhelper(host, "undo")  # A person does this, beside the host.
    assert file.read_text() == "a day's work\n"
