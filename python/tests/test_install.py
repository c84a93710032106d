"""install=True, with launchers that lead to this machine. optional/test_remote.py has a container and sshd."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from shellhelper import ExecutionError, Shell


def only(*tools):
    """A launcher to a place that has no other programs."""
    os.mkdir("bin")
    for tool in tools:
        os.symlink(shutil.which(tool), f"bin/{tool}")
    return ["env", f"PATH={os.path.abspath('bin')}", f"TMPDIR={os.getcwd()}"]


def script(path, text):
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o700)


def installed(folder="cache/shellhelper"):
    return sorted(Path(folder).glob("shellhelper-*"))


def program(sh):
    return Path(f"/proc/{sh.info()['pid']}/exe").readlink()


def test_the_helper_is_sent_once_and_reused_with_one_launch(client, binary):
    counted = ["sh", "-c", 'printf . >>launches; printf "Welcome"; eval "exec $*"', "like-ssh"]
    with client(launcher=counted, install=True, env_deny=["a b", "*'$(x)"]) as sh:
        assert sh.info()["settings"]["env_deny"][-2:] == ["a b", "*'$(x)"]
        [file] = installed()
        assert program(sh) == file.absolute()
    assert file.read_bytes() == Path(binary).read_bytes()
    inode = file.stat().st_ino
    with client(launcher=counted, install=True) as sh:
        assert sh.run("echo hi").stdout == "hi\n"
    assert (Path("launches").read_text(), file.stat().st_ino) == ("...", inode)


def test_a_shell_with_cat_and_chmod_is_enough():
    with Shell(launcher=only("sh", "cat", "chmod"), install=True) as sh:
        assert sh.run("echo hi").stdout == "hi\n"
        assert [program(sh)] == installed(os.getcwd())


def test_the_installer_leaves_no_mark_on_commands(tmp_path):
    (tmp_path / "a b*").mkdir()
    look = "umask; pwd; env | grep -c ^shellhelper_"
    with Shell() as plain, Shell(launcher=["env", f"XDG_CACHE_HOME={tmp_path}/a b*"], install=True) as sh:
        assert program(sh).parent == tmp_path / "a b*/shellhelper"
        assert sh.run(look).stdout == plain.run(look).stdout


@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:100_000], lambda whole: whole + b"x"])
def test_a_damaged_copy_is_replaced(binary, damage):
    Shell(launcher=["env"], install=True).close()
    [file], whole = installed(), Path(binary).read_bytes()
    file.unlink()
    file.write_bytes(damage(whole))
    file.chmod(0o700)
    Shell(launcher=["env"], install=True).close()
    assert [file.read_bytes() == whole for file in installed()] == [True]


def test_many_agents_install_at_once():
    together = threading.Barrier(4)

    def agent(number):
        together.wait()
        with Shell(launcher=["env"], install=True, ping_timeout=60) as sh:
            return sh.run(f"echo {number}").stdout

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(agent, range(4))) == ["0\n", "1\n", "2\n", "3\n"]
    assert len(installed()) == 1


def test_a_new_helper_is_installed_again_if_need_be():
    with Shell(launcher=["env"], install=True) as sh:
        crash = f"rm -r cache; kill -KILL {sh.info()['pid']}; sleep 100"
        assert sh.call_tool("shell", {"command": crash}).is_error
        assert sh.run("echo hi").stdout == "hi\n"


def test_a_launcher_that_changes_bytes_is_named_and_nothing_is_kept():
    launcher = only("sh", "chmod", "rm", "uname")
    script("bin/cat", f"{shutil.which('cat')}; echo")
    with pytest.raises(ExecutionError, match=r"(?s)nothing ran.*far side is Linux .*changed its bytes"):
        Shell(launcher=launcher, install=True)
    assert installed(".") == []


def test_a_missing_tool_is_named():
    with pytest.raises(ExecutionError, match="needs cat and chmod"):
        Shell(launcher=only("sh", "cat"), install=True)


def test_no_folder_that_runs_a_file_is_named():
    launcher = only("sh", "cat", "rm")
    os.symlink(shutil.which("true"), "bin/chmod")
    with pytest.raises(ExecutionError, match=r"(?s)both written and run: .* /tmp .*XDG_CACHE_HOME"):
        Shell(launcher=launcher, install=True)
    assert installed(".") == []


def test_a_launcher_to_a_new_place_each_time_is_named():
    with pytest.raises(ExecutionError, match="same files each time"):
        Shell(launcher=["sh", "-c", 'XDG_CACHE_HOME=$PWD/$$ exec "$0"'], install=True)


def test_a_stalled_upload_is_ended():
    launcher = only("sh", "chmod")
    script("bin/cat", f"exec {shutil.which('sleep')} 100")
    with pytest.raises(ExecutionError, match="did not answer for 1 s"):
        Shell(launcher=launcher, install=True, ping_timeout=1)


def test_a_package_for_another_system_sends_the_linux_binary_beside_its_own(binary, monkeypatch):
    Path("for-macos").write_bytes(b"\xcf\xfa\xed\xfe")
    monkeypatch.setenv("SHELLHELPER_BINARY", "for-macos")
    with pytest.raises(ExecutionError, match=r"Linux binary at .*/shellhelper-linux"):
        Shell(launcher=["env"], install=True)
    os.symlink(binary, "shellhelper-linux")
    with Shell(launcher=["env"], install=True) as sh:
        assert sh.run("echo hi").stdout == "hi\n"


def test_a_bad_setting_is_named_after_an_install():
    with pytest.raises(ExecutionError, match="later"):
        Shell(launcher=["env"], install=True, later=1)


def test_install_needs_a_launcher(client):
    with pytest.raises(ValueError, match="needs a launcher"):
        client(install=True)
