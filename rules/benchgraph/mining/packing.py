"""The two packages of a mined benchmark: a small file for each task in both, and the repository in the evaluator's.

The repository's head holds every answer, so the solver package has only its hash.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import CheckFailed
from benchgraph.mining import domaineval
from benchgraph.mining.domaineval import Subject
from benchgraph.mining.environment import Environment
from benchgraph.mining.instances import Instance
from benchgraph.packages.manifest import Manifest, Task
from benchgraph.packages.writing import seal


@dataclass(frozen=True)
class MaskedFunction:
    name: str
    instruction: str
    mask: str


@dataclass(frozen=True)
class StaleFunction:
    path: str
    name: str
    text: str
    error_log: str
    in_tests: bool


def task_file(package: Path, task: Task) -> Path:
    return package / "tasks" / f"{task.instance}.json"


def pack(
    label: str,
    environment: Path,
    functions: Path | None,
    out_of_sync: Path | None,
    version: str,
    solver: Path,
    evaluator: Path,
) -> None:
    tasks, floors = [], {}

    def add(task: Task, public: object, hidden: object, free: bool) -> None:
        tasks.append(task)
        floors[task.instance] = float(free)
        records.write(task_file(solver, task), public)
        records.write(task_file(evaluator, task), hidden)

    for subject in domaineval.read_lines(functions, Subject) if functions else ():
        masked = MaskedFunction(subject.full_method_name, subject.instruction, subject.method_code_mask)
        add(Task(label, "functions", subject.id), masked, subject, subject.empty_body_passes)
    instances = records.read(out_of_sync, list[Instance]) if out_of_sync else []
    for each in instances:
        in_tests = each.instance_type == "caller"
        stale = StaleFunction(
            each.pyfile_path, each.qualified_name, each.original_code, each.initial_error_log, in_tests
        )
        lean = replace(
            each, old_complete_context="", new_complete_context="", old_filtered_context="", new_filtered_context=""
        )
        add(Task(label, "out-of-sync", each.instance_id), stale, lean, not each.failing_tests)
    if not tasks:
        raise CheckFailed(
            "no task is left", f"artifacts/{label}/reports/ says why each was left out. Loosen the filters."
        )
    trees.copy(environment, evaluator / "environment")
    if instances:
        records.write(solver / "repository.json", {"sha256": trees.digest(environment)})
    records.write(evaluator / domaineval.VERSION_FILE, version)
    needs = Environment.open(environment)
    manifest = Manifest(
        label,
        tuple(tasks),
        (needs.toolchain,),
        needs.isolation,
        total_tests=len(tasks),
        floor=sum(floors.values()) / len(tasks),
        floors=floors,
        requirements=needs.requirements if instances else (),
    )
    seal(manifest, solver, evaluator, ("environment", "tasks"))
