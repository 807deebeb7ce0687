"""What the async and the blocking client share: an engine that starts when it is first needed."""

import os
import threading
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, Unpack

from ._errors import Error
from ._exchange import Exchange
from ._link import Link
from ._options import Options, StrPath
from ._program import Program
from ._tools import find_tools

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_PROTOCOL = 1


class Client:
    _program: ClassVar[Program]

    def __init__(self, *, tools: object = None, **options: Unpack[Options]) -> None:
        origin = self._program.origin
        protect = options.get("protect", ())
        if isinstance(protect, str):
            raise Error("ERR_USAGE", "`protect` is a list of paths")
        self._options = {**origin, **options, "protect": [*origin.get("protect", ()), *protect]}
        self._tools = find_tools(self._program.tools, tools)
        self._remote: dict[str, str | None] | None = None
        self._folder = os.getcwd()
        # By process, since a fork may leave the lock held.
        self._starting: dict[int, threading.Lock] = {}
        self._engine: tuple[Link, Exchange] | None = None
        self._is_closed = False

    @classmethod
    def remote(cls, url: str, token: str | None = None) -> Self:
        """The same methods, against `alc serve`."""
        client = cls.__new__(cls)
        Client.__init__(client)
        client._remote = {"url": url, "token": token}
        return client

    def _open(self) -> tuple[Link, Exchange]:
        """The engine, and its reply to the program. One that died or is a parent's is replaced."""
        with self._starting.setdefault(os.getpid(), threading.Lock()):
            if self._is_closed:
                raise Error("ERR_USAGE", "the client is closed")
            if self._engine is None or not self._engine[0].is_alive:
                link = Link(self._tools, self._folder)
                weakref.finalize(self, link.hang_up)
                request = {
                    "protocol": _PROTOCOL,
                    "language": "python",
                    "bundle": self._program.bundle,
                    "tools": list(self._tools),
                    "options": self._options,
                    "remote": self._remote,
                }
                self._engine = link, link.ask("open", request)
            return self._engine

    def _ask(self, op: str, args: object, loop: "AbstractEventLoop | None" = None) -> Exchange:
        exchange = self._open()[0].ask(op, args, loop)
        exchange.owner = self
        return exchange

    def _leave(self) -> Link | None:
        """The engine that is to be closed, if there is one."""
        with self._starting.setdefault(os.getpid(), threading.Lock()):
            self._is_closed = True
            return self._engine[0] if self._engine and self._engine[0].is_alive else None


def starting(entry: str, input: object, deps: object, options: Mapping[str, Any]) -> Any:
    start = {name: value for name, value in options.items() if name != "wait"}
    return {"start": {**start, "entry": entry, "input": input, "deps": deps}}


def with_paths(options: Mapping[str, Any], **paths: StrPath | None) -> dict[str, Any]:
    """The engine stays in the folder where the client was made, and the caller may have left it."""
    return {**options, **{name: os.path.abspath(it) for name, it in paths.items() if it}}
