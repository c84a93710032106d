"""read_file and write_file."""

import errno
import os
import resource
import stat
import threading
from pathlib import Path

import pytest
from support import eventually
from test_controls import EVERY_BYTE, peak_mib

from shellhelper import ExecutionError, InvalidArguments, Shell
from shellhelper._files import Reading


def test_files_are_exact_and_follow_the_sessions_folder(sh):
    with sh.session(persistent=True) as sub:
        sub.run("mkdir 'my app'; cd 'my app'")
        sub.write_file("-a 'b' $c\n", EVERY_BYTE)
        sub.write_file(Path("new/deep/text"), "é", parents=True)
        sub.write_file("empty", b"")
        assert sub.read_file("empty") == b""
    assert sh.read_file("my app/-a 'b' $c\n") == EVERY_BYTE
    assert Path("my app/new/deep/text").read_text() == "é"
    assert b"Name:" in sh.read_file("/proc/self/status")


@pytest.mark.heavy
def test_a_large_file_takes_flat_memory(sh):
    data = os.urandom(1 << 20) * 100
    sh.write_file("large", data)
    assert sh.read_file("large") == data
    assert peak_mib(sh) < 48


@pytest.mark.parametrize(
    ("action", "number"),
    [
        (lambda sh: sh.read_file("missing"), errno.ENOENT),
        (lambda sh: sh.read_file("."), errno.EISDIR),
        (lambda sh: sh.read_file("file/x"), errno.ENOTDIR),
        (lambda sh: sh.read_file("/dev/zero"), errno.EINVAL),
        (lambda sh: sh.read_file("pipe"), errno.EINVAL),
        (lambda sh: sh.read_file("file", limit=2), errno.EFBIG),
        (lambda sh: sh.read_file("huge"), errno.EFBIG),
        (lambda sh: sh.write_file("missing/x", ""), errno.ENOENT),
        (lambda sh: sh.write_file("file/x", "", parents=True), errno.ENOTDIR),
        (lambda sh: sh.write_file("file/x/y", "", parents=True), errno.ENOTDIR),
        (lambda sh: sh.write_file(".", ""), errno.EISDIR),
        (lambda sh: sh.write_file("new/", ""), errno.EISDIR),
        (lambda sh: sh.write_file("/dev/null", ""), errno.EINVAL),
        (lambda sh: sh.write_file("huge", bytes((1 << 30) + 1)), errno.EFBIG),
    ],
)
def test_a_failure_is_the_usual_os_error(action, number):
    Path("file").write_text("abc")
    os.mkfifo("pipe")
    with open("huge", "wb") as sparse:
        sparse.truncate((1 << 30) + 1)
    with Shell() as sh, pytest.raises(type(OSError(number, ""))) as raised:
        action(sh)
    assert raised.value.errno == number


def test_a_file_keeps_its_mode_and_its_links(sh):
    Path("script").write_text("old")
    os.chmod("script", 0o750)
    os.symlink("script", "soft")
    sh.write_file("soft", "new")
    assert (Path("script").read_text(), stat.S_IMODE(os.stat("script").st_mode)) == ("new", 0o750)
    os.link("script", "hard")
    sh.write_file("hard", "x")
    assert Path("script").read_text() == "x"
    assert sorted(os.listdir()) == ["hard", "script", "soft"]


def test_a_commands_rights_apply(binary):
    launcher = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
    os.mkdir("closed")
    for name, mode in (("closed/open", 0o600), ("secret", 0)):
        Path(name).write_text("old")
        os.chmod(name, mode)
    os.chmod("closed", 0o500)
    with Shell(launcher=[*launcher, binary]) as sh:
        for action in (
            lambda: sh.read_file("secret"),
            lambda: sh.write_file("secret", ""),
            lambda: sh.write_file("closed/new", ""),
        ):
            with pytest.raises(PermissionError):
                action()
        sh.write_file("closed/open", "n")
        assert sh.read_file("closed/open") == b"n"


def test_a_failed_write_leaves_the_old_file_whole():
    Path("file").write_text("old")
    with Shell() as sh:
        resource.prlimit(sh.info()["pid"], resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        with pytest.raises(OSError, match="too large"):
            sh.write_file("file", bytes(2 << 20))
    assert (os.listdir(), Path("file").read_text()) == (["file"], "old")


def test_a_write_that_is_cut_short_leaves_no_draft():
    os.mkdir("app")
    Path("app/file").write_text("old")
    with Shell() as sh:
        sub = sh.session(cwd="app")
        closer = threading.Thread(target=lambda: (eventually(lambda: len(os.listdir("app")) > 1), sub.close()))
        closer.start()
        with pytest.raises(ExecutionError, match="Cancelled"):
            sub.write_file("file", bytes(1 << 30))
        closer.join()
        with pytest.raises(InvalidArguments, match="closed"):
            sub.read_file("file")
    assert (os.listdir("app"), Path("app/file").read_text()) == (["file"], "old")


def test_a_path_that_json_would_change_is_refused(sh):
    with pytest.raises(InvalidArguments, match="valid Unicode"):
        sh.write_file(os.fsdecode(b"\xff"), "")


def test_a_file_that_is_replaced_meanwhile_is_read_again():
    with Shell() as sh:

        def replace_and_read_a_piece(reading, fill):
            Path("draft").write_bytes(fill * (3 << 20))
            os.link("draft", f"keeps the inode {len(os.listdir())}")
            os.replace("draft", "file")
            reading.add(sh._ask("read_file", reading.next_params()))

        reading = Reading("", "file", None)
        replace_and_read_a_piece(reading, b"a")
        replace_and_read_a_piece(reading, b"b")
        while not reading.done:
            reading.add(sh._ask("read_file", reading.next_params()))
        assert reading.content() == b"b" * (3 << 20)

        reading = Reading("", "file", None)
        for _ in range(7):
            replace_and_read_a_piece(reading, b"c")
        with pytest.raises(ExecutionError, match="keeps being replaced"):
            replace_and_read_a_piece(reading, b"c")
