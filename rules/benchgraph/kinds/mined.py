"""A mined benchmark. The `tests` steps try every candidate and the `gates` steps filter, so a filter runs no test."""

from collections.abc import Iterator
from pathlib import Path

from benchgraph.graph.step import Step, keeps, reads, step, writes
from benchgraph.kinds import closing
from benchgraph.mining import (
    building,
    evaluation,
    history,
    instances,
    packing,
    published,
    rollbacks,
    subjects,
    survey,
)
from benchgraph.mining.environment import Environment
from benchgraph.mining.trials import Ground
from benchgraph.origins.source import source_step
from benchgraph.specs import mining
from benchgraph.specs.benchmark import STATE, Benchmark
from benchgraph.specs.mining import Mining
from benchgraph.specs.origin import local_path
from benchgraph.specs.profile import words

_LIMITATIONS = (
    "Mined tests import the code that they grade, so code written to attack the runner may forge a result.",
    "One task's context can hold another's answer: give a solver its prepared workspace, never the whole package.",
)


def plan(benchmark: Benchmark) -> Iterator[Step]:
    spec, at, name = mining.load(benchmark), benchmark.artifacts, benchmark.step_name
    arguments = words(spec.pytest_arguments)
    asked = Environment(f"python{spec.python_version}", spec.requirements, arguments, spec.timeout, spec.isolation)
    source, ready, functions = reads(at / "source"), at / "environment", at / "functions.jsonl"
    yield source_step(benchmark, spec.origin)
    if spec.format == "domaineval":
        yield step(name("gold"), published.prepare, asked, writes(ready))
        outputs = writes(functions), writes(at / "reports/functions.json")
        yield step(name("tests"), published.check, source, spec.domain, reads(ready), *outputs)
    else:
        commands = (spec.install_command,) if isinstance(spec.install_command, str) else spec.install_command
        yield step(name("gold"), building.build, source, asked, commands, writes(ready))
        yield from _mining(benchmark, spec, reads(ready))
    yield step(
        name("package"),
        packing.pack,
        benchmark.label,
        reads(ready),
        reads(functions) if spec.functions else None,
        reads(at / "out_of_sync.json") if spec.out_of_sync else None,
        spec.functions.version if spec.functions else "",
        writes(closing.solver(benchmark)),
        writes(closing.evaluator(benchmark)),
    )
    yield from closing.steps(benchmark, limitations=_LIMITATIONS)
    if spec.functions:
        yield step(
            name("evaluate"),
            evaluation.evaluate,
            reads(closing.evaluator(benchmark)),
            _completions(benchmark, spec),
            evaluation.Asking(spec.model, _answers(benchmark), spec.samples or spec.k),
            spec.k,
            writes(at / "evaluation"),
        )


def _mining(benchmark: Benchmark, spec: Mining, ready: Path) -> Iterator[Step]:
    at, name = benchmark.artifacts, benchmark.step_name
    found, timings = at / "mining/survey.json", at / "logs/test_seconds.json"
    memory = benchmark.workspace / "artifacts" / benchmark.name / STATE / "trials"
    ground = Ground(ready, reads(found), timings, memory, spec.max_tests)
    yield step(name("tests", "survey"), survey.take, ready, writes(found), keeps(timings))
    if spec.functions:
        tried = at / "mining/functions.json"
        yield step(name("tests", "functions"), subjects.try_all, ground, writes(tried))
        yield step(
            name("gates", "functions"),
            subjects.select,
            ready,
            reads(tried),
            subjects.Labels(spec.name, spec.domain, spec.origin),
            spec.functions,
            (spec.model, _answers(benchmark)) if spec.functions.instructions == "model" else None,
            writes(at / "functions.jsonl"),
            keeps(at / "reports/functions.json"),
        )
    if wanted := spec.out_of_sync:
        versions, tried = at / "mining/versions.json", at / "mining/rollbacks.json"
        yield step(
            name("tests", "history"), history.read, spec.origin, ready, reads(found), wanted.dataset, writes(versions)
        )
        limits = wanted.max_length, wanted.timeout
        yield step(name("tests", "rollbacks"), rollbacks.try_all, ground, reads(versions), *limits, writes(tried))
        yield step(
            name("gates", "out_of_sync"),
            instances.select,
            ready,
            reads(tried),
            spec.name,
            spec.origin,
            instances.Filters(wanted.test_mode, wanted.oldest_only, bool(wanted.strict_filtering)),
            writes(at / "out_of_sync.json"),
            writes(at / "out_of_sync.csv"),
            keeps(at / "reports/out_of_sync.json"),
        )


def _answers(benchmark: Benchmark) -> Path:
    return benchmark.workspace / "artifacts" / benchmark.name / "model_answers"


def _completions(benchmark: Benchmark, spec: Mining) -> Path | str:
    given = spec.completions or ("model" if spec.model_command or spec.model_name else "std")
    if given in evaluation.BUILT_IN:
        return given
    if path := local_path(benchmark, given):
        return reads(Path(path).resolve())
    remedy = f"Give a file or folder of completions, or one of: {', '.join(evaluation.BUILT_IN)}."
    raise benchmark.error(mining.FILE, ("completions",), f"{given} does not exist", remedy)
