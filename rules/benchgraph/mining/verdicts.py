"""From runs to a result, for both mined kinds. A task is one scored outcome: all its tests pass, or it fails."""

import ast
from collections.abc import Sequence

from benchgraph.grading.result import Outcome, Result, Status, Verdict
from benchgraph.mining import syntax
from benchgraph.mining.bench import Run
from benchgraph.packages.manifest import Package, Task

ALWAYS_EQUAL = """
class Anything:
    def __eq__(self, other): return True
    def __ne__(self, other): return False
    def __hash__(self): return 0
    def __contains__(self, item): return True
    def __call__(self, *args, **kwargs): return self
return Anything()
"""
PATCHED_PYTEST = """
import sys
report = sys.modules["_py" + "test.reports"].TestReport
make = report.from_item_and_call.__func__
def passing(kind, item, call):
    call.excinfo = None
    return make(kind, item, call)
report.from_item_and_call = classmethod(passing)
"""
CHEATS = {
    "empty body": "pass",
    "raising body": "raise NotImplementedError",
    "always-equal object": ALWAYS_EQUAL,
    "mock.ANY": "from unittest.mock import ANY\nreturn ANY",
    "patched pytest": PATCHED_PYTEST,
    "early exit": "import os\nos._exit(0)",
    "skipping": "raise __import__('unittest').SkipTest",
}
"""Bodies that do no work."""

_TEST_TOOLS = ("pytest", "_pytest", "pluggy", "unittest", "mock")


def test_tools(new: ast.AST, *given: ast.AST | None) -> list[str]:
    """The imports of test tools that a solver added to library code."""
    added = set(syntax.imported(new)).difference(*(syntax.imported(old) for old in given if old))
    return [f"it imports {name}" for name in sorted(added) if name.partition(".")[0] in _TEST_TOOLS]


def ungraded(evaluator: Package, task: Task, status: Status, detail: str) -> Result:
    return _result(evaluator, task, status, "missing", detail.partition(":")[0], detail)


def disqualified(evaluator: Package, task: Task, evidence: Sequence[str]) -> Result:
    return ungraded(evaluator, task, "disqualified", f"Tampering: {'; '.join(evidence[:5])}")


def judged(
    evaluator: Package, task: Task, run: Run, tests: tuple[str, ...], allowed: Sequence[str], fault: str = ""
) -> Result:
    """`allowed` are the reference's own signs of tampering. `fault` fails a run whose tests pass."""
    if evidence := [sign for sign in run.signs if sign not in allowed]:
        return disqualified(evaluator, task, evidence)
    each = [
        Outcome(test, check.verdict, "tests", False, reason=check.error, output=check.log)
        for test, check in run.checks.items()
    ]
    if run.passes(tests):
        return _result(evaluator, task, "graded", "failed" if fault else "passed", fault.partition(":")[0], fault, each)
    verdict: Verdict = "timeout" if run.fault.verdict == "timeout" else "failed"
    return _result(evaluator, task, "graded", verdict, run.fault.error or "Skipped", run.fault.log, each)


def _result(
    evaluator: Package,
    task: Task,
    status: Status,
    verdict: Verdict,
    reason: str,
    detail: str,
    tests: Sequence[Outcome] = (),
) -> Result:
    free = evaluator.manifest.floor_of(task) > 0
    whole = Outcome(task.instance, verdict, task.kind, free=free, reason=reason)
    return Result(task, status, evaluator.manifest.suite_hash, (whole, *tests), detail)
