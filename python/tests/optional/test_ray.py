"""The example of docs/containers.md on a local Ray cluster. `nox -s ray` gives it a network namespace of its own."""

import fcntl
import os
import signal
import socket
import struct
import tempfile

import pytest
import ray
from support import Sleeper, alive, code_blocks, eventually

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@pytest.fixture
def cluster(monkeypatch):
    # Ray listens on every interface, and may ask a cloud's metadata service where it is.
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this with nox -s ray."
    with socket.socket() as probe:
        fcntl.ioctl(probe, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Ray's own clean-up must not do our work.
    monkeypatch.setenv("RAY_kill_child_processes_on_worker_exit", "false")
    monkeypatch.setenv("RAY_process_group_cleanup_enabled", "false")
    with tempfile.TemporaryDirectory() as short_enough_for_sockets:
        ray.init(
            address="local",
            num_cpus=2,
            object_store_memory=100 << 20,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=short_enough_for_sockets,
        )
        yield
        ray.shutdown()


@pytest.mark.timeout(600)
@pytest.mark.usefixtures("cluster")
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Ray leaves files open.
def test_a_killed_actors_commands_end_and_the_others_go_on(tmp_path, capsys):
    names = {"__name__": "__main__"}
    [example] = [block for block in code_blocks("docs/containers.md") if "import ray" in block]
    exec(example, names)
    workers = names["workers"]
    assert str(["ready\n"] * 8) in capsys.readouterr().out

    sleepers = []
    for number, worker in enumerate(workers):
        (tmp_path / str(number)).mkdir()
        sleepers.append(Sleeper(tmp_path / str(number)))
        # Half of the actors are killed in the middle of a call, and half with a job.
        worker.call.remote("shell", {"command": sleepers[-1].command, "background": number % 2 == 1})
    assert all(alive(pid) for sleeper in sleepers for pid in sleeper.pids())

    for worker in workers[:2]:
        ray.kill(worker)
    os.kill(ray.get(workers[3].__ray_call__.remote(lambda _: os.getpid())), signal.SIGKILL)
    for number in (0, 1, 3):
        eventually(sleepers[number].gone)
    assert all(alive(pid) for number in (2, 4, 5, 6, 7) for pid in sleepers[number].pids())
    assert ray.get(workers[5].call.remote("shell", {"command": "echo still here"})) == "still here\n"

    ray.shutdown()
    eventually(lambda: all(sleeper.gone() for sleeper in sleepers))
