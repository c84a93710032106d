"""Other projects' own test suites, imported from their packages and run on our adapters.

Their versions are pinned. Read a suite again before you move its pin: these tests delete files and add users.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from inspect_ai.util._sandbox import self_check
from langchain_tests.integration_tests import SandboxIntegrationTests
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite

from shellhelper import AsyncShell, Shell
from shellhelper.adapters.deepagents import ShellBackend
from shellhelper.adapters.inspect_ai import ShellSandbox
from shellhelper.adapters.pydantic_ai import ShellWorkspace

AS_ROOT = os.geteuid() == 0
NOBODY = 65534


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def scratch():
    """A folder that the helper's user owns. pytest's own are closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        if AS_ROOT:
            os.chown(folder, NOBODY, NOBODY)
        yield Path(folder)


@pytest.fixture
async def shell(binary, scratch, monkeypatch):
    """The suites test permissions, which root would pass through."""
    monkeypatch.chdir(scratch)
    monkeypatch.setenv("XDG_CACHE_HOME", str(scratch))
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    as_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] if AS_ROOT else []
    async with AsyncShell(launcher=[*as_nobody, shutil.copy(binary, scratch)]) as sh:
        yield sh


@pytest.fixture
def new_folder(scratch):
    """Its parent is scratch too, since one test asks to move that and expects a refusal."""

    def make():
        folder = tempfile.mkdtemp(dir=scratch)
        os.chown(folder, scratch.stat().st_uid, -1)
        return folder

    return make


@pytest.fixture
def sandbox_env(shell, new_folder):
    return ShellSandbox(shell, cwd=new_folder())


ADD_SYSTEM_USERS = {"test_read_file_as_user", "test_write_file_as_user", "test_exec_as_user"}


@pytest.mark.anyio
@pytest.mark.parametrize("check", sorted(set(self_check.__all__) - ADD_SYSTEM_USERS))
async def test_inspect(check, sandbox_env):
    await getattr(self_check, check)(sandbox_env)


class TestPydanticAI(WorkspaceBackendSuite):
    test_remove_refuses_the_working_dir_and_its_ancestors = None  # It calls remove("/").

    @pytest.fixture
    def backend(self, fresh_backend):
        return fresh_backend()

    @pytest.fixture
    def fresh_backend(self, shell, new_folder):
        return lambda: ShellWorkspace(shell, cwd=new_folder())

    @pytest.fixture
    def attach_backend(self, shell):
        return lambda ref: ShellWorkspace(shell, cwd=ref.id)

    @pytest.fixture
    def destroy_environment(self, scratch):
        async def destroy(backend):
            assert Path(backend.ref.id).parent == scratch.resolve()
            shutil.rmtree(backend.ref.id)

        return destroy


# BaseSandbox answers these itself, in ways that the suite does not expect of it, whatever runs the commands.
AT_ODDS_WITH_BASE_SANDBOX = {
    "test_glob": "glob gives absolute paths",
    "test_glob_basic_pattern": "glob gives absolute paths",
    "test_glob_hidden_files_explicitly": "glob gives absolute paths",
    "test_glob_with_character_class": "glob gives absolute paths",
    "test_glob_with_question_mark": "glob gives absolute paths",
    "test_glob_with_directories": "glob lists no folders",
    "test_write_existing_file_fails": "write replaces a file",
}


@pytest.mark.anyio
class TestDeepAgents(SandboxIntegrationTests):
    root = ""

    @pytest.fixture(autouse=True)
    def expect_failures(self, request, sandbox):
        if reason := AT_ODDS_WITH_BASE_SANDBOX.get(request.node.originalname):
            request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))

    @pytest.fixture(scope="class")
    @classmethod
    def sandbox(cls, binary, tmp_path_factory):
        # The suite needs our Python, which may be in root's home. So root stays root, and gives up its powers.
        launcher = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", binary] if AS_ROOT else None
        cls.root = str(tmp_path_factory.mktemp("deepagents"))
        with Shell(launcher=launcher) as sh:
            yield ShellBackend(sh, cwd=cls.root)

    @property
    def sandbox_root_dir(self):
        return self.root
