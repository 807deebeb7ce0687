"""The engine's process, and the messages to and from it. The crate `alc-bridge` defines them."""

import contextlib
import itertools
import os
import subprocess
import threading
import weakref
from collections.abc import Iterator
from functools import partial
from typing import IO, TYPE_CHECKING, Any, cast

from ._command import find_command
from ._errors import Error
from ._exchange import Exchange
from ._tools import Calls, Tool
from ._values import decode, encode

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# The least that any system writes to a pipe in one piece.
_ATOMIC_BYTES = 512


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Not a buffered reader, whose lock a fork would leave held."""
    start: list[bytes] = []
    while chunk := stream.read(1 << 16):
        *whole, rest = chunk.split(b"\n")
        for end in whole:
            yield b"".join([*start, end])
            start.clear()
        start.append(rest)


class Link:
    def __init__(self, tools: dict[str, Tool], folder: str | None = None) -> None:
        command = find_command()
        try:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen([command, "bridge"], 0, None, pipe, pipe, cwd=folder)
        except OSError as error:
            raise Error("ERR_MISSING_PROGRAM", f"cannot start `{command}`: {error}") from error
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._writing = threading.RLock()
        self._ids = itertools.count(1)
        self._exchanges: dict[int, Exchange] = {}
        self._calls = Calls(tools, self._send)
        self._farewell: dict[str, Any] | None = None
        self.is_alive = True
        _links.add(self)
        self._reader = threading.Thread(target=self._read, name="alc-engine", daemon=True)
        self._reader.start()

    def ask(self, op: str, args: object, loop: "AbstractEventLoop | None" = None) -> Exchange:
        encoded, number = encode(args), next(self._ids)
        exchange = Exchange(loop, partial(self._send, "stop", number, b"null"))
        self._exchanges[number] = exchange
        if self._farewell is not None:
            exchange.put(self._farewell)
        try:
            self._send(op, number, encoded)
        except BaseException:
            exchange.stop()
            raise
        return exchange

    def _send(self, op: str, number: int, args: bytes) -> None:
        line = b'{"op":"%b","id":%d,"args":%b}\n' % (op.encode(), number, args)
        with self._writing:
            try:
                rest = memoryview(line)
                while rest:
                    rest = rest[self._input.write(rest) :]
            except (OSError, ValueError):
                # The engine has ended, and the reader tells everyone who waits.
                pass
            except BaseException:
                # Nothing could follow half a line.
                if len(line) > _ATOMIC_BYTES:
                    self.hang_up()
                raise

    def _read(self) -> None:
        try:
            for line in _lines(self._output):
                self._hear(decode(line.decode()))
        finally:
            self.hang_up()
            self._output.close()
            message = (
                f"the engine's process ended, with status {self._process.wait()}; "
                "its unfinished runs can be resumed"
            )
            self._farewell = {"error": {"code": "ERR_IO", "message": message}}
            self._calls.drop_all()
            while self._exchanges:
                self._exchanges.popitem()[1].put(self._farewell)

    def _hear(self, message: dict[str, Any]) -> None:
        if "call" in message:
            self._calls.begin(message, self._exchanges.get(message["for"]))
        elif "drop" in message:
            self._calls.drop(message["drop"])
        elif "note" in message:
            self._exchanges[message["id"]].put(message)
        else:
            self._exchanges.pop(message["id"]).put(message)

    def hang_up(self) -> None:
        """The engine then ends at once, as it would if this process died."""
        self.is_alive = False
        with self._writing, contextlib.suppress(OSError):
            self._input.close()

    def end(self) -> None:
        """Returns once the engine has let go of its store."""
        self.hang_up()
        if self._reader is not threading.current_thread():
            self._reader.join(5)

    def disown(self) -> None:
        """In a forked process. Its copy of the pipe would hide the parent's death."""
        self._writing = threading.RLock()
        self.hang_up()
        self._output.close()
        self._process.returncode = 0
        message = "this began before a fork, and goes on in the parent process"
        for exchange in self._exchanges.values():
            exchange.abandon({"error": {"code": "ERR_USAGE", "message": message}})


_links: "weakref.WeakSet[Link]" = weakref.WeakSet()


def _after_fork() -> None:
    for link in list(_links):
        link.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
