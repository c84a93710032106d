"""The tool definitions against the providers' own types, and MCP against the official client."""

import asyncio
import json
import os
import re

import anthropic.types
import mcp
import openai.types.chat
import openai.types.responses
import pydantic
import pytest
from google.genai import types as gemini
from support import code_blocks, eventually

from shellhelper import Shell

TYPES = {
    "openai": openai.types.chat.ChatCompletionFunctionToolParam,
    "openai-strict": openai.types.chat.ChatCompletionFunctionToolParam,
    "openai-responses": openai.types.responses.FunctionToolParam,
    "anthropic": anthropic.types.ToolParam,
    "gemini": gemini.Tool,
    "mcp": mcp.types.Tool,
}


@pytest.mark.parametrize("settings", [{}, {"allow_unlimited": True, "over_max": "clamp", "jobs": False}])
@pytest.mark.parametrize("format", TYPES)
def test_the_providers_type_takes_every_key(format, settings):
    adapter = pydantic.TypeAdapter(TYPES[format])
    with Shell(**settings) as sh:
        tools = sh.tools(format)
    assert '"name": "shell"' in json.dumps(tools[0])
    for tool in tools:
        kept = adapter.dump_python(adapter.validate_python(tool), mode="json", by_alias=True, exclude_unset=True)
        # Gemini's type writes "string" as "STRING".
        assert json.loads(json.dumps(kept).lower()) == json.loads(json.dumps(tool).lower())


def test_what_a_strict_model_sends_runs():
    with Shell() as sh:
        shell, job = (dict.fromkeys(t["function"]["parameters"]["required"]) for t in sh.tools("openai-strict"))
        assert "timeout" in shell
        assert sh.call_tool("shell", json.dumps(shell | {"command": "echo hi"})).text == "hi\n"
        assert sh.call_tool("shell_job", json.dumps(job | {"action": "list"})).result.jobs == []


@pytest.fixture(params=["auto", "legacy"])
def connect(request, binary):
    """Starts the server as the snippet in the docs does."""
    args = json.loads(code_blocks("docs/integrations.md", "json")[0])["mcpServers"]["shell"]["args"]
    args += ["--default-timeout=0.2", "--on-timeout=kill"]  # The preset may extend a loop that polls.
    server = mcp.StdioServerParameters(command=binary, args=args, env=dict(os.environ))
    return lambda: mcp.Client(server, mode=request.param)


def test_mcp_times_out_advises_and_succeeds_with_progress(connect):
    progress = []

    async def note(*report):
        progress.append(report)
        open("progress", "w").close()

    async def main():
        async with connect() as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["shell", "shell_job"]
            work = {"command": "until [ -e progress ]; do sleep 0.05; done; echo done"}
            refused = await client.call_tool("shell", work | {"timeout": "5"})
            assert refused.is_error
            assert "without quotes" in refused.content[0].text
            first = await client.call_tool("shell", work)
            assert first.is_error
            timeout = int(re.search(r'"timeout": (\d+)', first.content[0].text)[1])
            second = await client.call_tool("shell", work | {"timeout": timeout}, progress_callback=note)
            assert (second.is_error, second.content[0].text.splitlines()[0]) == (False, "done")

    asyncio.run(main())
    assert progress


def test_mcp_cancellation_ends_the_tree(connect, sleeper):
    async def main():
        async with connect() as client:
            task = asyncio.create_task(client.call_tool("shell", {"command": sleeper.command, "timeout": 200}))
            await asyncio.to_thread(sleeper.pids)
            task.cancel()
            await asyncio.to_thread(eventually, sleeper.gone)
            assert not (await client.call_tool("shell", {"command": "true", "timeout": 60})).is_error

    asyncio.run(main())
