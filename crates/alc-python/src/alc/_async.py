"""The client for `await`. `_sync.py` has the same methods."""

from collections.abc import AsyncIterator
from typing import Any, Self, TypeVar, Unpack

from ._client import Client, starting, with_paths
from ._exchange import Exchange
from ._options import (
    Approval,
    BatchOptions,
    EvalOptions,
    Filter,
    Grouping,
    MemorySearch,
    Remembered,
    RunOptions,
    Search,
    Selection,
    ServeOptions,
    SessionSearch,
    StrPath,
)
from ._results import Event, Mended, Question, Sent, Snapshot, Status, Tally

T = TypeVar("T")


class Agents(Client):
    """The base of a generated class. Its `async` tools run on the loop of whoever calls it."""

    async def __aenter__(self) -> Self:
        try:
            await self._open()[1].wait()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Stops its runs at a safe point, which waits for a side effect in flight."""
        if link := self._leave():
            try:
                await link.ask("close", {}).wait()
            finally:
                link.end()

    def _begin(self, op: str, args: object) -> Exchange:
        import asyncio

        return self._ask(op, args, asyncio.get_running_loop())

    async def _advance(self, step: object, wait: bool) -> "Run[Any]":
        exchange = self._begin("advance", {"step": step, "early": not wait})
        return Run(self, await exchange.wait(for_note=True), None if wait else exchange)

    async def run(
        self,
        entry: str,
        input: object = None,
        *,
        deps: object = None,
        **options: Unpack[RunOptions],
    ) -> "Run[Any]":
        """Runs an agent or a workflow, by the source's name for it, until it ends or pauses."""
        return await self._advance(starting(entry, input, deps, options), options.get("wait", True))

    async def get(self, run_id: str) -> "Run[Any]":
        """A run as it stands. Any process with the same store can answer its questions."""
        return Run(self, await self._begin("get", {"run": run_id}).wait())

    async def resume(self, run_id: str, *, wait: bool = True) -> "Run[Any]":
        """Goes on with a run that crashed or was stopped."""
        return await self._advance({"resume": {"run": run_id}}, wait)

    async def retry(
        self, run_id: str, *, model: str | None = None, wait: bool = True
    ) -> "Run[Any]":
        """Goes on with a failed run, from the step that failed."""
        return await self._advance({"retry": {"run": run_id, "model": model}}, wait)

    async def retry_failed(
        self, *, model: str | None = None, **which: Unpack[Selection]
    ) -> list[Mended]:
        """Does so for each failed run of this program's agents that could end otherwise."""
        runs = await self._begin("retry_failed", {**which, "model": model}).wait()
        return [Mended(**run) for run in runs]

    async def migrate(self, run_id: str, *, by: str | None = None, wait: bool = True) -> "Run[Any]":
        """Moves a paused or failed run to this client's program, and goes on with it."""
        return await self._advance({"migrate": {"run": run_id, "body": {"by": by}}}, wait)

    async def migrate_all(
        self, *, status: Status | None = None, by: str | None = None, **which: Unpack[Selection]
    ) -> list[Mended]:
        """Does so for each paused or failed run of this program's agents."""
        runs = await self._begin("migrate_all", {**which, "status": status, "by": by}).wait()
        return [Mended(**run) for run in runs]

    async def request(self, run_id: str, turn: int) -> Sent:
        """What the model was sent in the turn with this index in the trace."""
        return Sent(**await self._begin("sent", {"run": run_id, "turn": turn}).wait())

    async def rollback(self, run_id: str) -> "Run[Any]":
        """Undoes a run's side effects, the last first."""
        return await self._advance({"rollback": {"run": run_id}}, True)

    async def cancel(self, run_id: str, *, by: str | None = None) -> "Run[Any]":
        """Ends a run for good, once any side effect in flight has ended."""
        return Run(self, await self._begin("cancel", {"run": run_id, "by": by}).wait())

    async def events(self, run_id: str, *, after: int = 0) -> AsyncIterator[Event]:
        """A run's events after the one with this id, until it ends or pauses."""
        exchange = self._begin("events", {"run": run_id, "after": after})
        try:
            while event := await exchange.wait(for_note=True):
                yield Event(**event)
        finally:
            exchange.stop()

    async def runs(self, **search: Unpack[Search]) -> dict[str, Any]:
        """A page of the store's `runs`, the newest first, and its `next_cursor`."""
        return dict(await self._begin("runs", search).wait())

    async def sums(self, group_by: Grouping, **filters: Unpack[Filter]) -> list[dict[str, Any]]:
        """What runs cost: a `key`, `runs` and a `cost` for each group."""
        reply = await self._begin("sums", {"group_by": group_by, **filters}).wait()
        return list(reply["groups"])

    async def sessions(self, **search: Unpack[SessionSearch]) -> dict[str, Any]:
        """A page of the store's `sessions`, by user and id, and its `next_cursor`."""
        return dict(await self._begin("sessions", search).wait())

    async def get_session(self, session: str, *, user: str | None = None) -> dict[str, Any]:
        """A session, whose `exchanges` have each run's message, calls and answer."""
        return dict(await self._begin("get_session", {"session": session, "user": user}).wait())

    async def delete_session(self, session: str, *, user: str | None = None) -> None:
        """The session's next run starts afresh. Its earlier runs stay in the store."""
        await self._begin("delete_session", {"session": session, "user": user}).wait()

    async def erase(self, *, user: str | None = None, session: str | None = None) -> dict[str, Any]:
        """Deletes all that is stored of a user or a session, and says what `stays`."""
        return dict(await self._begin("erase", {"user": user, "session": session}).wait())

    async def batch(self, inputs: StrPath, out: StrPath, **options: Unpack[BatchOptions]) -> Tally:
        """Makes one run for each row of a file. The same call goes on where it stopped."""
        request = with_paths(options, inputs=inputs, out=out)
        return Tally(**await self._begin("batch", request).wait())

    async def memory(self, **search: Unpack[MemorySearch]) -> dict[str, Any]:
        """A page of what programs remember: its `entries`, and its `next_cursor`."""
        return dict(await self._begin("memory", search).wait())

    async def delete_memory(self, **which: Unpack[Remembered]) -> int:
        """Gives how many entries and files it deleted."""
        return int(await self._begin("delete_memory", which).wait())

    async def evaluate(self, **options: Unpack[EvalOptions]) -> dict[str, Any]:
        """Runs a `define-eval`, and gives the report that `alc eval --json` prints."""
        request = with_paths(
            options, dataset=options.get("dataset"), against=options.get("against")
        )
        return dict(await self._begin("evaluate", request).wait())

    async def serve(self, **options: Unpack[ServeOptions]) -> "Server":
        """Serves HTTP as `alc serve` does, with this client's tools. It returns once it listens."""
        exchange = self._begin("serve", options)
        return Server(exchange, **await exchange.wait(for_note=True))


class Run(Snapshot[T]):
    def __init__(
        self, agents: Agents, reply: dict[str, Any], going: Exchange | None = None
    ) -> None:
        super().__init__(reply, agents._program.answers)
        self._agents = agents
        self._going = going

    async def approve(
        self, question: Question | str | None = None, *, wait: bool = True, **how: Unpack[Approval]
    ) -> "Run[T]":
        """Says yes to a question, or gives what it asks for, and goes on with the run."""
        return await self._agents._advance({"approve": self._answering(question, how)}, wait)

    async def reject(
        self,
        question: Question | str | None = None,
        *,
        reason: str = "",
        by: str | None = None,
        wait: bool = True,
    ) -> "Run[T]":
        """Says no, with a reason that the model sees, and goes on with the run."""
        rejection = self._answering(question, {"reason": reason, "by": by})
        return await self._agents._advance({"reject": rejection}, wait)

    async def wait(self) -> "Run[T]":
        """After `wait=False`: the run, once it has ended or paused."""
        return Run(self._agents, await self._going.wait()) if self._going else self

    def events(self, *, after: int = 0) -> AsyncIterator[Event]:
        return self._agents.events(self.id, after=after)


class Server:
    def __init__(self, exchange: Exchange, url: str, token: str | None) -> None:
        self.url = url
        self.token = token
        """The operator's, if the server had to make one."""
        self._exchange = exchange

    async def wait(self) -> None:
        """Until it is stopped."""
        await self._exchange.wait()

    async def stop(self) -> None:
        """Takes no more work, and gives its runs `grace` seconds."""
        self._exchange.stop()
        await self.wait()
