"""Launchers, on a container that holds only busybox and through an sshd on loopback."""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import alive, eventually, processes, stat

from shellhelper import CommandTimeout, ExecutionError, Shell


@contextmanager
def busybox(root, *options):
    """Gives the command that leads into a new container."""
    for name in ("bin", "tmp"):
        (root / name).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root / "bin")
    for applet in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")
    # These options let it run inside another container, as on a CI machine.
    podman = ["podman", "--runtime=runc", "--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=none"]
    limits = ["--network=none", "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"]
    start = [*podman, "run", "--detach", "--rm", *limits, *options, "--rootfs", root, "/bin/sleep", "600"]
    box = subprocess.check_output(start, text=True).strip()
    try:
        yield [*podman, "exec", "-i", box]
    finally:
        subprocess.run([*podman, "rm", "--force", "--time=0", box], check=True)


@pytest.fixture(scope="module")
def container(binary, tmp_path_factory):
    root = tmp_path_factory.mktemp("container")
    shutil.copy(binary, root / "shellhelper")
    with busybox(root) as way_in:
        yield [*way_in, "/shellhelper"]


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
        f"SetEnv HOME={folder} XDG_CACHE_HOME={folder}/cache\n"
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
    assert (settings["env_deny"][-len(awkward) :], settings["max_timeout"]) == (awkward, 7.5)


def test_a_failed_launch_gives_the_launchers_words(launcher):
    with pytest.raises(ExecutionError, match=r"(?s)nothing ran.*/not-there.*(?i:no such file)"):
        Shell(launcher=[*launcher[:-1], "/not-there"])


def test_busybox_has_jobs_terminals_and_state(container):
    with Shell(launcher=container) as sh, sh.session(persistent=True) as sub:
        assert sh.info()["settings"]["shell"] == "sh"
        sub.run("cd /tmp; export KEPT=yes")
        job = sub.start('read -r answer; echo "$PWD $KEPT $answer"', tty=True)
        assert "/tmp yes 42" in job.write("42\n", until="yes 42").text


def test_a_deletion_is_undone_on_the_far_side(launcher):
    with Shell(launcher=launcher) as sh:
        project = sh.run("mktemp -d").stdout.strip()
        sh.run("mkdir src; echo first > src/kept", cwd=project)
    with Shell(launcher=launcher, preset="coding", cwd=project) as sh:
        told = sh.call_tool("shell", {"command": "rm -r src"}).text
        sh.run(re.search(r"shellhelper undo \w+", told)[0])
        assert sh.run('cat src/kept && rm -r "$PWD"').stdout == "first\n"


def test_the_helper_is_installed_once_and_leaves_no_process(launcher):
    escaper, files = Escaper(), []
    for _ in range(2):
        with Shell(launcher=launcher[:-1], install=True) as sh:
            files.append(sh.run(f'ls -i "$(readlink /proc/{sh.info()["pid"]}/exe)"').stdout)
            with pytest.raises(CommandTimeout, match="started"):
                sh.run(escaper.command, timeout=3)
            assert escaper.pids() == []
    assert "/shellhelper/shellhelper-" in files[0]
    assert files[0] == files[1]


def test_install_passes_over_folders_that_cannot_be_written_or_run(tmp_path):
    locked = ["--read-only", "--read-only-tmpfs=false", "--tmpfs=/tmp:noexec"]
    with busybox(tmp_path / "one", *locked) as way_in:
        with pytest.raises(ExecutionError, match=r"both written and run: .*/tmp /var/tmp /dev/shm"):
            Shell(launcher=way_in, install=True)
        assert subprocess.check_output([*way_in, "ls", "/tmp"], stdin=subprocess.DEVNULL) == b""
    with busybox(tmp_path / "two", *locked, "--tmpfs=/var/tmp:exec") as way_in:  # noqa: SIM117
        with Shell(launcher=way_in, install=True) as sh:
            assert sh.run("ls /var/tmp").stdout.startswith("shellhelper-")


def test_install_names_a_full_disk(tmp_path):
    with busybox(tmp_path / "root", "--tmpfs=/small:exec,size=1m", "--env=XDG_CACHE_HOME=/small") as way_in:
        with pytest.raises(ExecutionError, match="could not be written to /small/shellhelper"):
            Shell(launcher=way_in, install=True)
        assert subprocess.check_output([*way_in, "ls", "/small/shellhelper"], stdin=subprocess.DEVNULL) == b""


def test_install_names_a_wrong_cpu(launcher, binary, tmp_path, monkeypatch):
    content = bytearray(Path(binary).read_bytes())
    content[18:20] = b"\xff\x7f"  # No CPU has this number, so no emulator takes the file either.
    (tmp_path / "foreign").write_bytes(content)
    monkeypatch.setenv("SHELLHELPER_BINARY", str(tmp_path / "foreign"))
    with pytest.raises(ExecutionError, match=f"on another CPU, and the far side is Linux {os.uname().machine}"):
        Shell(launcher=launcher[:-1], install=True)


def test_a_kept_job_outlives_a_clean_close(launcher):
    escaper = Escaper()
    with Shell(launcher=launcher[:-1], install=True, keep_jobs=True) as sh:
        sh.start(escaper.command).wait(until="started")
        eventually(lambda: sum(name(pid) == "sleep" for pid in escaper.pids()) == 2)
    kept = [pid for pid in escaper.pids() if name(pid) == "sleep"]
    for pid in kept:
        os.kill(pid, signal.SIGKILL)
    assert len(kept) == 2
    eventually(lambda: not escaper.pids())
