"""Builds with nothing to do among many benchmarks: against one alone, and against Snakemake on the same graph.

Usage: many.py [COUNT]. Needs `snakemake` on PATH.
"""

import os
import shutil
import sys
import time
from pathlib import Path

from measuring import BIN, cost, workspace

from benchgraph.graph.targets import select

COUNT = int(sys.argv[1]) if sys.argv[1:] else 1000


def clone(root: Path, name: str) -> None:
    """A built benchmark under another name, without the hours that building each would take."""
    shutil.copytree(root / "dataset/tiny-py", root / "dataset" / name)
    shutil.copytree(root / "artifacts/tiny-py", folder := root / "artifacts" / name, copy_function=os.link)
    for path in [path for path in (folder / ".state").rglob("*") if path.is_file()]:
        text = path.read_text().replace("tiny-py", name)
        path.unlink()
        path.write_text(text)


def snakefile(root: Path, out: Path, names: list[str]) -> None:
    """One rule for each step, with one file for each path that the step reads or writes."""
    plan = (selection := select(root, ["build:tiny-py"], {})).plan
    nodes = [plan.nodes[name] for name in plan.closure(selection.steps)]

    def spelled(paths: tuple[str, ...]) -> list[str]:
        return [path.replace("tiny-py", "{name}") + ".file" for path in paths]

    rules = [f"rule all:\n    input: expand({spelled(nodes[-1].writes)}, name={names})\n"]
    for at, node in enumerate(nodes):
        rules.append(
            f"rule r{at}:\n    input: {spelled(node.reads)}\n    output: {spelled(node.writes)}\n    shell: 'touch {{output}}'\n"
        )
    out.mkdir()
    (out / "Snakefile").write_text("\n".join(rules))
    for path in dict.fromkeys(path for node in nodes for path in spelled((*node.reads, *node.writes))):
        for name in names:
            (file := out / path.format(name=name)).parent.mkdir(parents=True, exist_ok=True)
            file.touch()


with workspace("tiny-py") as root:
    cost([BIN / "doit", "build"], root)
    time.sleep(2)
    alone = cost([BIN / "doit", "build:tiny-py"], root, 10)
    names = [f"copy{number}" for number in range(COUNT - 1)]
    for name in names:
        clone(root, name)
    time.sleep(2)
    cost([BIN / "doit", "build"], root)
    among = cost([BIN / "doit", "build:tiny-py"], root, 10)
    print(f"build:NAME among {COUNT}: {among.cpu:.3f} CPU s, {among.cpu / alone.cpu:.2f} times that with one")
    snakefile(root, root / "snake", [*names, "tiny-py"])
    ours, theirs = cost([BIN / "doit", "build"], root, 2), cost(["snakemake", "--cores", "1"], root / "snake")
    print(
        f"build of {COUNT}: {ours.cpu:.1f} CPU s and {ours.megabytes:.0f} MB; "
        f"Snakemake {theirs.cpu:.1f} and {theirs.megabytes:.0f}: {ours.cpu / theirs.cpu:.2f} times"
    )
