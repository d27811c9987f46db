"""Mutation testing: how many small faults in the source the suite notices, beside the program's own tests."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchgraph import languages, processes, records
from benchgraph.cases import store
from benchgraph.cases.case import Case
from benchgraph.cases.compare import differences
from benchgraph.errors import BuildFailed, CheckFailed
from benchgraph.gates import qc
from benchgraph.generation import coverage, upstream_coverage
from benchgraph.generation.faults import Fault, faults
from benchgraph.generation.subject import Subject
from benchgraph.languages import gold
from benchgraph.languages.model import Program, Recipe
from benchgraph.sandbox.session import Pool
from benchgraph.specs.review import Decision

log = logging.getLogger(__name__)

_GROUPS = 48
"""Which cases reach a line is measured for this many groups of cases."""


@dataclass(frozen=True)
class Sample:
    seed: int
    size: int


@dataclass(frozen=True)
class Mutant:
    id: str
    file: str
    line: int
    change: str
    reaching_cases: int
    killed_by: str | None
    killed_by_upstream: bool | None


@dataclass(frozen=True)
class MutationReport:
    kill_rate: float
    upstream_kill_rate: float | None
    mutants: tuple[Mutant, ...]


def measure(
    subject: Subject,
    recipe: Recipe,
    suite: Path,
    upstream: str | None,
    sample: Sample,
    decisions: Mapping[str, Decision],
    out: Path,
    queue: Sequence[Path],
) -> None:
    cases = list(store.read_cases(suite))
    groups = list(processes.batches(cases, -(-len(cases) // _GROUPS)))
    reach = [coverage.measure(subject, (case.invocation for case in group)) for group in groups]
    suffixes = languages.language(Program.open(subject.coverage).launch.language).SUFFIXES
    names = [name for name in sorted(filter(subject.counts(), reach[0])) if name.endswith(suffixes)]
    possible = [
        f
        for name in names
        for f in faults(name, (subject.source / name).read_bytes())
        if f.line in reach[0][name].lines
    ]
    Random(sample.seed).shuffle(possible)
    mutants: list[Mutant] = []
    with gold.site_for(recipe, subject.source) as site:
        program = gold.build_in(site, "gold")
        assert program
        baseline = upstream_coverage.run_tests(site, program, upstream, 3600) if upstream else None
        if baseline and not baseline.ok:
            raise CheckFailed(
                f"upstream_test_command fails without a mutant:\n{baseline.tail()}", "Correct it in the profile."
            )
        for fault in possible:
            if len(mutants) == sample.size:
                break
            path, original = site.tree / fault.file, (subject.source / fault.file).read_bytes()
            reaching = [
                c
                for group, files in zip(groups, reach, strict=True)
                if fault.line in files[fault.file].covered
                for c in group
            ]
            try:
                path.write_bytes(fault.applied(original))
                gold.build_in(site, "gold")
                killer = _first_failure(program, subject, reaching)
                own = (
                    baseline
                    and upstream
                    and not upstream_coverage.run_tests(site, program, upstream, 10 + 2 * baseline.seconds).ok
                )
                mutants.append(_mutant(fault, len(reaching), killer, bool(own) if baseline else None))
                log.info("%d of %d: %s", len(mutants), sample.size, "killed" if killer else "survived")
            except BuildFailed:
                log.debug("%s does not compile, so it is no mutant", fault)
            finally:
                path.write_bytes(original)
    if not mutants:
        raise CheckFailed("no mutant of the source compiles", "Check coverage_exclude.")
    theirs = sum(bool(each.killed_by_upstream) for each in mutants) / len(mutants) if upstream else None
    report = MutationReport(sum(bool(each.killed_by) for each in mutants) / len(mutants), theirs, tuple(mutants))
    records.write(out, report)
    advice = "Add an input that tells it from gold, or accept it in review.yml as equivalent."
    survivors = (each for each in mutants if not each.killed_by)
    qc.write(
        (qc.Item(m.id, "mutant", "medium", m.change, f"{m.file}:{m.line}", advice, None) for m in survivors),
        decisions,
        queue,
    )
    log.warning(
        "the suite kills %.0f%% of %d mutants%s",
        100 * report.kill_rate,
        len(mutants),
        f"; upstream's tests {theirs:.0%}" if upstream else "",
    )


def _first_failure(program: Program, subject: Subject, cases: Sequence[Case]) -> str | None:
    commands = (case.invocation.command(program.argv(), 3) for case in cases)
    with Pool(program.box(subject.isolation)) as pool, closing(pool.run_fresh(commands, 2)) as runs:
        return next((case.id for case, run in zip(cases, runs, strict=True) if differences(case, run)), None)


def _mutant(fault: Fault, reaching: int, killer: str | None, upstream: bool | None) -> Mutant:
    change = f"{fault.original} becomes {fault.replacement}"
    return Mutant(records.digest(fault)[:16], fault.file, fault.line, change, reaching, killer, upstream)
