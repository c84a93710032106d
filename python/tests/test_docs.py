"""The manual against the product. The integrations' examples run in the tests of their libraries."""

import dataclasses
import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import ROOT, code_blocks

from shellhelper import Result, Shell

PAGES = ["README.md", "SECURITY.md", *sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md"))]


def rows(page, heading):
    """The cells of the tables under a heading, without the tables' own headings."""
    section = (ROOT / page).read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    return [line.split(" | ") for line in re.findall(r"^\| (.*) \|$(?!\n\|---)", section, re.M)]


def names(text):
    return re.findall(r"`(\w+)`", text)


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(block, id=f"{page} {number}")
        for page in ("docs/python.md", "docs/sandbox.md")
        for number, block in enumerate(code_blocks(page))
    ],
)
def test_example_runs(example, monkeypatch, tmp_path):
    monkeypatch.setenv("GOCOVERDIR", str(tmp_path))  # From a sandbox, a helper can save its coverage only here.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    done = subprocess.run([sys.executable, "-W", "error", "-c", example], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture
def provider(monkeypatch):
    """A Chat Completions server on loopback. It answers with the messages in `script`, and keeps the `requests`."""

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            message = server.script.pop(0)
            reason = "tool_calls" if "tool_calls" in message else "stop"
            completion = {"id": "c", "object": "chat.completion", "created": 0, "model": "scripted"}
            completion["choices"] = [{"index": 0, "message": message, "finish_reason": reason}]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(completion).encode())

    with HTTPServer(("127.0.0.1", 0), Completions) as server:
        server.script, server.requests = [], []
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


def calling(**arguments_by_id):
    calls = [
        {"id": id, "type": "function", "function": {"name": "shell", "arguments": arguments}}
        for id, arguments in arguments_by_id.items()
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def test_the_readmes_loop_runs_on_the_real_sdk(provider, tmp_path):
    project = tmp_path / "project"
    (project / "tests").mkdir(parents=True)
    (project / "tests/run.sh").write_text("echo 1 failed; exit 1")
    first = calling(broken='{"command": ', move='{"command": "cd tests"}')
    second = calling(run='{"command": "sh run.sh"}')
    provider.script = [first, second, {"role": "assistant", "content": "One test fails."}]

    [loop] = code_blocks("README.md")
    done = subprocess.run([sys.executable, "-W", "error", "-c", loop], cwd=project, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "One test fails.\n", "")

    with Shell(preset="coding", cwd=project) as sh:
        assert [request["tools"] for request in provider.requests] == [sh.tools("openai")] * 3
    _, asked, broken, move, asked_again, run = provider.requests[-1]["messages"]
    assert (asked, asked_again) == (first, second)
    assert [reply["tool_call_id"] for reply in (broken, move, run)] == ["broken", "move", "run"]
    assert "JSON" in broken["content"]
    assert run["content"].startswith("1 failed\n")


def test_the_readme_shows_what_the_example_prints():
    """Each … in the README stands for any text."""
    printed = subprocess.check_output([sys.executable, ROOT / "examples" / "retry.py"], text=True)
    shown = re.escape(code_blocks("README.md", "text")[0]).replace("…", ".*")
    assert re.search(shown, printed, re.S), printed


def in_short(takes):
    """What a setting takes, as the manual's tables word it."""
    takes = re.sub(r"^a (number of seconds|whole number) from ", "", takes)
    takes = re.sub(r"^a list of (?:name )?(paths|patterns).*", r"\1", takes)
    return {"true or false": "boolean", "a path": "path", "a program's name or path": "program"}.get(takes, takes)


def test_the_settings_are_those_of_the_binary(binary):
    usage = subprocess.check_output([binary, "serve", "--help"], text=True)
    described = re.findall(r"^  --(\S+)\n +(.+)\n +Takes (.+)\. Default: (.*)\.$", usage, re.M)
    real = {
        f"`{flag.replace('-', '_')}`": [f"`{default}`", in_short(takes), meaning]
        for flag, meaning, takes, default in described
    }
    headings = re.findall(r"^##+ (.*)$", (ROOT / "docs/settings.md").read_text(), re.M)
    table = [row for heading in headings for row in rows("docs/settings.md", heading) if len(row) == 4]
    written = {name: rest for name, *rest in table}
    assert len(written) == len(table)
    denied = names((ROOT / "docs/settings.md").read_text().split("which is:\n\n")[1].split("\n\n")[0])
    assert denied == re.findall(r"\w+", real["`env_deny`"][0])
    for in_words in ("`shell`", "`transcript_dir`", "`env_deny`", "`writable`", "`hidden`", "`redact`"):
        real[in_words][0] = written[in_words][0]
    assert written == real


def test_the_preset_changes_what_is_written():
    with Shell() as plain, Shell(preset="coding") as coding:
        before, after = plain.info()["settings"], coding.info()["settings"]
    changed = {f"`{name}`": f"`{json.dumps(value)}`" for name, value in after.items() if value != before[name]}
    del changed["`preset`"]
    assert changed == {row[0]: row[1] for row in rows("docs/settings.md", "The preset")}


def test_the_config_file_loads(tmp_path):
    [example] = code_blocks("docs/settings.md", "toml")
    (tmp_path / "example.toml").write_text(example)
    with Shell(config="example.toml") as sh:
        assert sh.info()["settings"]["max_timeout"] == 600


def test_the_arguments_are_those_of_the_schemas():
    with Shell() as sh:
        schemas = sh.tools("json-schema")
    for schema in schemas:
        written = {name: kind for name, kind, _ in rows("docs/spec/tools.md", f"`{schema['title']}`")}
        assert written == {
            f"`{name}`": spec["type"].replace("array", "strings") + ", required" * (name in schema["required"])
            for name, spec in schema["properties"].items()
        }


def test_the_fields_are_those_of_a_result():
    written = [name for fields, _ in rows("docs/spec/protocol.md", "Results") for name in names(fields)]
    source = (ROOT / "internal/engine/result.go").read_text().split("type jobSummary")[0]
    in_go = re.findall(r'`json:"(\w+)', source + (ROOT / "internal/session/history.go").read_text())
    assert sorted(written) == sorted(in_go) == sorted(field.name for field in dataclasses.fields(Result))


def test_the_variables_are_those_that_a_command_gets(monkeypatch):
    table = rows("docs/guarantees.md", "The command's surroundings")
    written = {name: [*names(value), ""][0] for variables, value in table for name in names(variables)}
    for name in written:
        monkeypatch.setenv(name, "inherited")
    with Shell() as sh:
        assert sh.run("printenv", args=list(written)).stdout.splitlines() == list(written.values())


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
