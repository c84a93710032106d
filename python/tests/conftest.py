import asyncio
import contextlib
import gc
import os
import shutil
import subprocess

import pytest
from support import ROOT, Blocking, Sleeper

from shellhelper import AsyncShell, Shell

# On import, mini-swe-agent would print a banner and load the user's own keys.
os.environ.update(MSWEA_SILENT_STARTUP="1", MSWEA_GLOBAL_CONFIG_DIR=str(ROOT / "build" / "mini-swe-agent"))


def pytest_addoption(parser):
    parser.addoption("--extra", action="store_true", help="run just the tests marked heavy or needs, and skip none")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector from walking the frameworks' many objects again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--extra"):
        items[:] = [item for item in items if item.get_closest_marker("heavy") or item.get_closest_marker("needs")]


def pytest_runtest_setup(item):
    extra = item.config.getoption("--extra")
    if item.get_closest_marker("heavy") and not extra:
        pytest.skip(f"{item.name} is heavy, and runs with --extra")
    if missing := [name for mark in item.iter_markers("needs") for name in mark.args if not shutil.which(name)]:
        (pytest.fail if extra else pytest.skip)(f"{item.name} needs {' and '.join(missing)}")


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


@pytest.fixture
def no_telemetry(monkeypatch):
    import agents  # Not every nox session installs it.

    agents.set_tracing_disabled(True)
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.fixture
def default_loop():
    """The frameworks' run_sync takes the thread's default loop, and leaves it open."""
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        asyncio.set_event_loop(loop)
        yield
        asyncio.set_event_loop(None)
