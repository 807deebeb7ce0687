"""Where a tool runs that cannot run on its caller's event loop."""

import os
import queue
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_IDLE_SECONDS = 30


class Workers:
    """Not a `ThreadPoolExecutor`: there a tool that hangs would keep the process from ending, and
    others in a queue until their timeouts. Here a call never waits for a thread."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._idle = 0
        self._loop: AbstractEventLoop | None = None

    def _take_idle(self) -> bool:
        with self._lock:
            is_any = self._idle > 0
            self._idle -= is_any
            return is_any

    def submit(self, job: Callable[[], None]) -> None:
        if not self._take_idle():
            threading.Thread(target=self._work, name="alc-tool", daemon=True).start()
        self._jobs.put(job)

    def _work(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=_IDLE_SECONDS)()
            except queue.Empty:
                if self._take_idle():
                    return
                continue
            with self._lock:
                self._idle += 1

    def loop(self) -> "AbstractEventLoop":
        """One for the whole process, so that a pool which is bound to it lasts from run to run."""
        import asyncio

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(
                    target=self._loop.run_forever, name="alc-loop", daemon=True
                ).start()
            return self._loop


workers = Workers()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=workers.reset)
