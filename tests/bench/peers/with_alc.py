"""The bench's agent in alc, with its tool in Python. `hosted` is generated from `hosted.al`."""

import asyncio
from pathlib import Path

from alc import Call
from hosted import Hosted, ReadFileInput

import job


class Notes:
    async def read_file(self, input: ReadFileInput, call: Call) -> str:
        return Path(input.path).read_text()


async def main() -> None:
    async with Hosted(tools=Notes(), base_url=job.BASE_URL, store="memory") as agents:
        for run in await asyncio.gather(*(agents.reader(job.TASK) for _ in range(job.RUNS))):
            print(run.answer)


asyncio.run(main())
