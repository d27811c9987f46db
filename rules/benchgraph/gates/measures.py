"""Figures about a set of cases: lint, repeatability, dummies, corrupted outputs, redundancy and the reward's shape."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records
from benchgraph.cases.case import Candidate, Case
from benchgraph.cases.compare import differences
from benchgraph.gates import balance, lint
from benchgraph.gates.rejection import Rejection
from benchgraph.sandbox.model import Completed

NAMES = ("lint", "determinism", "dummy", "mutation_lite", "redundancy", "suite_quality", "reward_shape")

Reports = dict[str, Path]
"""A file for each of `NAMES`."""


@dataclass(frozen=True)
class Quality:
    generated_tests: int
    line_coverage: float
    dummy_pass_rate: float
    error_share: float
    redundancy_score: float
    mutation_lite_kill_rate: float
    final_score: float
    """The coverage, less what a constant answer passes and what a corrupted output gets by with."""


def write(
    cases: Sequence[Case], candidates: Sequence[Candidate], rejected: Sequence[Rejection], coverage: float, out: Reports
) -> Quality:
    total, gates = max(1, len(cases)), Counter(each.gate for each in rejected)
    floor = len(balance.best_constant(cases)) / total
    tried, survived = Counter[str](), Counter[str]()
    for case in cases:
        for name, run in _corruptions(case):
            tried[name] += 1
            survived[name] += not differences(case, run)
    killed = 1 - survived.total() / max(1, tried.total())
    first = {each.invocation.id for each in candidates if each.features}
    answers = Counter(case.answer for case in cases)
    redundant = [case.id for case in cases if case.id not in first and answers[case.answer] > 1]
    errors = sum(case.is_error for case in cases) / total
    quality = Quality(
        len(cases), coverage, floor, errors, len(redundant) / total, killed, coverage * (1 - floor) * killed
    )
    categories = Counter(case.behavior_category for case in cases)
    reports = {
        "lint": {"tests": len(cases), "findings": [finding for case in cases for finding in lint.of_case(case)]},
        "determinism": {
            "accepted": len(cases),
            "rejected": {gate: gates[gate] for gate in ("determinism", "crash", "hang")},
        },
        "dummy": {"rejected": gates["dummy"], "best_constant_pass_rate": floor},
        "mutation_lite": {"kill_rate": killed, "corrupted": dict(tried), "survived": dict(survived)},
        "redundancy": {"redundancy_score": quality.redundancy_score, "redundant_tests": redundant},
        "suite_quality": quality,
        "reward_shape": {"floor": floor, "cases": dict(categories), "category_weight": 1 / max(1, len(categories))},
    }
    for name, report in reports.items():
        records.write(out[name], report)
    return quality


def _corruptions(case: Case) -> Iterator[tuple[str, Completed]]:
    stdout, stderr = case.expected_stdout.exact or b"", case.expected_stderr.exact or b""
    right = Completed(case.expected_exit_code, stdout, stderr, files=case.expected_files)
    wrong = {
        "exit code": right._replace(exit_code=right.exit_code ^ 1),
        "empty stdout": right._replace(stdout=b""),
        "last line lost": right._replace(stdout=b"".join(stdout.splitlines(keepends=True)[:-1])),
        "one byte": right._replace(stdout=bytes([stdout[0] ^ 1]) + stdout[1:] if stdout else b""),
        "extra line": right._replace(stdout=stdout + b"\n"),
        "streams swapped": right._replace(stdout=stderr, stderr=stdout),
        "files lost": right._replace(files={}),
    }
    return ((name, run) for name, run in wrong.items() if run != right)
