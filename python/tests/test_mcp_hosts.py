"""The live MCP server under real hosts: their time limits, and what they make of its schema."""

import asyncio
import json
import os
import re

import agents
import agents.mcp
import agents.testing
import mcp
from google.genai import _mcp_utils
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from support import agent, code_blocks, eventually

import shellhelper.langchain
from shellhelper import Shell

ARGS = json.loads(code_blocks("docs/integrations.md", "json")[0])["mcpServers"]["shell"]["args"]
# The SDK gives up after 5 s. BUILD_SECONDS=35 tries a longer build.
BUILD_SECONDS = int(os.environ.get("BUILD_SECONDS", "8"))


def with_client(binary, use):
    async def main():
        async with mcp.Client(mcp.StdioServerParameters(command=binary, args=ARGS, env=dict(os.environ))) as client:
            return await use(client, (await client.list_tools()).tools)

    return asyncio.run(main())


def build_under_the_agents_sdk(binary, *flags):
    """Returns what a model was told, which waits for a job whenever it is handed one."""
    told = []

    def respond(call):
        if "output" not in call.input[-1]:
            name, arguments = "shell", {"command": f"echo once >>runs; sleep {BUILD_SECONDS}; echo built $((6 * 7))"}
        else:
            told.append(str(call.input[-1]["output"]))
            if "built 42" in told[-1] or not (job := re.search(r"job-\w+", told[-1])):
                return [agents.testing.assistant_message("finished")]
            name, arguments = "shell_job", {"action": "wait", "job": job[0]}
        return [agents.testing.function_call(name, json.dumps(arguments), call_id=f"call-{len(told)}")]

    async def main():
        params = {"command": binary, "args": ["mcp", *flags], "env": dict(os.environ)}
        async with agents.mcp.MCPServerStdio(params) as server:
            model = agents.testing.ScriptedModel([agents.testing.ModelStep.respond(respond)] * 100)
            await agents.Runner.run(agents.Agent("builder", model=model, mcp_servers=[server]), "Build.", max_turns=100)

    agents.set_tracing_disabled(True)
    asyncio.run(main())
    return told


def test_the_agents_sdk_gives_up_on_a_long_build(binary):
    [told] = build_under_the_agents_sdk(binary)
    assert "built 42" not in told


def test_answer_within_carries_a_long_build_past_the_agents_sdks_limit(binary, tmp_path):
    told = build_under_the_agents_sdk(binary, *ARGS[1:], "--answer-within", "3")
    assert "built 42" in told[-1]
    assert (tmp_path / "runs").read_text() == "once\n"


def test_google_genai_keeps_each_arguments_type_and_description(binary):
    async def convert(_, tools):
        return zip(tools, _mcp_utils.mcp_to_gemini_tools(tools), strict=True)

    for ours, theirs in with_client(binary, convert):
        converted = theirs.function_declarations[0].parameters
        assert converted.required == ours.input_schema["required"]
        assert {name: (p.type.lower(), p.description) for name, p in converted.properties.items()} == {
            name: (p["type"], p["description"]) for name, p in ours.input_schema["properties"].items()
        }


def test_langchains_strict_mode_leaves_a_way_to_omit_each_argument(binary):
    async def call_strictly(client, tools):
        texts = []
        for tool, needed in zip(tools, ({"command": "echo hi"}, {"action": "list"}), strict=True):
            wrapped = StructuredTool(name=tool.name, description=tool.description, args_schema=tool.input_schema)
            strict = convert_to_openai_tool(wrapped, strict=True)["function"]["parameters"]
            assert strict["additionalProperties"] is False
            assert not re.search(r'imum":', json.dumps(strict))
            nulls = {name: None for name, p in strict["properties"].items() if p.get("nullable")}
            assert sorted([*nulls, *needed]) == sorted(strict["required"])
            reply = await client.call_tool(tool.name, nulls | needed)
            assert not reply.is_error
            texts.append(reply.content[0].text)
        return texts

    assert with_client(binary, call_strictly)[0] == "hi\n"


def test_empty_values_leave_out_what_strict_mode_requires_of_the_langchain_tools():
    empty = {"string": "", "boolean": False, "array": [], "number": 60}
    with Shell() as sh:
        shell, job = shellhelper.langchain.shell_tools(sh)
        for tool, needed, wanted in ((shell, {"command": "echo hi"}, "hi\n"), (job, {"action": "list"}, None)):
            strict = convert_to_openai_tool(tool, strict=True)["function"]["parameters"]
            sent = {name: empty[strict["properties"][name]["type"]] for name in strict["required"]} | needed
            assert tool.invoke(sent) == (wanted or tool.invoke(needed))


def test_what_the_model_sees_of_the_list_is_within_the_budget(binary):
    async def measure(_, tools):
        seen = [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools]
        return len(json.dumps(seen, separators=(",", ":")))

    assert with_client(binary, measure) <= 2200


HOST = """
import asyncio, mcp
async def main():
    server = mcp.StdioServerParameters(command=sys.argv[1], args=["mcp", "--keep-jobs"], env=dict(os.environ))
    async with mcp.Client(server) as client:
        await client.call_tool("shell", {"command": sys.argv[2], "background": True})
        print("started", flush=True)
        await asyncio.to_thread(input)
asyncio.run(main())
"""


def test_a_killed_host_leaves_no_kept_job(binary, sleeper):
    with agent(HOST, binary, sleeper.command) as host:
        assert host.stdout.readline() == "started\n"
        sleeper.pids()
    eventually(sleeper.gone)


def test_a_kept_job_outlives_the_official_clients_close(binary, tmp_path):
    with agent(HOST, binary, "for _ in $(seq 1000); do [ -e gate ] && exec touch finished; sleep 0.1; done") as host:
        assert host.stdout.readline() == "started\n"
        host.communicate("\n")
        assert host.returncode == 0
    (tmp_path / "gate").touch()
    eventually((tmp_path / "finished").exists)
