"""An agent loop with a slow command, which the model retries, and a stuck one, which it is told not to wait for.

The model is scripted, so this needs no API key. A real one takes its place in `ask_model`.
"""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from shellhelper import Shell

SLOW = {"command": "echo compiling; sleep 2; echo built"}
# On Windows it cannot be seen that a command is stuck, so there it runs until its timeout.
PYTHON, ON_STALL = ("python", "wait") if os.name == "nt" else ("python3", "background")
STUCK = {"command": f"{PYTHON} worker.py", "timeout": 30}
WORKER = """import queue
def take_task():
    return queue.Queue().get()
take_task()
"""


def ask_model(messages: list[str], tools: list[dict[str, Any]]) -> tuple[str, str] | None:
    """Returns a tool's name and its arguments as JSON text, or None when the work is done."""
    shell, shell_job = (tool["function"]["name"] for tool in tools)
    if not messages:
        return shell, json.dumps(SLOW)
    last = messages[-1]
    if len(messages) == 1 and (advice := re.search(r'"timeout": (\d+)', last)):
        return shell, json.dumps(SLOW | {"timeout": int(advice[1])})
    if last.endswith("built\n"):
        return shell, json.dumps(STUCK)
    if "Stop the job" in last:
        return shell_job, json.dumps({"action": "stop", "job": re.findall(r"job-\w+", last)[0]})
    return None


def main() -> None:
    print("The model here is scripted. The commands and the replies are real.\n")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "worker.py").write_text(WORKER)
        # These limits are short only to keep the example quick.
        with Shell(cwd=folder, default_timeout=1, max_timeout=600, on_stall=ON_STALL) as sh:
            tools = sh.tools("openai")
            messages: list[str] = []
            while call := ask_model(messages, tools):
                print("model>", *call)
                reply = sh.call_tool(*call)
                print(reply.text.rstrip(), end="\n\n")
                messages.append(reply.text)


if __name__ == "__main__":
    main()
