"""Installing as a user would, outside the checkout. `nox -s dist` must have run."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT

from shellhelper import __version__

DIST = ROOT / "dist"
SOURCES = {"sdist": DIST / f"shellhelper-{__version__}.tar.gz", "git": f"git+{ROOT.as_uri()}"}


def pythons():
    """The oldest and the newest that are at hand and that we support."""
    candidates = [sys.executable, *Path.home().glob(".pyenv/versions/*/bin/python3")]
    candidates += filter(None, (shutil.which(f"python3.{minor}") for minor in range(10, 30)))
    found = {}
    for python in candidates:
        probe = subprocess.run([python, "-c", "import ensurepip, sys; print(sys.version_info[1])"], capture_output=True)
        if probe.returncode == 0 and int(probe.stdout) >= 10:
            found[int(probe.stdout)] = python
    return [pytest.param(found[minor], id=f"3.{minor}") for minor in sorted({min(found), max(found)})]


class Venv:
    def __init__(self, python=sys.executable, *, go):
        subprocess.run([python, "-m", "venv", "venv"], check=True)
        self.env = {k: v for k, v in os.environ.items() if k not in ("SHELLHELPER_BINARY", "PYTHONPATH")}
        if not go:
            for tool in ("bash", "git", "sleep"):
                os.symlink(shutil.which(tool), f"venv/bin/{tool}")
            self.env["PATH"] = os.path.abspath("venv/bin")

    def run(self, program, *args):
        return subprocess.run(
            [f"venv/bin/{program}", *args], env=self.env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    def installs_and_works(self, *what):
        installed = self.run("pip", "install", *what)
        assert installed.returncode == 0, installed.stdout
        shown = self.run("python", shutil.copy(ROOT / "examples" / "retry.py", ".")).stdout
        assert "Timed out after 1 s" in shown
        assert "compiling\nbuilt\n" in shown
        assert self.run("shellhelper", "version").stdout == f"shellhelper {__version__}\n"


@pytest.mark.parametrize("python", pythons())
def test_the_wheel_needs_no_go_and_no_other_package(python):
    Venv(python, go=False).installs_and_works(
        "--no-index", "--only-binary=:all:", f"--find-links={DIST}", "shellhelper"
    )


def test_commands_under_uvx_get_the_users_path():
    env = {k: v for k, v in os.environ.items() if k not in ("SHELLHELPER_BINARY", "PYTHONPATH")}
    uvx = ["uvx", "--no-cache", "--no-index", "--no-build", f"--find-links={DIST}", "shellhelper"]
    assert subprocess.check_output([*uvx, "run", "echo $PATH"], env=env, text=True) == env["PATH"] + "\n"


@pytest.mark.parametrize("source", SOURCES)
def test_source_installs_with_go(source):
    Venv(go=True).installs_and_works(SOURCES[source])


@pytest.mark.parametrize("source", SOURCES)
def test_source_says_that_it_needs_go(source):
    failed = Venv(go=False).run("pip", "install", SOURCES[source])
    assert failed.returncode != 0
    assert "needs Go" in failed.stdout
    assert "Traceback" not in failed.stdout


@pytest.mark.parametrize(
    ("tag", "system", "cpu"),
    [
        ("manylinux*x86_64", "linux", "amd64"),
        ("manylinux*aarch64", "linux", "arm64"),
        ("macosx*x86_64", "darwin", "amd64"),
        ("macosx*arm64", "darwin", "arm64"),
        ("win_amd64", "windows", "amd64"),
        ("win_arm64", "windows", "arm64"),
    ],
)
def test_each_wheel_carries_the_static_binary_of_its_tag(tag, system, cpu):
    suffix = ".exe" if system == "windows" else ""
    [wheel], plain = DIST.glob(f"*-{tag}.whl"), DIST / f"shellhelper-{system}-{cpu}{suffix}"
    with zipfile.ZipFile(wheel) as archive:
        assert archive.read(f"shellhelper/_bin/shellhelper{suffix}") == plain.read_bytes()
        assert {"shellhelper/py.typed", "shellhelper/_install.sh"} <= set(archive.namelist())
        if system != "linux":
            linux = DIST / f"shellhelper-linux-{cpu}"
            assert archive.read("shellhelper/_bin/shellhelper-linux") == linux.read_bytes()
    built = subprocess.check_output(["go", "version", "-m", plain], text=True).split()
    assert {f"GOOS={system}", f"GOARCH={cpu}", "CGO_ENABLED=0"} <= set(built)


@pytest.mark.parametrize("system", ["linux", "darwin", "windows"])
@pytest.mark.parametrize("cpu", ["amd64", "arm64"])
def test_each_binary_has_the_notices_of_what_it_links(system, cpu):
    plain = DIST / f"shellhelper-{system}-{cpu}{'.exe' * (system == 'windows')}"
    notices = plain.with_suffix(".THIRD_PARTY_NOTICES.txt").read_bytes()
    built = subprocess.check_output(["go", "version", "-m", plain], text=True)
    linked = re.findall(r"^\tdep\t(\S+)\t(\S+)", built, re.M)
    assert linked
    for module, version in [*linked, ("Go", built.split()[1])]:
        heading = re.escape(f"==== {module} {version}: ") + r"(LICEN|COPYING).* ====\n\n"
        assert re.search(heading + r"(?s:(?!\n==== ).){500}", notices.decode(), re.I), module
    assert b"godog" not in notices  # Only the tests use it.


def test_each_wheel_has_the_notices_that_lie_beside_its_binary():
    in_wheels = []
    for wheel in DIST.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            in_wheels.append(archive.read("shellhelper/_bin/THIRD_PARTY_NOTICES.txt"))
    assert in_wheels
    assert sorted(in_wheels) == sorted(path.read_bytes() for path in DIST.glob("*.THIRD_PARTY_NOTICES.txt"))
