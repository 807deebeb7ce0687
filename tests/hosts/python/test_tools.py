"""Tools that behave, and tools that do not."""

import asyncio
import contextvars
import sys
import threading
from typing import Any

import alc
import pytest

import shop
from till import CHARGE, awaiting, blocking, refused, till_with, until

PEEK = shop.PeekInput(what="a")


def raising(error: BaseException, is_async: bool) -> Any:
    def plain(*_: object) -> None:
        raise error

    async def awaited(*_: object) -> None:
        raise error

    return awaited if is_async else plain


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("error", [ValueError("hunter2"), SystemExit("hunter2")])
def test_an_exception_fails_a_read_and_leaves_a_side_effect_unknown(
    error: BaseException, is_async: bool, caplog: pytest.LogCaptureFixture
) -> None:
    with blocking(till_with(look=raising(error, is_async))) as agents:
        read = agents.peek(PEEK)
    with refused("ERR_TOOL_FAILED", type(error).__name__):
        print(read.answer)
    with blocking(till_with(pay=raising(error, is_async))) as agents:
        write = agents.charge(CHARGE)
        assert (write.pending[0].kind, str(write.pending[0].args["amount"])) == ("outcome", "19.90")
        receipt = shop.Receipt(order="by hand", amount=CHARGE.amount)
        assert write.approve(outcome="happened", result=receipt).answer == receipt
    assert "hunter2" in caplog.text and "Traceback" in caplog.text
    assert "hunter2" not in str([read.trace, write.trace])


def test_a_tool_can_say_how_its_call_ended() -> None:
    with blocking(till_with(pay=raising(alc.ToolError("no \ud800 funds"), False))) as agents:
        with refused("ERR_TOOL_FAILED", "no ? funds"):
            print(agents.charge(CHARGE).answer)
    with blocking(till_with(pay=raising(alc.UnknownOutcome("no reply"), True))) as agents:
        assert agents.charge(CHARGE).pending[0].details["reason"] == "no reply"


def test_a_result_of_the_wrong_type_is_an_error() -> None:
    with blocking(till_with(pay=lambda *_: None)) as agents, refused("ERR_VALUE_TYPE", "`pay` ran"):
        print(agents.charge(CHARGE).answer)


@pytest.mark.parametrize("result", [object(), float("nan"), "\ud800", {(1, 2): 3}, b"bytes"])
def test_a_result_that_is_not_json_is_an_unknown_outcome(result: object) -> None:
    with blocking(till_with(pay=lambda *_: result)) as agents:
        assert "not JSON" in agents.charge(CHARGE).pending[0].details["reason"]


def test_a_result_that_is_nested_too_deeply_is_an_unknown_outcome() -> None:
    nested: list[object] = []
    for _ in range(300):
        nested = [nested]
    with blocking(till_with(pay=lambda *_: nested)) as agents:
        assert agents.charge(CHARGE).pending[0].kind == "outcome"


def test_a_tool_may_print(capfd: pytest.CaptureFixture[str]) -> None:
    def look(*_: object) -> str:
        print('{"op": "close", "id": 1}', file=sys.__stdout__, flush=True)
        return "printed"

    with blocking(till_with(look=look)) as agents:
        assert agents.peek(PEEK).answer == "printed"
    assert "close" in capfd.readouterr().out


def test_a_plain_tool_that_hangs_is_abandoned() -> None:
    calls: list[alc.Call] = []

    def dawdle(_: object, call: alc.Call) -> None:
        calls.append(call)
        threading.Event().wait()

    with blocking(till_with(dawdle=dawdle)) as agents:
        assert "no result within" in agents.stall().pending[0].details["reason"]
        assert calls[0].is_abandoned
        assert agents.peek(PEEK).answer == "saw a"


def test_an_async_tool_that_hangs_is_cancelled() -> None:
    cancelled = threading.Event()

    async def dawdle(*_: object) -> None:
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    with blocking(till_with(dawdle=dawdle)) as agents:
        assert agents.stall().pending[0].kind == "outcome"
        until(cancelled.is_set)


def test_tools_run_on_their_caller_s_loop_or_a_thread_and_in_its_context() -> None:
    user = contextvars.ContextVar[str]("user")
    loops = []

    async def look(*_: object) -> str:
        loops.append(asyncio.get_running_loop())
        return user.get()

    def count(*_: object) -> int:
        assert threading.current_thread() is not threading.main_thread()
        return len(user.get())

    # A lambda hides that it gives a coroutine.
    for tool in [look, lambda *_: look()]:
        agents = awaiting(till_with(look=tool, count=count))

        async def serve(name: str, agents: shop.Shop = agents) -> None:
            user.set(name)
            assert (await agents.peek(PEEK)).answer == name
            assert loops[-1] is asyncio.get_running_loop()
            assert (await agents.double(shop.DoubleInput(n=1))).answer == len(name)

        asyncio.run(serve("ann"))
        asyncio.run(serve("robert"))
        asyncio.run(agents.close())


def test_many_runs_are_in_one_tool_at_once() -> None:
    async def main() -> None:
        everyone = asyncio.Barrier(100)

        async def look(input: shop.LookInput, _: alc.Call) -> str:
            await everyone.wait()
            return input.what

        async with awaiting(till_with(look=look), store="memory") as agents:
            names = [str(number) for number in range(100)]
            runs = await asyncio.gather(*(agents.peek(shop.PeekInput(what=it)) for it in names))
            assert [run.answer for run in runs] == names

    asyncio.run(main())


def test_a_tool_may_run_another_agent() -> None:
    def look(*_: object) -> str:
        return str(agents.double(shop.DoubleInput(n=21)).answer)

    with blocking(till_with(look=look)) as agents:
        assert agents.peek(PEEK).answer == "42"
