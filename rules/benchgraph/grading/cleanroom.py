"""Cleanroom tasks: a `compile.sh` that makes `./executable`, in any language."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchgraph import languages, trees
from benchgraph.errors import BuildFailed
from benchgraph.grading import generated, submissions
from benchgraph.grading.cheats import generated_cheats
from benchgraph.grading.evaluators import Cheat
from benchgraph.grading.result import Result
from benchgraph.languages.model import ROOT, Commands, Program
from benchgraph.packages.manifest import Package, Task


def prepare(solver: Package, task: Task, workspace: Path) -> str:
    trees.copy(solver.root, workspace, lambda name: name != "manifest.json")
    return "\n".join((solver.root / name).read_text(encoding="utf-8") for name in ("TASK.md", "SUBMISSION.md"))


def solve(evaluator: Package, task: Task, workspace: Path) -> bool:
    if found := (evaluator.root / "reference").is_dir():
        trees.copy(evaluator.root / "reference", workspace)
    return found


def grade(evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
    try:
        with (
            submissions.unpacked(submission) as folder,
            submissions.built(evaluator, folder, _commands(folder), reference=reference) as (program, box),
        ):
            outcomes, metrics = generated.run(evaluator, _named(program, evaluator), box, "./executable")
    except (BuildFailed, submissions.Disqualified) as error:
        return submissions.unscored(evaluator, task, error, generated.missing(evaluator))
    return Result(task, "graded", evaluator.manifest.suite_hash, tuple(outcomes), metrics=metrics)


def grade_gold(evaluator: Package, task: Task) -> Result:
    gold = Program.open(evaluator.root / "gold")
    outcomes, metrics = generated.run(evaluator, gold, gold.box(evaluator.manifest.isolation), "gold/executable")
    return Result(task, "graded", evaluator.manifest.suite_hash, tuple(outcomes), metrics=metrics)


def cheats(solver: Package, evaluator: Package, task: Task, scratch: Path) -> Iterator[Cheat]:
    return generated_cheats(evaluator, scratch)


def _named(program: Program, evaluator: Package) -> Program:
    """Started under gold's name, through a link, since a program may print the name that it was started by."""
    own, link = (
        program.root / "tree/executable",
        program.root / "tree" / Program.open(evaluator.root / "gold").launch.name,
    )
    if not os.path.lexists(link):
        link.symlink_to(own.name)
    elif link.is_symlink() or own.is_symlink() or not link.is_file() or trees.digest(link) != trees.digest(own):
        return program
    return program._replace(launch=replace(program.launch, argv=(f"{ROOT}/tree/{link.name}",)))


def _commands(folder: Path) -> Commands:
    if not (folder / "compile.sh").is_file():
        raise BuildFailed("the submission has no compile.sh", "Add one that makes ./executable.")
    script = (folder / "compile.sh").read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    trees.write(folder, "compile.sh", script, executable=True)
    names = trees.files(folder)
    used = [
        name for name in languages.LANGUAGES if any(each.endswith(languages.language(name).SUFFIXES) for each in names)
    ]
    toolchains = tuple(dict.fromkeys(("python", *used, *["node"] * ("package.json" in names))))
    return Commands(toolchains, "./executable", None, "./compile.sh && chmod +x executable")
