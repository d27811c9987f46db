"""Grading 2,000 jq cases in the sandbox, against `xargs -P` starting the same processes bare.

Needs a built jq-gojq in the current folder. It takes the cases with two arguments and stdin alone, which xargs can
start without a shell if the input is named as a file.
"""

import os
import sys
from itertools import cycle, islice
from pathlib import Path

from measuring import cost, workspace

from benchgraph import trees
from benchgraph.cases import store

GRADE = """
from pathlib import Path
from benchgraph.grading.translation import grade_gold
from benchgraph.packages.manifest import Package
package = Package.open(Path("evaluator").absolute())
assert grade_gold(package, package.manifest.tasks[0]).test_pass_rate == 1
"""

with workspace() as root:
    trees.copy(Path("artifacts/jq-gojq/packages/evaluator"), root / "evaluator")
    suite = root / "evaluator/hidden_tests/suite.json"
    usable = [
        c
        for c in store.read_cases(suite)
        if c.invocation.args[:1] == ("-c",) and len(c.invocation.args) == 2 and not c.expected_exit_code
    ]
    usable = [case for case in usable if not case.invocation.fixture_files and not case.invocation.env]
    usable = [case for case in usable if not case.expected_stderr.exact and case.invocation.args[1][:1] != "-"]
    for case in usable:
        trees.write(root, f"inputs/{case.id}", case.invocation.stdin)
    for count in (2000, 20_000) if "--large" in sys.argv else (2000,):
        cases = list(islice(cycle(usable), count))
        store.write_cases(suite, "jq", cases)
        trees.write(root, "arguments", "".join(f"-c\0{c.invocation.args[1]}\0inputs/{c.id}\0" for c in cases))
        xargs = f"xargs -0 -n3 -P{len(os.sched_getaffinity(0))} evaluator/gold/tree/jq < arguments > /dev/null"
        pairs = [
            (cost(["sh", "-c", xargs], root), cost([sys.executable, "-c", GRADE], root))
            for _ in range(3 if count == 2000 else 1)
        ]
        bare, ours = (min(side) for side in zip(*pairs, strict=True))
        print(
            f"{count} cases: {ours.wall:.2f} s against {bare.wall:.2f}, {ours.wall / bare.wall:.2f} times "
            f"(CPU {ours.cpu / bare.cpu:.2f}); peak {ours.megabytes:.0f} MB"
        )
