"""The stored trials of all experiments, with their grades."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records
from benchgraph.errors import InputError
from benchgraph.experiments.trial import Run, Trial
from benchgraph.grading.result import FORMAT_VERSION, Outcome, Result
from benchgraph.grading.summary import Summary, summarize

SHOWN_FAILURES = 25


@dataclass(frozen=True)
class Attempt:
    entrant: str
    folder: str
    trial: Trial
    summary: Summary | None
    """None for a trial that has not run."""
    failures: tuple[Outcome, ...] = ()
    """The first few."""


def gather(workspace: Path) -> Iterator[Attempt | InputError]:
    for root in sorted(path.parent for path in workspace.glob("experiments/*/experiment.json")):
        try:
            run = Run.open(root)
        except InputError as error:
            yield error
            continue
        for name, planned in run.trials.items():
            try:
                yield _attempt(run.name, root / name, planned, workspace)
            except InputError as error:
                yield error


def _attempt(experiment: str, folder: Path, planned: Trial, workspace: Path) -> Attempt:
    trial = Trial.open(folder / "trial.json") if (folder / "trial.json").exists() else planned
    entrant = f"{' '.join(filter(None, (trial.agent, trial.model, trial.prompt_template)))} ({experiment})"
    place = str(folder.relative_to(workspace))
    if not (folder / "result.json").exists():
        return Attempt(entrant, place, trial, None)
    result = records.read_versioned(folder / "result.json", Result, FORMAT_VERSION)
    failures = [
        outcome for outcome in result.outcomes if outcome.scored and outcome.verdict not in ("passed", "missing")
    ]
    return Attempt(entrant, place, trial, summarize(result), tuple(failures[:SHOWN_FAILURES]))
