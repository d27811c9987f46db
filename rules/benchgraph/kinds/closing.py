"""The steps that follow the packages, the same for every kind."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchgraph.grading import checks
from benchgraph.graph.step import Step, keeps, reads, step, writes
from benchgraph.reports import run_summary
from benchgraph.specs.benchmark import Benchmark


def solver(benchmark: Benchmark) -> Path:
    return benchmark.artifacts / "packages/solver"


def evaluator(benchmark: Benchmark) -> Path:
    return benchmark.artifacts / "packages/evaluator"


def steps(benchmark: Benchmark, quality: Path | None = None, limitations: Sequence[str] = ()) -> Iterator[Step]:
    """`quality` is the report of a generated suite."""
    reports, packages = benchmark.artifacts / "reports", (reads(solver(benchmark)), reads(evaluator(benchmark)))
    yield step(
        benchmark.step_name("summary"),
        run_summary.write,
        packages[1],
        quality and reads(quality),
        tuple(limitations),
        writes(reports / "RUN_SUMMARY.json"),
        writes(benchmark.artifacts / "RUN_SUMMARY.md"),
    )
    yield step(benchmark.step_name("verify"), checks.verify, *packages, keeps(reports / "verify_report.json"))
    yield step(benchmark.step_name("audit"), checks.audit, *packages, keeps(reports / "audit_report.json"))
