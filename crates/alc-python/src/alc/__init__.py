"""Runs alc's agents from Python. `alc -i support.al -o support.py` generates their typed module."""

from ._async import Agents, Run, Server
from ._errors import Error, ToolError, UnknownOutcome
from ._load import load
from ._options import (
    Approval,
    BatchOptions,
    EvalOptions,
    Filter,
    Options,
    RunOptions,
    Search,
    Selection,
    ServeOptions,
)
from ._program import API_VERSION, Program, require_api
from ._results import Event, Mended, Question, Sent, Status, Tally
from ._sync import AgentsSync, RunSync, ServerSync
from ._tools import Call
from ._values import File, Model

__all__ = [
    "API_VERSION",
    "Agents",
    "AgentsSync",
    "Approval",
    "BatchOptions",
    "Call",
    "Error",
    "EvalOptions",
    "Event",
    "File",
    "Filter",
    "Mended",
    "Model",
    "Options",
    "Program",
    "Question",
    "Run",
    "RunOptions",
    "RunSync",
    "Search",
    "Selection",
    "Sent",
    "ServeOptions",
    "Server",
    "ServerSync",
    "Status",
    "Tally",
    "ToolError",
    "UnknownOutcome",
    "load",
    "require_api",
]
