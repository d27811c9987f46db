"""A result in figures: the fields of `grade --json`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

from benchgraph.grading.result import Outcome, Result, Status

ALMOST_RESOLVED = 0.95
_SMALL_CATEGORY = 10
"""A smaller one joins the smallest of the others, so that no single case carries much of the reward."""


@dataclass(frozen=True)
class Tally:
    passed: int
    total: int


@dataclass(frozen=True)
class Summary:
    benchmark: str
    instance: str
    status: Status
    build_success: bool | None
    tests_passed: int | None
    total_tests: int
    test_pass_rate: float | None
    resolved: bool | None
    almost_resolved: bool | None
    timeouts: int
    reward: float | None
    pass_counts: dict[str, int]
    total_counts: dict[str, int]
    by_provenance: dict[str, Tally]
    metrics: Mapping[str, float]
    suite_hash: str
    detail: str


def summarize(result: Result) -> Summary:
    """An infrastructure error has no score: those fields are None."""
    rate, scored = result.test_pass_rate, [outcome for outcome in result.outcomes if outcome.scored]
    groups = tally(result.outcomes, lambda outcome: outcome.group)
    return Summary(
        result.task.benchmark,
        result.task.instance,
        result.status,
        None if rate is None else result.status == "graded",
        None if rate is None else result.tests_passed,
        result.total_tests,
        rate,
        None if rate is None else rate == 1,
        None if rate is None else rate >= ALMOST_RESOLVED,
        sum(outcome.verdict == "timeout" for outcome in result.outcomes),
        None if rate is None else reward(result),
        {name: each.passed for name, each in groups.items()},
        {name: each.total for name, each in groups.items()},
        tally((outcome for outcome in scored if outcome.provenance), lambda outcome: outcome.provenance),
        result.metrics,
        result.suite_hash,
        result.detail,
    )


def tally(outcomes: Iterable[Outcome], key: Callable[[Outcome], str]) -> dict[str, Tally]:
    passed, total = Counter[str](), Counter[str]()
    for outcome in outcomes:
        total[key(outcome)] += 1
        passed[key(outcome)] += outcome.verdict == "passed"
    return {name: Tally(passed[name], total[name]) for name in sorted(total)}


def reward(result: Result) -> float:
    """From 0 to 1. Each behaviour category weighs the same, and what a program that does no work can score is 0.
    Where speed is measured, a correct submission gets from 0.75 to 1, and a wrong one less."""
    categories: dict[str, list[Outcome]] = {}
    for outcome in filter(lambda outcome: outcome.scored, result.outcomes):
        categories.setdefault(outcome.category or outcome.group, []).append(outcome)
    if result.total_tests >= 10 * _SMALL_CATEGORY:
        small = [
            categories.pop(name)
            for name, each in list(categories.items())
            if len(each) < _SMALL_CATEGORY and each[0].category
        ]
        categories.setdefault(min(categories, key=lambda name: len(categories[name]), default=""), []).extend(
            chain(*small)
        )
    floor = fmean(fmean(outcome.free for outcome in each) for each in categories.values())
    balanced = fmean(fmean(outcome.verdict == "passed" for outcome in each) for each in categories.values())
    earned = round(max(0, balanced - floor) / (1 - floor), 12) if floor < 1 else 0.0
    return earned * min(1, result.metrics.get("efficiency", 0.75 if "timed_commands" in result.metrics else 1))
