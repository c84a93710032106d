"""What callers do with one helper process, and which thread serves them.

A signal handler can raise between any two steps of a caller, and a finalizer can make a call there. So a caller takes
no lock and opens nothing. It adds its call to a queue and wakes the connection's thread, which does all the rest.
"""

from __future__ import annotations

import _thread
import atexit
import os
import queue
import sys
import threading
from functools import partial

from ._call import AWAIT_EXIT, Call
from ._launch import Launch
from ._protocol import Protocol
from ._state import SavedState


class Connection:
    """Safe across threads. The helper starts at the first call."""

    def __init__(self, launch: Launch, ping_timeout: float, state: SavedState) -> None:
        self._protocol = Protocol(launch, ping_timeout, state)
        self._pid = os.getpid()
        self._threadless = sys.is_finalizing()  # No other thread runs any more, so callers do its work.
        self._serving = threading.Lock()
        self._serving_thread: int | None = None

    @property
    def gone(self) -> bool:
        """The helper has ended, belongs to the parent of this forked worker, or lost its thread as Python exits."""
        lost_thread = sys.is_finalizing() and not self._threadless
        return bool(self._protocol.failure) or self._pid != os.getpid() or lost_thread

    @property
    def usable(self) -> bool:
        return not (self._protocol.closing or self._protocol.stopping or self.gone)

    def send(self, call: Call) -> None:
        """Sending a call again does no harm. After setting `cancelled`, that makes sure that it will be done."""
        if self._serving_thread == threading.get_ident():
            call.finish(
                "Nothing ran. The call came from a finalizer or a log handler on the shell helper's own thread, "
                "which cannot wait for itself. Make it from another thread."
            )
            return
        self._protocol.submit(call)
        if not (self._threadless or self._serving.locked() or self.gone):
            self._start_thread(call)
        if self._threadless:
            with self._serving:
                self._serve(call)

    def begin_close(self) -> None:
        """Tells the helper to end everything, and does not wait."""
        self._protocol.begin_close()

    def close(self) -> None:
        self.begin_close()
        if not self.gone:
            done: queue.SimpleQueue[None] = queue.SimpleQueue()
            self.send(Call(AWAIT_EXIT, "", partial(done.put, None)))
            done.get()

    def _start_thread(self, call: Call) -> None:
        try:
            # Thread.start takes locks, and an exception inside it can leave the new thread waiting for one.
            _thread.start_new_thread(self._start_named_thread, ())
        except RuntimeError as error:
            if threading.main_thread().is_alive():
                call.cancelled = True
                call.finish(f"Cannot start the shell helper, so nothing ran: {error}.")
            else:
                self._threadless = True  # From 3.12 on, Python starts no thread for an atexit function.

    def _start_named_thread(self) -> None:
        try:
            threading.Thread(target=self._run_thread, name="shellhelper", daemon=True).start()
        except RuntimeError:
            self._run_thread()

    def _run_thread(self) -> None:
        if self._serving.acquire(blocking=False):  # Callers that race start a thread each, and one of them wins.
            self._serve(None)

    def _serve(self, until: Call | None) -> None:
        self._serving_thread = threading.get_ident()
        try:
            if until is None:
                atexit.register(self.close)
            self._protocol.serve(until)
        finally:
            atexit.unregister(self.close)
            self._serving_thread = None
