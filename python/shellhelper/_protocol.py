"""JSON-RPC with one helper process, from its start to its end."""

from __future__ import annotations

import base64
import contextlib
import itertools
import json
import logging
import time
from collections import deque
from typing import Any

from ._binary import VERSION
from ._call import AWAIT_EXIT, Call
from ._install import FOUND, STORED, WANTED
from ._launch import Launch
from ._state import REFUSED_FOR_LOST_STATE, STATE_LOST, SavedState
from ._system import Process

_log = logging.getLogger("shellhelper")
_STDERR_KEPT = 4000
_BAD_SETTING_STATUS = 2
_PINGS = 5  # in each ping_timeout
# A caller that is cancelled while it cleans up still wants the clean-up.
_NEVER_CANCELLED = ("session.close", AWAIT_EXIT)


class _Broken(Exception):
    """The helper is of no more use. The message completes "The shell helper ..."."""


class _Installed(Exception):
    """The launch has used up its stdin to store the helper, so another must start it."""


class Protocol:
    """Any thread may call submit and begin_close. One thread at a time calls serve, which owns all else."""

    def __init__(self, launch: Launch, ping_timeout: float, state: SavedState) -> None:
        self.closing = False
        self.stopping = False  # The helper has said that it takes no more calls.
        self.failure = ""  # Once the helper is gone, this answers every call.
        self._launch, self._ping_timeout, self._state = launch, ping_timeout, state
        self._submitted: deque[Call] = deque()
        self._calls: dict[int, Call] = {}
        self._ids = itertools.count(1)
        self._process: Process | None = None
        self._until_ready = contextlib.ExitStack()
        self._ready = False  # Requests wait until the helper has said which version it is.
        self._uploading = self._installed = False
        self._said_close = self._persistent = False
        self._version: str | None = None
        self._kill_grace = 0.0
        self._stderr = b""

    def submit(self, call: Call) -> None:
        self._submitted.append(call)
        if self.failure:  # _fail_calls may have looked at the queue already.
            call.finish(self.failure)
        self._wake()

    def begin_close(self) -> None:
        self.closing = True
        self._wake()

    def _wake(self) -> None:
        if self._process:
            self._process.wake()

    def serve(self, until: Call | None) -> None:
        """Starts the helper if need be, and returns when it is gone or that call is done."""
        if self.failure or not (process := self._process or self._start()):
            return
        try:
            self._read_loop(process, until)
        except EOFError:
            self._end(process, "")
        except _Installed:
            process.finish(kill=False)
            self._until_ready.close()
            self._process, self._uploading, self._installed = None, False, True
            self.serve(until)
        except _Broken as error:
            self._end(process, str(error))
        except Exception as error:  # Whatever it is, the calls must not be left waiting.
            self._end(process, f"sent a line that cannot be used ({error!r:.300})")

    def _start(self) -> Process | None:
        if self.closing:
            self._fail_calls("This shell is closed, so nothing ran.")
            return None
        try:
            script = self._launch.installer.script() if self._launch.installer else None
            cwd, env = self._until_ready.enter_context(self._launch.place())
            self._process = Process(self._launch.argv, cwd, env, self._note_stderr)
        except Exception as error:
            failure = f"Cannot start the shell helper with {self._launch.argv[0]!r}: {error}"
        else:
            if script:
                self._process.send(script)
            else:
                self._ping(self._process)
            return self._process
        self._fail_calls(failure)  # This is outside the handler, whose traceback keeps the wake pipe open.
        return None

    def _read_loop(self, process: Process, until: Call | None) -> None:
        step, missed = self._ping_timeout / _PINGS, 0
        due = time.monotonic() + step
        while not (until and until.done):
            closing = self.closing  # It is read first, so that each call made before the close is sent.
            self._send_requests(process)
            if closing and not self._ready:
                raise _Broken("was closed")
            if closing and not self._said_close:
                self._said_close = True  # This tells a clean close from the agent's death.
                process.send(b'{"jsonrpc":"2.0","method":"close"}\n')
            if closing or (self._uploading and not process.sending):
                process.end_input()
            idle = not (self._calls or closing)
            lines = process.exchange(max(0, due - time.monotonic()))
            for line in lines or ():
                if self._ready:
                    self._dispatch(process, json.loads(line))
                elif not self._answer_installer(process, line):
                    self._check_first_reply(line)
            # Steps are counted, not time, so that a suspended agent does not blame its helper.
            if (self._ready and idle) or ((self._ready or self._uploading) and lines is not None):
                missed, due = 0, time.monotonic() + step
            elif time.monotonic() >= due:
                missed, due = missed + 1, time.monotonic() + step
                if missed >= _PINGS + (self._kill_grace / step if closing else 0):
                    raise _Broken(f"did not answer for {self._ping_timeout:g} s and was ended")
                if self._ready:
                    self._ping(process)

    def _send_requests(self, process: Process) -> None:
        while self._submitted:
            call = self._submitted.popleft()
            if not call.id:
                call.id = next(self._ids)
                self._calls[call.id] = call
        if self._ready and self._state.holder not in (None, self):
            self._refuse_for_lost_state()
        # Every call is looked at, because a second exception can stop a caller just after it has set `cancelled`.
        for call in list(self._calls.values()):
            if call.cancelled and not call.cancel_sent and call.method not in _NEVER_CANCELLED:
                call.cancel_sent = True
                if call.sent:
                    process.send(b'{"jsonrpc":"2.0","method":"cancel","params":{"id":%d}}\n' % call.id)
                else:
                    self._calls.pop(call.id).finish("Cancelled.")
            elif call.question and call.decision is not None and not (call.decision_sent or call.cancelled):
                call.decision_sent = True
                response = {"jsonrpc": "2.0", "id": call.question["id"], "result": call.decision}
                process.send(json.dumps(response).encode() + b"\n")
            elif not call.sent and self._ready and call.method != AWAIT_EXIT:
                call.sent = True
                # The id comes first, where the helper finds it even in a line that is too long.
                line = f'{{"jsonrpc":"2.0","id":{call.id},"method":"{call.method}","params":{call.params}}}\n'
                process.send(line.encode())

    def _refuse_for_lost_state(self) -> None:
        """Refuses all the calls that were made together, since none of their callers can have known."""
        for call in [call for call in self._calls.values() if call.uses_state and not (call.sent or call.cancelled)]:
            self._state.holder = None
            self._calls.pop(call.id).finish(REFUSED_FOR_LOST_STATE)

    def _ping(self, process: Process) -> None:
        process.send(b'{"jsonrpc":"2.0","id":%d,"method":"info"}\n' % next(self._ids))

    def _note_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_STDERR_KEPT:]
        if self._ready:
            _log.warning("%s", data.decode(errors="replace").rstrip())

    def _answer_installer(self, process: Process, line: bytes) -> bool:
        """Acts on a line of the far side's installer, and reports whether it was one."""
        if not (self._launch.installer and line.endswith((FOUND, WANTED, STORED))):
            return False
        if line.endswith(STORED):
            raise _Installed
        if line.endswith(FOUND):
            self._ping(process)
        elif self._installed:
            raise _Broken("was installed, but the launcher must lead to the same files each time. It was gone")
        else:
            self._uploading = True
            process.send(self._launch.installer.binary.read_bytes())
        return True

    def _check_first_reply(self, line: bytes) -> None:
        try:
            info = json.loads(line[max(0, line.find(b'{"id":')) :])["result"]
        except (ValueError, TypeError, KeyError):  # It is a login script's greeting, which may lack its last newline.
            self._note_stderr(line + b"\n")
            return
        self._version = info["version"]
        if self._version != VERSION:
            raise _Broken("is of another release")
        self._until_ready.close()
        self._kill_grace, self._persistent = info["settings"]["kill_grace"], info["settings"]["persistent"]
        self._ready = True

    def _dispatch(self, process: Process, message: dict[str, Any]) -> None:
        if message.get("method") == "output":
            output = message["params"]
            self._calls[output["id"]].add_output(output["stream"], output["data"])
        elif message.get("method") == "input":
            self._send_input(process, message["id"], message["params"])
        elif message.get("method") == "approve":
            self._calls[message["params"]["id"]].ask(message)
        elif call := self._calls.get(int(message["id"])):  # A ping has no call.
            data = message.get("error", {}).get("data", {})
            if data.get("stopping"):
                self.stopping = call.turned_away = True
            ran = call.method == "shell" and ("result" in message or "cause" in data)
            if ran and call.uses_state and self._persistent and not self.stopping:
                self._state.holder = self
            del self._calls[call.id]
            call.finish(message)

    def _send_input(self, process: Process, id: str, wanted: dict[str, Any]) -> None:
        if call := self._calls.get(wanted["id"]):  # A call that has been answered needs no more.
            piece = memoryview(call.input)[wanted["offset"] : wanted["offset"] + wanted["length"]]
            process.send(
                b'{"jsonrpc":"2.0","id":%s,"result":"%s"}\n' % (json.dumps(id).encode(), base64.b64encode(piece))
            )

    def _end(self, process: Process, fault: str) -> None:
        """Waits for the helper to exit, or kills it if there is a fault, and tells each call why."""
        closed, self.closing = self.closing, True
        why = "was closed" if closed else fault
        status = process.finish(kill=bool(fault))
        why = why or (f"was killed by signal {-status}" if status < 0 else f"exited with status {status}")
        if self._ready:
            why += ". The command may have partly run and was not repeated, so check its effects before you retry"
        else:
            why += " before it was ready, so nothing ran"
        failure = f"The shell helper {why}.\n{self._stderr.decode(errors='replace')}".strip()
        if not self._ready and status == _BAD_SETTING_STATUS and not fault:
            self._version = self._launch.ask_version(self._ping_timeout)
        if self._version not in (None, VERSION):
            failure = (
                f"The shell helper is version {self._version} and this package is {VERSION}, so nothing ran. "
                "They must be the same: use install=True with a launcher, or copy this package's binary over it."
            )
        self._fail_calls(failure, loses_state=self._state.holder is self and not closed)

    def _fail_calls(self, failure: str, loses_state: bool = False) -> None:
        self._until_ready.close()
        calls = [*self._calls.values()]
        told = [call for call in calls if loses_state and call.uses_state and not call.cancelled]
        if told:
            self._state.holder = None
        self.failure = failure
        for call in (*calls, *self._submitted.copy()):
            call.finish(f"{failure}\n{STATE_LOST}" if call in told else failure)
        self._calls.clear()
        self._submitted.clear()
