"""The bench's agent in LangGraph, with a SQLite checkpointer or with none."""

import asyncio
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain.agents import create_agent
from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.message import _messages_delta_reducer
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Durability
from pydantic import SecretStr

import job

# As in alc, a step is on disk before the next begins. LangGraph's default does not wait.
DURABILITY: Durability | None = "sync" if job.DATABASE else None


class Deltas(TypedDict):
    """A checkpoint holds only the new messages, and every hundredth holds them all."""

    messages: Annotated[list[AnyMessage], DeltaChannel(_messages_delta_reducer)]


def read_file(path: str) -> str:
    """Read a text file."""
    return Path(path).read_text()


def build(saver: BaseCheckpointSaver[str] | None) -> CompiledStateGraph[Any, Any, Any, Any]:
    key = SecretStr(job.API_KEY)
    model = ChatOpenAI(model=job.MODEL, base_url=job.BASE_URL, api_key=key, timeout=job.TIMEOUT)
    state = Deltas if job.STORES_DELTAS else None
    return create_agent(
        model, [read_file], system_prompt=job.INSTRUCTIONS, checkpointer=saver, state_schema=state
    )


def config(run: int) -> RunnableConfig:
    return {"configurable": {"thread_id": str(run)}, "recursion_limit": 2 * job.MAX_TURNS}


def task() -> dict[str, list[dict[str, str]]]:
    return {"messages": [{"role": "user", "content": job.TASK}]}


def run_one(saver: BaseCheckpointSaver[str] | None) -> None:
    state = build(saver).invoke(task(), config(0), durability=DURABILITY)
    print(state["messages"][-1].content)


async def run_many(saver: BaseCheckpointSaver[str] | None) -> None:
    agent = build(saver)
    runs = (agent.ainvoke(task(), config(run), durability=DURABILITY) for run in range(job.RUNS))
    for state in await asyncio.gather(*runs):
        print(state["messages"][-1].content)


async def run_many_durably(database: str) -> None:
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    async with AsyncSqliteSaver.from_conn_string(database) as saver:
        await run_many(saver)


def run_one_durably(database: str) -> None:
    from langgraph.checkpoint.sqlite import SqliteSaver

    with SqliteSaver.from_conn_string(database) as saver:
        run_one(saver)


if job.RUNS > 1:
    asyncio.run(run_many_durably(job.DATABASE) if job.DATABASE else run_many(None))
elif job.DATABASE:
    run_one_durably(job.DATABASE)
else:
    run_one(None)
