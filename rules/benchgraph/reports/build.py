"""`report`: the terminal, Markdown, JSON, CSV and one HTML page."""

from pathlib import Path

from benchgraph import records
from benchgraph.cases.render import visible
from benchgraph.errors import InputError
from benchgraph.reports import attempts, health, leaderboard, tables, views
from benchgraph.reports.attempts import Attempt
from benchgraph.reports.views import Table

FOLDER = "artifacts"
FILES = tuple(
    f"{FOLDER}/{name}"
    for name in ("report.md", "report.json", "report.html", "report.csv", "benchmarks.csv", "trials.csv")
)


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
    overview, leaders, gaps = views.of_benchmarks(benchmarks), views.of_leaders(rows), views.of_differences(differences)
    shown = [table for table in (overview, leaders, gaps, brief) if table.rows]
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
    for name, table in (("report.csv", leaders), ("benchmarks.csv", overview), ("trials.csv", views.of_trials(trials))):
        records.replace(out / name, tables.as_csv(table.headers, table.rows))
    page = _page(benchmarks=benchmarks, rows=rows, leaders=leaders, differences=gaps, trials=trials, problems=problems)
    records.replace(out / "report.html", page.encode(errors="backslashreplace"))
    for table in shown:
        print(visible(f"{table.title}\n{tabulate(table.rows, table.headers, disable_numparse=True)}\n"))
    print(f"Wrote {FOLDER}/report.html, and beside it .md, .json and .csv.")


def _page(**values: object) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"percent": tables.percent}
    return environment.get_template("report.html.jinja").render(values)
