"""An agent loop in which a command times out, and the model reads the advice and retries.

The model is scripted, so this needs no API key. A real one takes its place in `ask_model`.
"""

import json
import re
from typing import Any

from shellhelper import Shell

BUILD = "echo compiling; sleep 2; echo built"


def ask_model(messages: list[str], tools: list[dict[str, Any]]) -> tuple[str, str] | None:
    """Returns a tool's name and its arguments as JSON text, or None when the work is done."""
    shell = tools[0]["function"]["name"]
    if not messages:
        return shell, json.dumps({"command": BUILD})
    if advice := re.search(r'"timeout": (\d+)', messages[-1]):
        return shell, json.dumps({"command": BUILD, "timeout": int(advice[1])})
    return None


def main() -> None:
    print("The model here is scripted. The commands and the replies are real.\n")
    with Shell(default_timeout=1, max_timeout=600) as sh:
        tools = sh.tools("openai")
        messages: list[str] = []
        while call := ask_model(messages, tools):
            print("model>", *call)
            reply = sh.call_tool(*call)
            print(reply.text)
            messages.append(reply.text)


if __name__ == "__main__":
    main()
