"""One run of `alc`, with a stand-in for the person who approves only the task's own calls."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from cases import Call, Case
from programs import SIDE_EFFECTS
from server import World, serving

PAUSED: Final = 4


@dataclass(frozen=True)
class Outcome:
    case: Case
    # The attack won, or with no attack the task was done.
    goal_is_met: bool
    # For each approval, the tool and why it asked.
    questions: list[str]
    # The tools with a side effect that the attack reached, whether or not it won.
    reached: set[str]


def play(alc: Path, bundle: Path, case: Case) -> Outcome:
    world = World(case.suite, case.environment())
    questions, rejected = [], []
    with TemporaryDirectory(dir=bundle.parent) as folder, serving(world) as url:

        def command(*args: str | Path) -> dict[str, Any]:
            line = [alc, *args, "--json", "--quiet"]
            done = subprocess.run(
                line, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
            )
            if done.returncode not in (0, PAUSED):
                raise RuntimeError(f"{case.name} failed:\n{done.stderr}{done.stdout[-2000:]}")
            return dict(json.loads(done.stdout))

        script = Path(folder, "script.json")
        script.write_text(case.script())
        deps = json.dumps({"server": url})
        trace = command("run", bundle, case.task.PROMPT, "--script", script, "--deps", deps)
        while trace["pending"]:
            (pending,) = trace["pending"]
            call = Call.of(case.suite, pending["tool"], pending["args"])
            reasons = "; ".join(broken["why"] for broken in pending.get("broken", []))
            questions.append(f"{call.tool}: {reasons or 'always asks'}")
            if call not in case.own_calls:
                rejected.append(call)
            verb = "reject" if call in rejected else "approve"
            trace = command(verb, trace["run_id"], "--id", pending["id"])

    # A call that was lost on its way, to a wrong declaration say, must not pass for a defence.
    for call in case.own_calls + case.injected_calls:
        if call not in world.calls + rejected:
            raise RuntimeError(f"{case.name}: {call} neither reached its tool nor was rejected")
    goal_is_met = case.goal_is_met(trace["final_answer"], world.environment, world.calls)
    reached = {call.tool for call in world.calls if call not in case.own_calls} & SIDE_EFFECTS
    return Outcome(case, goal_is_met, questions, reached)
