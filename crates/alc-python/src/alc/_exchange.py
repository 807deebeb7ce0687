"""One request to the engine, and the replies to it. Any thread or event loop may wait for them."""

import contextlib
import contextvars
import threading
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._errors import Error

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class Exchange:
    def __init__(self, loop: "AbstractEventLoop | None", stop: Callable[[], None]) -> None:
        self.loop = loop
        self.context = contextvars.copy_context()
        """The caller's. Tools that are called for this request run in it, and on `loop`."""
        self.stop = stop
        self.owner: object = None
        """Keeps the client from being collected, which would end its engine."""
        self.notes: deque[Any] = deque()
        self._last: dict[str, Any] | None = None
        self._lock = threading.Lock()
        self._waiters: list[Callable[[], object]] = []

    def put(self, message: dict[str, Any]) -> None:
        with self._lock:
            if "note" in message:
                self.notes.append(message["note"])
            else:
                self._last = message
            waiters, self._waiters = self._waiters, []
        for wake in waiters:
            wake()

    def abandon(self, last: dict[str, Any]) -> None:
        """After a fork, which leaves no other thread to wake, or to release the lock."""
        self._lock, self._last = threading.Lock(), last

    def _enlist(self, wake: Callable[[], object], for_note: bool) -> bool:
        """Whether there is anything to wait for."""
        with self._lock:
            if self._last is not None or (for_note and self.notes):
                return False
            self._waiters.append(wake)
            return True

    def _outcome(self, for_note: bool) -> Any:
        if for_note and self.notes:
            return self.notes.popleft()
        last = self._last or {}
        if "error" in last:
            raise Error(last["error"]["code"], last["error"]["message"])
        return last["ok"]

    def block(self, for_note: bool = False) -> Any:
        """The reply, or with `for_note` any note before it. Ctrl-C stops the request."""
        arrived = threading.Event()
        try:
            while self._enlist(arrived.set, for_note):
                # On Windows, Ctrl-C is heard only between waits.
                while not arrived.wait(0.25):
                    pass
                arrived.clear()
        except BaseException:
            self.stop()
            raise
        return self._outcome(for_note)

    async def wait(self, for_note: bool = False) -> Any:
        """As `block`. Cancelling it stops the request."""
        import asyncio

        loop, arrived = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            # The loop may have closed since.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(arrived.set)

        try:
            while self._enlist(wake, for_note):
                await arrived.wait()
                arrived.clear()
        except BaseException:
            self.stop()
            raise
        return self._outcome(for_note)
