"""Runs the tools that the engine calls, and tells it how each call ended."""

import contextlib
import contextvars
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from ._errors import Error, ToolError, UnknownOutcome
from ._exchange import Exchange
from ._values import as_type, encode
from ._workers import workers

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Task

T = TypeVar("T")


class Call:
    """What a tool knows of its call, beyond the arguments."""

    def __init__(self, key: str, deps: dict[str, Any] | None = None) -> None:
        self.key = key
        """The idempotency key: the same for every attempt at this call, and for no other call."""
        self.deps = deps or {}
        """The run's `:deps`, by the source's names."""
        self.is_abandoned = False
        """Whether nothing waits for the result any more, as after the tool's `:timeout`."""

    def deps_as(self, model: type[T]) -> T:
        return cast(T, as_type(model, self.deps, "the deps"))


class Tool(NamedTuple):
    function: Callable[[Any, Call], Any]
    input: object
    is_async: bool


def find_tools(declared: Mapping[str, tuple[str, object]], given: object) -> dict[str, Tool]:
    """`given` has each as an attribute, or is a mapping. The engine names any that a run lacks."""
    tools = {}
    for key, (name, kind) in declared.items():
        if isinstance(given, Mapping):
            function = given.get(key, given.get(name))
        else:
            function = getattr(given, name, None)
        if callable(function):
            tools[key] = Tool(function, kind, inspect.iscoroutinefunction(function))
    return tools


class Calls:
    """Those in flight."""

    def __init__(self, tools: dict[str, Tool], send: Callable[[str, int, bytes], None]) -> None:
        self.tools = tools
        self.send = send
        self.running: dict[int, _Running] = {}

    def begin(self, message: dict[str, Any], exchange: Exchange | None) -> None:
        running = self.running[message["call"]] = _Running(self, message, exchange)
        if running.tool.is_async:
            running.on_loop(running.invoke)
            return
        try:
            workers.submit(running.on_thread)
        except RuntimeError as error:
            running.fail(f"it could not be started: {error}", unknown=False)

    def drop(self, number: int) -> None:
        if running := self.running.pop(number, None):
            running.abandon()

    def drop_all(self) -> None:
        for number in list(self.running):
            self.drop(number)


class _Running:
    def __init__(self, calls: Calls, message: dict[str, Any], exchange: Exchange | None) -> None:
        self.calls = calls
        self.number: int = message["call"]
        self.name: str = message["tool"]
        self.tool = calls.tools[self.name]
        self.input = message["input"]
        self.call = Call(message["key"], message["deps"])
        self.exchange = exchange
        self.context = exchange.context.copy() if exchange else contextvars.Context()
        self.task: Task[None] | None = None

    def invoke(self) -> Any:
        if self.call.is_abandoned:
            raise ToolError("it was not started in time")
        try:
            typed = as_type(self.tool.input, self.input, "the input")
        except Error as error:
            raise ToolError(error.message) from error
        return self.tool.function(typed, self.call)

    def on_thread(self) -> None:
        try:
            result = self.context.run(self.invoke)
        except BaseException as error:
            self.raised(error)
            return
        if inspect.isawaitable(result):
            self.on_loop(lambda: result)
        else:
            self.returned(result)

    def on_loop(self, begin: Callable[[], Any]) -> None:
        loop = (self.exchange and self.exchange.loop) or workers.loop()
        try:
            loop.call_soon_threadsafe(self.start_task, loop, begin)
        except RuntimeError:
            if self.exchange:
                self.exchange.stop()
            self.fail("its event loop has closed", unknown=not self.tool.is_async)

    def start_task(self, loop: "AbstractEventLoop", begin: Callable[[], Any]) -> None:
        self.task = loop.create_task(self.awaiting(begin), context=self.context)
        self.task.add_done_callback(self.task_ended)

    async def awaiting(self, begin: Callable[[], Any]) -> None:
        try:
            result = await begin()
        except (Exception, SystemExit) as error:
            self.raised(error)
        else:
            self.returned(result)

    def task_ended(self, _: "Task[None]") -> None:
        """It has replied by now, unless it was cancelled, which can happen before it starts."""
        if self.number in self.calls.running:
            self.fail(f"`{self.name}` was cancelled", unknown=True)

    def abandon(self) -> None:
        self.call.is_abandoned = True
        if self.task is not None:
            with contextlib.suppress(RuntimeError):
                self.task.get_loop().call_soon_threadsafe(self.task.cancel)

    def returned(self, result: object) -> None:
        try:
            encoded = encode(result)
        except Error as error:
            self.fail(f"`{self.name}` ran, but {error.message}", unknown=True)
        except Exception as error:
            self.raised(error)
        else:
            self.reply("return", encoded)

    def raised(self, error: BaseException) -> None:
        if isinstance(error, ToolError | UnknownOutcome):
            self.fail(str(error), unknown=isinstance(error, UnknownOutcome))
            return
        import logging

        logging.getLogger("alc").error("the tool `%s` raised", self.name, exc_info=error)
        # Its text could hold a password or another customer's data.
        self.fail(f"`{self.name}` raised {type(error).__name__}", unknown=True)

    def fail(self, message: str, *, unknown: bool) -> None:
        printable = message.encode(errors="replace").decode()
        self.reply("fail", encode({"message": printable, "unknown": unknown}))

    def reply(self, op: str, args: bytes) -> None:
        if self.calls.running.pop(self.number, None):
            self.calls.send(op, self.number, args)
