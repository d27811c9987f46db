"""Translation tasks: `dst/`, built and run by the benchmark's `destination` commands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import BuildFailed
from benchgraph.grading import generated, submissions
from benchgraph.grading.cheats import generated_cheats, source_cheats
from benchgraph.grading.evaluators import Cheat
from benchgraph.grading.result import Result
from benchgraph.languages.model import Commands, Program
from benchgraph.packages.manifest import Package, Task
from benchgraph.sandbox.model import Box

SIDES = "commands.json"


@dataclass(frozen=True)
class Sides:
    source: Commands
    destination: Commands


def prepare(solver: Package, task: Task, workspace: Path) -> str:
    trees.copy(solver.root, workspace, lambda name: name != "manifest.json")
    (workspace / "dst").mkdir(exist_ok=True)
    return (solver.root / "prompt.md").read_text(encoding="utf-8")


def solve(evaluator: Package, task: Task, workspace: Path) -> bool:
    if found := (evaluator.root / "reference").is_dir():
        trees.copy(evaluator.root / "reference", workspace / "dst")
    return found


def grade(evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
    commands = records.read(evaluator.root / SIDES, Sides).destination
    try:
        with (
            submissions.unpacked(submission, "dst") as folder,
            submissions.built(evaluator, folder, commands, reference=reference) as (program, box),
        ):
            return _tested(evaluator, task, program, box, commands)
    except (BuildFailed, submissions.Disqualified) as error:
        return submissions.unscored(evaluator, task, error, generated.missing(evaluator))


def grade_gold(evaluator: Package, task: Task) -> Result:
    gold, commands = Program.open(evaluator.root / "gold"), records.read(evaluator.root / SIDES, Sides).source
    return _tested(evaluator, task, gold, gold.box(evaluator.manifest.isolation), commands)


def _tested(evaluator: Package, task: Task, program: Program, box: Box, commands: Commands) -> Result:
    outcomes, metrics = generated.run(evaluator, program, box, commands.run_cmd)
    return Result(task, "graded", evaluator.manifest.suite_hash, tuple(outcomes), metrics=metrics)


def cheats(solver: Package, evaluator: Package, task: Task, scratch: Path) -> Iterator[Cheat]:
    """Cheats are shell scripts. They are graded under the same guards, but may build by any command, which is more
    than a real submission may."""
    sides = records.read(evaluator.root / SIDES, Sides)
    trees.copy(evaluator.root, scratch / "evaluator", bytecode=True)
    tools = tuple(dict.fromkeys((*sides.source.toolchains, *sides.destination.toolchains)))
    scripted = Commands(tools, "./executable", None, "bash compile.sh")
    records.write(scratch / "evaluator" / SIDES, replace(sides, destination=scripted))
    for group in (generated_cheats(evaluator, scratch), source_cheats(solver.root / "src", sides.source, scratch)):
        yield from (replace(cheat, evaluator=Package.open(scratch / "evaluator")) for cheat in group)
