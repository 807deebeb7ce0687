"""What comes back from the engine."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar, cast

from ._errors import Error
from ._values import as_type

T = TypeVar("T")

Status: TypeAlias = Literal["pending", "human_required", "success", "failed"]


class Question(NamedTuple):
    """What a run waits for."""

    id: str
    kind: Literal["approval", "input", "stuck", "budget", "outcome", "secret"]
    tool: str | None
    args: dict[str, Any]
    details: dict[str, Any]
    """All that the trace says of it, such as the `question` of an `ask-human`."""


class Event(NamedTuple):
    kind: Literal["start", "delta", "partial", "turn", "human_required", "done", "error"]
    id: int | None
    data: dict[str, Any]


class Tally(NamedTuple):
    """Where the rows of a batch stand."""

    succeeded: int
    failed: int
    paused: int
    open: int
    usd: float | None
    reason: str | None
    """Why some have no result yet."""


class Mended(NamedTuple):
    """One of many runs that were retried or moved."""

    run_id: str
    status: Status
    bound: dict[str, Any] | None
    error: dict[str, str] | None
    """Why it was left as it was."""


class Sent(NamedTuple):
    """What a model was sent, less secrets."""

    turn: int
    path: str
    model: str
    url: str | None
    headers: dict[str, str]
    body: str


class Snapshot(Generic[T]):
    """A run, as it stood when the engine replied."""

    def __init__(self, reply: dict[str, Any], answers: Mapping[str, object]) -> None:
        self.trace: dict[str, Any] = reply["trace"]
        self.id: str = self.trace["run_id"]
        self.status: Status = self.trace["status"]
        failure = self.trace["error"]
        self.error = Error(failure["code"], failure["message"]) if failure else None
        self.pending = [
            Question(asked["id"], asked["kind"], asked.get("tool"), asked.get("args", {}), asked)
            for asked in reply["pending"]
        ]
        self._answer = reply["answer"]
        self._type = answers.get(self.trace["agent_name"], Any)

    @cached_property
    def answer(self) -> T:
        """Raises `Error` unless the run has succeeded."""
        if self.status != "success":
            state = "waits for a person" if self.pending else "has not finished"
            raise self.error or Error("ERR_PAUSED", f"run {self.id} {state}")
        return cast(T, as_type(self._type, self._answer, f"the answer of run {self.id}"))

    def _answering(self, question: Question | str | None, body: Mapping[str, Any]) -> Any:
        """With no question named it is the one that the caller has seen, and never a later one."""
        if question is None and len(self.pending) != 1:
            code = "ERR_USAGE" if self.pending else "ERR_NOT_PENDING"
            raise Error(code, f"run {self.id} has {len(self.pending)} questions: name one")
        asked = self.pending[0] if question is None else question
        named = asked if isinstance(asked, str) else asked.id
        return {"run": self.id, "body": {**body, "id": named}}

    def __repr__(self) -> str:
        return f"<run {self.id}: {self.status}>"
