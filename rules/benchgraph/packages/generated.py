"""The part of an evaluator package that holds generated cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records, trees
from benchgraph.cases import render, store
from benchgraph.cases.case import Invocation
from benchgraph.errors import CheckFailed
from benchgraph.gates.balance import best_constant
from benchgraph.generation.surface import Surface
from benchgraph.grading.generated import FOLDER, SCORING, SUITE, Scoring
from benchgraph.languages.site import is_native
from benchgraph.packages import leaks

_MAX_SECRET_BYTES = 64 << 20


@dataclass(frozen=True)
class Generated:
    suite: Path
    surface: Path
    harvested: Path
    efficiency: Path
    summary: Path


@dataclass(frozen=True)
class _Efficiency:
    commands: tuple[Invocation, ...]


def add(parts: Generated, evaluator: Path, *, cleanroom: bool) -> tuple[int, int]:
    """Gives the number of scored cases, and how many of them the best constant answer passes."""
    trees.copy(parts.suite, evaluator / SUITE)
    trees.copy(parts.summary, evaluator / "reports/suite_summary.json")
    render.write_pytest(evaluator / FOLDER / "test_behavior.py", "suite.json", Surface.open(parts.surface).program)
    scored = [case for case in store.read_cases(parts.suite) if case.knowable or not cleanroom]
    free = tuple(case.id for case in best_constant(scored))
    records.write(evaluator / SCORING, Scoring(cleanroom, free, records.read(parts.efficiency, _Efficiency).commands))
    return len(scored), len(free)


def refuse_leaks(solver: Path, source: Path, withheld: Sequence[str], gold: Path, suite: Path | None) -> None:
    """Fail if the solver's package holds gold, a withheld file of the source, or a hidden case with its answer."""
    secrets = {f"the withheld {name}": (source / name).read_bytes() for name in withheld}
    natives = (
        name
        for name in trees.files(gold)
        if is_native(gold / name) and (gold / name).stat().st_size < _MAX_SECRET_BYTES
    )
    secrets |= {
        f"gold ({name})": (gold / name).read_bytes()
        for name in natives
        if not (source / name.removeprefix("tree/")).exists()
    }
    leaks.refuse_copies(solver, secrets)
    hidden = [case for case in store.read_cases(suite) if case.provenance != "documented"] if suite else []
    for test_id, name in leaks.answered(leaks.contents(solver, trees.files(solver)), hidden).items():
        cause = f"leak: the solver's {name} holds the input and the output of the hidden case {test_id}"
        raise CheckFailed(cause, "Remove it there, or reject the case in review.yml.")
