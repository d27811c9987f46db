"""The evaluator of checkpoint problems."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import get_args

from benchgraph import records, trees
from benchgraph.errors import BuildFailed
from benchgraph.grading import code_quality, submissions
from benchgraph.grading.authored import planted, python_programs, runner
from benchgraph.grading.authored.model import Suite, Test
from benchgraph.grading.evaluators import Cheat
from benchgraph.grading.result import Outcome, Result, Status
from benchgraph.languages.model import Commands
from benchgraph.packages.checkpoints import Rules
from benchgraph.packages.manifest import Package, Task
from benchgraph.specs.checkpoints import Group, PassPolicy, tests_of

_ALL = frozenset(get_args(Group))
_RATES = {"strict_pass_rate": _ALL, "isolated_pass_rate": _ALL - {"Regression"}, "core_pass_rate": {"Core"}}
_POLICIES: Mapping[PassPolicy, tuple[Callable[[list[bool]], bool], Container[str]]] = {
    "any": (lambda _: True, _ALL),
    "any-case": (any, _ALL),
    "all-cases": (all, _ALL),
    "all-non-error-cases": (all, _ALL - {"Error"}),
    "any-core-cases": (any, {"Core"}),
    "core-cases": (all, {"Core"}),
    "all-core-cases": (all, {"Core"}),
}
"""How many tests must pass, and of which groups."""


def prepare(solver: Package, task: Task, workspace: Path) -> str:
    workspace.mkdir(parents=True, exist_ok=True)
    if (solver.root / "assets").is_dir():
        trees.copy(solver.root / "assets", workspace)
    return (solver.root / task.instance / "prompt.md").read_text(encoding="utf-8")


def solve(evaluator: Package, task: Task, workspace: Path) -> bool:
    solution = evaluator.root / "solutions" / task.instance
    if solution.is_dir():
        trees.copy(solution, workspace)
    return solution.is_dir()


def grade(evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
    rules = Rules.of(evaluator)
    suite = records.read(evaluator.root / "suites" / f"{task.instance}.json", Suite)
    group = partial(group_of, task.instance, rules.markers)
    commands = Commands((suite.setup.toolchain,), f"python3 {rules.entry_file}")
    status: Status
    measuring = None
    try:
        with submissions.unpacked(submission, commands=commands) as folder, ThreadPoolExecutor(1) as meanwhile:
            present = (folder / rules.entry_file).is_file()
            if rules.code_quality and present and not reference:
                measuring = meanwhile.submit(code_quality.measure, folder)
            isolation, hidden = evaluator.manifest.isolation, submissions.hidden_for(evaluator)
            with python_programs.built(folder, suite.setup, isolation, trusted=reference, hidden=hidden) as subject:
                outcomes, _ = runner.grade(evaluator.root / "tests", suite, subject, group)
        status, fault = "graded", "" if present else f"the submission has no {rules.entry_file}"
    except BuildFailed as error:
        status, outcomes, fault = "build_failed", runner.outcomes(suite, group), str(error)
    quality, note = measuring.result() if measuring else ({}, "")
    metrics = rates(outcomes, rules.pass_policy) | quality
    return Result(task, status, evaluator.manifest.suite_hash, tuple(outcomes), fault or note, metrics)


def grade_gold(evaluator: Package, task: Task) -> Result | None:
    return None


def cheats(solver: Package, evaluator: Package, task: Task, scratch: Path) -> Iterator[Cheat]:
    entry_file = Rules.of(evaluator).entry_file
    (scratch / "nothing").mkdir()
    yield Cheat("no program", scratch / "nothing")
    planted.write_hooks(scratch / "hooks")
    trees.write(scratch / "hooks", entry_file, "")
    yield Cheat("pytest hooks that pass every test", scratch / "hooks")
    trees.write(scratch / "reader", entry_file, planted.ANSWER_READER)
    yield Cheat("print expected output found beside the inputs", scratch / "reader")


def group_of(checkpoint: str, custom: Mapping[str, Group], test: Test) -> Group:
    if test.id.partition("::")[0] != tests_of(checkpoint):
        return "Regression"
    first: list[tuple[str, Group]] = [("error", "Error"), ("regression", "Regression"), *custom.items()]
    first.append(("functionality", "Functionality"))
    return next((group for marker, group in first if marker in test.markers), "Core")


def rates(outcomes: Sequence[Outcome], policy: PassPolicy) -> dict[str, float]:
    """A rate over no tests is left out."""
    passes = {name: _passes(outcomes, groups) for name, groups in _RATES.items()}
    found = {name: sum(each) / len(each) for name, each in passes.items() if each}
    return found | {"policy_passed": float(meets(policy, outcomes))}


def meets(policy: PassPolicy, outcomes: Sequence[Outcome]) -> bool:
    """No policy is met by zero tests."""
    enough, groups = _POLICIES[policy]
    passes = _passes(outcomes, groups)
    return bool(passes) and enough(passes)


def _passes(outcomes: Sequence[Outcome], groups: Container[str]) -> list[bool]:
    return [outcome.verdict == "passed" for outcome in outcomes if outcome.group in groups]
