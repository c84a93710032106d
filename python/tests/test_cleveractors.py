"""The mixin, on a small agent of ToolAgent's shape. The real library is not served by PyPI."""

import asyncio
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import alive, code_blocks

from shellhelper import CommandTimeout, ExecutionError, InvalidArguments
from shellhelper.cleveractors import ShellHelperMixin, install_schema


class ToolAgent:
    def __init__(self, config):
        self.config, self.timeout = config, config.get("timeout", 1)

    async def _execute_tool(self, arguments):
        return await self._execute_shell_command(arguments)

    async def _execute_shell_command(self, arguments):
        raise AssertionError("the mixin must take this over")


class Agent(ShellHelperMixin, ToolAgent):
    def __call__(self, **arguments):
        return asyncio.run(self._execute_tool(arguments))


class TheirError(Exception):
    pass


@pytest.fixture
def agent():
    return Agent({"timeout": 60})


@pytest.fixture
def library(monkeypatch):
    schemas = {"shell": {"name": "shell", "parameters": {"properties": {}}, "category": "system"}, "echo": {}}
    monkeypatch.setitem(sys.modules, "cleveractors.core.exceptions", SimpleNamespace(ExecutionError=TheirError))
    monkeypatch.setitem(sys.modules, "cleveractors.agents.llm_tools", SimpleNamespace(_BUILTIN_TOOL_SCHEMAS=schemas))
    monkeypatch.setitem(sys.modules, "cleveractors.agents.tool", SimpleNamespace(ToolAgent=ToolAgent))
    return schemas


def test_the_agents_timeout_is_the_fallback_and_max_timeout_the_ceiling():
    agent = Agent({"max_timeout": 30})
    with pytest.raises(CommandTimeout, match=r'(?s)after 1 s.*"timeout": 30') as caught:
        agent(command="sleep 2; echo done")
    assert "shell_job" not in str(caught.value)
    assert agent(command="sleep 2; echo done", timeout=30) == "done\n"
    with pytest.raises(InvalidArguments, match="at most 30"):
        agent(command="true", timeout=31)


def test_a_call_with_no_timeout_behaves_as_before(agent, monkeypatch):
    monkeypatch.setenv("PLAIN", "kept")
    assert agent(command="echo $0", args=["$PLAIN", "|", "tr k K"], why="extra") == "/bin/sh Kept\n"
    assert agent(command="seq 300000") == "".join(f"{n}\n" for n in range(1, 300001))


def test_a_providers_key_is_withheld_and_other_secrets_are_masked(agent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made0up1key2for3a4test")
    monkeypatch.setenv("GITHUB_TOKEN", "made0up1token2for3a4test")
    assert agent(command="echo ${OPENAI_API_KEY-withheld} ${#GITHUB_TOKEN}") == "withheld 24\n"
    shown = agent(command="env")
    assert "made0up" not in shown
    assert "mask" in shown
    assert agent(command=r"printf 'a\377\377b'; echo note >&2").replace("\ufffd", "") == "ab"


def test_a_change_of_the_agents_variables_does_not_move_a_persistent_shell_unsaid(monkeypatch):
    agent = Agent({"timeout": 60, "shellhelper": {"preset": "coding"}})
    agent(command="mkdir build && cd build")
    monkeypatch.setenv("LATER", "1")
    with pytest.raises(ExecutionError, match="nothing ran"):
        agent(command="touch ran")
    assert agent(command="echo $LATER $PWD") == f"1 {os.getcwd()}\n"


def test_a_failing_command_raises_with_its_output(agent):
    with pytest.raises(ExecutionError, match=r"(?s)oops.*Exit code 3"):
        agent(command="echo oops >&2; exit 3")


def test_a_flood_does_not_bury_the_advice():
    with pytest.raises(CommandTimeout, match=r"(?s)^1\n2\n.*left out.*larger timeout") as caught:
        Agent({"timeout": 2})(command="seq 100000 | head -c 100000; sleep 100")
    assert len(str(caught.value)) < 33_000
    assert len(caught.value.result.stdout) == 100_000


def test_a_timeout_of_none_is_no_limit():
    with pytest.raises(ExecutionError) as caught:
        Agent({"timeout": None})(command="false")
    assert caught.value.result.timeout is None


def test_a_config_file_is_refused_and_not_overridden():
    with pytest.raises(ExecutionError, match="Cannot use a config file"):
        Agent({"shellhelper": {"config": "shell.toml"}})(command="true")


def test_the_config_changes_any_setting():
    agent = Agent({"timeout": 60, "shellhelper": {"shell": "bash", "max_output": 100}})
    assert agent(command="echo {a,b}") == "a b\n"
    assert "left out" in agent(command="seq 1000")


def test_commands_follow_the_agents_folder_and_variables_and_children_live_on(agent, monkeypatch):
    child = int(agent(command="sleep 100 & echo $!"))
    monkeypatch.chdir("/usr")
    monkeypatch.setenv("LATER", "1")
    assert agent(command="echo $PWD $LATER") == "/usr 1\n"
    assert alive(child)


def test_a_command_may_come_before_the_dict(agent):
    assert asyncio.run(agent._execute_shell_command("echo", {"args": ["a"], "timeout": 60})) == "a\n"
    assert asyncio.run(agent._execute_shell_command(args={"args": ["b"]}, command="echo")) == "b\n"


def test_a_blocking_agent_stays_blocking():
    class Base:
        timeout = 60

        def _execute_shell_command(self, arguments):
            raise AssertionError("the mixin must take this over")

    class BlockingAgent(ShellHelperMixin, Base):
        pass

    assert BlockingAgent()._execute_shell_command({"command": "pwd"}) == os.getcwd() + "\n"


@pytest.mark.parametrize("settings", [{}, {"sandbox": "off", "approve": None}, {"preset": "coding"}])
def test_safe_mode_alone_is_refused_and_the_developer_is_warned_once(settings):
    agent = Agent({"shellhelper": settings})
    agent.safe_mode = True  # as a default of the library's would be
    with pytest.warns(UserWarning, match="safe_mode.*sandbox.*approve") as caught:  # noqa: PT031
        for _ in range(2):
            with pytest.raises(ExecutionError, match="safe_mode"):
                agent(command="touch ran")
    assert len(caught) == 1
    assert not Path("ran").exists()


@pytest.mark.usefixtures("library")
def test_install_schema_warns_of_safe_mode_alone(recwarn):
    install_schema({"safe_mode": False})
    install_schema({"safe_mode": True, "shellhelper": {"approve": lambda _: True}})
    assert not recwarn
    install_schema({"safe_mode": True})
    assert [(warning.filename, "safe_mode" in str(warning.message)) for warning in recwarn] == [(__file__, True)]


@pytest.mark.filterwarnings("error::UserWarning")
def test_an_approver_takes_the_place_of_safe_mode():
    def approve(asked):
        return asked.command.startswith("echo") or "Only echo."

    agent = Agent({"timeout": 60, "safe_mode": True, "shellhelper": {"approve": approve}})
    assert agent(command="echo hi") == "hi\n"
    with pytest.raises(ExecutionError, match="Only echo"):
        agent(command="touch ran")
    assert not Path("ran").exists()


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_sandbox_takes_the_place_of_safe_mode():
    agent = Agent({"timeout": 60, "safe_mode": True, "shellhelper": {"sandbox": "read-only"}})
    assert agent(command="echo hi") == "hi\n"
    with pytest.raises(ExecutionError, match="sandbox"):
        agent(command="touch ran")
    assert not Path("ran").exists()


@pytest.mark.usefixtures("library")
def test_failures_are_the_librarys_own_error(agent):
    with pytest.raises(TheirError, match="larger timeout") as caught:
        agent(command="sleep 100", timeout=0.01)
    assert caught.value.__cause__.result.cause == "timeout"


def test_install_schema_replaces_the_shell_definition_alone(library):
    install_schema({"timeout": 5, "max_timeout": 30})
    properties = library["shell"]["parameters"]["properties"]
    assert set(properties) == {"command", "args", "timeout", "cwd"}
    assert "Default: 5. Maximum: 30." in properties["timeout"]["description"]
    assert (library["shell"]["category"], library["echo"]) == ("system", {})


def test_the_docs_example(library):
    names = {}
    exec(code_blocks("docs/cleveractors.md")[0], names)
    assert library["shell"]["parameters"]["properties"]["timeout"]["maximum"] == 600
    agent = names["Agent"](names["config"])
    assert asyncio.run(agent._execute_tool({"command": "echo {a,b}", "timeout": 60})) == "a b\n"
