"""`timing.py CALLS RUNS`: prints the milliseconds that the bench `hosts` reports, as JSON."""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import Callable

import alc

from payroll import CountInput, NextInput, Payroll

CALLS, RUNS = map(int, sys.argv[1:])


def client(tool: Callable[[NextInput, alc.Call], object]) -> Payroll:
    tools = {"next": tool}
    return Payroll(tools=tools, store="memory")  # type: ignore[arg-type]


def plain(input: NextInput, call: alc.Call) -> int:
    return input.n + 1


async def awaited(input: NextInput, call: alc.Call) -> int:
    return input.n + 1


async def one_call(tool: Callable[[NextInput, alc.Call], object]) -> float:
    times = []
    async with client(tool) as agents:
        for _ in range(5):
            began = time.perf_counter()
            assert (await agents.count(CountInput(steps=[0] * CALLS))).answer == CALLS
            times.append((time.perf_counter() - began) * 1e3 / CALLS)
    return statistics.median(times)


async def crowd() -> float:
    everyone, pool = asyncio.Barrier(RUNS), asyncio.Queue[int]()
    for connection in range(10):
        pool.put_nowait(connection)

    async def pooled(input: NextInput, call: alc.Call) -> int:
        await everyone.wait()
        connection = await pool.get()
        await asyncio.sleep(0.001)
        pool.put_nowait(connection)
        return connection

    async with client(pooled) as agents:
        began = time.perf_counter()
        runs = await asyncio.gather(*(agents.count(CountInput(steps=[0])) for _ in range(RUNS)))
        assert {run.answer for run in runs} == set(range(10))
        return (time.perf_counter() - began) * 1e3


calls = {"plain": asyncio.run(one_call(plain)), "async": asyncio.run(one_call(awaited))}
print(json.dumps({**calls, "crowd": asyncio.run(crowd())}))
