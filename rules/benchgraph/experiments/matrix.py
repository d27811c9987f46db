"""The trials that an experiment asks for, and the folder of each."""

import re
import time
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import InputError
from benchgraph.experiments import installation
from benchgraph.experiments.solving import Job
from benchgraph.experiments.trial import Trial
from benchgraph.grading.api import choose
from benchgraph.packages.manifest import Package, Task
from benchgraph.specs.experiment import Experiment


def folder_of(workspace: Path, name: str) -> Path:
    """The experiment's folder from an earlier run, or a new one."""
    pattern, root = re.compile(rf"\d{{8}}-\d{{6}}_{re.escape(name)}"), workspace / "experiments"
    found = sorted(path for path in root.iterdir() if pattern.fullmatch(path.name))
    folder = found[-1] if found else root / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}_{name}"
    folder.mkdir(exist_ok=True)
    return folder


def chains(workspace: Path, spec: Experiment, root: Path) -> Iterator[list[Job]]:
    """Each list runs in order: the checkpoints of one problem, or a single trial."""
    templates = {name: _template(workspace / "experiments" / name) for name in spec.prompt_templates} or {
        "": "{{ prompt }}"
    }
    locate = cache(lambda agent, isolation: installation.locate(agent, workspace, spec.mounts, isolation))
    answers = cache(_answers)
    for label in dict.fromkeys(address.partition("/")[0] for address in spec.benchmarks):
        packages = workspace / "artifacts" / label / "packages"
        solver, solver_hash = Package.open(packages / "solver"), trees.digest(packages / "solver")
        tasks = _tasks(
            solver, [address.partition("/")[2] for address in spec.benchmarks if address.partition("/")[0] == label]
        )
        for agent, (name, template), repeat in product(spec.entrants, templates.items(), range(spec.repeats)):
            installed = locate(agent, solver.manifest.isolation.strict)
            limits = (spec.timeout, spec.hosts, spec.oracle)
            answer = answers(packages / "evaluator") if agent.agent == "reference" else ""
            key = records.digest(
                (
                    solver_hash,
                    agent.agent,
                    agent.name,
                    agent.command,
                    installed.version,
                    agent.model,
                    name,
                    template,
                    limits,
                    repeat,
                    answer,
                )
            )[:16]
            base, jobs = _claim(root, label, key), list[Job]()
            for task in tasks:
                trial = Trial(key, label, task, agent.name, installed.version, agent.model, name, repeat)
                previous = jobs[-1].folder / "workspace" if jobs and task.kind == "checkpoints" else None
                jobs.append(Job(spec, agent, installed, template, packages, base / task.instance, trial, previous))
            yield from [jobs] if tasks[0].kind == "checkpoints" else ([job] for job in jobs)


def _answers(evaluator: Path) -> str:
    """What the `reference` agent hands in can change while the solver's package stays the same."""
    return trees.digest(own if (own := evaluator / "reference").is_dir() else evaluator)


def _tasks(solver: Package, instances: list[str]) -> list[Task]:
    """A checkpoint needs those before it."""
    tasks = list(solver.manifest.tasks)
    chosen = tasks if "" in instances else [choose(solver, instance) for instance in instances]
    return tasks[: max(map(tasks.index, chosen)) + 1] if tasks[0].kind == "checkpoints" else chosen


def _template(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text", "Save the file as UTF-8.", path) from None


def _claim(root: Path, label: str, key: str) -> Path:
    """The first trial on a benchmark gets its plain name, and the others their key after it."""
    mark = root / label / ".key"
    if not mark.exists():
        records.replace(mark, key.encode())
    return root / (label if mark.read_text() == key else f"{label}~{key}")
