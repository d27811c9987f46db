"""The state of each benchmark, from whatever its build has left."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchgraph import records
from benchgraph.errors import InputError
from benchgraph.generation.mutants import MutationReport
from benchgraph.grading.checks import CheckReport
from benchgraph.graph import journal, receipts
from benchgraph.graph.hashes import HASHES, Hashes
from benchgraph.graph.journal import Failure
from benchgraph.reports.run_summary import RunSummary
from benchgraph.specs import benchmark
from benchgraph.specs.benchmark import STATE

T = TypeVar("T")


@dataclass(frozen=True)
class Health:
    name: str
    status: str
    summary: RunSummary | None = None
    verify: CheckReport | None = None
    audit: CheckReport | None = None
    kill_rate: float | None = None
    upstream_kill_rate: float | None = None
    failures: tuple[Failure, ...] = ()


def survey(workspace: Path) -> list[Health]:
    names = benchmark.names(workspace)
    variants = (path.name for path in workspace.glob("artifacts/*@*") if path.name.partition("@")[0] in names)
    return [_health(workspace / "artifacts" / name) for name in sorted((*names, *variants))]


def _health(folder: Path) -> Health:
    hashes = Hashes(folder.parents[1], folder / HASHES)

    def report(name: str, kind: type[T]) -> T | None:
        return records.read(path, kind) if (path := folder / "reports" / f"{name}.json").exists() else None

    def current(stage: str, name: str, kind: type[T]) -> T | None:
        """These steps run only on request, so a build may have moved on from what they saw."""
        receipt = receipts.read(folder / STATE / "receipts" / stage)
        return (
            None if receipt and any(hashes.of(n) != seen for n, seen in receipt.inputs.items()) else report(name, kind)
        )

    try:
        failures, summary = tuple(journal.failures(folder)), report("RUN_SUMMARY", RunSummary)
        checks = (current(name, f"{name}_report", CheckReport) for name in ("verify", "audit"))
        verify, audit = (
            each if each and summary and each.suite_hash == summary.suite_hash else None for each in checks
        )
        mutation = current("mutants", "mutation_report", MutationReport)
    except InputError as error:
        return Health(folder.name, "failed", failures=(Failure("report", "InputError", str(error)),))
    status = "failed" if failures else "built" if summary else "not built"
    rates = (mutation.kill_rate, mutation.upstream_kill_rate) if mutation else (None, None)
    return Health(folder.name, status, summary, verify, audit, rates[0], rates[1], failures)
