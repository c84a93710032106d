import os
import subprocess

import pytest
from support import ROOT, Blocking, Sleeper

from shellhelper import AsyncShell, Shell


@pytest.fixture(scope="session", autouse=True)
def binary(tmp_path_factory):
    """Builds the helper, unless SHELLHELPER_BINARY names one."""
    if "SHELLHELPER_BINARY" not in os.environ:
        path = tmp_path_factory.mktemp("bin") / "shellhelper"
        build = ["go", "build", "-o", path, "./cmd/shellhelper"]
        subprocess.run(build, cwd=ROOT, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
        os.environ["SHELLHELPER_BINARY"] = str(path)
    os.environ["PYTHONPATH"] = str(ROOT / "python")  # for the agents that tests spawn
    return os.environ["SHELLHELPER_BINARY"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(params=["sync", "async"])
def client(request):
    return Shell if request.param == "sync" else lambda **settings: Blocking(AsyncShell(**settings))


@pytest.fixture
def sh(client):
    with client() as shell:
        yield shell


@pytest.fixture
def sleeper(tmp_path):
    return Sleeper(tmp_path)
