"""The bench's agent in Pydantic AI."""

import asyncio
from pathlib import Path

from openai import AsyncOpenAI
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import job

client = AsyncOpenAI(base_url=job.BASE_URL, api_key=job.API_KEY, timeout=job.TIMEOUT)
provider = OpenAIProvider(openai_client=client)
agent = Agent(OpenAIChatModel(job.MODEL, provider=provider), instructions=job.INSTRUCTIONS)


# A plain `def` would be sent to a thread, which takes longer than the read.
@agent.tool_plain
async def read_file(path: str) -> str:
    """Read a text file."""
    return Path(path).read_text()


async def main() -> None:
    limits = UsageLimits(request_limit=job.MAX_TURNS)
    runs = (agent.run(job.TASK, usage_limits=limits) for _ in range(job.RUNS))
    for result in await asyncio.gather(*runs):
        print(result.output)


asyncio.run(main())
