"""The keyword arguments of a client and of its methods."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

from ._results import Status

StrPath: TypeAlias = str | PathLike[str]


class Options(TypedDict, total=False):
    """Most match a flag of `alc run`."""

    model: str | None
    base_url: str | None
    script: StrPath | None
    store: StrPath | None
    workspace: StrPath | None
    program_dir: StrPath | None
    protect: Sequence[StrPath]
    hide: Sequence[StrPath]
    bind: Mapping[str, str]
    set: Mapping[str, str | float]
    policy: StrPath | None
    budget_usd: float | None
    approver: str | None
    env: Mapping[str, str]


class RunOptions(TypedDict, total=False):
    session: str | None
    user: str | None
    history: Sequence[Mapping[str, Any]] | None
    run_id: str | None
    idempotency_key: str | None
    wait: bool


class Budget(TypedDict, total=False):
    usd: float
    tokens: int
    calls: int


class Approval(TypedDict, total=False):
    """Each kind of question takes its own."""

    args: Mapping[str, Any]
    answer: Any
    budget: Budget
    outcome: Literal["happened", "run_again"]
    result: Any
    deps: Mapping[str, str]
    by: str | None


Grouping: TypeAlias = Literal["agent", "user", "model", "day"]


class Filter(TypedDict, total=False):
    """`since` is an age such as `7d`, a day such as `2027-01-31`, or a timestamp."""

    agent: str | None
    status: Status | None
    user: str | None
    session: str | None
    deps: Mapping[str, str | float | bool] | None
    since: str | None
    limit: int


class Search(Filter, total=False):
    q: str | None
    sort: Literal["start", "cost"] | None
    cursor: str | None


class Remembered(TypedDict, total=False):
    """With neither a user nor a session, the memory that all runs share."""

    user: str | None
    session: str | None
    name: str | None
    key: str | None


class MemorySearch(Remembered, total=False):
    limit: int
    cursor: str | None


class SessionSearch(TypedDict, total=False):
    user: str | None
    limit: int
    cursor: str | None


class Selection(TypedDict, total=False):
    """Which runs to retry or to move. `since` is an age, such as `"2h"`."""

    since: str | None
    agent: str | None
    concurrency: int
    dry_run: bool


class Pace(TypedDict, total=False):
    deps: object
    concurrency: int
    rpm: int
    tpm: int
    budget_usd: float
    retry_failed: bool


class BatchOptions(Pace, total=False):
    entry: str


class EvalOptions(Pace, total=False):
    name: str
    dataset: StrPath
    threshold: float
    against: StrPath
    against_model: str
    judge_model: str


class ServeOptions(TypedDict, total=False):
    host: str
    port: int
    entries: Sequence[str]
    run_token: str | None
    approve_token: str | None
    allow_hosts: Sequence[str]
    max_runs: int
    drafts: bool
    grace: int
    allow_origins: Sequence[str]
    jwks: StrPath
    issuer: str
    audience: str
    claims: Mapping[str, str]
    operators: Mapping[str, str | Sequence[str]]
    token_dep: str
    user_budget_usd: float
