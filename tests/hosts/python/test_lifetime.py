"""The host is stopped, forks or dies; or its engine does."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import alc
import pytest

import shop
from till import CHARGE, HERE, Till, awaiting, blocking, engines_of, is_running, refused, until

PRELUDE = """
import os, signal, sys, threading, time
import shop
from till import *
def say(text): print(text, flush=True)
"""


@contextmanager
def host(code: str) -> Iterator["subprocess.Popen[str]"]:
    """It has a process group of its own, as a terminal's job has."""
    paths = os.pathsep.join([str(HERE), os.environ.get("PYTHONPATH", "")])
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": paths},
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def hear(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return str(process.stdout.readline().strip())


@pytest.mark.parametrize("first", ["None", "os.fork() or (sys.stdin.read(), os._exit(0))"])
def test_the_host_s_death_ends_its_engine_and_leaves_the_outcome_unknown(first: str) -> None:
    code = f"""
agents = blocking(till_with(pay=lambda *_: (say("paying"), time.sleep(600))))
agents.ask()
{first}
agents.charge(CHARGE, run_id="r")
"""
    with host(code) as process:
        assert hear(process) == "paying"
        [engine] = engines_of(process.pid)
        process.kill()
        until(lambda: not is_running(engine))
    till = Till()
    with blocking(till) as agents:
        run = agents.resume("r")
        assert (run.pending[0].kind, till.paid) == ("outcome", [])
        assert run.approve(outcome="run_again").status == "success"


def test_ctrl_c_lets_a_side_effect_end_on_record() -> None:
    code = """
interrupted = threading.Event()
def pay(input, call):
    say("paying")
    interrupted.wait()
    time.sleep(0.3)
    return input
with blocking(till_with(pay=pay)) as agents:
    try:
        agents.charge(CHARGE, run_id="r")
    except KeyboardInterrupt:
        interrupted.set()
say("closed")
"""
    with host("signal.signal(signal.SIGINT, signal.default_int_handler)" + code) as process:
        assert hear(process) == "paying"
        os.killpg(process.pid, signal.SIGINT)
        assert (hear(process), process.wait()) == ("closed", 0)
    till = Till()
    with blocking(till) as agents:
        assert agents.get("r").status == "pending"
        assert (agents.resume("r").status, till.paid) == ("success", [])


def test_a_cancelled_task_stops_its_run_at_a_safe_point() -> None:
    async def main() -> None:
        paying, may_end = asyncio.Event(), asyncio.Event()

        class Slow(Till):
            async def pay(self, input: shop.PayInput, call: alc.Call) -> object:
                paying.set()
                await may_end.wait()
                return super().pay(input, call)

        till = Slow()
        async with awaiting(till) as agents:
            task = asyncio.create_task(agents.charge(CHARGE, run_id="r"))
            await paying.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert (await agents.get("r")).status == "pending"
            may_end.set()
            assert ((await agents.resume("r")).status, len(till.paid)) == ("success", 1)

    asyncio.run(main())


def test_a_forked_process_gets_an_engine_of_its_own() -> None:
    code = """
agents = blocking(till_with(look=lambda *_: str(os.getpid())))
is_own = lambda: agents.peek({"what": ""}).answer == str(os.getpid())
assert is_own()
if os.fork() == 0:
    say(is_own())
    agents.close()
    sys.exit()
os.wait()
say(is_own())
"""
    with host(code) as process:
        assert (hear(process), hear(process), process.wait()) == ("True", "True", 0)


def test_a_tool_that_hangs_does_not_keep_the_process_alive() -> None:
    code = "say(blocking(till_with(dawdle=lambda *_: time.sleep(600))).stall().status)"
    with host(code) as process:
        assert (hear(process), process.wait(60)) == ("human_required", 0)


def test_an_engine_that_dies_is_an_error_and_is_replaced() -> None:
    class Fatal(Till):
        def pay(self, input: shop.PayInput, call: alc.Call) -> None:
            os.kill(engine, signal.SIGKILL)
            threading.Event().wait()

    others = set(engines_of(os.getpid()))
    with blocking(Fatal()) as agents:
        [engine] = set(engines_of(os.getpid())) - others
        with refused("ERR_IO", "can be resumed"):
            agents.charge(CHARGE, run_id="r")
        assert agents.resume("r").pending[0].kind == "outcome"


def test_a_forgotten_client_takes_its_engine_with_it() -> None:
    others = set(engines_of(os.getpid()))
    agents = blocking()
    agents.peek(shop.PeekInput(what="a"))
    [engine] = set(engines_of(os.getpid())) - others
    del agents

    def has_ended() -> bool:
        gc.collect()
        return not is_running(engine)

    until(has_ended)


def test_a_missing_command_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("ALC_BINARY", "./no-such-alc")
    with refused("ERR_MISSING_PROGRAM", "no-such-alc"):
        blocking().ask()
