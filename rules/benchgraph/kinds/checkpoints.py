"""A checkpoint problem: one task for each checkpoint."""

from collections.abc import Iterator

from benchgraph.graph.step import Step, reads, step, writes
from benchgraph.kinds import closing
from benchgraph.packages import checkpoints as packaging
from benchgraph.specs import checkpoints
from benchgraph.specs.benchmark import Benchmark


def plan(benchmark: Benchmark) -> Iterator[Step]:
    problem, folder, out = checkpoints.load(benchmark), benchmark.folder, benchmark.artifacts
    assets = {name: reads(folder / asset.path) for name, asset in problem.static_assets.items()}
    yield step(benchmark.step_name("source"), packaging.gather, reads(folder / "tests"), assets, writes(out / "tests"))
    stages = []
    for name in problem.checkpoints:
        found, suite = checkpoints.reference(folder, name), out / "suites" / f"{name}.json"
        solution = found and reads(found)
        yield step(
            benchmark.step_name("tests", name),
            packaging.survey,
            reads(out / "tests"),
            packaging.setup(problem, name),
            solution,
            problem.isolation,
            writes(suite),
        )
        stages.append(packaging.Stage(name, reads(folder / f"{name}.md"), reads(suite), solution))
    packages = writes(closing.solver(benchmark)), writes(closing.evaluator(benchmark))
    yield step(
        benchmark.step_name("package"),
        packaging.write,
        benchmark.label,
        problem,
        stages,
        reads(out / "tests"),
        *packages,
    )
    unsolved = [
        f"{stage.name} has no reference solution, so nothing shows that its tests can pass."
        for stage in stages
        if not stage.solution
    ]
    yield from closing.steps(benchmark, limitations=unsolved)
