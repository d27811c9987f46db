"""The steps that a translation benchmark has for its author: the pytest suite, the counts and the checklist."""

from collections.abc import Iterator
from pathlib import Path

from benchgraph.grading.authored import checklist, metadata
from benchgraph.grading.authored.model import Server, Setup
from benchgraph.graph.step import Step, keeps, reads, step, writes
from benchgraph.kinds import closing
from benchgraph.languages.model import TREE
from benchgraph.packages import authored
from benchgraph.sandbox.model import Isolation
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.translation import DOCKERFILE, METADATA_FILE, Side, Translation


def server(spec: Translation, side: Side) -> Server | None:
    return Server(side.port, side.port_env_var, side.startup_wait) if spec.benchmark.type == "server" else None


def suite(benchmark: Benchmark) -> Path:
    return benchmark.artifacts / "authored_tests"


def suite_steps(benchmark: Benchmark, spec: Translation, isolation: Isolation) -> Iterator[Step]:
    if spec.testing:
        options = () if spec.benchmark.type == "server" else (f"--run-cmd={Setup.shim}",)
        setup = Setup(spec.testing.test_files, (*options, f"--work-dir={TREE}"), spec.testing.timeout)
        yield step(
            benchmark.step_name("tests", "authored"),
            authored.survey,
            reads(benchmark.folder / spec.testing.test_dir),
            setup,
            reads(benchmark.artifacts / "source"),
            reads(benchmark.artifacts / "gold"),
            isolation,
            server(spec, spec.source),
            writes(suite(benchmark)),
            writes(benchmark.artifacts / "reports/authored_lint_report.json"),
        )


def author_steps(benchmark: Benchmark, spec: Translation) -> Iterator[Step]:
    name, out, header = benchmark.step_name, benchmark.artifacts, spec.benchmark
    own = (benchmark.file(METADATA_FILE) or benchmark.folder / METADATA_FILE, benchmark.folder / "workspace/prompt.md")
    made = (reads(out / METADATA_FILE), reads(out / "prompt.md"))
    yield step(
        name("summary", "loc"),
        metadata.count_lines,
        reads(out / "source"),
        header.source_language,
        writes(out / "loc.json"),
    )
    yield step(
        name("summary", "metadata"),
        metadata.write,
        header,
        reads(own[0]),
        reads(out / "loc.json"),
        reads(closing.evaluator(benchmark)),
        writes(out / METADATA_FILE),
    )
    yield step(name("sync"), metadata.copy_back, made, own)
    yield step(
        name("verify", "checklist"),
        checklist.check,
        header,
        reads(benchmark.folder / DOCKERFILE),
        made,
        tuple(map(reads, own)),
        keeps(out / "reports/checklist_report.json"),
    )
