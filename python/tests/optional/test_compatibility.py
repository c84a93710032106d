"""Today's code against release 0.1.0. `nox -s compatibility` builds that in the folder SHELLHELPER_RELEASE."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import test_cleveractors
import test_frameworks
from support import ROOT, UNKNOWN_FEATURES, code_blocks, use_unknown_feature

from shellhelper import CommandTimeout, ExecutionError, Shell

RELEASE = Path(os.environ["SHELLHELPER_RELEASE"])
OLD_BINARY = RELEASE / "shellhelper"
OLD_LAUNCHER = ["sh", "-c", 'exec "$0" "$@"', str(OLD_BINARY)]

library = test_cleveractors.library


def run(*argv, **options):
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


# The release's programs


def programs():
    """Each Python block of the release's manual, and each of its examples."""
    for page in sorted([RELEASE / "README.md", *(RELEASE / "docs").rglob("*.md")]):
        for number, block in enumerate(code_blocks(page)):
            yield pytest.param(block, id=f"{page.relative_to(RELEASE)} {number}")
    for example in sorted((RELEASE / "examples").glob("*.py")):
        yield pytest.param(example.read_text(), id=example.name)


MODELS = {
    "openai_agents": test_frameworks.openai_model,
    "langchain": test_frameworks.langchain_model,
    "pydantic_ai": test_frameworks.pydantic_model,
}


@pytest.mark.usefixtures("library", "default_loop", "no_telemetry")
@pytest.mark.parametrize("helper", ["today's", "old"])
@pytest.mark.parametrize("program", list(programs()))
def test_a_documented_program_runs(program, helper, monkeypatch, capsys):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if helper == "old":
        monkeypatch.setenv("SHELLHELPER_BINARY", str(OLD_BINARY))
    script, names = test_frameworks.Script([]), {"__name__": "__main__"}
    for framework, model in MODELS.items():
        if f"shellhelper.{framework}" in program:
            names["model"] = model(script)
    exec(program, names)
    # The other programs hold assertions of their own.
    if "model" in names:
        assert script.report == "built\n"
    elif "ask_model" in names:
        assert capsys.readouterr().out.endswith("built\n\n")
    elif "reply" in names and "tools" in names:
        assert capsys.readouterr().out == "hi\n\n"
    elif "ToolAgent" in names:
        assert asyncio.run(names["Agent"](names["config"])._execute_tool({"command": "echo {a,b}"})) == "a b\n"


def test_the_documented_request_gets_every_field_that_it_got(binary):
    request = re.search(r"^> (.*\n)", (RELEASE / "docs/spec/protocol.md").read_text(), re.M)[1]
    old, new = (json.loads(run(helper, "serve", input=request))["result"] for helper in (OLD_BINARY, binary))
    del old["duration"], old["text"]
    assert old.items() <= new.items()


def test_the_documented_mcp_command_serves(binary):
    [config] = code_blocks(RELEASE / "docs/integrations.md", "json")
    argv = [binary, *json.loads(config)["mcpServers"]["shell"]["args"]]
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]


def test_each_command_and_flag_is_still_there(binary):
    commands = re.findall(r"^  (\w+)  ", run(OLD_BINARY, "--help"), re.M)
    assert len(commands) == 6
    for command in commands:
        old, new = (set(re.findall(r"--[a-z-]+", run(helper, command, "--help"))) for helper in (OLD_BINARY, binary))
        assert old <= new


def test_each_python_name_and_parameter_is_still_there():
    def exported(root):
        script = Path(__file__).with_name("exported_names.py")
        return json.loads(run(sys.executable, script, env=os.environ | {"PYTHONPATH": str(root / "python")}))

    def positional(parameters):
        return [p["name"] for p in parameters if p["kind"].startswith("POSITIONAL")]

    before, today = exported(RELEASE), exported(ROOT)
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


# The release's files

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
# Two files are needed, because these two exclude each other.
CONFIGS = [EVERY_SETTING + "jobs = false\n", EVERY_SETTING + 'on_timeout = "background"\n']


def settings(helper, config):
    Path("shell.toml").write_bytes(config.encode())
    argv = [helper, "serve", "--config", "shell.toml"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print('{"jsonrpc":"2.0","id":1,"method":"info"}', file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]["settings"]


def test_the_config_files_change_every_setting_of_the_release():
    defaults, loaded = settings(OLD_BINARY, ""), [settings(OLD_BINARY, config) for config in CONFIGS]
    assert [name for name in defaults if all(values[name] == defaults[name] for values in loaded)] == []


@pytest.mark.parametrize(
    "config",
    ["", *CONFIGS, "\ufeff" + CONFIGS[0].replace("\n", "\r\n"), *code_blocks(RELEASE / "docs/settings.md", "toml")],
    ids=["defaults", "no jobs", "jobs", "from Windows", "the manual's"],
)
def test_a_config_file_means_what_it_meant(binary, config):
    assert settings(OLD_BINARY, config).items() <= settings(binary, config).items()


def log_every_event(**options):
    with Shell(audit_log="audit.jsonl", **options) as sh, sh.session(budget=600) as sub:
        sub.run("echo é")
        sub.call_tool("shell", {"cmd": "true"})
        sub.call_tool("shell", {"command": "sleep 100", "timeout": 0.01})
        job = sub.start("read line")
        job.write("typed\n")
        job.wait()
    return Path("audit.jsonl").read_bytes()


def test_an_audit_log_is_appended_to_and_stays_whole():
    def fields(lines):
        events = [json.loads(line) for line in lines.splitlines()]
        # Whether a process is seen before it is killed depends on timing.
        return {(event["event"], name) for event in events for name in event if name not in ("killed", "sigkill")}

    old = log_every_event(launcher=OLD_LAUNCHER)
    both = log_every_event()
    documented = re.findall(r"^\| `(\w+)` \| (?!other)", (RELEASE / "docs/spec/files.md").read_text(), re.M)
    assert {event for event, _ in fields(old)} == set(documented)
    assert both.startswith(old)
    assert fields(old) <= fields(both[len(old) :])


# The release's helper


def test_todays_client_works_with_the_old_helper_behind_a_launcher(client, sleeper):
    with client(launcher=OLD_LAUNCHER, max_timeout=600, kill_grace=1) as sh:
        assert os.path.samefile(f"/proc/{sh.info()['pid']}/exe", OLD_BINARY)
        assert [tool["name"] for tool in sh.tools("mcp")] == ["shell", "shell_job"]
        seen = []
        assert sh.run("echo", args=["hi"], on_output=lambda _, text: seen.append(text)).stdout == "hi\n" == seen[0]
        with pytest.raises(CommandTimeout):
            sh.run("sleep 100", timeout=0.01)
        with sh.session(persistent=True, env={"A": "1"}) as sub:
            sub.run("cd /usr")
            assert sub.run("echo $PWD $A").stdout == "/usr 1\n"
            job = sub.start(sleeper.command)
            sleeper.pids()
            assert job.stop().cause == "cancelled"
            assert sleeper.gone()


def test_the_releases_tests_of_calls_and_sessions_pass_with_todays_client_and_the_old_helper():
    shutil.copytree(RELEASE / "python/tests", "python/tests")
    shutil.copytree(ROOT / "python/shellhelper", "python/shellhelper")
    shutil.copy(RELEASE / "pyproject.toml", ".")
    tests = ["python/tests/test_calls.py", "python/tests/test_sessions.py"]
    env = os.environ | {"SHELLHELPER_BINARY": str(OLD_BINARY)}
    assert subprocess.run([sys.executable, "-m", "pytest", "-q", *tests], env=env).returncode == 0


@pytest.mark.parametrize("kind", UNKNOWN_FEATURES)
def test_a_newer_feature_is_refused_with_the_cause_and_the_cure(client, kind):
    with pytest.raises(ExecutionError, match=r"(?s)(later|job).*far side is older.*Replace it"):
        use_unknown_feature(kind, client, launcher=OLD_LAUNCHER)
    assert not Path("ran").exists()


def test_the_old_helper_refuses_a_deleted_starting_folder_after_a_restart(client, tmp_path):
    start = tmp_path / "start"
    start.mkdir()
    os.chdir(start)
    with client(launcher=[str(OLD_BINARY)]) as sh:
        os.chdir(tmp_path)
        start.rmdir()
        before = sh.call_tool("shell", {"command": "pwd"})
        assert sh.call_tool("shell", {"command": f"kill -KILL {sh.info()['pid']}; sleep 100", "cwd": "/"}).is_error
        after = sh.call_tool("shell", {"command": "pwd"})
        assert (after.error.code, after.text) == (-32002, before.text)
        start.mkdir()
        assert sh.run("pwd").stdout == f"{start}\n"
