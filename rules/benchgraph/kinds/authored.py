"""What a translation benchmark's author writes or reads: the pytest suite, the prompt, metadata and the checklist."""

from collections.abc import Iterator
from pathlib import Path

from benchgraph.grading.authored.prompt import write_prompt
from benchgraph.graph.step import Step, step, writes
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.translation import Translation


def steps(benchmark: Benchmark, spec: Translation, source: Path, gold: Path, cases: Path | None) -> Iterator[Step]:
    """`source` is the source tree, `gold` its program folder, and `cases` the generated suite.json, if any."""
    yield step(
        benchmark.step_name("prompt"),
        write_prompt,
        spec.benchmark,
        spec.source,
        spec.destination,
        spec.forbidden_dependencies,
        writes(benchmark.artifacts / "prompt.md"),
    )
