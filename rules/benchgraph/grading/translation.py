"""Translation tasks: `dst/`, built and run by the benchmark's `destination` commands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import BuildFailed
from benchgraph.grading import generated, submissions
from benchgraph.grading.authored import runner
from benchgraph.grading.authored.model import Server, Subject, Suite, Test
from benchgraph.grading.cheats import generated_cheats, source_cheats
from benchgraph.grading.evaluators import Cheat
from benchgraph.grading.result import Outcome, Result
from benchgraph.languages.model import Commands, Program
from benchgraph.packages import authored
from benchgraph.packages.manifest import Package, Task
from benchgraph.sandbox.model import Box

SIDES = "commands.json"


@dataclass(frozen=True)
class Sides:
    source: Commands
    destination: Commands
    source_server: Server | None = None
    destination_server: Server | None = None


def prepare(solver: Package, task: Task, workspace: Path) -> str:
    trees.copy(solver.root, workspace, lambda name: name != "manifest.json")
    (workspace / "dst").mkdir(exist_ok=True)
    return (solver.root / "prompt.md").read_text(encoding="utf-8")


def solve(evaluator: Package, task: Task, workspace: Path) -> bool:
    if found := (evaluator.root / "reference").is_dir():
        trees.copy(evaluator.root / "reference", workspace / "dst")
    return found


def grade(evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
    sides = records.read(evaluator.root / SIDES, Sides)
    try:
        with (
            submissions.unpacked(submission, "dst", sides.destination) as folder,
            submissions.built(evaluator, folder, sides.destination, reference=reference) as (program, box),
        ):
            return _tested(evaluator, task, program, box, sides.destination, sides.destination_server)
    except (BuildFailed, submissions.Disqualified) as error:
        missing = runner.outcomes(suite, _group) if (suite := _suite(evaluator)) else []
        return submissions.unscored(evaluator, task, error, (*missing, *generated.missing(evaluator)))


def grade_gold(evaluator: Package, task: Task) -> Result:
    gold, sides = Program.open(evaluator.root / "gold"), records.read(evaluator.root / SIDES, Sides)
    return _tested(evaluator, task, gold, gold.box(evaluator.manifest.isolation), sides.source, sides.source_server)


def _tested(
    evaluator: Package, task: Task, program: Program, box: Box, commands: Commands, server: Server | None
) -> Result:
    outcomes, metrics = generated.run(evaluator, program, box, commands.run_cmd)
    written, fault = list[Outcome](), ""
    if suite := _suite(evaluator):
        subject = Subject(program, box.isolation, server, box.hidden)
        written, fault = runner.grade(evaluator.root / authored.FOLDER / authored.TESTS, suite, subject, _group)
    if any(outcome.verdict != "passed" for outcome in written):
        metrics.pop("efficiency", None)  # Speed counts only for a correct submission.
    return Result(task, "graded", evaluator.manifest.suite_hash, (*written, *outcomes), fault, metrics)


def _suite(evaluator: Package) -> Suite | None:
    path = evaluator.root / authored.FOLDER / authored.SUITE
    return records.read(path, Suite) if path.exists() else None


def _group(_: Test) -> str:
    return "authored"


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
