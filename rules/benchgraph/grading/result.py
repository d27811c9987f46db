"""The result of grading one submission on one task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from benchgraph.packages.manifest import Task

FORMAT_VERSION = 1

Status = Literal["graded", "build_failed", "disqualified", "infrastructure_error"]
Verdict = Literal["passed", "failed", "timeout", "skipped", "missing"]


@dataclass(frozen=True)
class Outcome:
    test_id: str
    verdict: Verdict
    group: str
    scored: bool = True
    """False for a group outside the headline rate."""
    free: bool = False
    """A program that does no work can pass it, so it is part of the floor."""
    category: str = ""
    provenance: str = ""
    seconds: float = 0.0
    reason: str = ""
    output: str = ""
    """For a failure: the diff or the captured output, bounded."""
    reproduce: str = ""


@dataclass(frozen=True)
class Result:
    task: Task
    status: Status
    suite_hash: str
    outcomes: tuple[Outcome, ...] = ()
    """One for each test of the suite, also after a failed build or a disqualification, when all are `missing`."""
    detail: str = ""
    """The build log, the evidence or the fault."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    """What one kind adds: efficiency, localization, erosion, ..."""
    format_version: int = FORMAT_VERSION

    @property
    def total_tests(self) -> int:
        return sum(outcome.scored for outcome in self.outcomes)

    @property
    def tests_passed(self) -> int:
        return sum(outcome.scored and outcome.verdict == "passed" for outcome in self.outcomes)

    @property
    def test_pass_rate(self) -> float | None:
        if self.status == "infrastructure_error" or not self.total_tests:
            return None
        return self.tests_passed / self.total_tests
