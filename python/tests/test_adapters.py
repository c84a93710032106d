"""The adapters on the real frameworks: the examples of docs/adapters.md, and what those do not reach."""

import asyncio
import contextlib
import errno
import itertools
import json
import os
import re
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import agents
import agents.testing
import anthropic
import inspect_ai.dataset
import inspect_ai.model
import inspect_ai.solver
import inspect_ai.tool
import inspect_ai.util
import pydantic_ai.messages
import pydantic_ai.workspaces
import pytest
from anthropic.lib.tools import ToolError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from minisweagent.environments import get_environment
from minisweagent.exceptions import Submitted
from minisweagent.models.test_models import DeterministicModel, make_output
from pydantic_ai.models.function import FunctionModel
from support import Blocking, alive, code_blocks, eventually

from shellhelper import AsyncShell, ExecutionError, Shell
from shellhelper.adapters.anthropic import AsyncBashTool, BashTool
from shellhelper.adapters.deepagents import ShellBackend
from shellhelper.adapters.inspect_ai import ShellSandbox
from shellhelper.adapters.minisweagent import ShellEnvironment
from shellhelper.adapters.openai_agents import ShellExecutor
from shellhelper.adapters.pydantic_ai import ShellWorkspace

pytestmark = pytest.mark.usefixtures("no_telemetry")

BUILD = "sleep 2; echo built"
FLOOD = f"yes abcdefg | head -c {11 << 20}"
SECRET = "made0up1secret2value3"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
OUR_OWN_TERMS = re.compile(r'"background"|shell_job|"tty"|"args"')


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Inspect's tools start login shells, and a timeout must not cut the user's own profile short."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


class Script:
    """A model whose build times out, and which then does only what the advice spells out."""

    def __init__(self, argument):
        self.steps, self.report = self._steps(argument), None
        self.ids = (f"call-{n}" for n in itertools.count())

    def _steps(self, argument):
        advice = yield {"command": BUILD}
        assert not OUR_OWN_TERMS.search(advice)
        offered = re.findall(r'"(\w+)": (\d+)', advice)
        assert [name for name, _ in offered] == ([argument] if argument else [])
        if argument:
            self.report = yield {"command": BUILD, argument: int(offered[0][1])}
        else:
            form, log = re.search(r'"([^"]*COMMAND.*?>(\S+) .*?&)"', advice).groups()
            while "Timed out" in (yield {"command": form.replace("COMMAND", BUILD)}):
                pass  # On a very busy machine, even this can take a second.
            while "built" not in (self.report or ""):
                self.report = yield {"command": f"sleep 0.2; cat {log}"}
        yield None

    def next_call(self, reply):
        return self.steps.send(reply)


def shell_call(id, commands, **action):
    return {
        "type": "shell_call",
        "id": id,
        "call_id": id,
        "status": "completed",
        "action": {"commands": commands, **action},
    }


@contextlib.contextmanager
def openai_model(script):
    def respond(call):
        outputs = call.input[-1].get("output")
        if (arguments := script.next_call(outputs and outputs[0]["stdout"])) is None:
            return [agents.testing.assistant_message("finished")]
        return [shell_call(next(script.ids), [arguments.pop("command")], **arguments)]

    yield {"model": agents.testing.ScriptedModel([agents.testing.ModelStep.respond(respond)] * 3)}


@contextlib.contextmanager
def anthropic_client(script):
    class Messages(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            last = request["messages"][-1]["content"]
            if isinstance(last, str):  # Later requests go on with the thread, and name no tools.
                assert request["tools"] == [{"type": "bash_20250124", "name": "bash"}]
            arguments = script.next_call(None if isinstance(last, str) else last[0]["content"])
            use = {"type": "tool_use", "id": next(script.ids), "name": "bash", "input": arguments}
            message = {"id": "m", "type": "message", "role": "assistant", "model": "scripted"}
            message |= {"usage": {"input_tokens": 1, "output_tokens": 1}}
            message |= {"content": [use if arguments else {"type": "text", "text": "finished"}]}
            message |= {"stop_reason": "tool_use" if arguments else "end_turn"}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(message).encode())

    with HTTPServer(("127.0.0.1", 0), Messages) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            with anthropic.Anthropic(api_key="made-up", base_url=url, max_retries=0) as client:
                yield {"client": client, "model": "scripted"}
        finally:
            server.shutdown()


@contextlib.contextmanager
def deepagents_model(script):
    class Model(BaseChatModel):
        _llm_type = property(lambda _: "scripted")

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            arguments = script.next_call(messages[-1].content if messages[-1].type == "tool" else None)
            calls = [{"name": "execute", "args": arguments, "id": next(script.ids)}] if arguments else []
            return ChatResult(generations=[ChatGeneration(message=AIMessage("finished", tool_calls=calls))])

    yield {"model": Model()}


@contextlib.contextmanager
def inspect_model(script):
    def respond(messages, *_):
        last, output = messages[-1], inspect_ai.model.ModelOutput
        arguments = script.next_call(last.text if last.role == "tool" else None)
        made = output.for_tool_call("m", "bash", arguments) if arguments else output.from_content("m", "finished")
        made.usage = inspect_ai.model.ModelUsage()  # Without it, the mock would fetch a tokenizer.
        return made

    yield {"model": inspect_ai.model.get_model("mockllm/model", custom_outputs=respond)}


@contextlib.contextmanager
def pydantic_model(script):
    def respond(messages, _):
        last, parts = messages[-1].parts[-1], pydantic_ai.messages
        arguments = script.next_call(last.content if last.part_kind == "tool-return" else None)
        return parts.ModelResponse(
            [parts.ToolCallPart("execute", arguments) if arguments else parts.TextPart("finished")]
        )

    yield {"model": FunctionModel(respond)}


@contextlib.contextmanager
def mini_model(script):
    class Model(DeterministicModel):
        def query(self, messages):
            assert messages[0]["content"] == f"You work on {os.uname().sysname}."
            arguments = script.next_call(messages[-1]["content"] if len(messages) > 2 else None)
            return make_output("", [arguments or {"command": f"{SUBMIT}; printf finished"}], cost=0)

    yield {"model": Model(outputs=[])}


# For each adapter, these are its scripted model and the name of that model's timeout argument.
MODELS = {
    "openai_agents": (openai_model, "timeout_ms"),
    "anthropic": (anthropic_client, None),
    "deepagents": (deepagents_model, "timeout"),
    "inspect_ai": (inspect_model, None),
    "pydantic_ai": (pydantic_model, "seconds"),
    "minisweagent": (mini_model, None),
}


def check_example(example, capsys):
    model, argument = MODELS[re.search(r"shellhelper\.adapters\.(\w+)", example)[1]]
    script = Script(argument)
    with model(script) as names:
        exec(example, names)
    assert "built\n" in script.report
    assert capsys.readouterr().out == "finished\n"


@pytest.mark.usefixtures("default_loop")
@pytest.mark.parametrize("module", MODELS)
def test_the_model_times_out_follows_the_advice_and_succeeds(module, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    [example] = [block for block in code_blocks("docs/adapters.md") if f"adapters.{module}" in block]
    check_example(example, capsys)


def through_sdk(executor, commands, **action):
    """Returns the outputs as the model gets them, after the SDK's own cut."""
    model = agents.testing.ScriptedModel(
        [[shell_call("1", commands, **action)], [agents.testing.assistant_message("")]]
    )
    asyncio.run(agents.Runner.run(agents.Agent("a", model=model, tools=[agents.ShellTool(executor)]), "Go."))
    return model.last_call.input[-1]["output"]


@pytest.fixture
def sh():
    with Shell() as shell:
        yield shell


def crash(sh):
    os.kill(pid := sh.info()["pid"], signal.SIGKILL)
    eventually(lambda: not alive(pid) and not sh._helper.running)


def text_of(call):
    """Returns what an adapter answered, or else what it raised."""
    try:
        answer = call()
        return str(asyncio.run(answer) if asyncio.iscoroutine(answer) else answer)
    except (ToolError, inspect_ai.util.SandboxUnavailableError, pydantic_ai.workspaces.WorkspaceError) as error:
        return f"raised {error}"


@pytest.fixture(params=["openai_agents", "anthropic", "deepagents", "inspect_ai", "pydantic_ai", "minisweagent"])
def adapted(request, sh):
    """A shell, and a function that runs a command through an adapter with a folder and a variable."""
    os.mkdir("work")
    place = {"cwd": "work", "env": {"COLOUR": "red"}}
    if request.param == "minisweagent":
        env = get_environment({"environment_class": "shellhelper.adapters.minisweagent.ShellEnvironment", **place})
        yield env._shell, lambda command: text_of(lambda: env.execute({"command": command}))
        env.cleanup()
        return
    kind, use = {
        "openai_agents": (ShellExecutor, lambda it, command: through_sdk(it, [command])),
        "anthropic": (BashTool, lambda it, command: it.call({"command": command})),
        "deepagents": (ShellBackend, lambda it, command: it.execute(command)),
        "inspect_ai": (ShellSandbox, lambda it, command: it.exec(["sh", "-c", command])),
        "pydantic_ai": (ShellWorkspace, lambda it, command: it.run(command, shell=True)),
    }[request.param]
    adapter = kind(sh, **place)
    yield sh, lambda command: text_of(lambda: use(adapter, command))


def test_a_call_that_a_crash_cut_short_is_not_repeated_and_the_next_runs(adapted):
    sh, run = adapted
    assert "was not repeated" in run(f"echo once >>ran; kill -KILL {sh.info()['pid']}; sleep 100")
    assert "work-red" in run("echo ${PWD##*/}-$COLOUR")
    assert Path("work/ran").read_text() == "once\n"


def test_after_a_crash_between_calls_only_a_shell_with_state_refuses_a_command(adapted, request):
    sh, run = adapted
    run("cd /")
    crash(sh)
    if "anthropic" in request.node.name:
        assert "nothing ran" in run("touch ran")
        assert not Path("work/ran").exists()
    assert "work-red" in run("echo ${PWD##*/}-$COLOUR")


def test_a_model_gets_masks_and_a_framework_gets_what_was_written(adapted, request):
    _, run = adapted
    Path("work/.env").write_text(f"DB_PASSWORD={SECRET}\n")
    for_program = "inspect_ai" in request.node.name or "pydantic_ai" in request.node.name
    answer = run("cat .env")
    assert (SECRET in answer) == for_program
    assert ("mask" in answer) != for_program  # The first one comes with a note on what it is.


def test_an_adapter_needs_a_shell(sh):
    with sh.session() as sub, pytest.raises(TypeError, match="needs a Shell"):
        ShellBackend(sub)


def test_first_calls_that_race_share_one_session(sh):
    async def main():
        tool = AsyncBashTool(sh)
        await asyncio.gather(*(tool.call({"command": "export N=x$N"}) for _ in range(5)))
        return await tool.call({"command": "echo $N"})

    assert asyncio.run(main()) == "xxxxx\n"


@pytest.mark.parametrize("length", [400, 1000, 4096, 10**9])
def test_the_advice_survives_the_sdks_cut(sh, length):
    commands = ["seq 100000; exit 3", "seq 100000; sleep 100", "touch ran"]
    first, second, third = through_sdk(ShellExecutor(sh), commands, timeout_ms=3000, max_output_length=length)
    assert (first["outcome"]["exit_code"], second["outcome"]["type"]) == (3, "timeout")
    assert re.search("left out here|is cut", first["stdout"])
    assert len(first["stdout"]) < 40000
    assert '"timeout_ms": 60000' in second["stdout"]
    assert "Not run" in third["stdout"]
    assert not Path("ran").exists()


def test_the_sdks_model_gets_what_fits_whole_and_a_refusal_in_its_own_terms(sh):
    assert through_sdk(ShellExecutor(sh), ["echo a; echo b >&2"], max_output_length=100)[0]["stdout"] == "a\nb\n"
    [refused] = through_sdk(ShellExecutor(sh), ["true"], timeout_ms=3_600_000)
    assert '"timeout_ms": 1800000 or less' in refused["stdout"]
    assert refused["outcome"]["exit_code"] == 125


@pytest.mark.parametrize("make", [BashTool, lambda sh: Blocking(AsyncBashTool(sh))])
def test_bash_keeps_its_state_until_a_restart(sh, make):
    tool, where = make(sh), {"command": "echo $PWD ${COLOUR-none}"}
    tool.call({"command": "sleep 100 & echo $! >pid; cd /; export COLOUR=red"})
    assert tool.call(where) == "/ red\n"
    assert "restarted" in tool.call({"restart": True})
    assert not alive(int(Path("pid").read_text()))
    assert tool.call(where) == f"{Path.cwd()} none\n"
    assert tool.call({"restart": True, "command": "echo hi; exit 3"}).endswith("hi\n[Exit code 3.]\n")


@pytest.mark.parametrize("sent", [{}, {"command": 1}, {"command": "touch ran", "timeout": 5}, {"restart": "yes"}, "ls"])
def test_bash_refuses_what_its_definition_lacks(sh, sent):
    with pytest.raises(ToolError, match="nothing ran"):
        BashTool(sh).call(sent)
    assert not Path("ran").exists()


def test_deep_agents_gets_output_as_written_unless_there_is_more_to_say(sh):
    backend = ShellBackend(sh)
    assert backend.id == backend.id != ShellBackend(sh).id
    plain = asyncio.run(backend.aexecute(r"printf '\033[1ma\r'; printf b >&2; exit 3"))
    assert (plain.output, plain.exit_code, plain.truncated) == ("\033[1ma\rb", 3, False)
    assert "Still running" in backend.execute("sleep 100 &").output
    cut = backend.execute(FLOOD)
    assert cut.truncated
    assert "are shortened where marked" in cut.output or "left out here" in cut.output


def test_deep_agents_moves_files_and_names_each_failure(sh, tmp_path):
    backend, path = ShellBackend(sh), str(tmp_path / "new" / "file")
    uploaded = backend.upload_files([(name, b"\0\xff") for name in (path, "relative", str(tmp_path), f"{path}/below")])
    assert [each.error for each in uploaded] == [None, "invalid_path", "is_directory", "invalid_path"]
    found, missing = backend.download_files([path, f"{path}.gone"])
    assert (found.content, missing.error) == (b"\0\xff", "file_not_found")


@pytest.mark.parametrize("prefix", ["", "a"])
def test_deep_agents_file_tools_are_exact_where_values_are_masked(tmp_path, monkeypatch, prefix):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    path = str(tmp_path / f"{SECRET}.conf")
    with Shell(preset="coding") as sh:
        backend = Blocking(ShellBackend(sh))
        write, edit, read, glob = (getattr(backend, prefix + name) for name in ("write", "edit", "read", "glob"))
        assert write(path, f"password = {SECRET}\nport = 1\n").error is None
        assert edit(path, "port = 1", "port = 2").occurrences == 1
        assert f"password = {SECRET}\nport = 2" in read(path).file_data["content"]
        assert SECRET in glob("*.conf", str(tmp_path)).matches[0]["path"]
        assert SECRET not in backend.execute("cat *.conf").output


@pytest.mark.parametrize("prefix", ["", "a"])
def test_deep_agents_never_takes_a_part_of_a_list_for_all(sh, tmp_path, monkeypatch, prefix):
    backend, folder = Blocking(ShellBackend(sh)), tmp_path / "many"
    folder.mkdir()
    for number in range(50):
        (folder / str(number)).write_text("needle\n")
    ls, grep = getattr(backend, prefix + "ls"), getattr(backend, prefix + "grep")
    assert len(ls(str(folder)).entries) == len(grep("needle", str(folder)).matches) == 50
    monkeypatch.setattr("shellhelper.adapters.deepagents.MAX_OUTPUT", 500)
    assert "not complete" in ls(str(folder)).error
    assert "not complete" in grep("needle", str(folder)).error


def test_deep_agents_is_told_why_a_large_edit_fails_where_tmp_is_not_writable(tmp_path, monkeypatch):
    monkeypatch.setenv("GOCOVERDIR", str(tmp_path))  # From a sandbox, a helper can save its coverage only here.
    Path("file").write_text("old")
    with Shell(sandbox="workspace", writable=["."]) as sh:
        assert "smaller edits" in ShellBackend(sh).edit(str(tmp_path / "file"), "old", "x" * 60_000).error
    assert Path("file").read_text() == "old"


def test_an_inspect_sample_takes_settings_and_leaves_nothing():
    Path("settings.toml").write_text('default_timeout = 77\npreset = "coding"\n')

    async def main():
        made = await ShellSandbox.sample_init("task", "settings.toml", {})
        assert (await made["default"]._shell.info())["settings"]["default_timeout"] == 77
        result = await made["default"].exec(["sh", "-c", "sleep 100 & echo $! $PWD; echo apart >&2"])
        await ShellSandbox.sample_cleanup("task", None, made, False)
        return result

    result = asyncio.run(main())
    pid, folder = result.stdout.split()
    assert (alive(int(pid)), Path(folder).exists(), result.stderr) == (False, False, "apart\n")


def test_each_inspect_sample_has_its_own_folder_for_the_tools_server(sh):
    async def main():
        made = [await ShellSandbox.sample_init("task", None, {}) for _ in range(2)]
        sandboxes = [*(sample["default"] for sample in made), ShellSandbox(sh), ShellSandbox(sh)]
        folders = {(await sandbox.exec(["printenv", "INSPECT_SANDBOX_TOOLS_DIR"])).stdout for sandbox in sandboxes}
        for sample in made:
            await ShellSandbox.sample_cleanup("task", None, sample, False)
        return folders

    assert len(asyncio.run(main())) == 4


@pytest.mark.heavy  # Inspect unpacks its tools under /var/tmp.
@pytest.mark.usefixtures("default_loop")
def test_inspects_bash_session_runs_in_each_samples_own_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    turn, both_started, seen = asyncio.Lock(), asyncio.Event(), []

    @inspect_ai.solver.solver
    def look():
        async def solve(state, _):
            async with turn:  # On one machine, Inspect's first two samples would unpack its tools over each other.
                await inspect_ai.tool.bash_session()(action="type_submit", input=f"touch made-by-{state.sample_id}")
            # The tool may return before its shell has run the line.
            wait = "for i in $(seq 300); do ls made-* && break; sleep 0.1; done"
            seen.append((state.sample_id, (await inspect_ai.util.sandbox().exec(["sh", "-c", wait])).stdout))
            if len(seen) == 2:
                both_started.set()
            await asyncio.wait_for(both_started.wait(), 150)  # The first sample's server must still be there.
            return state

        return solve

    task = inspect_ai.Task([inspect_ai.dataset.Sample("") for _ in range(2)], solver=look(), sandbox="shellhelper")
    [log] = inspect_ai.eval(task, model="mockllm/model", display="none", max_samples=2)
    assert log.status == "success", log.error
    assert sorted(seen) == [(1, "made-by-1\n"), (2, "made-by-2\n")]


def test_an_inspect_sample_that_cannot_start_leaves_no_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(ExecutionError, match=r"missing\.toml"):
        asyncio.run(ShellSandbox.sample_init("task", "missing.toml", {}))
    assert not list(tmp_path.glob("tmp*"))


def test_inspect_gets_its_own_errors(sh):
    sandbox, util = Blocking(ShellSandbox(sh)), inspect_ai.util
    sandbox.write_file("new/text", "é\r\n", user=str(os.geteuid()))
    assert (sandbox.read_file("new/text"), sandbox.read_file("new/text", text=False)) == ("é\r\n", b"\xc3\xa9\r\n")
    with open("large", "wb") as large:
        large.truncate(101 << 20)
    for error, call in [
        (util.OutputLimitExceededError, lambda: sandbox.read_file("large")),
        (util.OutputLimitExceededError, lambda: sandbox.exec(["sh", "-c", FLOOD])),
        (FileNotFoundError, lambda: sandbox.read_file("gone")),
        (PermissionError, lambda: sandbox.exec(["new/text"])),
        (util.SandboxUserUnsupportedError, lambda: sandbox.exec(["touch", "ran"], user="no-such-user")),
        (util.SandboxUnavailableError, lambda: sandbox.read_file("\0")),
        (ValueError, lambda: sandbox.exec([])),
    ]:
        with pytest.raises(error):
            call()


@pytest.mark.parametrize("shell", ["bash", "dash"])
@pytest.mark.parametrize("argv", [["A=b"], ["exit", "0"], ["-a", "name", "true"], ["true; true"]])
def test_the_first_word_of_an_argv_is_always_a_program(shell, argv):
    with Shell(shell=shell, args_mode="verbatim") as sh:
        assert asyncio.run(ShellSandbox(sh).exec(argv)).returncode == 127


def test_a_pydantic_workspace_has_files_and_its_own_errors(tmp_path):
    errors = pydantic_ai.workspaces
    os.mkdir("work")
    with Blocking(sh := AsyncShell()):
        workspace = Blocking(errors.Workspace(backend := ShellWorkspace(sh, cwd="work")))
        assert backend.ref is None
        workspace.write_bytes("a/file", b"\0\xff")
        workspace.make_dir("a/b")
        assert backend.ref.id == workspace.realpath("a/..") == str(tmp_path / "work")
        assert (workspace.read_bytes("a/file"), workspace.stat("a/file").size) == (b"\0\xff", 2)
        assert [entry.name for entry in workspace.list_dir("a")] == ["b", "file"]
        workspace.remove("a")
        assert not workspace.exists("a")
        with pytest.raises(errors.WorkspaceOutputLimitError) as cut:
            workspace.run(f"{FLOOD}; echo end", shell=True)
        assert cut.value.stdout.startswith("abcdefg\n")
        assert "end" not in cut.value.stdout
        with pytest.raises(TypeError):
            workspace.run("true")
        with pytest.raises(ValueError, match="nothing ran"):
            workspace.run(["true"], timeout=5000)
        for call in (lambda: workspace.run(["rmdir", str(tmp_path / "work")]), lambda: workspace.write_bytes("f", b"")):
            with pytest.raises(errors.WorkspaceUnavailableError):
                call()


@pytest.mark.parametrize("verb", ["move", "copy"])
def test_a_pydantic_workspace_keeps_modes_and_links(sh, verb):
    os.mkdir("tree")
    Path("tree/key").touch(0o600)
    os.symlink("key", "tree/link")
    transfer = getattr(Blocking(pydantic_ai.workspaces.Workspace(ShellWorkspace(sh))), verb)
    for src, dst in [("tree", "-new/tree"), ("-new/tree/link", "link"), ("-new/tree/key", "key")]:
        transfer(src, dst)
        assert os.path.lexists(src) == (verb == "copy")
    assert (os.stat("key").st_mode & 0o777, os.readlink("link")) == (0o600, "key")
    with pytest.raises(OSError, match="too long") as caught:
        asyncio.run(getattr(ShellWorkspace(sh), verb)(os.path.abspath("key"), os.path.abspath("x" * 300)))
    assert caught.value.errno == errno.ENAMETOOLONG
    assert not list(Path().glob(".shellhelper-*"))


def test_a_pydantic_workspace_follows_the_shells_cwd_and_not_its_cd(tmp_path):
    os.makedirs("project/work")
    with Shell(cwd="project", persistent=True) as sh:
        workspace = Blocking(ShellWorkspace(sh, cwd="work"))
        assert workspace.working_dir() == str(tmp_path / "project/work")
        sh.run("cd /usr")
        assert workspace.run(["true"]).exit_code == 0
        with pytest.raises(pydantic_ai.workspaces.WorkspaceUnavailableError):
            Blocking(ShellWorkspace(sh, cwd="gone")).run(["true"])


def test_mini_swe_agent_gets_a_failure_in_the_fields_of_its_own_environment():
    ours, theirs = ShellEnvironment(timeout=1), get_environment({"environment_class": "local", "timeout": 1})
    got, wanted = (env.execute({"command": "sleep 100"}) for env in (ours, theirs))
    assert (got["exception_info"], got["extra"]) == (wanted["exception_info"], wanted["extra"])
    unstarted = ours.execute({"command": "true"}, cwd="/no/such/folder")
    assert "/no/such/folder" in unstarted["extra"]["exception"]
    assert unstarted["exception_info"].endswith(unstarted["extra"]["exception"])
    ours.cleanup()


def test_mini_swe_agent_submits_no_mask():
    env = ShellEnvironment(env={"DB_PASSWORD": SECRET}, shell={"preset": "coding"})
    with pytest.raises(Submitted) as submitted:
        env.execute({"command": f"{SUBMIT}; echo $DB_PASSWORD"})
    assert submitted.value.messages[0]["extra"]["submission"] == f"{SECRET}\n"
    env.cleanup()


def test_mini_swe_agent_submits_output_as_written_and_never_when_cut():
    env = ShellEnvironment()
    with pytest.raises(Submitted) as submitted:
        env.execute({"command": rf"{SUBMIT}; yes same | head -n 100000; printf '\033[1m\r\n'; sleep 100 &"})
    assert submitted.value.messages[0]["extra"]["submission"] == "same\n" * 100000 + "\033[1m\r\n"
    assert "cannot be submitted" in env.execute({"command": f"{SUBMIT}; {FLOOD}"})["exception_info"]
    assert env.execute({"command": f"{SUBMIT}; sleep 100"}, timeout=1)["returncode"] == 124
    assert env.serialize()["info"]["config"]["environment"]["timeout"] == 30
    env.cleanup()
