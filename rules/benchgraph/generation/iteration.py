"""One iteration of generation. The first takes the docs and the upstream inputs; each later one searches on."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import cast

from benchgraph import languages, records, trees
from benchgraph.cases import store
from benchgraph.cases.case import Candidate, Invocation
from benchgraph.gates import balance
from benchgraph.generation import proposals, shapes, vocabulary
from benchgraph.generation.coverage import CoverageReport
from benchgraph.generation.mutation import Mutator, data_place, get, put
from benchgraph.generation.search import Search, Status
from benchgraph.generation.subject import Rules, Subject
from benchgraph.generation.surface import Surface
from benchgraph.languages.model import Language, Program
from benchgraph.sandbox import clock
from benchgraph.sandbox.model import Limits
from benchgraph.sandbox.session import Pool

log = logging.getLogger(__name__)

_SMALL_BYTES = 1000
_MODE_FEATURES = 30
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
        search = Search(public, tracer, pool, rules, mutator)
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
            search.offer(islice(_crossed(search), runs // 8))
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
    search.offer(_with_variables(search))
    starters = [_generated(Invocation(stdin=text)) for text in search.mutator.starters]
    small = [each for each in samples if each.invocation.size < _SMALL_BYTES]
    # Whole files say more about where a program takes its data than scraps of the docs do.
    files = list({each.source_path: each for each in small}.values())
    tried = [*starters, *samples[:2], *(each for pool in (small, files) for each in _some(search, pool, 4))]
    for index, shape in enumerate(shapes.ranked(search, [each.invocation.stdin for each in tried])[:8]):
        chosen = samples[: max(runs, 300)] if index == 0 else _some(search, small, 30)
        search.offer(replace(each, invocation=shape.fed(each.invocation.stdin)) for each in (*chosen, *starters))
    ranked = sorted(search.working, key=lambda given: (not given.stdin and not given.fixture_files, given.size > 500))
    bases = [given for given in ranked[:300] if given.size < _SMALL_BYTES] or ranked[:10]
    search.offer(map(_generated, search.mutator.systematic(bases or [Invocation()])))
    for _ in range(1 if search.batched else 8):
        if len(search.working) + sum(map(_is_short, search.spare)) < _FIRST_SUITE:
            search.mutate(min(runs, 300))


def _with_variables(search: Search) -> list[Candidate]:
    """An argument may name a variable that its example takes for granted. Setting it counts if the answer changes."""
    pairs = [
        (given, put(given, ("env", name), b"some value"))
        for given in (each.invocation for each in search.kept if each.behavior_category in ("ok", "dummy"))
        for name in list(dict.fromkeys(re.findall(r"\b[A-Z][A-Z_]{2,}\b", " ".join(given.args))))[:3]
    ]
    pairs = [pair for pair in pairs if not search.rules.refusal(search.name, pair[1])][:200]
    runs = search.run([given for pair in pairs for given in pair])
    return [Candidate(given, "generated", "variable") for _, given in pairs if next(runs).answer != next(runs).answer]


def _some(search: Search, candidates: list[Candidate], count: int) -> list[Candidate]:
    return search.random.sample(candidates, min(len(candidates), count))


def _crossed(search: Search) -> Iterator[Candidate]:
    """The richest data under each command line whose flags opened much new code, as another mode of output does."""
    best = sorted(search.working, key=lambda given: -search.novelty[given.id])
    flagged = (given for given in best if any(len(arg) > 1 and arg[0] == "-" for arg in given.args))
    modes = {given.args: given for given in flagged if search.novelty[given.id] >= _MODE_FEATURES}
    texts = list(dict.fromkeys(get(given, data_place(given)) for given in best))[:150]
    pairs = ((text, mode) for text in search.random.sample(texts, len(texts)) for mode in list(modes.values())[:12])
    return (_generated(put(mode, data_place(mode), text)) for text, mode in pairs)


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
    shuffled = _some(search, search.spare, len(search.spare))
    best = sorted(shuffled, key=lambda each: (not _is_short(each), each.source == "search"))
    chosen = [replace(each, behavior_category="ok") for each in best[: max(0, wanted)]]
    if len(search.working) + len(chosen) < balance.FEW_SUCCESSES:
        chosen += (replace(each, behavior_category="error") for each in _some(search, search.findings, least // 2))
    return chosen


def _is_short(candidate: Candidate) -> bool:
    return candidate.invocation.size < 400


def _generated(invocation: Invocation) -> Candidate:
    return Candidate(invocation, "generated", "search", optional=True)
