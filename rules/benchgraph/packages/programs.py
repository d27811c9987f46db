"""What the packages of a translation and of a cleanroom benchmark share: one task, to write a program like gold."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import CheckFailed
from benchgraph.grading import submissions
from benchgraph.packages import writing
from benchgraph.packages.manifest import Manifest


def finish(
    manifest: Manifest,
    counts: Sequence[tuple[int, int]],
    gold: Path,
    reference: Path,
    guards: submissions.Guards,
    suite: Sequence[str],
    solver: Path,
    evaluator: Path,
) -> None:
    """Add all but the tests to the evaluator. `counts` has, for each suite, the number of scored tests and how many
    of them a program that does no work passes."""
    total, free = map(sum, zip(*counts, strict=True))
    if not total:
        raise CheckFailed("no test counts towards a score", "Document more of the program, or add inputs.")
    trees.copy(gold, evaluator / "gold", bytecode=True)
    if not submissions.is_empty(reference):
        trees.copy(reference, evaluator / "reference")
    records.write(evaluator / submissions.GUARDS, guards)
    writing.seal(replace(manifest, total_tests=total, floor=free / total), solver, evaluator, suite)
