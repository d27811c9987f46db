"""From a profile to a suite of generated cases. Both translation and cleanroom benchmarks start with these steps."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchgraph.gates import measures, suite, vetting
from benchgraph.generation import iteration, model, mutants, proposals, surface, task_spec, upstream, upstream_coverage
from benchgraph.generation.subject import Rules, Subject
from benchgraph.graph.step import Step, reads, step, writes
from benchgraph.languages import gold
from benchgraph.languages.model import Recipe
from benchgraph.origins.source import source_step
from benchgraph.packages.generated import Generated
from benchgraph.specs import review
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.origin import Origin
from benchgraph.specs.profile import FILE, Profile, words

SUITE = "generated_tests/suite.json"
SURFACE = "behavior_surface.yaml"
HARVESTED = "search/harvested_files.json"
EFFICIENCY = "reports/efficiency_manifest.json"
SUMMARY = "search/suite_summary.json"


def parts(benchmark: Benchmark) -> Generated:
    return Generated(*(reads(benchmark.artifacts / name) for name in (SUITE, SURFACE, HARVESTED, EFFICIENCY, SUMMARY)))


def recipe_of(profile: Profile) -> Recipe:
    command = shlex.join(words(profile.build_command)) if profile.build_command else None
    online = profile.dependency_policy != "offline"
    return Recipe(
        profile.language, profile.build_system, profile.primary_binary, (), command, online, profile.isolation
    )


def steps(benchmark: Benchmark, profile: Profile, origin: Origin, recipe: Recipe, *, cleanroom: bool) -> Iterator[Step]:
    name = benchmark.step_name

    def read(path: str) -> Path:
        return reads(benchmark.artifacts / path)

    def write(path: str) -> Path:
        return writes(benchmark.artifacts / path)

    def reports(suffix: str) -> measures.Reports:
        return {report: write(f"reports/{report}_report{suffix}.json") for report in measures.NAMES}

    def queue(stem: str) -> tuple[Path, ...]:
        return tuple(write(f"qc/{stem}.{suffix}") for suffix in ("json", "md", "csv"))

    source, built, public, isolation = read("source"), read("gold"), read(SURFACE), recipe.isolation
    subject = Subject(
        profile.task_id or benchmark.name, source, read("builds/coverage"), isolation, profile.coverage_exclude
    )
    rules = Rules(
        profile.runtime_env,
        profile.fixture_files,
        profile.safe_command_allow_patterns,
        profile.safe_command_deny_patterns,
    )
    credit, decisions = replace(origin, path=None), review.load(benchmark)
    notes = (profile.notes,) if isinstance(profile.notes, str) else profile.notes
    harvest = ((), ()) if profile.withhold_upstream_tests else (profile.upstream_tests, profile.recorded_tests)

    yield source_step(benchmark, origin)
    yield step(name("gold"), gold.build, recipe, source, write("gold"), write("builds/coverage"), write("builds/twin"))
    yield step(
        name("surface"),
        surface.discover,
        source,
        built,
        isolation,
        rules,
        profile.docs,
        profile.doc_examples,
        write(SURFACE),
        write("search/documented.json"),
    )
    yield step(
        name("surface", "spec"),
        task_spec.write,
        subject.name,
        credit,
        notes,
        built,
        rules,
        profile.benchmark_commands,
        write("task_spec.yaml"),
        write(EFFICIENCY),
    )
    yield step(
        name("tests", "upstream"),
        upstream.harvest,
        source,
        built,
        public,
        isolation,
        harvest[0],
        harvest[1],
        write("search/upstream.json"),
        write(HARVESTED),
    )

    earlier: list[iteration.Earlier] = []
    searches, backend = [], _backend(benchmark, profile)
    seeds = (read("search/documented.json"), read("search/upstream.json"))
    stops = (profile.coverage_target, profile.min_coverage_delta)
    for n in range(profile.iterations):
        candidates, search = f"search/candidates_{n}.json", f"reports/search_report_iteration_{n}.json"
        cases, rejected = f"generated_tests/test_cases_iteration_{n}.json", f"search/rejected_{n}.json"
        covered = f"reports/coverage_report_iteration_{n}.json"
        budget = iteration.Budget(
            profile.seed, profile.runs_per_iteration, stops[0] if n else None, stops[1] if n else None
        )
        start = ((), ()) if n else (seeds, profile.benchmark_commands)
        yield step(
            name("tests", n),
            iteration.iterate,
            subject,
            public,
            rules,
            budget,
            start[0],
            start[1],
            tuple(earlier),
            backend,
            write(candidates),
            write(search),
        )
        out = vetting.Outputs(
            write(cases),
            write(f"generated_tests/test_behavior_iter_{n}.py"),
            write(rejected),
            write(covered),
            reports(f"_iteration_{n}"),
        )
        before = earlier[-1].coverage if earlier else None
        yield step(
            name("tests", f"{n}:vet"),
            vetting.vet,
            subject,
            built,
            read("builds/twin"),
            public,
            rules,
            read(candidates),
            before,
            Path(cases).name,
            out,
        )
        earlier.append(iteration.Earlier(read(candidates), read(cases), read(rejected), read(covered)))
        searches.append(read(search))

    own_tests, own_report = profile.upstream_test_command, "reports/upstream_coverage_report.json"
    if own_tests:
        yield step(name("gates", "upstream"), upstream_coverage.measure, subject, recipe, own_tests, write(own_report))
    final = suite.Outputs(
        write(SUITE),
        write("generated_tests/test_behavior.py"),
        write("reports/coverage_report.json"),
        reports(""),
        queue("qc_queue"),
        write(SUMMARY),
    )
    own = read(own_report) if own_tests else None
    yield step(
        name("gates"),
        suite.assemble,
        subject,
        credit,
        built,
        public,
        read(HARVESTED),
        own,
        earlier,
        searches,
        decisions,
        cleanroom,
        final,
    )
    sample = mutants.Sample(profile.seed, profile.mutants)
    yield step(
        name("mutants"),
        mutants.measure,
        subject,
        recipe,
        read(SUITE),
        own_tests,
        sample,
        decisions,
        write("reports/mutation_report.json"),
        queue("surviving_mutants"),
    )


def _backend(benchmark: Benchmark, profile: Profile) -> proposals.Backend | None:
    if profile.generation_backend != "model":
        return None
    if problem := model.unconfigured(profile.model):
        raise benchmark.error(FILE, ("generation_backend",), *problem)
    answers = benchmark.workspace / "artifacts" / benchmark.name / "model_answers"
    return proposals.Backend(profile.model, profile.model_require_structured_cases, answers)
