"""benchmark.yml: the solver gets the source, and writes it again in another language."""

from collections.abc import Iterator
from dataclasses import replace

from benchgraph.grading.translation import Sides
from benchgraph.graph.step import Step, reads, step, writes
from benchgraph.kinds import authored, closing, generated
from benchgraph.languages import project
from benchgraph.languages.model import Commands
from benchgraph.origins.source import source_step
from benchgraph.packages import translation as packages
from benchgraph.packages.prompts import write_prompt
from benchgraph.sandbox.model import Isolation
from benchgraph.sandbox.toolchains import of_language
from benchgraph.specs import profile as profiles
from benchgraph.specs import translation
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.origin import located, workspace_source


def plan(benchmark: Benchmark) -> Iterator[Step]:
    spec, folder, name = translation.load(benchmark), benchmark.artifacts, benchmark.step_name
    profile = profiles.load(benchmark) if benchmark.file(profiles.FILE) else None
    both = (spec.source, spec.destination)
    ours, theirs = (Commands(of_language(s.language), s.run_cmd, s.install_cmd, s.build_cmd) for s in both)
    sides = Sides(ours, theirs, *(authored.server(spec, side) for side in both))
    origin = (
        located(benchmark, translation.FILE, spec.origin)
        if spec.origin
        else profile and profiles.origin(benchmark, profile)
    )
    origin = origin or workspace_source(benchmark, translation.FILE)
    isolation = profile.isolation if profile and spec.isolation == Isolation() else spec.isolation
    source, gold, recipe, parts = reads(folder / "source"), folder / "gold", None, None
    if profile:
        if spec.benchmark.type != "cli":
            raise benchmark.error(
                profiles.FILE, (), "cases are generated for command-line programs only", "Remove the profile."
            )
        for key, side in (("source", spec.source), ("destination", spec.destination)):
            if project.split(side.run_cmd) is None:
                cause = "generated cases run in folders of their own, so run_cmd must be a simple command"
                raise benchmark.error(
                    translation.FILE, (key, "run_cmd"), cause, "Build with build_cmd, and name the result here."
                )
        recipe, parts = (
            project.recipe(sides.source, replace(generated.recipe_of(profile), isolation=isolation)),
            generated.parts(benchmark),
        )
        yield from generated.steps(benchmark, profile, origin, recipe, cleanroom=False)
    else:
        yield source_step(benchmark, origin)
        yield step(name("gold"), project.build_source, sides.source, source, isolation, writes(gold))
    yield from authored.suite_steps(benchmark, spec, isolation)
    forbidden = tuple(
        dict.fromkeys((*spec.forbidden_dependencies, *(profile.forbidden_dependencies if profile else ())))
    )
    yield step(
        name("package", "prompt"),
        write_prompt,
        spec.benchmark,
        spec.source,
        spec.destination,
        forbidden,
        writes(folder / "prompt.md"),
    )
    yield step(
        name("package", "source"),
        packages.public_source,
        source,
        parts.harvested if parts else None,
        recipe,
        writes(folder / "public_source"),
    )
    yield step(
        name("package"),
        packages.write,
        benchmark.name,
        isolation,
        sides,
        source,
        reads(folder / "public_source"),
        reads(folder / "prompt.md"),
        reads(gold),
        parts,
        reads(authored.suite(benchmark)) if spec.testing else None,
        forbidden,
        min(spec.min_pass_rate, profile.min_pass_rate if profile else 1),
        reads(benchmark.folder / "reference"),
        writes(closing.solver(benchmark)),
        writes(closing.evaluator(benchmark)),
    )
    yield from authored.author_steps(benchmark, spec)
    yield from closing.steps(benchmark, folder / generated.SUMMARY if profile else None)
