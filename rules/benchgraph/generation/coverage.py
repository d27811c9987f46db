"""The real coverage of a set of inputs, in first-party lines."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchgraph import languages, processes, trees
from benchgraph.cases.case import Invocation
from benchgraph.generation.subject import Subject
from benchgraph.languages.model import FileCoverage, Program
from benchgraph.sandbox import clock
from benchgraph.sandbox.model import Mount
from benchgraph.sandbox.session import Pool

DATA_FOLDER = "/coverage"


@dataclass(frozen=True)
class FileReport:
    lines: int
    covered: int
    gaps: tuple[tuple[int, int], ...]
    """Ranges of lines that no case ran."""


@dataclass(frozen=True)
class CoverageReport:
    line_coverage: float
    lines: int
    covered: int
    branch_coverage: float | None
    exclusions: tuple[str, ...]
    excluded_files: tuple[str, ...]
    files: dict[str, FileReport]


def measure(subject: Subject, invocations: Iterable[Invocation]) -> Mapping[str, FileCoverage]:
    """Every file of the program, first-party or not."""
    program = Program.open(subject.coverage)
    language = languages.language(program.launch.language)
    tracer = language.tracer(program, subject.isolation, lambda name: False)
    with trees.scratch() as data:
        if tracer.warm:
            with Pool(tracer.box) as pool:
                batches = processes.batches((given.command((), 30) for given in invocations), 32)
                for index, run in enumerate(run for runs in pool.map(tracer.run, batches) for run in runs):
                    for name, content in run.collected.items():
                        trees.write(data, f"{index}/{name}", content)
        else:
            box = program.box(subject.isolation, data=DATA_FOLDER).plus(Mount(data, DATA_FOLDER, True))
            with Pool(clock.at(box, clock.FROZEN)) as pool:
                for _ in pool.run_fresh(given.command(program.argv(), 30) for given in invocations):
                    pass
        return read(subject, program, data)


def read(subject: Subject, program: Program, data: Path) -> Mapping[str, FileCoverage]:
    language = languages.language(program.launch.language)
    return language.report(program, subject.isolation, data) if trees.files(data) else {}


def summarize(
    subject: Subject, files: Mapping[str, FileCoverage], before: CoverageReport | None = None
) -> CoverageReport:
    """With `before`, lines that it covered count too; branches cannot be joined that way, and are left out."""
    if before and not files:
        return before
    counts, reports = subject.counts(), {}
    own = {name: file for name, file in sorted(files.items()) if counts(name)}
    for name, file in own.items():
        missed = file.lines - file.covered
        if before and name in before.files:
            missed &= {line for first, last in before.files[name].gaps for line in range(first, last + 1)}
        runs = (list(run) for is_gap, run in groupby(sorted(file.lines), missed.__contains__) if is_gap)
        reports[name] = FileReport(len(file.lines), len(file.lines - missed), tuple((run[0], run[-1]) for run in runs))
    lines, covered = sum(each.lines for each in reports.values()), sum(each.covered for each in reports.values())
    branches, taken = sum(f.branches for f in own.values()), sum(f.branches_covered for f in own.values())
    excluded = tuple(name for name in sorted(files) if name not in own and not name.startswith("/"))
    share = taken / branches if branches and not before else None
    return CoverageReport(covered / max(lines, 1), lines, covered, share, subject.exclusions, excluded, reports)
