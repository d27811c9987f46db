"""The one comparison that gates and grading share."""

import re

from benchgraph.cases.case import Case, Expected
from benchgraph.sandbox.model import Completed


def holds(expected: Expected, actual: bytes) -> bool:
    return (
        (expected.exact is None or expected.exact == actual)
        and all(part in actual for part in expected.contains)
        and all(re.search(pattern.encode(), actual) for pattern in expected.regex)
    )


def differences(case: Case, run: Completed, *, wording: bool = True) -> tuple[str, ...]:
    """What a run got wrong; empty for a pass. Without `wording`, any text on stderr stands for gold's text."""
    if run.timed_out:
        return ("timeout",)
    speaks = bool(case.expected_stderr.exact)
    checks = {
        "output limit": not run.truncated,
        "exit code": run.exit_code == case.expected_exit_code,
        "stdout": holds(case.expected_stdout, run.stdout),
        "stderr": holds(case.expected_stderr, run.stderr) if wording or not speaks else bool(run.stderr),
        "files": run.files == case.expected_files,
    }
    return tuple(name for name, right in checks.items() if not right)
