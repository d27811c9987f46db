"""`benchgraph export`."""

import argparse
import zipfile
from collections.abc import Sequence
from pathlib import Path

from benchgraph import machine, trees
from benchgraph.errors import InputError
from benchgraph.grading.evaluators import evaluator_for
from benchgraph.packages.manifest import Package
from benchgraph.specs import benchmark

FORMATS = {
    "tasks": "benchgraph.packages.export:export_tasks",
    "harbor": "benchgraph.packages.harbor:export",
    "domaineval": "benchgraph.mining.domaineval:export",
}

_CLUTTER = (
    *("/report/", "/dist/", "/build/", "/dataset/*/workspace/dst/", "*.egg-info/", ".venv/", "venv/"),
    *(
        "node_modules/",
        ".*_cache/",
        ".hypothesis/",
        ".tox/",
        ".idea/",
        ".vscode/",
        ".doit.db*",
        ".coverage",
        ".env",
        ".env.*",
    ),
    *("*.pyc", "*.swp", "*~", "Thumbs.db", "._*"),
)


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
        export_source(workspace, out := given.output or Path("dist/source.zip"))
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


def export_source(workspace: Path, out: Path) -> None:
    """A zip archive of what people wrote, in which no byte depends on times, owners or the machine."""
    benchmark.names(workspace)
    is_clutter, tops = trees.matcher(_CLUTTER), {path.name: path for path in sorted(workspace.iterdir())}
    entries = {name: workspace / name for name, _ in trees.walk(workspace) if name.partition("/")[0] != "artifacts"}
    entries |= {
        f"{top}/{name}": tops[top] / name
        for top in ("dataset", "experiments")
        if top in tops
        for name, _ in trees.walk(tops[top])
    }
    runs = {path.name for path in workspace.glob("experiments/*") if (path / "experiment.json").exists()}
    out.parent.mkdir(parents=True, exist_ok=True)
    with trees.scratch() as scratch:
        with zipfile.ZipFile(scratch / "source.zip", "w") as archive:
            for name, path in sorted(entries.items()):
                top, _, rest = name.partition("/")
                left_out = rest.partition("/")[0] in runs if top == "experiments" else is_clutter(name)
                inside = (
                    path.is_file()
                    and path.resolve().is_relative_to(workspace.resolve())
                    and path.resolve() != out.resolve()
                )
                if inside and not left_out and not is_clutter(path.name):
                    info = zipfile.ZipInfo(name)
                    info.external_attr = (0o100755 if path.stat().st_mode & 0o100 else 0o100644) << 16
                    archive.writestr(info, path.read_bytes(), zipfile.ZIP_DEFLATED)
        trees.copy(scratch / "source.zip", out)
