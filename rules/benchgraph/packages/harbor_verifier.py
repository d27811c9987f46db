"""What an exported task's `tests/test.sh` runs: grades the workspace, and writes Harbor's reward."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.grading.api import grade_task
from benchgraph.grading.summary import reward, summarize
from benchgraph.packages.manifest import Package, Task


@dataclass(frozen=True)
class Assignment:
    """`tests/task.json`."""

    task: Task
    solution: str
    """The digest of the solved workspace, which is graded as the reference."""

    @staticmethod
    def digest(workspace: Path) -> str:
        """Of names and bytes only: Harbor's copy may differ in modes and empty folders."""
        return records.digest({name: trees.file_digest(workspace / name) for name in trees.files(workspace)})


def main(tests: Path, workspace: Path, logs: Path) -> int:
    """A fault of the machine writes no reward, which Harbor reports as an error and not as 0."""
    assignment = records.read(tests / "task.json", Assignment)
    workspace.mkdir(exist_ok=True)
    is_solution = Assignment.digest(workspace) == assignment.solution
    result = grade_task(Package.open(tests / "evaluator"), assignment.task, workspace, reference=is_solution)
    records.write(logs / "result.json", summarize(result))
    print(f"{result.status}: {result.tests_passed} of {result.total_tests}\n{result.detail}".strip())
    if result.test_pass_rate is None:
        return 1
    earned = 1.0 if result.test_pass_rate == 1 else reward(replace(result, metrics={}))
    records.replace(logs / "reward.txt", f"{earned:g}\n".encode())
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
