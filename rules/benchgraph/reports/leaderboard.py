"""Ranking agents. Every benchmark weighs the same, and within one every task; repeats are averaged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from benchgraph.estimates import interval, pass_at_k
from benchgraph.grading.summary import Summary
from benchgraph.reports.attempts import Attempt

Key = tuple[str, str]
"""A benchmark and an instance."""
Grades = dict[Key, list[Summary]]
"""An empty list is an unattempted task, which scores 0. A task that only met infrastructure errors has no entry."""

_KS = (1, 2, 3, 5, 10, 100)


@dataclass(frozen=True)
class Row:
    entrant: str
    resolved: float
    almost_resolved: float
    macro_pass_rate: float
    interval: tuple[float, float] | None
    micro_pass_rate: float
    build_rate: float
    pass_at_k: dict[str, float]
    cost_usd: float | None
    trials: int
    by_benchmark: dict[str, float]
    unattempted: tuple[str, ...]
    infrastructure_errors: int
    other_suite: int
    """Trials graded by another suite than the current one. They are left out."""


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    macro_pass_rate: float
    interval: tuple[float, float] | None


def rank(attempts: Sequence[Attempt], current: Mapping[str, str]) -> tuple[list[Row], list[Difference]]:
    """`current` has the suite hash of each built benchmark. Of any other, the commonest hash counts."""
    hashes = Counter(
        (each.trial.benchmark, each.summary.suite_hash) for each in attempts if each.summary and each.summary.suite_hash
    )
    suites = {**dict(pair for pair, _ in reversed(hashes.most_common())), **current}
    sizes = dict.fromkeys(sorted({(each.trial.benchmark, each.trial.task.instance) for each in attempts}), 0)
    by_entrant: dict[str, list[Attempt]] = defaultdict(list)
    for each in attempts:
        by_entrant[each.entrant].append(each)
        if each.summary and each.summary.suite_hash == suites.get(each.trial.benchmark):
            key = (each.trial.benchmark, each.trial.task.instance)
            sizes[key] = max(sizes[key], each.summary.total_tests)
    grades = {name: _grades(own, suites, sizes) for name, own in by_entrant.items()}
    rows = [_row(name, by_entrant[name], grades[name], suites, sizes) for name in grades if grades[name]]
    rows.sort(key=lambda row: (-row.resolved, -row.macro_pass_rate, row.entrant))
    differences = []
    for first, second in combinations((row.entrant for row in rows[:12]), 2):
        if shared := grades[first].keys() & grades[second].keys():
            gaps = {key: _mean(grades[first][key], _rate) - _mean(grades[second][key], _rate) for key in sorted(shared)}
            differences.append(
                Difference(first, second, fmean(_by_benchmark(gaps).values()), interval(_units(gaps), -1))
            )
    return rows, differences


def _grades(attempts: Sequence[Attempt], suites: Mapping[str, str], sizes: Mapping[Key, int]) -> Grades:
    grades: Grades = {key: [] for key in sizes}
    unscored = set()
    for each in attempts:
        key = (each.trial.benchmark, each.trial.task.instance)
        if each.summary and each.summary.test_pass_rate is not None and each.summary.suite_hash == suites[key[0]]:
            grades[key].append(each.summary)
        elif each.summary:
            unscored.add(key)
    return {key: summaries for key, summaries in grades.items() if summaries or key not in unscored}


def _row(
    name: str, attempts: Sequence[Attempt], grades: Grades, suites: Mapping[str, str], sizes: Mapping[Key, int]
) -> Row:
    def overall(measure: Callable[[Summary], float | None]) -> float:
        return fmean(_by_benchmark({key: _mean(summaries, measure) for key, summaries in grades.items()}).values())

    rates = {key: _mean(summaries, _rate) for key, summaries in grades.items()}
    fewest = min((len(summaries) for summaries in grades.values() if summaries), default=0)
    chances = {
        k: {
            key: pass_at_k(len(each), sum(bool(s.resolved) for s in each), k) if each else 0.0
            for key, each in grades.items()
        }
        for k in _KS
        if k <= fewest
    }
    graded = [(each, each.summary) for each in attempts if each.summary]
    costs = [each.trial.usage.cost_usd for each, summary in graded if summary.suite_hash]
    samples = (
        _units(rates) if len(rates) > 1 else [_rate(summary) for summaries in grades.values() for summary in summaries]
    )
    return Row(
        name,
        overall(lambda summary: summary.resolved),
        overall(lambda summary: summary.almost_resolved),
        overall(_rate),
        interval(samples),
        sum(rates[key] * sizes[key] for key in grades) / max(1, sum(sizes[key] for key in grades)),
        overall(lambda summary: summary.build_success),
        {str(k): fmean(_by_benchmark(each).values()) for k, each in chances.items()},
        None if None in costs else sum(filter(None, costs)),
        sum(map(len, grades.values())),
        _by_benchmark(rates),
        tuple(dict.fromkeys(key[0] for key, summaries in grades.items() if not summaries)),
        sum(summary.status == "infrastructure_error" for _, summary in graded),
        sum(s.status != "infrastructure_error" and s.suite_hash != suites[each.trial.benchmark] for each, s in graded),
    )


def _rate(summary: Summary) -> float:
    return summary.test_pass_rate or 0.0


def _mean(summaries: Sequence[Summary], measure: Callable[[Summary], float | None]) -> float:
    return fmean(measure(summary) or 0 for summary in summaries) if summaries else 0.0


def _by_benchmark(values: Mapping[Key, float]) -> dict[str, float]:
    groups = defaultdict(list)
    for (benchmark, _), value in values.items():
        groups[benchmark].append(value)
    return {benchmark: fmean(each) for benchmark, each in groups.items()}


def _units(values: Mapping[Key, float]) -> list[float]:
    """What is taken as independent: benchmarks, or the tasks of the only one."""
    means = _by_benchmark(values)
    return list((means if len(means) > 1 else values).values())
