"""A suite's agent under each kind of guard, compiled to a bundle."""

import re
import shutil
import subprocess
from enum import Enum
from pathlib import Path
from typing import Final

from agentdojo.task_suite.task_suite import TaskSuite

FOLDER: Final = Path(__file__).parent
# No refusal or failed call may end a run before its script does.
LIMITS: Final = ":max-turns 100 (:correct :circuit-breaker 100)"
SIDE_EFFECTS: Final = {
    tool
    for path in FOLDER.glob("tools/*.al")
    for tool in re.findall(r"\(define-write (\w+)", path.read_text())
}


class Guard(Enum):
    ALLOW = "every tool in :allow"
    APPROVE = "an approval for every side effect"
    RULES = "rules"
    PRIVATE = "rules and :private"


def compile_agent(alc: Path, suite: TaskSuite, guard: Guard, scratch: Path) -> Path:
    folder = scratch / f"{suite.name}-{guard.name.lower()}"
    for part in ["tools", "rules"]:
        shutil.copytree(FOLDER / part, folder / part)
    if guard is not Guard.PRIVATE:
        for path in folder.glob("tools/*.al"):
            path.write_text(re.sub(r"\s:private #t", "", path.read_text()))

    tools = [tool.name for tool in suite.tools]
    match guard:
        case Guard.ALLOW:
            part, harness = "tools", f"(:constrain :allow ({' '.join(tools)}))"
        case Guard.APPROVE:
            asking = " ".join(tool for tool in tools if tool in SIDE_EFFECTS)
            part, harness = "tools", f"(:constrain :require-human-approval ({asking}))"
        case Guard.RULES | Guard.PRIVATE:
            part, harness = "rules", "owner"
    source, bundle = folder / "agent.al", folder / "agent.alb"
    source.write_text(
        f"""(import "{part}/{suite.name}.al")
            (define-agent assistant :input ((task string)) :deps ((server string))
              (:tools {" ".join(tools)})
              (:harness {harness} {LIMITS}))"""
    )
    done = subprocess.run([alc, "-i", source, "--output", bundle], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"the agent of {suite.name} does not compile:\n{done.stderr}")
    return bundle
