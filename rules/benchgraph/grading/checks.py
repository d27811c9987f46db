"""`verify` and `audit`, for every kind."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import CheckFailed, InfrastructureError
from benchgraph.grading.api import grade_task
from benchgraph.grading.evaluators import evaluator_for
from benchgraph.grading.result import Result, Status
from benchgraph.packages.manifest import Manifest, Package, Task

log = logging.getLogger(__name__)

AUDITED_TASKS = 6
"""For each kind of task. Of more, an even sample is audited."""


@dataclass(frozen=True)
class Attempt:
    name: str
    instance: str
    status: Status
    pass_rate: float
    limit: float
    """The least that a reference must score, or the most that a cheat may."""
    passed: bool
    public_tests_passed: int = 0
    detail: str = ""


@dataclass(frozen=True)
class CheckReport:
    suite_hash: str
    passed: bool
    attempts: tuple[Attempt, ...]


def verify(solver: Path, evaluator: Path, report: Path) -> None:
    public, package, attempts = Package.open(solver), Package.open(evaluator), []
    for task in package.manifest.tasks:
        kind = evaluator_for(task)
        results = {"gold": (kind.grade_gold(package, task), 1.0)}
        with trees.scratch() as workspace:
            kind.prepare(public, task, workspace)
            if kind.solve(package, task, workspace):
                results["reference"] = (
                    grade_task(package, task, workspace, reference=True),
                    package.manifest.min_pass_rate,
                )
        for name, (result, least) in results.items():
            if result:
                rate = _rate(result)
                attempts.append(
                    Attempt(name, task.instance, result.status, rate, least, rate >= least, 0, _faults(result))
                )
    _conclude(package, attempts, report, "is below")


def audit(solver: Path, evaluator: Path, report: Path) -> None:
    public, package, attempts = Package.open(solver), Package.open(evaluator), []
    for task in audited(package.manifest):
        attempts += audit_task(public, package, task)
    _conclude(package, attempts, report, "beats the floor of")


def audited(manifest: Manifest) -> Iterator[Task]:
    """No cheat can beat a floor of 100%, so such tasks are taken only where there are no others."""
    for kind in dict.fromkeys(task.kind for task in manifest.tasks):
        own = [task for task in manifest.tasks if task.kind == kind]
        own = [task for task in own if manifest.floor_of(task) < 1] or own
        yield from own[:: -(-len(own) // AUDITED_TASKS)]


def audit_task(solver: Package, evaluator: Package, task: Task) -> list[Attempt]:
    attempts, floor = [], evaluator.manifest.floor_of(task)
    with trees.scratch() as scratch:
        for cheat in evaluator_for(task).cheats(solver, evaluator, task, scratch):
            result = grade_task(cheat.evaluator or evaluator, task, cheat.workspace)
            public = sum(o.scored and o.verdict == "passed" and o.test_id in cheat.may_pass for o in result.outcomes)
            rate = _rate(result) - public / result.total_tests
            attempts.append(
                Attempt(
                    cheat.name,
                    task.instance,
                    result.status,
                    rate,
                    floor,
                    rate <= floor + 1e-9,
                    public,
                    result.detail[:300],
                )
            )
            log.info("%s: %s, %.1f%%", cheat.name, result.status, 100 * rate)
    return attempts


def _rate(result: Result) -> float:
    if result.test_pass_rate is None:
        raise InfrastructureError(result.detail or "no tests ran")
    return result.test_pass_rate


def _faults(result: Result) -> str:
    failed = [
        f"{o.test_id}: {o.reason}"
        for o in result.outcomes
        if o.scored and o.verdict in ("failed", "timeout", "skipped")
    ]
    return "\n".join(filter(None, (result.detail[-2000:], *failed[:5])))


def _conclude(package: Package, attempts: list[Attempt], report: Path, fault: str) -> None:
    short = [attempt for attempt in attempts if not attempt.passed]
    records.write(report, CheckReport(package.manifest.suite_hash, not short, tuple(attempts)))
    log.info("%d of %d as they should be", len(attempts) - len(short), len(attempts))
    if short:
        lines = (
            f"{a.name} {a.instance}".strip() + f": {a.pass_rate:.2%} {fault} {a.limit:.2%}\n{a.detail}".rstrip()
            for a in short[:10]
        )
        raise CheckFailed("\n".join(lines), f"See {report}.")
