"""Codex CLI and Gemini CLI, set up as docs/hosts.md says, with a test in the place of their model."""

import json
import os
import queue
import re
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

from support import ROOT

PAGE = (ROOT / "docs/hosts.md").read_text()
PACKAGES = ROOT / ".tools/hosts/node_modules"
MODEL_KEY = "made-up-key-of-the-model-0123456789"


class Host:
    """One conversation. The host's request to its model stays open until the test makes the next call."""

    def __init__(self, home, workspace):
        self.home, self.workspace = home, workspace
        self.requests = []
        self._asked, self._answers = queue.Queue(), queue.Queue()
        section = PAGE.split(f"\n## {self.title}\n")[1].split("\n## ")[0]
        for path, text in re.findall(r"`~/(\S+)`:\n\n```\w+\n(.*?)^```$", section, re.M | re.S):
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text)

    @contextmanager
    def running(self, **variables):
        with self._model() as url, (self.home / "host.log").open("w+") as log:
            argv, own = self.command(url)
            env = {"HOME": str(self.home), "PATH": os.environ["PATH"]} | own | variables
            self.process = subprocess.Popen(
                argv,
                cwd=self.workspace,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                self._next_request()
                yield self
            finally:
                if self.process.poll() is None:
                    self.signal(signal.SIGKILL)
                self.process.wait()
                log.seek(0)
                print(log.read())

    def begin(self, tool, **arguments):
        """Calls one of our tools, and sets each flag that the host has added to its arguments."""
        self._answers.put(self.calling(tool, arguments | dict.fromkeys(self.added_flags, True)))

    def call(self, tool, **arguments):
        """Returns what the model receives for a call of one of our tools."""
        self.begin(tool, **arguments)
        return self.result(self._next_request())

    def finish(self):
        self._answers.put(self.saying("Done."))
        return self.process.wait()

    def signal(self, number):
        """Signals the host's process group, as a terminal does."""
        os.killpg(self.process.pid, number)

    def _next_request(self):
        while self.process.poll() is None:
            with suppress(queue.Empty):
                self.requests.append(json.loads(self._asked.get(timeout=0.1)))
                return self.requests[-1]
        raise AssertionError(f"{self.title} has exited with {self.process.returncode}.")

    @contextmanager
    def _model(self):
        asked, answers = self._asked, self._answers

        class Model(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_POST(self):
                asked.put(self.rfile.read(int(self.headers["Content-Length"])))
                if events := answers.get():
                    self.send_response(200)
                    self.send_header("Content-Type", "text/event-stream")
                    self.end_headers()
                    self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())

        with HTTPServer(("127.0.0.1", 0), Model) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                answers.put(None)
                server.shutdown()


class Codex(Host):
    title, package = "Codex CLI", "@openai/codex"
    namespace = "mcp__shellhelper"
    prefix = f"{namespace}."
    added_flags = ()

    def command(self, url):
        config = self.home / ".codex/config.toml"
        provider = f'{{ name = "scripted", base_url = "{url}", env_key = "OPENAI_API_KEY" }}'
        [allow_all] = re.findall(r"`(default_tools_approval_mode = .*?)`", PAGE)
        model = f'model_provider = "scripted"\nmodel_providers.scripted = {provider}\n'
        config.write_text(model + config.read_text() + allow_all)
        argv = [PACKAGES / ".bin/codex", "exec", "--strict-config", "--skip-git-repo-check", "Go on."]
        return argv, {"OPENAI_API_KEY": MODEL_KEY}

    def calling(self, tool, arguments):
        call = {"namespace": self.namespace, "name": tool, "arguments": json.dumps(arguments)}
        return self._response({"type": "function_call", "call_id": f"call_{len(self.requests)}", **call})

    def saying(self, text):
        content = [{"type": "output_text", "text": text}]
        return self._response({"type": "message", "role": "assistant", "content": content})

    def _response(self, item):
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"response_{len(self.requests)}"}},
        ]

    def result(self, request):
        *_, last = (item for item in request["input"] if item["type"] == "function_call_output")
        _wall_time, part = last["output"]
        return part["text"]

    def tools(self):
        """Returns the description and the schema of each tool that the model is offered, by its full name."""
        return {
            f"{space['name']}.{tool['name']}": (tool["description"], tool.get("parameters"))
            for item in self.requests[0]["input"]
            for space in item.get("tools", [])
            for tool in space["tools"]
        }

    def offers_its_own_shell(self):
        # The model reaches most of Codex's tools from JavaScript, and one tool's description declares them.
        return "exec_command(args" in self.tools()["functions.exec"][0]


class Gemini(Host):
    title, package = "Gemini CLI", "@google/gemini-cli"
    prefix = "mcp_shellhelper_"
    added_flags = ("wait_for_previous",)

    def command(self, url):
        file = self.home / ".gemini/settings.json"
        own = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
        file.write_text(json.dumps(json.loads(file.read_text()) | own))
        # In any other mode, Gemini would hide its own shell whatever the config says, since nobody is there to ask.
        argv = [PACKAGES / ".bin/gemini", "--model=gemini-2.5-pro", "--approval-mode=yolo", "--prompt=Go on."]
        return argv, {"GEMINI_API_KEY": MODEL_KEY, "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def calling(self, tool, arguments):
        return self._response({"functionCall": {"name": self.prefix + tool, "args": arguments}})

    def saying(self, text):
        return self._response({"text": text})

    def _response(self, part):
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]

    def result(self, request):
        response = request["contents"][-1]["parts"][0]["functionResponse"]["response"]
        if "error" in response:
            [quoted] = json.loads(response["error"].partition(" with response: ")[2])
            [part] = quoted["functionResponse"]["response"]["content"]
            return part["text"]
        return response["output"].removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")

    def tools(self):
        [tools] = self.requests[0]["tools"]
        return {t["name"]: (t["description"], t["parametersJsonSchema"]) for t in tools["functionDeclarations"]}

    def offers_its_own_shell(self):
        return not self.tools().keys().isdisjoint(["run_shell_command", "list_background_processes"])
