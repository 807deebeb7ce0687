"""The bench's agent in the OpenAI Agents SDK."""

import asyncio
from pathlib import Path

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

import job

# By default the SDK sends traces to OpenAI.
set_tracing_disabled(True)


# A plain `def` would be sent to a thread, which takes longer than the read.
@function_tool
async def read_file(path: str) -> str:
    """Read a text file."""
    return Path(path).read_text()


client = AsyncOpenAI(base_url=job.BASE_URL, api_key=job.API_KEY, timeout=job.TIMEOUT)
model = OpenAIChatCompletionsModel(job.MODEL, client)
agent = Agent(name="reader", instructions=job.INSTRUCTIONS, model=model, tools=[read_file])


async def main() -> None:
    runs = (Runner.run(agent, job.TASK, max_turns=job.MAX_TURNS) for _ in range(job.RUNS))
    for result in await asyncio.gather(*runs):
        print(result.final_output)


asyncio.run(main())
