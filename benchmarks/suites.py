"""How far generated suites can be trusted: gold run again and again, gold built elsewhere, and programs that do no work.

Run it in a workspace where the benchmarks are built: python suites.py NAME...
"""

import re
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from measuring import BIN, cost, workspace
from tabulate import tabulate

from benchgraph import records, trees
from benchgraph.cases import store
from benchgraph.cases.case import Case
from benchgraph.gates.repeatability import failed
from benchgraph.languages.model import Launch, Program
from benchgraph.reports.run_summary import RunSummary
from benchgraph.sandbox.model import Isolation

REPEATS = 20
DUMMIES = (
    "exit 0",
    "exit 1",
    "exec cat",
    'echo "$@"',
    'exec cat "$@"',
    'echo "Usage: $0 [OPTIONS]"',
    "echo error >&2; exit 1",
)

Message = tuple[int, bytes, bytes]


def passed_by_dummies(name: str, cases: Sequence[Case]) -> int:
    with trees.scratch() as empty:
        dummies = (Program(empty, Launch(name, ("sh", "-c", script, name))) for script in DUMMIES)
        return len(cases) - len(set.intersection(*(failed(dummy, Isolation(), cases) for dummy in dummies)))


def passed_by_messages(cases: Sequence[Case]) -> int:
    """The most that a script with the three commonest messages can pass: it always picks the right message and words."""

    def words(case: Case) -> bytes:
        parts = {part.encode() for arg in case.invocation.args for part in (arg, *arg.split("=", 1), arg.lstrip("-"))}
        return b"|".join(map(re.escape, sorted(parts - {b""}, key=len, reverse=True))) or b"(?!)"

    def answer(case: Case) -> Message:
        return case.expected_exit_code, case.expected_stdout.exact or b"", case.expected_stderr.exact or b""

    def blanked(case: Case) -> Message:
        code, *streams = answer(case)
        out, err = (re.sub(rb"(?<!\w)(?:%s)(?!\w)" % words(case), b"\0", text) for text in streams)
        return code, out, err

    def fits(message: Message, case: Case) -> bool:
        (code, *streams), filling = answer(case), b"(?:%s)" % words(case)
        patterns = (filling.join(map(re.escape, text.split(b"\0"))) for text in message[1:])
        return code == message[0] and all(map(re.fullmatch, patterns, streams))

    errors = [case for case in cases if case.is_error or case.expected_exit_code]
    commonest = [message for message, _ in Counter(map(blanked, errors)).most_common(3)]
    return sum(any(fits(message, case) for message in commonest) for case in errors)


def row(name: str) -> tuple[object, ...]:
    built = Path("artifacts", name).absolute()
    cases, gold = list(store.read_cases(built / "generated_tests/suite.json")), Program.open(built / "gold")
    summary = records.read(built / "search/suite_summary.json", RunSummary)
    failures = Counter(key for _ in range(REPEATS) for key in failed(gold, Isolation(), cases))
    with workspace() as other:
        shutil.copytree(f"dataset/{name}", other / "dataset" / name)
        cost([BIN / "benchgraph", f"gold:{name}"], other)
        moved = failed(Program.open(other / "artifacts" / name / "gold"), Isolation(), cases)
    print(name, "gold failed:", dict(failures), sorted(moved), file=sys.stderr)
    dummies, messages = passed_by_dummies(gold.launch.name, cases), passed_by_messages(cases) / len(cases)
    return name, len(cases), f"{summary.line_coverage:.1%}", failures.total(), len(moved), dummies, f"{messages:.1%}"


HEADERS = ("Benchmark", "Cases", "Covered", f"Gold fails in {REPEATS}", "Rebuilt", "Dummies pass", "Messages pass")
print(tabulate(map(row, sys.argv[1:]), HEADERS, "github"))
