"""Puts the `alc` command into the wheel: the one that `ALC_BINARY` names, or one built now."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build_command(checkout: Path) -> str:
    cargo = shutil.which("cargo")
    if cargo is None:
        sys.exit("alc's wheel needs Rust on the PATH, or ALC_BINARY set to a built `alc`")
    profile = os.environ.get("ALC_CARGO_PROFILE", "release")
    flags = ["--locked", "--bin", "alc", "--message-format", "json-render-diagnostics"]
    built = subprocess.run(
        [cargo, "build", "--profile", profile, *flags],
        cwd=checkout,
        stdout=subprocess.PIPE,
        check=True,
    )
    paths = [json.loads(line).get("executable") for line in built.stdout.splitlines()]
    return str([path for path in paths if path][-1])


def platform_tag() -> str:
    # Python itself may be built for two processors, and the command is for one.
    if sys.platform == "darwin":
        return f"macosx_11_0_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")


class CommandHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout = Path(self.root).parents[1]
        command = os.environ.get("ALC_BINARY") or build_command(checkout)
        if not os.path.isfile(command):
            sys.exit(f"ALC_BINARY names {command}, which is no file")
        build_data["shared_scripts"][command] = "alc.exe" if os.name == "nt" else "alc"
        for name in ("LICENSE-APACHE", "LICENSE-MIT"):
            build_data["extra_metadata"][str(checkout / name)] = name
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag()}"
