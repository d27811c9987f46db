"""`benchgraph export`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchgraph import machine, trees
from benchgraph.errors import InputError
from benchgraph.grading.evaluators import evaluator_for
from benchgraph.packages import source_archive
from benchgraph.packages.manifest import Package

FORMATS = {
    "tasks": "benchgraph.packages.export:export_tasks",
    "harbor": "benchgraph.packages.harbor:export",
    "domaineval": "benchgraph.mining.domaineval:export",
}


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "benchgraph export", description="Write a benchmark, or the workspace's source, for other tools."
    )
    parser.add_argument("benchmark", nargs="?", help="its name; not for --format source")
    parser.add_argument("--format", required=True, type=str.lower, choices=(*FORMATS, "source"))
    parser.add_argument("-o", "--output", "--out", type=Path, help="default: below dist/")
    given, workspace = parser.parse_args(arguments), Path.cwd()
    if (given.format == "source") == bool(given.benchmark):
        raise InputError(
            f"--format {given.format} takes {'no' if given.benchmark else 'a'} benchmark", "See export --help."
        )
    if given.format == "source":
        source_archive.write(workspace, out := given.output or Path("dist/source.zip"))
    else:
        from benchgraph.graph.commands import built

        out = given.output or Path("dist", given.format, given.benchmark)
        machine.resolve(FORMATS[given.format])(built(workspace, given.benchmark), out)
    print(out)
    return 0


def export_tasks(artifacts: Path, out: Path) -> None:
    """For each task, its prompt and the folder that a solver starts in."""
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty", "Delete it, or name another folder with --output.")
    solver = Package.open(artifacts / "packages/solver")
    for task in solver.manifest.tasks:
        (workspace := out / task.instance / "workspace").mkdir(parents=True)
        trees.write(workspace.parent, "prompt.md", evaluator_for(task).prepare(solver, task, workspace))
