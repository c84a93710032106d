"""Today's code against each release's documented programs and stored files. The releases are built from git."""

import asyncio
import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import test_adapters
import test_cleveractors
import test_frameworks
from support import ROOT, code_blocks

from shellhelper import ExecutionError, Shell, __version__

RELEASES = {"0.1.0": "7f77d2d", "0.2.0": "7e914e7"}
APIDIFF = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"
AS_RELEASED = {"CGO_ENABLED": "0", "GOFLAGS": "-trimpath"}

library = test_cleveractors.library


def run(*argv, **options):
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def git(*args):
    return run("git", "-C", ROOT, *args)


@pytest.fixture(scope="session")
def go():
    """Runs with the user's own build cache, which a test's XDG_CACHE_HOME would hide."""
    env = os.environ | AS_RELEASED
    return lambda *argv, cwd, **more: run(*argv, cwd=cwd, env=env | more)


@pytest.fixture(scope="session", params=RELEASES)
def release(request, go, tmp_path_factory):
    """A release's source, with its helper in bin. It lies outside the checkout, so no check takes it for ours."""
    folder = tmp_path_factory.mktemp("release") / request.param
    folder.mkdir()
    git("archive", f"--output={folder}.tar", RELEASES[request.param])
    run("tar", "-xf", f"{folder}.tar", "-C", folder)
    go("go", "build", "-o", "bin/shellhelper", "./cmd/shellhelper", cwd=folder)
    return folder


@pytest.fixture
def old_binary(release):
    return release / "bin/shellhelper"


@pytest.fixture(scope="session")
def apidiff(go, tmp_path_factory):
    folder = tmp_path_factory.mktemp("apidiff")
    go("go", "install", APIDIFF, cwd=ROOT, GOBIN=str(folder))
    return folder / "apidiff"


# The releases' programs


def programs():
    """Each Python block of each release's manual, and each of its examples."""
    for version, commit in RELEASES.items():
        for path in git("ls-tree", "-r", "--name-only", commit, "README.md", "docs", "examples").splitlines():
            text = git("show", f"{commit}:{path}")
            found = [text] if path.endswith(".py") else re.findall(r"^```python\n(.*?)^```$", text, re.M | re.S)
            for number, program in enumerate(found):
                yield pytest.param(program, id=f"{version} {path} {number}")


MODELS = {
    "openai_agents": test_frameworks.openai_model,
    "langchain": test_frameworks.langchain_model,
    "pydantic_ai": test_frameworks.pydantic_model,
}


@pytest.fixture
def docker(tmp_path, monkeypatch):
    """Its "docker exec -i box" leads to this machine."""
    stand_in = tmp_path / "bin/docker"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\nshift 3\nexec "$@"\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{stand_in.parent}:{os.environ['PATH']}")


@pytest.mark.usefixtures("library", "default_loop", "no_telemetry", "docker")
@pytest.mark.parametrize("program", list(programs()))
def test_a_documented_program_runs(program, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    if "import ray" in program:  # It needs a cluster, so test_ray.py runs it, from today's manual.
        assert program in code_blocks("docs/containers.md")
        return
    if "shellhelper.adapters" in program:
        monkeypatch.setenv("HOME", str(tmp_path / "home"))  # Inspect's timeout must not cut the user's profile short.
        test_adapters.check_example(program, capsys)
        return
    script, names = test_frameworks.Script([]), {"__name__": "__main__"}
    for framework, model in MODELS.items():
        if f"shellhelper.{framework}" in program:
            names["model"] = model(script)
    exec(program, names)
    printed = capsys.readouterr().out
    # The other programs hold assertions of their own.
    if "model" in names:
        assert script.report == "built\n"
    elif "ask_model" in names:
        assert "\nbuilt\n\n" in printed
    elif "echo hi" in program and "print(" in program:
        assert printed == "hi\n\n"
    elif "uname" in program:
        assert printed.startswith("Linux")
    elif "ToolAgent" in names:
        assert asyncio.run(names["Agent"](names["config"])._execute_tool({"command": "echo {a,b}"})) == "a b\n"


@pytest.mark.parametrize("package", ["rpc", "schema", "validate"])
def test_programs_that_import_a_go_package_still_build(release, go, apidiff, package):
    go(apidiff, "-w", f"{package}.api", f"./{package}", cwd=release)
    broken = go(apidiff, "-incompatible", release / f"{package}.api", f"./{package}", cwd=ROOT).splitlines()
    # The type of Serve's engine is internal, so no outside program could name it before it moved.
    moved = [line.replace("/internal/shell.", "/internal/engine.") for line in broken]
    assert [line for line in moved if not re.fullmatch(r"- Serve: changed from (.*) to \1", line)] == []


def test_the_documented_request_gets_every_field_that_it_got(release, old_binary, binary):
    request = re.search(r"^> (.*\n)", (release / "docs/spec/protocol.md").read_text(), re.M)[1]
    old, new = (json.loads(run(helper, "serve", input=request))["result"] for helper in (old_binary, binary))
    del old["duration"], old["text"]
    assert old.items() <= new.items()


def test_the_documented_mcp_command_serves(release, binary):
    [config] = code_blocks(release / "docs/integrations.md", "json")
    argv = [binary, *json.loads(config)["mcpServers"]["shell"]["args"]]
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]


def test_each_command_and_flag_is_still_there(old_binary, binary):
    commands = re.findall(r"^  (\w+)  ", run(old_binary, "--help"), re.M)
    assert len(commands) == 6
    for command in commands:
        old, new = (set(re.findall(r"--[a-z-]+", run(helper, command, "--help"))) for helper in (old_binary, binary))
        assert old <= new


@functools.cache  # It imports every framework.
def exported(root):
    script = Path(__file__).with_name("exported_names.py")
    return json.loads(run(sys.executable, script, env=os.environ | {"PYTHONPATH": str(root / "python")}))


def test_each_python_name_and_parameter_is_still_there(release):
    def positional(parameters):
        return [p["name"] for p in parameters if p["kind"].startswith("POSITIONAL")]

    before, today = exported(release), exported(ROOT)
    assert "shellhelper.Shell.run" in before
    assert before.keys() <= today.keys()
    for name, old in before.items():
        if not old:
            continue
        new = today[name]
        assert old["awaited"] == new["awaited"], name
        assert set(old["bases"]) <= set(new["bases"]), name
        order = positional(old["parameters"])
        assert positional(new["parameters"])[: len(order)] == order, name
        added = {p["name"]: p for p in new["parameters"]}
        for was in old["parameters"]:
            now = added.pop(was["name"], None)
            assert now, (name, was)
            assert now["kind"] in (was["kind"], "POSITIONAL_OR_KEYWORD"), (name, was)
            assert was["default"] in (None, now["default"]), (name, was)
        assert all(p["default"] or p["kind"].startswith("VAR") for p in added.values()), name


# The releases' files

EVERY_SETTING = """
default_timeout = 30.5
max_timeout = 600
over_max = "clamp"
allow_unlimited = true
idle_timeout = 120
kill_grace = 0.5
shell = "/bin/sh"
args_mode = "verbatim"
unknown_arguments = "ignore"
max_output = 1000
max_spill = 0
merge_streams = true
env_deny = ["*_SECRET"]
env_allow = ["OPEN_SECRET"]
max_concurrent = 3
max_job_time = 60
audit_log = "audit.jsonl"
transcript_dir = "~/transcripts"
stop_on_eof = true
"""
SINCE_0_2_0 = """
stall_time = 3
stack_dumps = true
keep_jobs = true
terminal = "xterm"
init_script = "init.sh"
persistent = true
keep_state = "all"
sandbox = "workspace"
writable = ["work"]
hidden = ["~/.made-up"]
network = "none"
max_memory = 1073741824
max_processes = 500
approve = true
audit_failure = "refuse"
redact = ["*_PASSWORD"]
"""
# docs/changes.md names each of these. A file that leaves one out gets the new default.
NEW_DEFAULTS = {"redact", "terminal", "keep_state", "stack_dumps", "audit_failure", "hidden"}
# A file's entries now add to the default's.
LISTS_THAT_ADD = {"env_deny", "redact", "hidden"}


def configs(release):
    """Two files are needed, because jobs = false excludes other settings."""
    with_jobs = EVERY_SETTING + 'on_timeout = "background"\n'
    if release.name != "0.1.0":
        with_jobs += SINCE_0_2_0 + 'preset = "coding"\non_stall = "background"\nanswer_within = 20\n'
    return [EVERY_SETTING + "jobs = false\n", with_jobs]


def settings(helper, config):
    Path("shell.toml").write_bytes(config.encode())
    Path("init.sh").touch()
    Path("work").mkdir(exist_ok=True)
    argv = [helper, "serve", "--config", "shell.toml"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print('{"jsonrpc":"2.0","id":1,"method":"info"}', file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]["settings"]


def test_the_config_files_change_every_setting_of_the_release(release, old_binary):
    defaults, loaded = settings(old_binary, ""), [settings(old_binary, config) for config in configs(release)]
    assert [name for name in defaults if all(values[name] == defaults[name] for values in loaded)] == []


def test_a_config_file_means_what_it_meant(release, old_binary, binary):
    from_windows = "\ufeff" + configs(release)[0].replace("\n", "\r\n")
    for config in ["", *configs(release), from_windows, *code_blocks(release / "docs/settings.md", "toml")]:
        old, new = settings(old_binary, config), settings(binary, config)
        named = set(re.findall(r"^(\w+) =", config, re.M))
        for name in old.keys() - (NEW_DEFAULTS - named):
            if name in LISTS_THAT_ADD:
                assert set(old[name]) <= set(new[name]), name
            elif name in named or not (name == "on_timeout" and "preset" in named):  # The preset now extends.
                assert old[name] == new[name], name


EVERY_EVENT = """
with Shell(audit_log="audit.jsonl") as sh, sh.session(budget=600) as sub:
    sub.run("echo é")
    sub.call_tool("shell", {"cmd": "true"})
    sub.call_tool("shell", {"command": "sleep 100", "timeout": 0.01})
    job = sub.start("read line")
    job.write("typed\\n")
    job.wait()
if hasattr(Shell, "read_file"):
    with Shell(audit_log="audit.jsonl", approve=lambda _: True, keep_jobs=True, max_job_time=5) as sh:
        sh.write_file("file", "text")
        sh.read_file("file")
        sh.start("sleep 2")
"""
CUT_SHORT = """
with Shell() as sh, sh.session(budget=2) as sub:
    sub.run("echo hi")
    sub.call_tool("shell", {"command": "sleep 100"})
print(sub.summary["transcript"])
"""


def as_release(root, helper, program):
    env = os.environ | {"PYTHONPATH": str(root / "python"), "SHELLHELPER_BINARY": str(helper)}
    return run(sys.executable, "-c", "from shellhelper import Shell" + program, env=env)


def test_an_audit_log_is_appended_to_and_stays_whole(release, old_binary, binary):
    def fields(lines):
        events = [json.loads(line) for line in lines.splitlines()]
        # Whether a process is seen before it is killed depends on timing.
        return {(event["event"], name) for event in events for name in event if name not in ("killed", "sigkill")}

    as_release(release, old_binary, EVERY_EVENT)
    old = Path("audit.jsonl").read_bytes()
    as_release(ROOT, binary, EVERY_EVENT)
    both = Path("audit.jsonl").read_bytes()
    first_cells = re.findall(r"^\| (`.*?) \| (?!other)", (release / "docs/spec/files.md").read_text(), re.M)
    documented = re.findall(r"\w+", " ".join(first_cells))
    assert {event for event, _ in fields(old)} == set(documented)
    assert both.startswith(old)
    assert fields(old) <= fields(both[len(old) :])


def test_transcripts_keep_their_fields_and_share_a_folder(release, old_binary, binary):
    paths = [Path(as_release(*which, CUT_SHORT).strip()) for which in ((release, old_binary), (ROOT, binary))]
    old, new = ([json.loads(line) for line in path.read_text().splitlines()] for path in paths)
    assert paths[0].parent == paths[1].parent
    assert len(old) == 3
    assert old[0]["version"] == new[0]["version"]
    assert all(was.keys() <= now.keys() for was, now in zip(old, new, strict=True))


# The releases' helpers


@pytest.mark.parametrize("settings", [{}, {"unknown_to_it": 1}])
def test_an_old_helper_is_refused_with_the_cure(release, old_binary, settings):
    if release.name == __version__:
        pytest.skip("The package still has this release's version.")
    with pytest.raises(ExecutionError, match=f"is version {release.name} .* install=True .* copy"):
        Shell(launcher=[str(old_binary)], **settings)
