"""One iteration of generation. The first takes the docs and the upstream inputs; each later one searches on."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import cast

from benchgraph import languages, records, trees
from benchgraph.cases import store
from benchgraph.cases.case import Candidate, Invocation
from benchgraph.generation import proposals, vocabulary
from benchgraph.generation.coverage import CoverageReport
from benchgraph.generation.mutation import Mutator, put
from benchgraph.generation.search import Search, Status
from benchgraph.generation.subject import Rules, Subject
from benchgraph.generation.surface import Surface
from benchgraph.languages.model import Language, Program
from benchgraph.sandbox import clock
from benchgraph.sandbox.model import Limits
from benchgraph.sandbox.session import Pool

log = logging.getLogger(__name__)

_SMALL_BYTES = 1000
_FIRST_SUITE = 120
"""Cases that work. A floor of 2% needs at least 50."""


@dataclass(frozen=True)
class Budget:
    seed: int
    runs: int | None
    coverage_target: float | None
    min_coverage_delta: float | None


@dataclass(frozen=True)
class Earlier:
    """The files of an iteration before this one."""

    candidates: Path
    cases: Path
    rejected: Path
    coverage: Path


@dataclass(frozen=True)
class SearchReport:
    iteration: int
    runs: dict[str, int]
    dropped_by_rule: dict[str, int]
    candidates: int
    stopped: str = ""


def iterate(
    subject: Subject,
    surface: Path,
    rules: Rules,
    budget: Budget,
    seeds: Sequence[Path],
    commands: Sequence[tuple[str, ...]],
    earlier: Sequence[Earlier],
    model: proposals.Backend | None,
    out: Path,
    report: Path,
) -> None:
    number, public = len(earlier), Surface.open(surface)
    if stopped := _stop_reason(budget, earlier):
        store.write_candidates(out, [])
        records.write(report, SearchReport(number, {}, {}, 0, stopped))
        return
    program = Program.open(subject.coverage)
    language = languages.language(program.launch.language)
    tracer = language.tracer(program, subject.isolation, subject.counts())
    box = replace(tracer.box, limits=Limits(memory_bytes=2 << 30, output_bytes=256 << 10, scratch_bytes=64 << 20))
    if "java" not in box.toolchains:
        box = clock.at(box, clock.FROZEN)
    mutator = Mutator(vocabulary.gather(subject, public), Random(f"{budget.seed} {number}"))
    runs = _default_runs(subject, language) if budget.runs is None else budget.runs
    with Pool(box) as pool:
        search = Search(public.program, tracer, pool, rules, mutator, 1 if tracer.warm else 0.25)
        for each in earlier:
            _inherit(search, each)
        if model:
            search.offer(
                proposals.propose(model, subject.name, public, [(e.cases, e.rejected, e.coverage) for e in earlier])
            )
        if number == 0:
            search.offer(Candidate(Invocation(args), "generated", "profile") for args in commands)
            _first(search, [candidate for path in seeds for candidate in store.read_candidates(path)], runs)
        else:
            search.offer(_new_words(search, runs // 4))
            search.mutate(max(0, runs - search.counts.total()))
    kept = [*search.kept, *_filling(search, max(_FIRST_SUITE // (1 + bool(number)), runs // 12))]
    store.write_candidates(out, kept)
    records.write(report, SearchReport(number, dict(search.counts), dict(search.refused), len(kept)))
    log.info("kept %d of %d inputs", len(kept), search.counts.total())


def _stop_reason(budget: Budget, earlier: Sequence[Earlier]) -> str:
    reached = [records.read(each.coverage, CoverageReport).line_coverage for each in earlier[-2:]]
    if reached and budget.coverage_target is not None and reached[-1] >= budget.coverage_target:
        return "coverage_target is reached"
    if (
        len(reached) > 1
        and budget.min_coverage_delta is not None
        and reached[1] - reached[0] < budget.min_coverage_delta
    ):
        return "the last iteration added less than min_coverage_delta"
    return ""


def _default_runs(subject: Subject, language: Language) -> int:
    names = [name for name in filter(subject.counts(), trees.files(subject.source)) if name.endswith(language.SUFFIXES)]
    lines = sum((subject.source / name).read_bytes().count(b"\n") for name in names)
    return max(300, language.RUNS * min(lines, 5000) // 5000)


def _inherit(search: Search, earlier: Earlier) -> None:
    """What a rejected case reached counts as not yet reached."""
    accepted = {case.id for case in store.read_cases(earlier.cases)}
    for candidate in store.read_candidates(earlier.candidates):
        if candidate.invocation.id in accepted or candidate.behavior_category in ("dummy", "crash"):
            search.inherit(candidate, cast(Status, candidate.behavior_category))
        else:
            search.exclude(candidate.invocation.id)


def _first(search: Search, seeds: list[Candidate], runs: int) -> None:
    samples = [seed for seed in seeds if seed.source == "sample"]
    search.offer(seed for seed in seeds if seed.source != "sample")
    shapes = _shapes(search, samples)
    small = [each for each in samples if each.invocation.size < _SMALL_BYTES]
    for index, shape in enumerate(shapes[:8]):
        chosen = samples if index == 0 else search.random.sample(small, min(len(small), 30))
        search.offer(replace(each, invocation=_fed(shape, each)) for each in chosen[: max(runs, 300)])
    ranked = sorted(search.working, key=lambda given: (not given.stdin and not given.fixture_files, given.size > 500))
    bases = [given for given in ranked[:300] if given.size < _SMALL_BYTES] or ranked[:10]
    search.offer(map(_generated, search.mutator.systematic(bases or [Invocation()])))
    for _ in range(1 if search.batched else 8):
        if len(search.working) + len(search.spare) < _FIRST_SUITE:
            search.mutate(min(runs, 300))


def _shapes(search: Search, samples: list[Candidate]) -> list[Invocation]:
    """Command lines that read data, the best first: those under which samples reach the most."""
    plain = [Invocation(), Invocation(("-",)), Invocation(("input",), fixture_files={"input": b""})]
    commands = [
        replace(shape, args=(name, *shape.args))
        for name in search.mutator.vocabulary.subcommands[:12]
        for shape in plain[::2]
    ]
    examples = [
        each.invocation for each in search.kept if each.provenance == "documented" and each.behavior_category != "ok"
    ][:12]
    for example in list(examples):
        missing = [arg for arg in example.args if re.fullmatch(r"\w[\w/-]*\.\w{1,5}", arg)]
        examples += [put(example, ("files", name), b"") for name in missing[:1]]
    shapes = [each for each in (*plain, *commands, *examples) if not search.rules.refusal(search.name, each)]
    starters = [_generated(Invocation(stdin=text)) for text in search.mutator.starters]
    small = [each for each in samples if each.invocation.size < _SMALL_BYTES]
    tried = [*starters, *samples[:2], *search.random.sample(small, min(len(small), 6))]
    samples += starters
    runs = list(search.run([search.rules.complete(_fed(shape, sample)) for shape in shapes for sample in tried]))
    scores = []
    for at in range(len(shapes)):
        good = [run for run in runs[at * len(tried) : (at + 1) * len(tried)] if run.status in ("ok", "dummy")]
        varied = bool(good) and len({run.answer for run in runs[at * len(tried) : (at + 1) * len(tried)]}) > 1
        scores.append(varied * len(frozenset().union(*(run.features for run in good))))
    return [shapes[at] for at in sorted(range(len(shapes)), key=lambda at: -scores[at]) if scores[at]]


def _fed(shape: Invocation, sample: Candidate) -> Invocation:
    name = next(iter(shape.fixture_files), None)
    return put(shape, ("files", name) if name else ("stdin", ""), sample.invocation.stdin)


def _new_words(search: Search, limit: int) -> Iterator[Candidate]:
    """Each word of the vocabulary that no working input holds, in a few short inputs."""
    used = {
        word
        for given in search.working
        for text in (" ".join(given.args).encode(), given.stdin)
        for word in vocabulary.WORD.findall(text)
    }
    bases = sorted(search.working, key=lambda given: given.size)[: max(20, len(search.working) // 2)] or [Invocation()]
    words = [word for word in search.mutator.vocabulary.words if word not in used][: limit // 2]
    for word in words * min(6, limit // max(1, len(words))):
        yield _generated(search.mutator.with_word(search.random.choice(bases), word))


def _filling(search: Search, least: int) -> list[Candidate]:
    """Inputs with answers of their own, enough that errors stay a minority and no constant answer counts."""
    statuses = [each.behavior_category for each in search.kept]
    wanted = max(least, statuses.count("error") * 5 // 2) - statuses.count("ok")
    shuffled = search.random.sample(search.spare, len(search.spare))
    chosen = sorted(shuffled, key=lambda each: each.source == "search")[: max(0, wanted)]
    chosen += search.bulky[: max(0, min(wanted, _FIRST_SUITE // 2 - statuses.count("ok")) - len(chosen))]
    return [replace(each, behavior_category="ok") for each in chosen]


def _generated(invocation: Invocation) -> Candidate:
    return Candidate(invocation, "generated", "search", optional=True)
