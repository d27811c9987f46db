"""The report's figures as tables."""

from collections.abc import Sequence
from typing import NamedTuple

from benchgraph.grading.checks import CheckReport
from benchgraph.reports.attempts import Attempt
from benchgraph.reports.health import Health
from benchgraph.reports.leaderboard import Difference, Row
from benchgraph.reports.tables import percent


class Table(NamedTuple):
    title: str
    headers: tuple[str, ...]
    rows: list[tuple[object, ...]]


def _span(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(percent, interval or ()))


def _verdict(check: CheckReport | None) -> str:
    return "" if check is None else "passed" if check.passed else "failed"


def of_benchmarks(benchmarks: Sequence[Health]) -> Table:
    rows: list[tuple[object, ...]] = []
    for each in benchmarks:
        s = each.summary
        figures = (
            (s.kind, s.tasks, s.total_tests, *map(percent, (s.line_coverage, s.upstream_line_coverage, s.floor)))
            if s
            else ("",) * 6
        )
        rows.append(
            (each.name, each.status, *figures, percent(each.kill_rate), _verdict(each.verify), _verdict(each.audit))
        )
    return Table(
        "Benchmarks",
        (
            "Benchmark",
            "Status",
            "Kind",
            "Tasks",
            "Tests",
            "Coverage",
            "Upstream",
            "Floor",
            "Mutants",
            "Verify",
            "Audit",
        ),
        rows,
    )


def of_leaders(rows: Sequence[Row]) -> Table:
    def notes(row: Row) -> str:
        counts = {"infrastructure errors": row.infrastructure_errors, "graded by another suite": row.other_suite}
        unattempted = [f"unattempted: {', '.join(row.unattempted)}"] * bool(row.unattempted)
        return "; ".join((*unattempted, *(f"{count} {what}" for what, count in counts.items() if count)))

    headers = (
        "Agent",
        "Resolved",
        "Almost",
        "Macro",
        "95% interval",
        "Micro",
        "Built",
        "pass@k",
        "Cost",
        "Trials",
        "Notes",
    )
    cells: list[tuple[object, ...]] = [
        (
            row.entrant,
            *map(percent, (row.resolved, row.almost_resolved, row.macro_pass_rate)),
            _span(row.interval),
            *map(percent, (row.micro_pass_rate, row.build_rate)),
            ", ".join(f"{k}: {percent(rate)}" for k, rate in row.pass_at_k.items()),
            "unknown" if row.cost_usd is None else f"${row.cost_usd:.2f}",
            row.trials,
            notes(row),
        )
        for row in rows
    ]
    return Table("Leaderboard", headers, cells)


def of_differences(differences: Sequence[Difference]) -> Table:
    cells: list[tuple[object, ...]] = [
        (d.first, d.second, percent(d.macro_pass_rate), _span(d.interval)) for d in differences
    ]
    return Table("Paired differences", ("Agent", "Minus", "Macro pass rate", "95% interval"), cells)


def of_trials(trials: Sequence[Attempt]) -> Table:
    headers = (
        "agent",
        "benchmark",
        "instance",
        "repeat",
        "status",
        "tests_passed",
        "total_tests",
        "reward",
        "suite_hash",
        "seconds",
        "cost_usd",
        "folder",
    )
    cells: list[tuple[object, ...]] = [
        (
            each.entrant,
            t.benchmark,
            t.task.instance,
            t.repeat,
            s.status,
            s.tests_passed,
            s.total_tests,
            s.reward,
            s.suite_hash,
            t.seconds,
            t.usage.cost_usd,
            each.folder,
        )
        for each in trials
        for t in [each.trial]
        if (s := each.summary)
    ]
    return Table("Trials", headers, cells)
