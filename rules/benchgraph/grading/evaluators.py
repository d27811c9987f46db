"""What each kind of task provides, so that grading, audits, experiments and exports are written once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

from benchgraph.grading.result import Result
from benchgraph.machine import resolve
from benchgraph.packages.manifest import Kind, Package, Task


@dataclass(frozen=True)
class Cheat:
    name: str
    workspace: Path
    may_pass: frozenset[str] = frozenset()
    """Tests whose answers are public, reported apart."""
    evaluator: Package | None = None
    """A copy of the evaluator package with other build commands, to grade it by."""


class Evaluator(Protocol):
    """A module. A workspace is the folder that a solver works in, and what it hands back."""

    def prepare(self, solver: Package, task: Task, workspace: Path) -> str:
        """Add the solver's files to a workspace, which may hold the previous checkpoint's work. Gives the prompt."""

    def solve(self, evaluator: Package, task: Task, workspace: Path) -> bool:
        """Write the reference solution into a prepared workspace. False if the benchmark has none."""

    def grade(self, evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
        """Grade a workspace, or the submission alone, without changing it. `reference` marks the benchmark's own
        solution, which `forbidden_dependencies` does not bind. Raises `InfrastructureError` rather than score 0."""

    def grade_gold(self, evaluator: Package, task: Task) -> Result | None:
        """Grade the program that the tests were made from. None if that is the reference solution."""

    def cheats(self, solver: Package, evaluator: Package, task: Task, scratch: Path) -> Iterator[Cheat]:
        """Submissions that try to score without doing the work. Each is graded before the next is made."""


EVALUATORS: dict[Kind, str] = {
    "translation": "benchgraph.grading.translation",
    "cleanroom": "benchgraph.grading.cleanroom",
    "checkpoints": "benchgraph.grading.checkpoints",
    "functions": "benchgraph.mining.function_tasks",
    "out-of-sync": "benchgraph.mining.recovery_tasks",
}


def evaluator_for(task: Task) -> Evaluator:
    return cast(Evaluator, resolve(EVALUATORS[task.kind]))
