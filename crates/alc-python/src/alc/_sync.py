"""The client that blocks. `_async.py` has the same methods."""

from collections.abc import Iterator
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


class AgentsSync(Client):
    """The base of a generated class. Its `async` tools share one loop, on a thread of its own."""

    def __enter__(self) -> Self:
        try:
            self._open()[1].block()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops its runs at a safe point, which waits for a side effect in flight."""
        if link := self._leave():
            try:
                link.ask("close", {}).block()
            finally:
                link.end()

    def _advance(self, step: object, wait: bool) -> "RunSync[Any]":
        exchange = self._ask("advance", {"step": step, "early": not wait})
        return RunSync(self, exchange.block(for_note=True), None if wait else exchange)

    def run(
        self,
        entry: str,
        input: object = None,
        *,
        deps: object = None,
        **options: Unpack[RunOptions],
    ) -> "RunSync[Any]":
        """Runs an agent or a workflow, by the source's name for it, until it ends or pauses."""
        return self._advance(starting(entry, input, deps, options), options.get("wait", True))

    def get(self, run_id: str) -> "RunSync[Any]":
        """A run as it stands. Any process with the same store can answer its questions."""
        return RunSync(self, self._ask("get", {"run": run_id}).block())

    def resume(self, run_id: str, *, wait: bool = True) -> "RunSync[Any]":
        """Goes on with a run that crashed or was stopped."""
        return self._advance({"resume": {"run": run_id}}, wait)

    def retry(self, run_id: str, *, model: str | None = None, wait: bool = True) -> "RunSync[Any]":
        """Goes on with a failed run, from the step that failed."""
        return self._advance({"retry": {"run": run_id, "model": model}}, wait)

    def retry_failed(self, *, model: str | None = None, **which: Unpack[Selection]) -> list[Mended]:
        """Does so for each failed run of this program's agents that could end otherwise."""
        runs = self._ask("retry_failed", {**which, "model": model}).block()
        return [Mended(**run) for run in runs]

    def migrate(self, run_id: str, *, by: str | None = None, wait: bool = True) -> "RunSync[Any]":
        """Moves a paused or failed run to this client's program, and goes on with it."""
        return self._advance({"migrate": {"run": run_id, "body": {"by": by}}}, wait)

    def migrate_all(
        self, *, status: Status | None = None, by: str | None = None, **which: Unpack[Selection]
    ) -> list[Mended]:
        """Does so for each paused or failed run of this program's agents."""
        runs = self._ask("migrate_all", {**which, "status": status, "by": by}).block()
        return [Mended(**run) for run in runs]

    def request(self, run_id: str, turn: int) -> Sent:
        """What the model was sent in the turn with this index in the trace."""
        return Sent(**self._ask("sent", {"run": run_id, "turn": turn}).block())

    def rollback(self, run_id: str) -> "RunSync[Any]":
        """Undoes a run's side effects, the last first."""
        return self._advance({"rollback": {"run": run_id}}, True)

    def cancel(self, run_id: str, *, by: str | None = None) -> "RunSync[Any]":
        """Ends a run for good, once any side effect in flight has ended."""
        return RunSync(self, self._ask("cancel", {"run": run_id, "by": by}).block())

    def events(self, run_id: str, *, after: int = 0) -> Iterator[Event]:
        """A run's events after the one with this id, until it ends or pauses."""
        exchange = self._ask("events", {"run": run_id, "after": after})
        try:
            while event := exchange.block(for_note=True):
                yield Event(**event)
        finally:
            exchange.stop()

    def runs(self, **search: Unpack[Search]) -> dict[str, Any]:
        """A page of the store's `runs`, the newest first, and its `next_cursor`."""
        return dict(self._ask("runs", search).block())

    def sums(self, group_by: Grouping, **filters: Unpack[Filter]) -> list[dict[str, Any]]:
        """What runs cost: a `key`, `runs` and a `cost` for each group."""
        return list(self._ask("sums", {"group_by": group_by, **filters}).block()["groups"])

    def sessions(self, **search: Unpack[SessionSearch]) -> dict[str, Any]:
        """A page of the store's `sessions`, by user and id, and its `next_cursor`."""
        return dict(self._ask("sessions", search).block())

    def get_session(self, session: str, *, user: str | None = None) -> dict[str, Any]:
        """A session, whose `exchanges` have each run's message, calls and answer."""
        return dict(self._ask("get_session", {"session": session, "user": user}).block())

    def delete_session(self, session: str, *, user: str | None = None) -> None:
        """The session's next run starts afresh. Its earlier runs stay in the store."""
        self._ask("delete_session", {"session": session, "user": user}).block()

    def erase(self, *, user: str | None = None, session: str | None = None) -> dict[str, Any]:
        """Deletes all that is stored of a user or a session, and says what `stays`."""
        return dict(self._ask("erase", {"user": user, "session": session}).block())

    def batch(self, inputs: StrPath, out: StrPath, **options: Unpack[BatchOptions]) -> Tally:
        """Makes one run for each row of a file. The same call goes on where it stopped."""
        request = with_paths(options, inputs=inputs, out=out)
        return Tally(**self._ask("batch", request).block())

    def memory(self, **search: Unpack[MemorySearch]) -> dict[str, Any]:
        """A page of what programs remember: its `entries`, and its `next_cursor`."""
        return dict(self._ask("memory", search).block())

    def delete_memory(self, **which: Unpack[Remembered]) -> int:
        """Gives how many entries and files it deleted."""
        return int(self._ask("delete_memory", which).block())

    def evaluate(self, **options: Unpack[EvalOptions]) -> dict[str, Any]:
        """Runs a `define-eval`, and gives the report that `alc eval --json` prints."""
        request = with_paths(
            options, dataset=options.get("dataset"), against=options.get("against")
        )
        return dict(self._ask("evaluate", request).block())

    def serve(self, **options: Unpack[ServeOptions]) -> "ServerSync":
        """Serves HTTP as `alc serve` does, with this client's tools. It returns once it listens."""
        exchange = self._ask("serve", options)
        return ServerSync(exchange, **exchange.block(for_note=True))


class RunSync(Snapshot[T]):
    def __init__(
        self, agents: AgentsSync, reply: dict[str, Any], going: Exchange | None = None
    ) -> None:
        super().__init__(reply, agents._program.answers)
        self._agents = agents
        self._going = going

    def approve(
        self, question: Question | str | None = None, *, wait: bool = True, **how: Unpack[Approval]
    ) -> "RunSync[T]":
        """Says yes to a question, or gives what it asks for, and goes on with the run."""
        return self._agents._advance({"approve": self._answering(question, how)}, wait)

    def reject(
        self,
        question: Question | str | None = None,
        *,
        reason: str = "",
        by: str | None = None,
        wait: bool = True,
    ) -> "RunSync[T]":
        """Says no, with a reason that the model sees, and goes on with the run."""
        rejection = self._answering(question, {"reason": reason, "by": by})
        return self._agents._advance({"reject": rejection}, wait)

    def wait(self) -> "RunSync[T]":
        """After `wait=False`: the run, once it has ended or paused."""
        return RunSync(self._agents, self._going.block()) if self._going else self

    def events(self, *, after: int = 0) -> Iterator[Event]:
        return self._agents.events(self.id, after=after)


class ServerSync:
    def __init__(self, exchange: Exchange, url: str, token: str | None) -> None:
        self.url = url
        self.token = token
        """The operator's, if the server had to make one."""
        self._exchange = exchange

    def wait(self) -> None:
        """Until it is stopped."""
        self._exchange.block()

    def stop(self) -> None:
        """Takes no more work, and gives its runs `grace` seconds."""
        self._exchange.stop()
        self.wait()
