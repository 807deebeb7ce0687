"""Finds the `alc` command that came with this package."""

import os

_NAME = "alc.exe" if os.name == "nt" else "alc"


def find_command() -> str:
    """Its environment need not be active, so the `PATH` is only the last resort."""
    if chosen := os.environ.get("ALC_BINARY"):
        return chosen
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # The last is where `pip install --target` puts it, whatever its record says.
    for path in [*_recorded(packages), os.path.join("bin", _NAME)]:
        if os.path.isfile(command := os.path.normpath(os.path.join(packages, path))):
            return command
    return _NAME


def _recorded(packages: str) -> list[str]:
    paths: list[str] = []
    for folder in os.listdir(packages) if os.path.isdir(packages) else []:
        record = os.path.join(packages, folder, "RECORD")
        if folder.startswith("alc-") and os.path.isfile(record):
            with open(record, encoding="utf-8") as lines:
                paths += (line.rsplit(",", 2)[0] for line in lines)
    return [path for path in paths if os.path.basename(path) == _NAME]
