"""A case for people and for plain pytest."""

import difflib
import shlex
from pathlib import Path

from benchgraph.cases.case import Case, Invocation
from benchgraph.sandbox.model import Completed

_DIFF_CHARACTERS = 1200
_PRINTF = {**{byte: f"\\{byte:03o}" for byte in (*range(32), *range(127, 256), 39)}, 10: "\\n", 37: "%%", 92: "\\\\"}


def write_pytest(path: Path, cases_file: str, program: str) -> None:
    """The cases stay data, in the JSON file beside it."""
    template = Path(__file__).with_name("pytest_template.txt").read_text().replace("CASES_FILE", cases_file)
    path.write_text(template.replace("PROGRAM_NAME", ascii(program.encode())))


def command_line(invocation: Invocation, program: str) -> str:
    """A shell command that gives a program this input, for an empty folder."""

    def printed(content: bytes) -> str:
        return f"printf -- '{content.decode('latin-1').translate(_PRINTF)}'"

    files = invocation.fixture_files
    folders = sorted({f"./{name.rpartition('/')[0]}" for name in files if "/" in name})
    steps = [shlex.join(("mkdir", "-p", *folders))] * bool(folders)
    steps += [f"{printed(content)} > {shlex.quote(name)}" for name, content in files.items()]
    settings = ["env", *(f"{name}={value}" for name, value in invocation.env.items())] * bool(invocation.env)
    return " && ".join((*steps, f"{printed(invocation.stdin)} | {shlex.join((*settings, program, *invocation.args))}"))


def diff(case: Case, run: Completed) -> str:
    """Bounded, and without control characters."""
    lines = [f"exit code: expected {case.expected_exit_code}, got {run.exit_code}"] * (
        run.exit_code != case.expected_exit_code
    )
    streams = {"stdout": (case.expected_stdout.exact, run.stdout), "stderr": (case.expected_stderr.exact, run.stderr)}
    streams |= {
        f"file {n}": (case.expected_files.get(n), run.files.get(n, b""))
        for n in sorted({*case.expected_files, *run.files})[:5]
    }
    for name, (expected, actual) in streams.items():
        if expected != actual:
            pairs = zip(expected or b"", actual, strict=False)
            start = max(
                0, next((at for at, (a, b) in enumerate(pairs) if a != b), min(len(expected or b""), len(actual))) - 200
            )
            old, new = (_lines(text[start : start + 800]) for text in (expected or b"", actual))
            changes = list(difflib.unified_diff(old, new, n=2, lineterm=""))[3:]
            lines += [f"--- expected {name}", f"+++ actual {name}", *changes]
    return "\n".join(lines)[:_DIFF_CHARACTERS]


def visible(text: str) -> str:
    """Text that cannot drive a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def _lines(content: bytes) -> list[str]:
    *whole, rest = visible(content.decode(errors="backslashreplace")).split("\n")
    return whole + [f"{rest}  (no newline)"] * bool(rest)
