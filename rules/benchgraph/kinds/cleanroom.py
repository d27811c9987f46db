"""A profile alone: the solver gets the public docs."""

from collections.abc import Iterator

from benchgraph.graph.step import Step, reads, step, writes
from benchgraph.kinds import closing, generated
from benchgraph.packages import cleanroom
from benchgraph.specs import profile as profiles
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.origin import workspace_source


def plan(benchmark: Benchmark) -> Iterator[Step]:
    profile, folder = profiles.load(benchmark), benchmark.artifacts
    origin = profiles.origin(benchmark, profile) or workspace_source(benchmark, profiles.FILE)
    yield from generated.steps(benchmark, profile, origin, generated.recipe_of(profile), cleanroom=True)
    yield step(
        benchmark.step_name("package"),
        cleanroom.write,
        benchmark.name,
        profile.isolation,
        reads(folder / "source"),
        reads(folder / "gold"),
        generated.parts(benchmark),
        profile.data_files,
        profile.forbidden_dependencies,
        profile.min_pass_rate,
        reads(benchmark.folder / "reference"),
        writes(closing.solver(benchmark)),
        writes(closing.evaluator(benchmark)),
    )
    yield from closing.steps(benchmark, folder / generated.SUMMARY)
