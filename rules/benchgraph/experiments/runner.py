"""`experiment:NAME`: solve what has no trial, grade what has no current grade, and write the summary."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from benchgraph import machine, processes, records, trees
from benchgraph.errors import CheckFailed, InfrastructureError
from benchgraph.experiments import matrix, solving
from benchgraph.experiments.solving import Job
from benchgraph.experiments.trial import Run, Trial, Usage
from benchgraph.grading.api import grade_task
from benchgraph.grading.result import FORMAT_VERSION, Result
from benchgraph.grading.submissions import GUARDS
from benchgraph.grading.summary import summarize
from benchgraph.packages.manifest import Package
from benchgraph.specs import experiment

log = logging.getLogger(__name__)


def run(workspace: Path, name: str, overrides: Mapping[str, str], submit: Callable[..., Any]) -> None:
    spec = experiment.load(workspace, name, overrides)
    with machine.locked(workspace / "artifacts/.locks" / f"experiment-{spec.name}"):
        root = matrix.folder_of(workspace, spec.name)
        chains = list(matrix.chains(workspace, spec, root))
        plan = Run(spec.name, {str(job.folder.relative_to(root)): job.trial for chain in chains for job in chain})
        records.write(root / "experiment.json", plan)
        spending = _Spending(root, spec.max_cost_usd)
        try:
            faults = list(processes.parallel(lambda chain: _chain(chain, submit, spending), chains, spec.parallel))
        finally:
            _write_summary(root, plan)
    log.warning("results are in %s", root.relative_to(workspace) / "summary.jsonl")
    if broken := [fault for fault in faults if fault]:
        raise InfrastructureError(
            f"{len(broken)} trials have no score. The first: {broken[0]}", "Run it again to retry those."
        )
    if spending.refused:
        raise CheckFailed(
            f"trials remain, but {spending.refused}",
            "Raise max_cost_usd, or set usd_per_million_tokens, and run it again.",
        )


class _Spending:
    def __init__(self, root: Path, limit: float | None) -> None:
        self.limit, self.refused, self._lock = limit, "", threading.Lock()
        self._costs = [Trial.open(path).usage.cost_usd for path in stored(root, "trial.json")]
        failed = (*stored(root, "usage.json"), *stored(root, "unfinished/*/usage.json"))
        self._costs += [records.read(path, Usage).cost_usd or 0 for path in failed]

    def add(self, cost: float | None) -> None:
        with self._lock:
            self._costs.append(cost)

    def allows(self) -> bool:
        with self._lock:
            if self.limit is not None and None in self._costs:
                self.refused = "a trial's cost is unknown, so max_cost_usd cannot be kept"
            elif self.limit is not None and sum(filter(None, self._costs)) >= self.limit:
                self.refused = f"${self.limit:g} is spent"
            return not self.refused


def _chain(jobs: list[Job], submit: Callable[..., Any], spending: _Spending) -> str:
    """Gives the infrastructure fault that stopped it, if any. The trials that waited share that fault: without a
    result they would count as unattempted, which scores 0."""
    fault = ""
    for at, job in enumerate(jobs):
        if not (job.folder / "trial.json").exists():
            if not spending.allows():
                break
            if unsolved := _retrying(job, lambda job: _solve(job, submit, spending)):
                for each in jobs[at:]:
                    result = Result(each.trial.task, "infrastructure_error", "", detail=unsolved)
                    if not (each.folder / "trial.json").exists():
                        records.write(each.folder / "result.json", result)
                return unsolved
        fault = _retrying(job, lambda job: submit(grade, job)) or fault
    return fault


def _solve(job: Job, submit: Callable[..., Any], spending: _Spending) -> None:
    log.info("%s on %s", job.agent.name, job.trial.task.address)
    try:
        trial: Trial = submit(solving.solve, job)
    except InfrastructureError:
        if (job.folder / "usage.json").exists():
            spending.add(records.read(job.folder / "usage.json", Usage).cost_usd or 0)
        raise
    spending.add(trial.usage.cost_usd)
    if trial.unfinished_attempts:
        log.warning(
            "%s ran again: %d attempts were cut short, and may have cost money. See %s.",
            trial.task.address,
            trial.unfinished_attempts,
            job.folder / "unfinished",
        )


def _retrying(job: Job, work: Callable[[Job], None]) -> str:
    fault = ""
    for attempt in range(job.spec.retries + 1):
        time.sleep(min(60, 2**attempt - 1))
        try:
            work(job)
        except InfrastructureError as error:
            log.warning("%s: %s", job.trial.task.address, (fault := str(error)).partition("\n")[0])
        else:
            return ""
    return fault


def grade(job: Job) -> None:
    """Stored work is graded again when the tests or the guards have changed. The grade that it had is kept."""
    evaluator, path, stamp = (
        Package.open(job.packages / "evaluator"),
        job.folder / "result.json",
        job.folder / ".graded_by",
    )
    grader = f"{evaluator.manifest.suite_hash} {trees.digest(evaluator.root / GUARDS)}"
    if path.exists() and stamp.exists():
        if stamp.read_text() == grader:
            return
        trees.copy(path, job.folder / "earlier_results" / f"{stamp.read_text()[:16]}.json")
        stamp.unlink()
    result = grade_task(evaluator, job.trial.task, job.folder / "workspace", reference=job.agent.agent == "reference")
    records.write(path, result)
    if result.status == "infrastructure_error":
        raise InfrastructureError(result.detail)
    records.replace(stamp, grader.encode())


def stored(root: Path, name: str) -> list[Path]:
    """A file of each trial. A trial lies one or two folders down; what an agent wrote lies deeper, in `workspace`."""
    found = (*root.glob(f"*/{name}"), *root.glob(f"*/*/{name}"))
    return sorted(path for path in found if path.relative_to(root).parts[1] not in ("work", "workspace"))


def _write_summary(root: Path, plan: Run) -> None:
    rows = []
    for path in stored(root, "result.json"):
        folder = str(path.parent.relative_to(root))
        if trial := Trial.open(own) if (own := path.with_name("trial.json")).exists() else plan.trials.get(folder):
            summary = replace(
                summarize(records.read_versioned(path, Result, FORMAT_VERSION)), benchmark=trial.benchmark
            )
            own_fields = {name: value for name, value in asdict(trial).items() if name not in ("task", "usage")}
            rows.append(
                {
                    **own_fields,
                    **asdict(trial.usage),
                    **asdict(summary),
                    "folder": folder,
                    "current": folder in plan.trials,
                }
            )
    records.replace(root / "summary.jsonl", b"".join(records.encode(row) + b"\n" for row in rows))
