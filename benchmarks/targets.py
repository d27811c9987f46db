"""Every target and verb at the usual size and at ten times it: CPU seconds and the peak memory of the tool itself.

Usage: targets.py [generated] [checkpoints] [mined]. Each command runs once, after those above it in its table.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from measuring import BIN, Cost, cost, workspace
from tabulate import tabulate

from benchgraph import trees

Commands = Sequence[str]

GRADE = "import benchgraph, sys; benchgraph.grade(*sys.argv[1:])"
PROGRAMS = {"doit": [BIN / "doit"], "benchgraph": [BIN / "benchgraph"], "grade()": [sys.executable, "-c", GRADE]}


def generated(root: Path, scale: int) -> Commands:
    """A C program with 200 documented examples, among 10 other benchmarks that are not built."""
    folder = root / "dataset/tiny-c"
    for number in range(10 * scale):
        shutil.copytree(folder, root / f"dataset/other{number}", ignore=shutil.ignore_patterns("benchmark.yml"))
    with (folder / "workspace/src/README.md").open("a") as readme:
        readme.writelines(f"    $ echo {n} {n * 31} | tally range\n" for n in range(200 * scale))
    with (folder / "pbgen_task.yaml").open("a") as profile:
        profile.write("mutants: 3\n")
    trees.write(root, "experiments/controls.yml", "benchmarks: [tiny-c]\nagents: [noop]\n")
    stages = ("source", "gold", "surface", "tests", "gates", "package", "summary", "build")
    return (
        *(f"doit {stage}:tiny-c" for stage in stages),
        "benchgraph build:tiny-c",
        "benchgraph why build:tiny-c",
        *(f"doit {stage}:tiny-c" for stage in ("verify", "audit", "check", "mutants", "sync")),
        "benchgraph grade tiny-c dataset/tiny-c/reference",
        "grade() tiny-c dataset/tiny-c/reference",
        "doit experiment:controls",
        "doit report",
        "doit validate",
        "doit list --all",
        "benchgraph export tiny-c --format harbor",
        "benchgraph export --format source",
        "benchgraph init dataset/tiny-c/workspace/src --name fresh",
        "doit forget build",
        "doit clean",
    )


def checkpoints(root: Path, scale: int) -> Commands:
    """A checkpoint problem with 20 more tests in its last checkpoint."""
    with (root / "dataset/stockroom/tests/test_checkpoint_3.py").open("a") as tests:
        tests.write(
            f'\n@pytest.mark.parametrize("n", range(1, {20 * scale + 1}))\ndef test_many(stockroom, n):\n'
            '    assert stockroom(f"in rope {n} 2", "levels") == (0, f"rope {n}\\n", "")\n'
        )
    solution = "dataset/stockroom/solutions/checkpoint_3"
    return "doit build:stockroom", "doit verify:stockroom", f"benchgraph grade stockroom {solution}"


def mined(root: Path, scale: int) -> Commands:
    """A Python library with 10 functions in 2 modules, each with a test and one old version."""
    library = root / "library"
    trees.write(library, "pyproject.toml", '[project]\nname = "parts"\nversion = "1"\n')
    trees.write(library, "parts/__init__.py", "")
    git = ["git", "-C", library, "-c", "user.name=parts", "-c", "user.email=parts@example.invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    for extra in (0, 1):
        for module in range(2 * scale):
            numbers = range(5 * module, 5 * module + 5)
            code = f'def f{{0}}(x):\n    """Part {{0}}."""\n    y = x * {{0}}\n    y += {extra}\n    return y + x\n'
            test = "def test_f{0}():\n    assert f{0}(1) == {0} + 2\n"
            trees.write(library, f"parts/m{module}.py", "".join(map(code.format, numbers)))
            imports = f"from parts.m{module} import *\n"
            trees.write(library, f"tests/test_m{module}.py", imports + "".join(map(test.format, numbers)))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "Change the parts"], check=True)
    spec = "origin: {path: ../../library}\nfunctions: {}\nout_of_sync: {strict_filtering: false}\n"
    trees.write(root, "dataset/parts/mining.yml", spec)
    rows = (
        {
            **dict.fromkeys(("method_name", "full_method_name"), f"f{n}"),
            "method_path": "parts.py",
            "method_code": f"def f{n}(x):\n    return x + {n}",
            "method_code_mask": f"def f{n}(x): [MASK]",
            "test_code_list": [{"test_code": f"assert f{n}(1) == {n + 1}", "code_start": "", "test_path": "test.py"}],
            "instruction": f"Add {n}.",
        }
        for n in range(10 * scale)
    )
    trees.write(root, "published.jsonl", "\n".join(map(json.dumps, rows)))
    return (
        "doit build:parts",
        "doit verify:parts",
        "doit evaluate:parts",
        "benchgraph sample --size 5",
        "benchgraph export parts --format tasks",
        "benchgraph export parts --format domaineval",
        "benchgraph import published.jsonl",
    )


def measure(prepare: Callable[[Path, int], Commands], bundled: Sequence[str], scale: int) -> dict[str, Cost]:
    with workspace(*bundled) as root:
        commands = ((line, *line.split()) for line in prepare(root, scale))
        return {line: cost([*PROGRAMS[program], *words], root) for line, program, *words in commands}


TABLES = {generated: ["tiny-c"], checkpoints: ["stockroom"], mined: []}
for prepare, bundled in TABLES.items():
    if prepare.__name__ in sys.argv or not sys.argv[1:]:
        usual, tenfold = (measure(prepare, bundled, scale) for scale in (1, 10))
        rows = [
            (f"`{line}`", a.cpu, b.cpu, b.cpu / a.cpu, round(a.megabytes), round(b.megabytes))
            for (line, a), b in zip(usual.items(), tenfold.values(), strict=True)
        ]
        headers = ("Command", "CPU s", "Tenfold", "Ratio", "MB", "Tenfold")
        print(f"{prepare.__doc__}\n\n{tabulate(rows, headers, 'github', '.1f')}\n", flush=True)
