"""Grading from Python. Nothing here keeps state, so it is safe to call from many threads."""

import os
from dataclasses import replace
from pathlib import Path

from benchgraph import trees
from benchgraph.errors import InfrastructureError, InputError, suggestion
from benchgraph.grading.evaluators import evaluator_for
from benchgraph.grading.result import Result
from benchgraph.grading.summary import Summary, summarize
from benchgraph.packages.manifest import Package, Task


def grade(
    benchmark: str | os.PathLike[str], submission: str | os.PathLike[str], *, checkpoint: str | None = None
) -> Summary:
    """Grade a submission. `benchmark` is an evaluator package's folder, or `NAME[/INSTANCE]` built in the current
    workspace. A fault of the machine is a status, not an exception; bad arguments raise `InputError`."""
    evaluator, instance = locate(os.fspath(benchmark))
    task, path = choose(evaluator, checkpoint or instance), Path(submission)
    return summarize(grade_task(evaluator, task, path, reference=is_reference(evaluator, path)))


def is_reference(evaluator: Package, submission: Path) -> bool:
    """By content: a solver never sees the reference, so cannot hand it in."""
    own = evaluator.root / "reference"
    names = trees.files(own)
    return (
        bool(names)
        and all((submission / name).is_file() for name in names)
        and trees.digest(own) == trees.digest(submission)
    )


def locate(benchmark: str) -> tuple[Package, str]:
    """The package, and the instance that the name includes."""
    label, _, instance = benchmark.partition("/")
    if (Path(benchmark) / "manifest.json").is_file():
        package, instance = Package.open(Path(benchmark).absolute()), ""
    elif label and (built := Path.cwd() / "artifacts" / label / "packages/evaluator").is_dir():
        package = Package.open(built)
    else:
        raise InputError(f"'{benchmark}' is neither an evaluator package nor a built benchmark", f"Run build:{label}.")
    if not package.manifest.suite_hash:
        raise InputError(f"{benchmark} is a solver package", "Give the evaluator package beside it.")
    return package, instance


def choose(evaluator: Package, instance: str) -> Task:
    """Without a name: the only task, or the last checkpoint."""
    tasks = evaluator.manifest.tasks
    if not instance and (len(tasks) == 1 or tasks[-1].kind == "checkpoints"):
        return tasks[-1]
    for task in tasks:
        if instance and task.instance in (instance, f"checkpoint_{instance}"):
            return task
    names = [task.instance for task in tasks if task.instance]
    cause = f"has no task '{instance}'" if instance else f"has {len(tasks)} tasks; name one as NAME/INSTANCE"
    raise InputError(f"{evaluator.manifest.benchmark} {cause}", suggestion(instance, names))


def grade_task(evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
    if not submission.exists():
        raise InputError(f"the submission {submission} does not exist", "Give its folder or archive.")
    failed = Result(task, "infrastructure_error", evaluator.manifest.suite_hash)
    try:
        return evaluator_for(task).grade(evaluator, task, submission.absolute(), reference=reference)
    except (InfrastructureError, OSError) as error:
        return replace(failed, detail=str(error))
