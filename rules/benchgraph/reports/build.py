"""`report`: the terminal, Markdown, JSON, CSV and one HTML page."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchgraph import records
from benchgraph.cases.render import visible
from benchgraph.errors import InputError
from benchgraph.grading.checks import CheckReport
from benchgraph.reports import attempts, health, leaderboard, tables
from benchgraph.reports.attempts import Attempt
from benchgraph.reports.health import Health
from benchgraph.reports.leaderboard import Difference, Row

FOLDER = "artifacts"


class Table(NamedTuple):
    title: str
    headers: tuple[str, ...]
    rows: list[tuple[object, ...]]


def report(workspace: Path) -> None:
    from tabulate import tabulate

    benchmarks, found = health.survey(workspace), list(attempts.gather(workspace))
    trials = [each for each in found if isinstance(each, Attempt)]
    rows, differences = leaderboard.rank(
        trials, {each.name: each.summary.suite_hash for each in benchmarks if each.summary}
    )
    problems = [(each.name, failure.step, failure.message) for each in benchmarks for failure in each.failures]
    problems += [("", "report", str(each)) for each in found if isinstance(each, InputError)]
    brief = Table(
        "Failures",
        ("Benchmark", "Step", "Cause"),
        [(name, step, text.partition("\n")[0][:150]) for name, step, text in problems],
    )
    shown = [
        table for table in (_benchmarks(benchmarks), _leaders(rows), _differences(differences), brief) if table.rows
    ]
    left_out = [
        (each.name, " ".join(each.summary.coverage_exclusions))
        for each in benchmarks
        if each.summary and each.summary.coverage_exclusions
    ]
    written = [*shown, *[Table("Left out of coverage", ("Benchmark", "Globs"), list(left_out))] * bool(left_out)]
    out = workspace / FOLDER
    markdown = "\n".join(f"## {table.title}\n\n{tables.markdown(table.headers, table.rows)}" for table in written)
    records.replace(out / "report.md", f"# Report\n\n{markdown}".encode(errors="backslashreplace"))
    graded = [
        {"entrant": each.entrant, "folder": each.folder, "trial": each.trial, "grade": each.summary} for each in trials
    ]
    records.write(
        out / "report.json",
        {"benchmarks": benchmarks, "leaderboard": rows, "differences": differences, "trials": graded},
    )
    for name, table in (
        ("report.csv", _leaders(rows)),
        ("benchmarks.csv", _benchmarks(benchmarks)),
        ("trials.csv", _trials(trials)),
    ):
        records.replace(out / name, tables.as_csv(table.headers, table.rows))
    page = _page(
        benchmarks=benchmarks,
        rows=rows,
        leaders=_leaders(rows),
        differences=_differences(differences),
        trials=trials,
        problems=problems,
    )
    records.replace(out / "report.html", page.encode(errors="backslashreplace"))
    for table in shown:
        print(visible(f"{table.title}\n{tabulate(table.rows, table.headers, disable_numparse=True)}\n"))
    print(f"Wrote {FOLDER}/report.html, and beside it .md, .json and .csv.")


def percent(rate: float | None) -> str:
    """Only a whole score is shown as 100%."""
    return "" if rate is None else f"{min(rate, 0.999) if rate < 1 else rate:.1%}"


def _span(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(percent, interval or ()))


def _verdict(check: CheckReport | None) -> str:
    return "" if check is None else "passed" if check.passed else "failed"


def _benchmarks(benchmarks: Sequence[Health]) -> Table:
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


def _leaders(rows: Sequence[Row]) -> Table:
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


def _differences(differences: Sequence[Difference]) -> Table:
    cells: list[tuple[object, ...]] = [
        (d.first, d.second, percent(d.macro_pass_rate), _span(d.interval)) for d in differences
    ]
    return Table("Paired differences", ("Agent", "Minus", "Macro pass rate", "95% interval"), cells)


def _trials(trials: Sequence[Attempt]) -> Table:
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


def _page(**values: object) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"percent": percent}
    return environment.get_template("report.html.jinja").render(values)
