"""The accepted suite, from the cases of all iterations, with its final reports."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records, trees
from benchgraph.cases import render, store
from benchgraph.cases.case import Candidate, Case
from benchgraph.errors import CheckFailed
from benchgraph.gates import balance, measures, qc, repeatability
from benchgraph.gates.rejection import Rejection
from benchgraph.generation import coverage
from benchgraph.generation.coverage import CoverageReport
from benchgraph.generation.iteration import Earlier, SearchReport
from benchgraph.generation.subject import Subject
from benchgraph.generation.surface import Surface
from benchgraph.languages.model import Program
from benchgraph.packages import leaks
from benchgraph.reports.run_summary import RunSummary
from benchgraph.specs.origin import Origin
from benchgraph.specs.review import Decision

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    suite: Path
    pytest: Path
    coverage: Path
    reports: measures.Reports
    qc: tuple[Path, ...]
    summary: Path


def assemble(
    subject: Subject,
    origin: Origin,
    gold: Path,
    surface: Path,
    harvested: Path,
    upstream_coverage: Path | None,
    iterations: Sequence[Earlier],
    searches: Sequence[Path],
    decisions: Mapping[str, Decision],
    cleanroom: bool,
    out: Outputs,
) -> None:
    program = Program.open(gold)
    candidates = [each for files in iterations for each in store.read_candidates(files.candidates)]
    vetted = {
        case.id: (number, case) for number, files in enumerate(iterations) for case in store.read_cases(files.cases)
    }
    rejected = [
        (n, each) for n, files in enumerate(iterations) for each in records.read(files.rejected, list[Rejection])
    ]
    cases = [case for _, case in vetted.values()]
    out_of_suite = {
        case.id: ("review", "rejected in review.yml") for case in cases if decisions.get(case.id) == "reject"
    }
    known = {*vetted, *(each.test_id for _, each in rejected)}
    if stray := [key for key, decision in decisions.items() if decision == "reject" and key not in known]:
        log.warning("review.yml rejects %s, which is the id of no case. Check the spelling.", ", ".join(stray[:10]))
    if not cleanroom:
        shown = set(trees.files(subject.source)) - {*records.read(harvested, list[str]), *Surface.open(surface).docs}
        given_away = leaks.answered(
            leaks.contents(subject.source, sorted(shown)), (c for c in cases if c.provenance != "documented")
        )
        out_of_suite |= {key: ("leak", f"{name} holds its input and its output") for key, name in given_away.items()}
    failed = repeatability.failed(program, subject.isolation, cases)
    out_of_suite |= {case.id: ("determinism", "gold failed it on a later run") for case in cases if case.id in failed}
    sound = [case for case in cases if case.id not in out_of_suite]
    cases, unbalanced = balance.balance(sound, _worth(candidates, sound), cleanroom=cleanroom)
    late = [Rejection.of(vetted[key][1].invocation, *why) for key, why in out_of_suite.items()] + unbalanced
    rejected += [(vetted[each.test_id][0], each) for each in late]
    gates = Counter(each.gate for _, each in rejected)
    dropped = sum((Counter(records.read(path, SearchReport).dropped_by_rule) for path in searches), Counter[str]())
    scored = [case for case in cases if case.knowable or not cleanroom]
    if not scored:
        cause = f"the suite is empty; rejected by gates: {dict(gates) or 'none'}; dropped by rules: {dict(dropped) or 'none'}"
        raise CheckFailed(
            cause, "Give the search a start: document an example, or set benchmark_commands or upstream_tests."
        )
    store.write_cases(out.suite, subject.name, cases)
    render.write_pytest(out.pytest, "suite.json", program.launch.name)
    covered = coverage.summarize(subject, coverage.measure(subject, (case.invocation for case in cases)))
    if not covered.lines:
        raise CheckFailed(
            "coverage counts no first-party line",
            f"Check coverage_exclude. Left out: {', '.join(covered.excluded_files[:10])}",
        )
    records.write(out.coverage, covered)
    quality = measures.write(cases, candidates, [each for _, each in rejected], covered.line_coverage, out.reports)
    summary = RunSummary(
        subject.name,
        repo_url=origin.git if origin.git and not origin.git.startswith("/") else origin.url,
        commit_sha=origin.commit,
        language=program.launch.language,
        build_system=program.launch.build_system,
        generated_tests=len(cases),
        gold_pass_rate=1 - len(failed) / len(vetted),
        dummy_pass_rate=len(balance.best_constant(scored)) / len(scored),
        deterministic_pass_rate=1 - gates["determinism"] / (len(vetted) - len(failed) + gates["determinism"]),
        line_coverage=covered.line_coverage,
        branch_coverage=covered.branch_coverage,
        upstream_line_coverage=records.read(upstream_coverage, CoverageReport).line_coverage
        if upstream_coverage
        else None,
        coverage_by_iteration=tuple(records.read(files.coverage, CoverageReport).line_coverage for files in iterations),
        coverage_exclusions=subject.exclusions,
        error_share=quality.error_share,
        redundancy_score=quality.redundancy_score,
        final_score=quality.final_score,
        qc_queue_size=qc.write((qc.of_rejection(each, number) for number, each in rejected), decisions, out.qc),
        by_provenance=dict(Counter(case.provenance for case in cases)),
        by_fairness=dict(
            Counter(
                case.fairness if case.wording_documented or case.fairness == "source-only" else "undocumented wording"
                for case in cases
            )
        ),
        rejected_by_gate=dict(gates),
        dropped_by_rule=dict(dropped),
        limitations=_weaknesses(covered, gates, len(scored)),
        next_steps=("Raise iterations, or name the program's own tests as upstream_tests.",)
        * (covered.line_coverage < 0.9),
    )
    records.write(out.summary, summary)
    log.info("%d cases cover %.1f%% of %d first-party lines", len(cases), 100 * covered.line_coverage, covered.lines)


def _worth(candidates: Sequence[Candidate], cases: Sequence[Case]) -> dict[str, int]:
    """A branch that only this case is known to reach outweighs a case written by a person, and that a new count."""
    features = {each.invocation.id: each.features for each in candidates}
    reached: set[int] = set()
    worth = {}
    for case in sorted(cases, key=lambda case: case.is_error):
        own = {feature >> 2 for feature in features.get(case.id, ())} - reached
        reached |= own
        worth[case.id] = 4 * len(own) + 2 * (case.provenance != "generated") + bool(features.get(case.id))
    return worth


def _weaknesses(covered: CoverageReport, gates: Counter[str], scored: int) -> tuple[str, ...]:
    missed = sorted(((file.lines - file.covered, name) for name, file in covered.files.items()), reverse=True)
    worst = ", ".join(f"{name} ({count})" for count, name in missed[:5] if count)
    notes = {
        f"No case runs {covered.lines - covered.covered} of {covered.lines} lines; most are in {worst}.": bool(worst),
        f"Gold crashes or has undefined behaviour on {gates['crash']} inputs; see the QC queue.": gates["crash"] > 0,
        f"{gates['determinism']} inputs give answers that vary, so that behaviour is not tested.": gates["determinism"]
        > 0,
        f"Only {scored} cases are scored, so one case is more than 2% of the suite.": scored < 50,
    }
    return tuple(note for note, applies in notes.items() if applies)
