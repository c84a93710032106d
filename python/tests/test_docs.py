"""The manual against the product. The integrations' examples run in the tests of their libraries."""

import dataclasses
import json
import re
import subprocess
import sys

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
        for page in ("README.md", "docs/python.md", "docs/sandbox.md")
        for number, block in enumerate(code_blocks(page))
    ],
)
def test_example_runs(example, monkeypatch, tmp_path):
    monkeypatch.setenv("GOCOVERDIR", str(tmp_path))  # From a sandbox, a helper can save its coverage only here.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    done = subprocess.run([sys.executable, "-W", "error", "-c", example], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_readme_shows_what_the_example_prints():
    """Each … in the README stands for any text."""
    printed = subprocess.check_output([sys.executable, ROOT / "examples" / "retry.py"], text=True)
    shown = re.escape(code_blocks("README.md", "text")[0]).replace("…", ".*")
    assert re.search(shown, printed, re.S), printed


def test_the_settings_are_those_of_the_binary(binary):
    usage = subprocess.check_output([binary, "serve", "--help"], text=True)
    described = re.findall(r"^  --(\S+)\n +(.+)\n +Takes (.+)\. Default: (.*)\.$", usage, re.M)
    real = {
        f"`{flag.replace('-', '_')}`": [f"`{default}`", takes, meaning] for flag, meaning, takes, default in described
    }
    questions = re.findall(r"^## (.*\?)$", (ROOT / "docs/settings.md").read_text(), re.M)
    table = [row for question in questions for row in rows("docs/settings.md", question)]
    written = {name: rest for name, *rest in table if len(rest) == 3}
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
    assert changed == {row[0]: row[1] for row in rows("docs/settings.md", "Where do I start?") if len(row) == 3}


def test_the_config_file_loads(tmp_path):
    [example] = code_blocks("docs/settings.md", "toml")
    (tmp_path / "example.toml").write_text(example)
    with Shell(config="example.toml") as sh:
        assert sh.info()["settings"]["idle_timeout"] == 120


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
