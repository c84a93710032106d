"""Launchers, on a container that holds only busybox and through an sshd on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from support import alive, eventually, processes, stat

from shellhelper import CommandTimeout, ExecutionError, Shell


@pytest.fixture(scope="module")
def container(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("container")
    root = folder / "root"
    for name in ("bin", "tmp"):
        (root / name).mkdir(parents=True)
    shutil.copy(binary, root / "shellhelper")
    shutil.copy(shutil.which("busybox"), root / "bin")
    for applet in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")
    # These options let it run inside another container, as on a CI machine.
    podman = ["podman", "--runtime=runc", "--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=none"]
    limits = ["--network=none", "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"]
    start = [*podman, "run", "--detach", "--rm", *limits, "--rootfs", root, "/bin/sleep", "600"]
    box = subprocess.check_output(start, text=True).strip()
    yield [*podman, "exec", "-i", box, "/shellhelper"]
    subprocess.run([*podman, "rm", "--force", "--time=0", box], check=True)


@pytest.fixture(scope="module")
def ssh(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ssh")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPidFile none\n"
    )
    os.makedirs("/run/sshd", exist_ok=True)
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-e", "-f", folder / "config"], stderr=subprocess.PIPE) as server:
        try:
            assert b"Server listening" in server.stderr.readline()
            options = ["-oBatchMode=yes", "-oIdentitiesOnly=yes", f"-oUserKnownHostsFile={folder}/known"]
            login = ["-F", "none", "-i", str(folder / "user"), "-p", str(port), f"{getpass.getuser()}@127.0.0.1"]
            yield ["ssh", *options, *login, binary]
        finally:
            server.terminate()


@pytest.fixture(params=["container", "ssh"])
def launcher(request):
    return request.getfixturevalue(request.param)


class Escaper:
    """A command with a daemon. The far side shares our kernel, so our /proc shows its processes."""

    def __init__(self):
        self.mark = uuid.uuid4().hex
        self.command = (
            f"export MARK={self.mark}; (setsid /bin/sleep 100 >/dev/null 2>&1 &); echo started; /bin/sleep 100 | cat"
        )

    def pids(self):
        return [pid for pid in processes() if self.mark.encode() in read(pid, "environ")]


def read(pid, file):
    try:
        return Path(f"/proc/{pid}/{file}").read_bytes()
    except OSError:
        return b""


def name(pid):
    return read(pid, "comm").decode().strip()


def test_a_timeout_leaves_nothing_and_the_retry_succeeds(launcher):
    escaper = Escaper()
    with Shell(launcher=launcher, default_timeout=1) as sh:
        with pytest.raises(CommandTimeout) as caught:
            sh.run(escaper.command, timeout=3)
        assert caught.value.result.stdout == "started\n"
        assert [p["name"] for p in caught.value.result.processes].count("sleep") == 2
        assert escaper.pids() == []
        build = {"command": "sleep 2; echo built"}
        advice = sh.call_tool("shell", build).result
        assert sh.call_tool("shell", build | {"timeout": advice.suggested_timeout}).text == "built\n"


def test_a_killed_agent_leaves_nothing(launcher):
    escaper = Escaper()
    program = "import sys, shellhelper; shellhelper.Shell(launcher=sys.argv[2:]).run(sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", program, escaper.command, *launcher]) as agent:
        try:
            eventually(lambda: sum(name(pid) == "sleep" for pid in escaper.pids()) == 2)
            far_side = escaper.pids()
            while name(far_side[-1]) != "shellhelper":
                far_side.append(int(stat(far_side[-1])[1]))
        finally:
            agent.kill()
    eventually(lambda: not any(map(alive, far_side)))


def test_settings_arrive_intact(launcher):
    awkward = ["A B", "$HOME;`id`", 'it\'s "é"\n', "*_KEY"]
    with Shell(launcher=launcher, env_deny=awkward, max_timeout=7.5) as sh:
        settings = sh.info()["settings"]
    assert (settings["env_deny"], settings["max_timeout"]) == (awkward, 7.5)


def test_a_failed_launch_gives_the_launchers_words(launcher):
    with pytest.raises(ExecutionError, match=r"(?s)nothing ran.*/not-there.*(?i:no such file)"):
        Shell(launcher=[*launcher[:-1], "/not-there"])


def test_busybox_has_jobs_terminals_and_state(container):
    with Shell(launcher=container) as sh, sh.session(persistent=True) as sub:
        assert sh.info()["settings"]["shell"] == "sh"
        sub.run("cd /tmp; export KEPT=yes")
        job = sub.start('read -r answer; echo "$PWD $KEPT $answer"', tty=True)
        assert "/tmp yes 42" in job.write("42\n", until="yes 42").text
