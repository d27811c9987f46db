"""Grading a checkpoint, against plain serial pytest on the same files and packages.

Run it in a workspace where the problem is built: python checkpoints.py NAME [CHECKPOINT]
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchgraph import records, trees
from benchgraph.dependencies import pip
from benchgraph.grading import api
from benchgraph.grading.authored import sandboxes
from benchgraph.grading.authored.model import Suite
from benchgraph.packages.checkpoints import Rules
from benchgraph.sandbox import toolchains
from benchgraph.sandbox.model import Isolation

ROUNDS = 3


def timed(argv: list[object], cwd: Path, env: dict[str, str]) -> tuple[float, float]:
    """Seconds on the clock and on the processors."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(list(map(str, argv)), cwd=cwd, env=os.environ | env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def main(name: str, checkpoint: str = "") -> None:
    evaluator, _ = api.locate(name)
    root, instance = evaluator.root, api.choose(evaluator, checkpoint).instance
    suite, solution = records.read(root / f"suites/{instance}.json", Suite), root / "solutions" / instance
    setup, entry = suite.setup, Rules.of(evaluator).entry_file
    python = toolchains.python(setup.toolchain.removeprefix("python"))
    sites = (
        pip.packages(pip.declared(solution), setup.toolchain, Isolation(), trusted=True),
        sandboxes.packages(root / "tests", setup, Isolation()).host,
    )
    ours = [sys.executable, "-m", "benchgraph", "grade", root, solution, "--checkpoint", instance]
    times = []
    for _ in range(ROUNDS):
        with trees.scratch() as folder:
            shutil.copytree(solution, folder, dirs_exist_ok=True)
            shutil.copytree(root / "tests", tests := folder / ".tests")
            subprocess.run([python, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
            own = folder / ".venv/bin/python"
            plain = [own, "-m", "pytest", "-q", "-c", os.devnull, f"--confcutdir={tests}", "-p", "no:cacheprovider"]
            plain += [f"--entrypoint={own} {folder / entry}", f"--checkpoint={instance}"]
            env = {key: value.replace(setup.inside, str(tests)) for key, value in setup.env.items()}
            env["PYTHONPATH"] = ":".join(map(str, sites))
            times.append(
                (*timed([*plain, *(tests / f for f in setup.files)], folder, env), *timed(ours, Path.cwd(), {}))
            )
        print("plain {:.1f} s ({:.1f} CPU), benchgraph {:.1f} s ({:.1f} CPU)".format(*times[-1]))
    wall, cpu = (statistics.median(each[at + 2] / each[at] for each in times) for at in (0, 1))
    print(
        f"{len(suite.tests)} tests in {suite.lanes} lanes: {wall:.2f} of plain pytest's wall time, {cpu:.2f} of its CPU"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
