"""The packages of a translation benchmark."""

import logging
from collections.abc import Sequence
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import BuildFailed, InputError
from benchgraph.grading import submissions
from benchgraph.grading.generated import FOLDER
from benchgraph.grading.translation import SIDES, Sides
from benchgraph.languages import gold as golds
from benchgraph.languages.model import Program, Recipe
from benchgraph.languages.site import is_native
from benchgraph.packages import authored, generated, programs
from benchgraph.packages.manifest import Manifest, Task
from benchgraph.sandbox.model import Isolation

log = logging.getLogger(__name__)


def public_source(source: Path, harvested: Path | None, recipe: Recipe | None, out: Path) -> None:
    """The source without the harvested tests and without built programs. It must still build: where the build needs
    a test file to exist, they are all left empty."""
    withheld = records.read(harvested, list[str]) if harvested else []
    removed = {
        *withheld,
        *(name for name in trees.files(source) if is_native(source / name) and (source / name).stat().st_mode & 0o100),
    }
    trees.copy(source, out, lambda name: name not in removed)
    if recipe is None or not withheld or _builds(recipe, out) is None:
        return
    for name in withheld:
        trees.write(out, name, b"")
    if error := _builds(recipe, out):
        raise BuildFailed(f"without the harvested tests the source does not build: {error}", "Narrow upstream_tests.")


def _builds(recipe: Recipe, source: Path) -> Exception | None:
    try:
        with golds.site_for(recipe, source) as site:
            golds.build_in(site, "gold")
    except (BuildFailed, InputError) as error:
        log.debug("%s", error)
        return error
    return None


def write(
    name: str,
    isolation: Isolation,
    sides: Sides,
    source: Path,
    public: Path,
    prompt: Path,
    gold: Path,
    parts: generated.Generated | None,
    surveyed: Path | None,
    forbidden: Sequence[str],
    min_pass_rate: float,
    reference: Path,
    solver: Path,
    evaluator: Path,
) -> None:
    trees.copy(public, solver / "src")
    trees.copy(prompt, solver / "prompt.md")
    withheld = records.read(parts.harvested, list[str]) if parts else []
    generated.refuse_leaks(solver, source, withheld, gold, parts.suite if parts else None)

    counts = [generated.add(parts, evaluator, cleanroom=False)] if parts else []
    counts += [authored.add(surveyed, solver, evaluator)] if surveyed else []
    records.write(evaluator / SIDES, sides)
    tools = tuple(dict.fromkeys((*sides.destination.toolchains, *sides.source.toolchains)))
    manifest = Manifest(name, (Task(name, "translation"),), tools, isolation, min_pass_rate=min_pass_rate)
    guards = submissions.guards_for(source, Program.open(gold), tuple(forbidden), sides.destination.toolchains)
    suite = [FOLDER, SIDES, *[authored.FOLDER] * bool(surveyed)]
    programs.finish(manifest, counts, gold, reference, guards, suite, solver, evaluator)
