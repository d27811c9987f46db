"""From an iteration's candidates to cases: gold answers each, and the gates that judge one case at a time run."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.cases import render, store
from benchgraph.cases.case import FINDING, Candidate, Case, Expected
from benchgraph.gates import measures, repeatability
from benchgraph.gates.dummies import crash, passing_dummy
from benchgraph.gates.fairness import Labeller
from benchgraph.gates.rejection import Rejection
from benchgraph.generation import coverage
from benchgraph.generation.coverage import CoverageReport
from benchgraph.generation.subject import Rules, Subject
from benchgraph.generation.surface import Surface
from benchgraph.languages.model import Program
from benchgraph.packages import leaks
from benchgraph.sandbox import session
from benchgraph.sandbox.model import Completed

log = logging.getLogger(__name__)

_GOLD_SECONDS = 2
_DATE_FORMS = ("%Y-%m-%d", "%Y%m%d", "%b %e %Y", "%d %b %Y", "%B %d, %Y", "%m/%d/%y")
_BUILD_DATE = re.compile("|".join(time.strftime(form, time.gmtime(trees.EPOCH)) for form in _DATE_FORMS).encode())
_MACHINE = re.compile(rb"/program/|/\.benchgraph/")


@dataclass(frozen=True)
class Outputs:
    cases: Path
    pytest: Path
    rejected: Path
    coverage: Path
    reports: measures.Reports


def vet(
    subject: Subject,
    gold: Path,
    twin: Path,
    surface: Path,
    rules: Rules,
    candidates: Path,
    before: Path | None,
    name: str,
    out: Outputs,
) -> None:
    """`before` is the last iteration's coverage report, and `name` the file that the cases end up in."""
    program, public = Program.open(gold), Surface.open(surface)
    proposed = list(store.read_candidates(candidates))
    commands = (each.invocation.command(program.argv(), _GOLD_SECONDS) for each in proposed)
    answers = zip(proposed, session.run_fresh(program.box(subject.isolation), commands), strict=True)
    judged = [_judged(candidate, run, public) for candidate, run in answers]
    rejected = {each.test_id: each for each in judged if isinstance(each, Rejection)}
    cases = [each for each in judged if isinstance(each, Case)]
    rejected |= repeatability.unstable(program, twin, subject.isolation, cases)
    cases = list(_labelled(subject, program, public, rules, [case for case in cases if case.id not in rejected]))
    store.write_cases(out.cases, subject.name, cases)
    render.write_pytest(out.pytest, name, program.launch.name)
    records.write(out.rejected, list(rejected.values()))
    measured = coverage.measure(subject, (case.invocation for case in cases))
    report = coverage.summarize(subject, measured, records.read(before, CoverageReport) if before else None)
    records.write(out.coverage, report)
    measures.write(cases, proposed, list(rejected.values()), report.line_coverage, out.reports)
    log.info(
        "%d cases pass the gates, %d do not; %.1f%% of lines so far",
        len(cases),
        len(rejected),
        100 * report.line_coverage,
    )


def _judged(candidate: Candidate, run: Completed, surface: Surface) -> Case | Rejection:
    given, said = candidate.invocation, b"".join((run.stdout, run.stderr, *run.files.values()))
    if run.timed_out or run.truncated or (candidate.behavior_category == "costly" and candidate.optional):
        return Rejection.of(given, "hang", "gold runs too long or prints too much")
    if fault := crash(run):
        return Rejection.of(given, "crash", fault)
    if dummy := passing_dummy(given, run):
        return Rejection.of(given, "dummy", f"the dummy '{dummy}' passes")
    if _BUILD_DATE.search(said) or _MACHINE.search(said):
        return Rejection.of(given, "determinism", "the answer holds the build's date or folder")
    stdout, stderr = Expected(run.stdout), Expected(run.stderr)
    origin = (candidate.provenance, candidate.source, candidate.source_path)
    return Case(given, run.exit_code, stdout, stderr, run.files, *origin, FINDING * surface.is_finding(run))


def _labelled(subject: Subject, gold: Program, surface: Surface, rules: Rules, cases: list[Case]) -> Iterator[Case]:
    """A case whose answer the docs give is a documented one, wherever its input came from."""
    if not cases:
        return
    public = (*leaks.contents(subject.source, surface.docs), ("help", surface.transcript.encode()))
    in_docs = leaks.answered(public, (case for case in cases if case.provenance != "documented"))
    cases = [replace(c, provenance="documented", source_path=in_docs[c.id]) if c.id in in_docs else c for c in cases]

    def passed(trials: Sequence[Case]) -> set[str]:
        allowed = [case for case in trials if not rules.refusal(surface.program, case.invocation)]
        return {case.id for case in allowed} - repeatability.failed(gold, subject.isolation, allowed)

    yield from Labeller(subject, surface).label(cases, passed)
