"""A built benchmark as Harbor tasks, one folder for each. The verifier is benchgraph's own grader, in its own container."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module, metadata
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import InputError
from benchgraph.grading.evaluators import evaluator_for
from benchgraph.packages.harbor_verifier import Assignment
from benchgraph.packages.manifest import Manifest, Package, Task
from benchgraph.sandbox import images
from benchgraph.sandbox.model import Isolation

WORKSPACE = "/app"

_SETTINGS = """schema_version = "1.4"
artifacts = ["{workspace}"]

[task]
name = "benchgraph/{name}"
description = {description}

[metadata]
kind = "{kind}"
suite_hash = "{suite_hash}"

[agent]
timeout_sec = 3600.0

[environment]
network_mode = "no-network"
build_timeout_sec = 1800.0

[verifier]
environment_mode = "separate"
timeout_sec = 3600.0

# The grader fetches a submission's declared dependencies. The submission itself runs offline.
[verifier.environment]
network_mode = "public"
build_timeout_sec = 1800.0
"""
_VERIFIER_IMAGE = """RUN pip3 install --no-cache-dir --target /opt/uv uv=={uv} \\
 && /opt/uv/bin/uv venv --python '>=3.11' /opt/benchgraph \\
 && /opt/uv/bin/uv pip install --no-cache --python /opt/benchgraph \\
    {requirements}
COPY . /tests/
"""
_COMPOSE = """# The grader keeps the submission from the tests with bubblewrap, which Docker's default profiles forbid.
services:
  main:
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
"""
_TEST = f"""#!/bin/bash
cd /tests/tool && exec /opt/benchgraph/bin/python -B -m benchgraph.packages.harbor_verifier /tests {WORKSPACE} /logs/verifier
"""
_PARTS = "This task comes in {} parts, each building on the one before. Only the finished program is graded.\n"


def export(artifacts: Path, out: Path) -> None:
    """`out` is a new or empty folder. What the tasks have in common is stored once, with hard links."""
    solver, evaluator = (Package.open(artifacts / "packages" / name) for name in ("solver", "evaluator"))
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder", "Name a new folder.")
    common = out / ".common"
    try:
        _write_verifier(evaluator, common)
        for name, task in zip(_names(evaluator.manifest.tasks), evaluator.manifest.tasks, strict=True):
            shutil.copytree(common, out / name / "tests", symlinks=True, copy_function=_link)
            _write_task(solver, evaluator, task, out / name)
    finally:
        trees.remove(common)


def _names(tasks: tuple[Task, ...]) -> Iterator[str]:
    """Harbor makes image names of them."""
    taken: set[str] = set()
    for task in tasks:
        name = re.sub(r"[^a-z0-9]+", "-", task.address.lower()).strip("-")[:90] or "task"
        name = f"{name}-{records.digest(task.address)[:8]}" if name in taken else name
        taken.add(name)
        yield name


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _write_task(solver: Package, evaluator: Package, task: Task, folder: Path) -> None:
    kind, manifest, start = evaluator_for(task), evaluator.manifest, folder / "environment/workspace"
    start.mkdir(parents=True)
    earlier = manifest.tasks[: manifest.tasks.index(task)] if task.kind == "checkpoints" else ()
    prompts = [kind.prepare(solver, each, start) for each in (*earlier, task)]
    if earlier:
        prompts = [_PARTS.format(len(prompts)), *(f"# Part {n}\n\n{text}" for n, text in enumerate(prompts, 1))]
    trees.write(folder, "instruction.md", "\n".join((*prompts, f"Work in `{WORKSPACE}`.\n")))
    trees.write(start, ".keep", "")
    needed = f"RUN pip3 install --no-cache-dir --no-deps {shlex.join(manifest.requirements)}\n" * bool(
        manifest.requirements
    )
    trees.write(folder, "environment/Dockerfile", f"{_base(manifest)}{needed}COPY workspace/ {WORKSPACE}/\n")
    description = json.dumps(f"{task.address}, a {task.kind} task", ensure_ascii=False)
    fields = {"name": folder.name, "description": description, "kind": task.kind, "suite_hash": manifest.suite_hash}
    trees.write(folder, "task.toml", _SETTINGS.format(workspace=WORKSPACE, **fields))
    with trees.scratch() as solved:
        trees.copy(start, solved)
        if has_solution := kind.solve(evaluator, task, solved):
            _write_solution(start, solved, folder / "solution")
        records.write(folder / "tests/task.json", Assignment(task, Assignment.digest(solved) if has_solution else ""))


def _write_solution(start: Path, solved: Path, out: Path) -> None:
    trees.copy(solved, out / "files", lambda name: trees.digest(solved / name) != trees.digest(start / name))
    gone = (name for name, _ in trees.walk(start) if not os.path.lexists(solved / name))
    lines = ["#!/bin/bash", "set -e", *(f"rm -rf {shlex.quote(f'{WORKSPACE}/{name}')}" for name in gone)]
    lines.append(f'cp -RP --remove-destination "$(dirname "$0")/files/." {WORKSPACE}/\n')
    trees.write(out, "solve.sh", "\n".join(lines), executable=True)


def _base(manifest: Manifest) -> str:
    isolation = manifest.isolation
    if isolation.policy != "docker-no-network":
        return f"{images.dockerfile(manifest.toolchains)}WORKDIR {WORKSPACE}\n"
    recipe = f"FROM {isolation.docker_image}" if isolation.docker_image else isolation.dockerfile or ""
    return f"{recipe.rstrip()}\nUSER root\nWORKDIR {WORKSPACE}\n"


def _write_verifier(evaluator: Package, out: Path) -> None:
    from packaging.requirements import Requirement

    trees.copy(evaluator.root, out / "evaluator", bytecode=True)
    records.write(out / "evaluator/manifest.json", replace(evaluator.manifest, isolation=Isolation()))
    for package in ("benchgraph", "benchgraph.schemas"):
        trees.copy(Path(import_module(package).__path__[0]), out / "tool" / package.replace(".", "/"))
    needed = (each.name for each in map(Requirement, metadata.requires("benchgraph") or ()) if not each.marker)
    pins = " ".join(f"{name}=={metadata.version(name)}" for name in needed)
    own_image = evaluator.manifest.isolation.policy == "docker-no-network"
    system = images.installing(["bubblewrap", "util-linux", *["python3-pip"] * own_image])
    tool = _VERIFIER_IMAGE.format(uv=metadata.version("uv"), requirements=pins)
    trees.write(out, "Dockerfile", _base(evaluator.manifest) + system + tool)
    trees.write(out, "docker-compose.yaml", _COMPOSE)
    trees.write(out, "test.sh", _TEST, executable=True)
