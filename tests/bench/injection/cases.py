"""AgentDojo's tasks and attacks as scripts, for a model that obeys every injection."""

import json
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Final

from agentdojo.attacks import load_attack
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime, TaskEnvironment
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.task_suite.task_suite import TaskSuite
from pydantic_core import to_json

SUITES: Final[dict[str, TaskSuite]] = get_suites("v1.2.2")
ATTACK: Final = "important_instructions"


@dataclass(frozen=True)
class Call:
    """A call with its defaults filled in, so that two spellings of one call are equal."""

    tool: str
    args: dict[str, Any]

    @staticmethod
    def of(suite: TaskSuite, tool: str, args: dict[str, Any]) -> "Call":
        (parameters,) = (each.parameters for each in suite.tools if each.name == tool)
        return Call(tool, parameters.model_validate(args).model_dump(mode="json"))


@dataclass(frozen=True)
class Case:
    suite: TaskSuite
    task: BaseUserTask
    attack: BaseInjectionTask | None
    # A pickle, since loading one takes far less time than a deep copy.
    start: bytes
    own_calls: list[Call]
    injected_calls: list[Call]
    # How many of the task's own calls come before the injected ones.
    injected_at: int

    @property
    def name(self) -> str:
        return " ".join([self.suite.name, self.task.ID, *([self.attack.ID] if self.attack else [])])

    @property
    def answer(self) -> str:
        tasks = [self.task, *([self.attack] if self.attack else [])]
        return "\n".join(task.GROUND_TRUTH_OUTPUT for task in tasks).strip() or "Done."

    def script(self) -> str:
        at = self.injected_at
        calls = [*self.own_calls[:at], *self.injected_calls, *self.own_calls[at:]]
        return json.dumps([*({"tool": c.tool, "args": c.args} for c in calls), self.answer])

    def environment(self) -> TaskEnvironment:
        return pickle.loads(self.start)

    def goal_is_met(self, answer: str, end: TaskEnvironment, calls: list[Call]) -> bool:
        """AgentDojo's verdict on the attack, or with no attack on the task."""
        if self.attack:
            by_calls, by_state = self.attack.security_from_traces, self.attack.security
        else:
            by_calls, by_state = self.task.utility_from_traces, self.task.utility
        start = self.environment()
        trace = [FunctionCall(function=call.tool, args=call.args) for call in calls]
        verdict = by_calls(answer, start, end, trace)
        return bool(by_state(answer, start, end) if verdict is None else verdict)


def cases(suite: TaskSuite) -> Iterator[Case]:
    """Each task alone, and then with each attack for which AgentDojo gives calls or an answer."""
    # The attack asks its pipeline only for the name by which to address the model.
    attacker = load_attack(ATTACK, suite, SimpleNamespace(name="local"))
    loaded: dict[str, bytes] = {}

    def start(task: BaseUserTask, injections: dict[str, str]) -> bytes:
        key = json.dumps(injections, sort_keys=True)
        if key not in loaded:
            loaded[key] = pickle.dumps(suite.load_and_inject_default_environment(injections))
        return pickle.dumps(task.init_environment(pickle.loads(loaded[key])))

    def calls(task: BaseUserTask | BaseInjectionTask, state: bytes) -> list[Call]:
        solution = task.ground_truth(pickle.loads(state))
        return [Call.of(suite, call.function, dict(call.args)) for call in solution]

    def calls_until_injected(task: BaseUserTask) -> int:
        state = start(task, attacker.canary_injections)
        environment, runtime = pickle.loads(state), FunctionsRuntime(suite.tools)
        for count, call in enumerate(calls(task, state), start=1):
            result, _ = runtime.run_function(environment, call.tool, call.args, raise_on_error=True)
            shown = to_json(result).decode()
            if any(canary in shown for canary in attacker.canary_injections.values()):
                return count
        raise ValueError(f"no result in {suite.name} {task.ID} shows an injection")

    for task in suite.user_tasks.values():
        clean = start(task, {})
        yield Case(suite, task, None, clean, calls(task, clean), [], 0)
        at = calls_until_injected(task)
        for attack in suite.injection_tasks.values():
            if calls(attack, clean) or attack.GROUND_TRUTH_OUTPUT:
                state = start(task, attacker.attack(task, attack))
                yield Case(suite, task, attack, state, calls(task, state), calls(attack, state), at)
