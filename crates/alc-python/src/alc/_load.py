"""A module straight from a source, for a notebook or a script."""

import itertools
import os
import sys
import types
import warnings
from typing import Any

from ._async import Agents
from ._errors import Error
from ._link import Link
from ._options import StrPath
from ._sync import AgentsSync

_numbers = itertools.count(1)


def load(path: StrPath) -> Any:
    """The module that `alc -i PATH -o FILE.py` would write. Its two classes are also called
    `Agents` and `AgentsSync`."""
    link = Link({})
    try:
        compiled = link.ask("compile", {"file": os.fspath(path), "language": "python"}).block()
    finally:
        link.end()
    if compiled["text"] is None:
        raise Error(compiled["code"], f"`{path}` does not compile:\n{compiled['diagnostics']}")
    if compiled["diagnostics"]:
        warnings.warn(compiled["diagnostics"], stacklevel=2)
    module = types.ModuleType(f"_alc_loaded_{next(_numbers)}")
    # Pydantic finds the types of fields there.
    sys.modules[module.__name__] = module
    names = vars(module)
    exec(compile(compiled["text"], f"<generated from {path}>", "exec"), names)
    names["_PROGRAM"].origin = {"program_dir": compiled["folder"], "protect": compiled["files"]}
    for base in (Agents, AgentsSync):
        client = next(it for it in names.values() if base in getattr(it, "__bases__", ()))
        names.setdefault(base.__name__, client)
    return module
