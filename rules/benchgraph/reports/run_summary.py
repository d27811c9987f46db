"""RUN_SUMMARY: what was built, and what remains weak."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchgraph import records
from benchgraph.packages.manifest import Package


@dataclass(frozen=True)
class RunSummary:
    """None is not measured, which is not zero."""

    task_id: str
    kind: str = ""
    tasks: int = 1
    total_tests: int = 0
    floor: float = 0.0
    suite_hash: str = ""
    repo_url: str | None = None
    commit_sha: str | None = None
    language: str | None = None
    build_system: str | None = None
    generated_tests: int = 0
    gold_pass_rate: float | None = None
    dummy_pass_rate: float | None = None
    deterministic_pass_rate: float | None = None
    line_coverage: float | None = None
    branch_coverage: float | None = None
    upstream_line_coverage: float | None = None
    coverage_by_iteration: tuple[float, ...] = ()
    coverage_exclusions: tuple[str, ...] = ()
    error_share: float | None = None
    redundancy_score: float | None = None
    final_score: float | None = None
    qc_queue_size: int = 0
    by_provenance: dict[str, int] = field(default_factory=dict)
    by_fairness: dict[str, int] = field(default_factory=dict)
    rejected_by_gate: dict[str, int] = field(default_factory=dict)
    dropped_by_rule: dict[str, int] = field(default_factory=dict)
    solver_package: str = "packages/solver"
    evaluator_package: str = "packages/evaluator"
    limitations: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()


def write(evaluator: Path, quality: Path | None, limitations: Sequence[str], as_json: Path, as_markdown: Path) -> None:
    manifest = Package.open(evaluator).manifest
    known = records.read(quality, RunSummary) if quality else RunSummary(manifest.benchmark)
    weak = [*known.limitations, *limitations]
    if manifest.floor > 0.02:
        weak.append(f"A program that does no work scores up to {manifest.floor:.1%}.")
    summary = replace(
        known,
        kind=" and ".join(dict.fromkeys(task.kind for task in manifest.tasks)),
        tasks=len(manifest.tasks),
        total_tests=manifest.total_tests,
        floor=manifest.floor,
        suite_hash=manifest.suite_hash,
        limitations=tuple(weak),
        next_steps=(*known.next_steps, f"Run check:{manifest.benchmark} to verify the reference and audit the grader."),
    )
    records.write(as_json, summary)
    as_markdown.write_text(_markdown(summary), encoding="utf-8")


def _markdown(summary: RunSummary) -> str:
    from benchgraph.reports import tables

    rates = {
        "Floor": summary.floor,
        "Line coverage": summary.line_coverage,
        "Branch coverage": summary.branch_coverage,
        "Line coverage of the upstream tests": summary.upstream_line_coverage,
        "Gold passes": summary.gold_pass_rate,
        "Best dummy passes": summary.dummy_pass_rate,
        "Error cases": summary.error_share,
    }
    rows: list[tuple[str, object]] = [
        ("Kind", summary.kind),
        ("Tasks", summary.tasks),
        ("Scored tests", summary.total_tests),
    ]
    rows += [("Generated cases, scored or not", summary.generated_tests)] * bool(summary.generated_tests)
    rows += [(name, tables.percent(rate)) for name, rate in rates.items() if rate is not None]
    splits = {"By provenance": summary.by_provenance, "By fairness": summary.by_fairness}
    splits |= {"Rejected by gates": summary.rejected_by_gate, "Dropped by rules": summary.dropped_by_rule}
    rows += [
        (name, ", ".join(f"{key} {count}" for key, count in split.items())) for name, split in splits.items() if split
    ]
    rows += [("Left out of coverage", " ".join(summary.coverage_exclusions))] * bool(summary.coverage_exclusions)
    lists = {"What remains weak": summary.limitations, "Next steps": summary.next_steps}
    sections = (
        f"## {title}\n\n" + "".join(f"- {tables.escaped(item)}\n" for item in items)
        for title, items in lists.items()
        if items
    )
    return "\n".join((f"# {tables.escaped(summary.task_id)}\n", tables.markdown(("Measure", "Value"), rows), *sections))
