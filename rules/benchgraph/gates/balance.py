"""The gates that judge a suite as a whole: no constant answer, no error message and no mass of errors carries it."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

from benchgraph.cases.case import FINDING, Case
from benchgraph.gates.fairness import template
from benchgraph.gates.rejection import Rejection

MAX_CASES = 6000
MAX_CONSTANT = 0.02
MAX_ERRORS = 0.30
MAX_TEMPLATE = 0.05 / 3
FEW_SUCCESSES = 100
"""A checker is silent when all is well, so it has fewer successful cases than this."""


def balance(cases: Sequence[Case], worth: Mapping[str, int], *, cleanroom: bool) -> tuple[list[Case], list[Rejection]]:
    """Drops the cases of least worth. Each drop shrinks the suite and so the quotas, hence the loop."""
    if sum(not (case.is_error or case.expected_exit_code) for case in cases) >= FEW_SUCCESSES:
        cases = [replace(c, behavior_category="error") if c.behavior_category == FINDING else c for c in cases]
    ranked = sorted(cases, key=lambda case: (-worth.get(case.id, 0), case.invocation.size, case.id))
    templates = {
        case.id: (case.expected_exit_code, template(case)) for case in cases if case.is_error or case.expected_exit_code
    }
    quotas: list[tuple[str, float, Callable[[Case], Hashable]]] = [
        ("one constant answer would pass more than 2% of the suite", MAX_CONSTANT, lambda case: case.answer),
        ("one error message would pass too much of the suite", MAX_TEMPLATE, lambda case: templates.get(case.id)),
        ("errors would be more than 30% of the suite", MAX_ERRORS, lambda case: case.is_error or None),
    ]
    dropped = {case.id: f"the suite has its {MAX_CASES} cases" for case in ranked[MAX_CASES:]}
    settled = -1
    while settled != len(dropped):
        settled = len(dropped)
        for scored_only in (False, True)[: 1 + cleanroom]:
            for reason, share, key in quotas:
                kept = [case for case in ranked if case.id not in dropped and (case.knowable or not scored_only)]
                limit, seen = max(share < MAX_ERRORS, int(share * len(kept))), Counter[Hashable]()
                for case in kept:
                    seen[group := key(case)] += 1
                    if group is not None and seen[group] > limit:
                        dropped[case.id] = reason
    rejections = [Rejection.of(case.invocation, "balance", dropped[case.id]) for case in cases if case.id in dropped]
    return [case for case in cases if case.id not in dropped], rejections


def best_constant(cases: Sequence[Case]) -> list[Case]:
    """The cases that the best constant answer passes."""
    answers = Counter(case.answer for case in cases).most_common(1)
    return [case for case in cases if case.answer == answers[0][0]]
