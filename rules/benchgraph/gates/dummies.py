"""Programs that do no work. Each test below stands for a family of them, whatever their exit code or wording."""

import re

from benchgraph.cases.case import Invocation
from benchgraph.sandbox.model import Completed

DUMMIES = ("silent", "usage line", "echo of input", "constant error")

_USAGE_LINE = re.compile(rb"usage\b[^\n]*", re.IGNORECASE)
_BARE_ERROR = re.compile(
    rb"(\S+: )?(error|fail(ed|ure)?|not implemented|unimplemented|(invalid|bad|unknown) (input|usage|arguments?))\W*",
    re.IGNORECASE,
)
_CRASH = re.compile(
    rb"^Traceback \(most recent call last\)|^goroutine \d+ \[|^Exception in thread|panicked at|^\tat [\w.$/]+\("
    rb"|AddressSanitizer: [\w-]+",
    re.MULTILINE,
)


def passing_dummy(invocation: Invocation, run: Completed) -> str | None:
    """The dummy that would give gold's answer to this input, if there is one."""
    if run.files:
        return None
    said = (run.stdout + run.stderr).strip()
    if not said:
        return "silent"
    if _USAGE_LINE.fullmatch(said):
        return "usage line"
    if run.exit_code == 0 and not run.stderr and said in _echoes(invocation):
        return "echo of input"
    if run.exit_code != 0 and _BARE_ERROR.fullmatch(said):
        return "constant error"
    return None


def is_error(run: Completed) -> bool:
    """A failing exit code, or nothing but a message on stderr."""
    return run.exit_code != 0 or not (run.stdout or run.files)


def _echoes(invocation: Invocation) -> set[bytes]:
    args = [arg.encode() for arg in invocation.args]
    files = invocation.fixture_files
    named = b"".join(files.get(arg, b"") for arg in invocation.args)
    echoes = (invocation.stdin, named, b" ".join(args), b"\n".join(args), *args[-1:], *files.values())
    return {echo.strip() for echo in echoes}


def crash(run: Completed) -> str | None:
    """What shows that a run ended in a fault of the program and not in an answer."""
    if run.exit_code < 0:
        return f"signal {-run.exit_code}"
    found = _CRASH.search(run.stderr) if run.exit_code else None
    return found[0].decode().strip() if found else None
