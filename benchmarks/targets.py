"""Every target and verb at the usual size and at ten times it: CPU seconds and the peak memory of the tool itself.

The size is the number of documented examples, and so of cases, of a small C program; for `validate`, `list` and
`report` also the number of benchmarks, and for `experiment` the number of cases in each trial.
"""

import shutil
import sys
from pathlib import Path

from measuring import BIN, Cost, cost, workspace
from tabulate import tabulate

USUAL = 200
DOIT, TOOL = BIN / "doit", BIN / "benchgraph"
COMMANDS = {
    **{
        f"doit {stage}": [DOIT, f"{stage}:tiny-c"]
        for stage in ("source", "gold", "surface", "tests", "gates", "package", "build")
    },
    **{f"doit {stage}": [DOIT, f"{stage}:tiny-c"] for stage in ("verify", "audit", "check", "mutants", "sync")},
    "doit build, nothing to do": [DOIT, "build:tiny-c"],
    "benchgraph build, nothing to do": [TOOL, "build:tiny-c"],
    "benchgraph why": [TOOL, "why", "build:tiny-c"],
    "benchgraph grade": [TOOL, "grade", "tiny-c", "dataset/tiny-c/reference"],
    "benchgraph.grade()": [
        sys.executable,
        "-c",
        "import benchgraph; benchgraph.grade('tiny-c', 'dataset/tiny-c/reference')",
    ],
    "doit experiment": [DOIT, "experiment:controls"],
    "doit report": [DOIT, "report"],
    "doit validate": [DOIT, "validate"],
    "doit list": [DOIT, "list", "--all"],
    "benchgraph export harbor": [TOOL, "export", "tiny-c", "--format", "harbor"],
    "benchgraph export source": [TOOL, "export", "--format", "source"],
    "benchgraph init": [TOOL, "init", "dataset/tiny-c/workspace/src", "--name", "fresh"],
    "doit clean": [DOIT, "clean"],
}


def measure(root: Path, scale: int) -> dict[str, Cost]:
    folder = root / "dataset/tiny-c"
    with (folder / "workspace/src/README.md").open("a") as readme:
        readme.writelines(f"    $ echo {n} {n * 31} | tally range\n" for n in range(USUAL * scale))
    with (folder / "pbgen_task.yaml").open("a") as profile:
        profile.write("mutants: 3\n")
    for number in range(10 * scale):
        shutil.copytree(
            folder, root / f"dataset/other{number}", ignore=shutil.ignore_patterns("benchmark.yml", "README.md")
        )
    (root / "experiments").mkdir()
    (root / "experiments/controls.yml").write_text("benchmarks: [tiny-c]\nagents: [reference, noop]\n")
    return {name: cost(command, root) for name, command in COMMANDS.items()}


with workspace("tiny-c") as small, workspace("tiny-c") as large:
    usual, tenfold = measure(small, 1), measure(large, 10)
rows = [
    (f"`{name}`", a.cpu, b.cpu, b.cpu / a.cpu, round(a.megabytes), round(b.megabytes))
    for name in COMMANDS
    for a, b in [(usual[name], tenfold[name])]
]
print(tabulate(rows, ("Command", "CPU s", "Tenfold", "Ratio", "MB", "Tenfold"), "github", ".1f"))
