"""The examples of docs/integrations.md, run on the real frameworks with a scripted model."""

import asyncio
import itertools
import json
import re

import agents
import agents.testing
import pydantic_ai.messages
import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic_ai.models.function import FunctionModel
from support import code_blocks, eventually

import shellhelper.langchain
from shellhelper import AsyncShell, Shell

pytestmark = pytest.mark.usefixtures("no_telemetry")

BUILD = {"command": "sleep 2; echo built"}
REFUSED = [
    (BUILD | {"timeout": "120"}, "Send the number 120"),
    (BUILD | {"config": 1, "self": 2, "run_manager": 3}, 'no argument "config"'),
    ({}, '"command" is missing'),
]
BROKEN = [('{"command": "ls', "not valid JSON"), ("[1]", "not an object")]


class Script:
    """A model that makes mistakes, times out, follows the advice and reports what the build printed."""

    def __init__(self, mistakes):
        self.steps = self._steps(mistakes)
        self.definition = self.report = None
        self.ids = (f"call-{n}" for n in itertools.count())

    def _steps(self, mistakes):
        for arguments, expected in mistakes:
            assert expected in (yield arguments)
        advice = yield BUILD
        self.report = yield BUILD | {"timeout": int(re.search(r'"timeout": (\d+)', advice)[1])}
        yield None

    def next_call(self, reply):
        return self.steps.send(reply)


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def openai_model(script):
    def respond(call):
        script.definition = call.tools[0].params_json_schema
        if (arguments := script.next_call(call.input[-1].get("output"))) is None:
            return [agents.testing.assistant_message("finished")]
        return [agents.testing.function_call("shell", as_text(arguments), call_id=next(script.ids))]

    return agents.testing.ScriptedModel([agents.testing.ModelStep.respond(respond)] * 10)


def langchain_model(script):
    class Model(BaseChatModel):
        _llm_type = property(lambda _: "scripted")

        def bind_tools(self, tools, **_):
            script.definition = convert_to_openai_tool(tools[0])["function"]["parameters"]
            return self

        def _generate(self, messages, *_, **__):
            arguments = script.next_call(messages[-1].content if messages[-1].type == "tool" else None)
            calls = [] if arguments is None else [{"name": "shell", "args": arguments, "id": next(script.ids)}]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("finished", tool_calls=calls))])

    return Model()


def pydantic_model(script):
    def respond(messages, info):
        script.definition = info.function_tools[0].parameters_json_schema
        last = messages[-1].parts[-1]
        arguments = script.next_call(last.content if last.part_kind == "tool-return" else None)
        if arguments is None:
            return pydantic_ai.messages.ModelResponse([pydantic_ai.messages.TextPart("finished")])
        sent = arguments if arguments == BUILD else as_text(arguments)  # providers differ in which they give
        return pydantic_ai.messages.ModelResponse([pydantic_ai.messages.ToolCallPart("shell", sent)])

    return FunctionModel(respond)


@pytest.mark.usefixtures("default_loop")
@pytest.mark.parametrize(
    ("module", "model", "mistakes"),
    [
        ("openai_agents", openai_model, REFUSED + BROKEN),
        ("langchain", langchain_model, REFUSED),  # its models parse the JSON before any tool sees it
        ("pydantic_ai", pydantic_model, REFUSED + BROKEN),
    ],
)
def test_refusals_and_a_timeout_go_back_to_the_model(module, model, mistakes, capsys):
    script = Script(mistakes)
    [example] = [block for block in code_blocks("docs/integrations.md") if f"shellhelper.{module}" in block]
    exec(example, {"model": model(script)})
    assert script.report == "built\n"
    assert capsys.readouterr().out == "finished\n"
    with Shell(preset="coding", default_timeout=1) as sh:
        assert script.definition == sh.tools("mcp")[0]["inputSchema"]


def test_langgraph_marks_errors_and_cancels_in_a_session(sleeper):
    def calling(**arguments):
        return {"messages": [AIMessage("", tool_calls=[{"name": "shell", "args": arguments, "id": "1"}])]}

    async def main():
        async with AsyncShell() as sh, sh.session(default_timeout=0.01) as sub:
            node = ToolNode(shellhelper.langchain.shell_tools(sub))
            graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
            message = (await graph.ainvoke(calling(command="sleep 100")))["messages"][-1]
            assert message.status == "error"
            assert "session's default timeout" in message.content
            task = asyncio.create_task(graph.ainvoke(calling(command=sleeper.command, timeout=200)))
            await asyncio.to_thread(sleeper.pids)
            task.cancel()
            await asyncio.to_thread(eventually, sleeper.gone)

    asyncio.run(main())
