"""Out-of-sync instances against plain pytest in a fresh copy: whether they agree, and what each costs.

Run it in a workspace where the benchmark is built: python mining.py NAME [COUNT]
"""

import os
import random
import resource
import subprocess
import sys
from pathlib import Path

from benchgraph import records, trees
from benchgraph.grading import api
from benchgraph.mining import bench, recovery_tasks
from benchgraph.mining.environment import Environment
from benchgraph.mining.instances import Instance
from benchgraph.packages.manifest import Package
from benchgraph.sandbox import toolchains

_PLUGIN = """
def pytest_runtest_logreport(report):
    if report.failed:
        print("\\nfailed:", report.nodeid)
"""


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def plain_failures(instance: Instance, workspace: Path, ready: Path, plugins: Path) -> set[str]:
    """Of the test files that the instance names, run whole and outside the sandbox."""
    environment = Environment.open(ready)
    paths = [*(workspace / root for root in environment.roots), ready / "meta", environment.packages(), plugins]
    python = toolchains.python(environment.toolchain.removeprefix("python"))
    files = sorted({test.partition("::")[0] for test in instance.test_ids})
    argv = [python, "-S", "-m", "pytest", "-p", "naming", *environment.pytest_arguments, *files]
    env = os.environ | {"PYTHONPATH": ":".join(map(str, paths)), "PYTHONHASHSEED": "0"}
    output = subprocess.run(argv, cwd=workspace, env=env, capture_output=True, text=True, timeout=600).stdout
    return {line.removeprefix("failed: ") for line in output.splitlines() if line.startswith("failed: ")}


def main(name: str, count: str = "30") -> None:
    evaluator, _ = api.locate(name)
    solver, artifacts = Package.open(evaluator.root.with_name("solver")), evaluator.root.parents[1]
    instances = records.read(artifacts / "out_of_sync.json", list[Instance])
    chosen = random.Random(0).sample(instances, min(int(count), len(instances)))
    never_pass = records.read(artifacts / "mining/survey.json", dict[str, object])["left_out"]
    agreed = fixed = 0
    with trees.scratch() as scratch:
        trees.write(scratch, "plugins/naming.py", _PLUGIN)
        started = cpu_seconds()
        for each in chosen:
            recovery_tasks.prepare(solver, api.choose(evaluator, each.instance_id), scratch / each.instance_id)
            failed = plain_failures(each, scratch / each.instance_id, artifacts / "environment", scratch / "plugins")
            agreed += (same := failed.difference(never_pass) == set(each.failing_tests))
            if not same:
                print(f"{each.instance_id} differs in {sorted(failed.symmetric_difference(each.failing_tests))}")
        plain, started = cpu_seconds() - started, cpu_seconds()
        for each in chosen:
            task = api.choose(evaluator, each.instance_id)
            recovery_tasks.solve(evaluator, task, scratch / each.instance_id)
            fixed += api.grade_task(evaluator, task, scratch / each.instance_id, reference=True).tests_passed
        bench.close_warm()  # A sandbox's time counts once it has ended.
        graded = cpu_seconds() - started
    print(f"plain pytest agrees on {agreed} of {len(chosen)}; the reference fix succeeds on {fixed}")
    print(
        f"CPU seconds each: plain pytest {plain / len(chosen):.2f}, grading {graded / len(chosen):.2f} ({plain / graded:.1f}x)"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
