"""Running a program on an evaluator package's generated cases."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import tee

from benchgraph import records
from benchgraph.cases import render, store
from benchgraph.cases.case import Case, Invocation
from benchgraph.cases.compare import differences
from benchgraph.grading.result import Outcome, Verdict
from benchgraph.languages.model import Program
from benchgraph.packages.manifest import Package
from benchgraph.sandbox.model import Box, Completed
from benchgraph.sandbox.session import Pool, Session

FOLDER = "hidden_tests"
SUITE = f"{FOLDER}/suite.json"
SCORING = f"{FOLDER}/scoring.json"

_DIFFS = 500
"""Failures after these have a reason, but no diff."""


@dataclass(frozen=True)
class Scoring:
    cleanroom: bool
    free: tuple[str, ...]
    """The cases that the best constant answer passes."""
    timed: tuple[Invocation, ...]
    min_seconds: float = 3
    gold_multiple: float = 20


def cases(evaluator: Package) -> Iterator[Case]:
    return store.read_cases(evaluator.root / SUITE) if (evaluator.root / SUITE).exists() else iter(())


def missing(evaluator: Package) -> list[Outcome]:
    if not (evaluator.root / SUITE).exists():
        return []
    scoring = records.read(evaluator.root / SCORING, Scoring)
    return [_outcome(case, scoring, "missing") for case in cases(evaluator)]


def run(evaluator: Package, program: Program, box: Box, shown_as: str) -> tuple[list[Outcome], dict[str, float]]:
    """The outcomes and the metrics. Expected outputs stay in this process."""
    if not (evaluator.root / SUITE).exists():
        return [], {}
    scoring, gold = records.read(evaluator.root / SCORING, Scoring), Program.open(evaluator.root / "gold")
    outcomes, failures, lenient, argv = list[Outcome](), 0, 0, program.argv()
    to_run, to_judge = tee(cases(evaluator))
    box = replace(box, alias=(program.path(), gold.launch.name))
    with Pool(box) as pool, Pool(gold.box(box.isolation)) as golds:
        runs = pool.run_fresh((case.invocation.command(argv, scoring.min_seconds) for case in to_run), 16)
        for case, done in zip(to_judge, runs, strict=True):
            if done.timed_out:
                with golds.session() as one, pool.session() as other:
                    limit = scoring.gold_multiple * _once(one, gold, case.invocation, case.timeout_seconds).seconds
                    done = _once(other, program, case.invocation, limit) if limit > scoring.min_seconds else done
            wrong = differences(case, done, wording=case.wording_documented or not scoring.cleanroom)
            if case.knowable or not scoring.cleanroom:
                lenient += not wrong or not differences(case, done, wording=False)
            failures += bool(wrong)
            shown = (
                (render.diff(case, done), render.command_line(case.invocation, shown_as))
                if wrong and failures <= _DIFFS
                else ("", "")
            )
            verdict: Verdict = "timeout" if done.timed_out else "failed" if wrong else "passed"
            outcomes.append(_outcome(case, scoring, verdict, round(done.seconds, 4), ", ".join(wrong), *shown))
        metrics = {"pass_rate_ignoring_stderr_wording": lenient / sum(outcome.scored for outcome in outcomes)}
        if scoring.timed:
            metrics["timed_commands"] = len(scoring.timed)
            if all(outcome.verdict == "passed" for outcome in outcomes if outcome.scored):
                with golds.session() as one, pool.session() as other:
                    metrics["efficiency"] = _efficiency((one, gold), (other, program), scoring.timed)
    return outcomes, metrics


def _once(session: Session, program: Program, invocation: Invocation, timeout: float) -> Completed:
    return session.run_fresh([invocation.command(program.argv(), timeout)])[0]


def _efficiency(
    gold: tuple[Session, Program], candidate: tuple[Session, Program], timed: tuple[Invocation, ...]
) -> float:
    """Gold's time over the candidate's, each the best of five. Both get 10 ms, so that jitter at the start is no gain."""
    totals = [0.0, 0.0]
    for invocation in timed:
        pairs = [[_once(*side, invocation, 60) for side in (gold, candidate)] for _ in range(5)]
        if len({ours.stdout for ours, _ in pairs}) == 1 and any(ours[:2] != theirs[:2] for ours, theirs in pairs):
            return 0.75
        totals = [total + 0.01 + min(pair[side].seconds for pair in pairs) for side, total in enumerate(totals)]
    return round(min(1.25, max(0.75, totals[0] / totals[1])), 2)


def _outcome(
    case: Case,
    scoring: Scoring,
    verdict: Verdict,
    seconds: float = 0,
    reason: str = "",
    output: str = "",
    reproduce: str = "",
) -> Outcome:
    scored = case.knowable or not scoring.cleanroom
    group = "generated" if scored else "source-only" if case.fairness == "source-only" else "undocumented-wording"
    free = case.id in scoring.free
    return Outcome(
        case.id,
        verdict,
        group,
        scored,
        free,
        case.behavior_category,
        case.provenance,
        seconds,
        reason,
        output,
        reproduce,
    )
