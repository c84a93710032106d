"""20,000 mixed calls, 64 at once, on one helper: a plain one, and one with the preset and every guard.

Every command ends by itself within 100 s. CALLS sets another count, and SEED repeats a run's choice of calls.
"""

import asyncio
import collections
import contextlib
import os
import random
import re
from pathlib import Path

import pytest
from support import descendants, eventually, processes

from shellhelper import AsyncShell

CALLS, AT_ONCE, ROUNDS = int(os.environ.get("CALLS", "20000")), 64, 10
LINGERING = [
    "sleep 100 | cat",
    "(env -i setsid sleep 100 >/dev/null 2>&1 &); sleep 100",
    "trap '' TERM; sleep 100",
    "kill -STOP $$",
    "seq 30000; sleep 100",
]


async def plain(sh, rng):
    word = str(rng.random())
    result = await sh.run(f"echo {word}; exit 3", tty=rng.random() < 0.1)
    assert (result.stdout.strip(), result.exit_code) == (word, 3)


async def refused(sh, rng):
    reply = await sh.call_tool("shell", rng.choice(['{"command": ', {"command": "true", "timeout": -1}]))
    assert reply.error.code == -32602


async def long_output(sh, rng):
    on_output = rng.choice([None, lambda *_: None])
    cut = (await sh.call_tool("shell", {"command": "seq 30000"}, on_output=on_output)).result
    assert (cut.stdout_bytes, cut.truncated) == (168894, True)
    assert len((await sh.run("seq 30000", on_output=on_output)).stdout) == 168894


async def timed_out(sh, rng):
    reply = await sh.call_tool("shell", {"command": rng.choice(LINGERING), "timeout": rng.uniform(0.001, 0.3)})
    assert (reply.result.cause, reply.result.survivors) == ("timeout", [])


async def cancelled(sh, rng):
    task = asyncio.create_task(sh.run(rng.choice(LINGERING)))
    await asyncio.sleep(rng.choice([0, rng.uniform(0, 0.3)]))
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


async def killed_keeper(sh, rng):
    reply = await sh.call_tool("shell", {"command": "(setsid sleep 100 &); kill -KILL $PPID; sleep 100"})
    assert reply.result.cause == "crashed"


async def job(sh, rng):
    job = await sh.start("cat", tty=rng.random() < 0.5)
    assert "ping" in (await job.write("ping\n", until="ping")).stdout
    assert (await job.stop()).cause == "cancelled"


async def session(sh, rng):
    async with sh.session(persistent=True) as sub:
        await sub.run("export KEPT=yes; setsid sleep 100 &")
        assert (await sub.run("echo $KEPT")).stdout == "yes\n"


async def masked(sh, rng):
    assert (await sh.run("echo $SOAK_TOKEN")).stdout == "[redacted $SOAK_TOKEN]\n"


async def denied(sh, rng):
    assert (await sh.call_tool("shell", {"command": "echo forbidden"})).error.code == -32002


async def escalated(sh, rng):
    arguments = {"command": ": >../outside"}
    assert (await sh.call_tool("shell", arguments)).result.exit_code == 1
    assert (await sh.call_tool("shell", arguments | {"escalate": "It lies outside."})).result.exit_code == 0


async def stalled(sh, rng):
    result = (await sh.call_tool("shell", {"command": "read -t 100 answer; echo got $answer", "tty": True})).result
    assert result.cause == "running"
    assert "got it" in (await sh.job(result.job).write("it\n", until="got it")).stdout
    await sh.job(result.job).stop()


async def files(sh, rng):
    name, content = f"file-{rng.random()}", rng.randbytes(1000)
    await sh.write_file(name, content)
    assert await sh.read_file(name) == content
    os.remove(name)


async def approve(question):
    return "forbidden" not in question.command


PLAIN = {plain: 45, refused: 5, long_output: 5, timed_out: 18, cancelled: 15, killed_keeper: 2, job: 5, session: 5}
GUARDED = PLAIN | {masked: 3, denied: 3, escalated: 3, stalled: 2, files: 2}
GUARDS = {
    "preset": "coding",
    "sandbox": "workspace",
    "writable": ["."],
    "network": "loopback",
    "max_memory": 1 << 30,
    "max_processes": 100,
    "audit_log": "../audit.jsonl",
    "launcher": ["env"],
    "install": True,
    "approve": approve,
}


def working_in(folder):
    """Finds our processes, whoever their parent has become."""
    found = []
    for pid in set(processes()) - {os.getpid()}:
        with contextlib.suppress(OSError):
            if os.path.samefile(f"/proc/{pid}/cwd", folder):
                found.append(pid)
    return found


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(("settings", "weights"), [({}, PLAIN), (GUARDS, GUARDED)], ids=["plain", "guarded"])
def test_nothing_is_left_and_memory_is_flat(settings, weights, tmp_path, monkeypatch):
    project = tmp_path / "project"
    project.mkdir()
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setenv("SOAK_TOKEN", "made-up-7Hq2xK9w")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    seed = int(os.environ.get("SEED", random.randrange(10**6)))
    print(f"\nSEED={seed}")
    rng, done = random.Random(seed), collections.Counter()
    sh = AsyncShell(kill_grace=0.2, **settings)
    helper = asyncio.run(sh.info())["pid"]

    async def one_round():
        todo = rng.choices(list(weights), list(weights.values()), k=CALLS // ROUNDS)

        async def worker():
            # Under the preset, calls that share a session run one at a time.
            async with sh.session(persistent=True) if settings else contextlib.nullcontext(sh) as caller:
                while todo:
                    kind = todo.pop()
                    await kind(sh if kind is session else caller, rng)
                    done[kind.__name__] += 1

        await asyncio.gather(*(worker() for _ in range(AT_ONCE)))

    def held():
        info = asyncio.run(sh.info())
        assert info["pid"] == helper
        return {
            "running": info["running"],
            "goroutines": info["goroutines"],
            "descriptors": len(os.listdir(f"/proc/{helper}/fd")),
            "our descriptors": len(os.listdir("/proc/self/fd")),
            "descendants, zombies too": len(descendants(helper)),
            "processes": len(working_in(project)),
        }

    asyncio.run(sh.run("true"))
    at_rest, memory = held(), []
    for _ in range(ROUNDS):
        asyncio.run(one_round())
        memory.append(int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{helper}/status").read_text())[1]) // 1024)
        print(done.total(), "calls;", memory[-1], "MiB", flush=True)
    try:
        eventually(lambda: all(count <= at_rest[name] for name, count in held().items()))
    finally:
        print(dict(done), f"before: {at_rest}", f"after: {held()}", sep="\n")
    assert max(memory[-3:]) <= max(memory[:3]) + 4

    asyncio.run(sh.close())
    assert working_in(project) == []
    assert os.listdir(tmp_path / "tmp") == []
