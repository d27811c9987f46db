"""benchmark.yml and metadata.yml: a translation benchmark."""

from dataclasses import dataclass, replace
from typing import Literal

from benchgraph.sandbox.model import Isolation, Policy
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.origin import Origin

FILE = "benchmark.yml"
METADATA_FILE = "metadata.yml"
DOCKERFILE = "Dockerfile.dev"

Interface = Literal["cli", "server"]


@dataclass(frozen=True)
class Header:
    name: str
    type: Interface
    description: str
    source_language: str
    target_language: str


@dataclass(frozen=True)
class Side:
    """`source` or `destination`."""

    run_cmd: str
    description: str
    port: int
    port_env_var: str
    startup_wait: float
    language: str = ""
    """In lower case, and always set by `load`."""
    install_cmd: str | None = None
    build_cmd: str | None = None


@dataclass(frozen=True)
class Testing:
    tool: str
    test_files: tuple[str, ...]
    test_dir: str
    timeout: float


@dataclass(frozen=True)
class Translation:
    benchmark: Header
    source: Side
    destination: Side
    min_pass_rate: float
    forbidden_dependencies: tuple[str, ...]
    execution_policy: Policy
    testing: Testing | None = None
    origin: Origin | None = None
    docker_image: str | None = None
    dockerfile: str | None = None
    """The text of Dockerfile.dev, set by `load` where it is the image."""

    @property
    def isolation(self) -> Isolation:
        return Isolation(self.execution_policy, self.docker_image, self.dockerfile)


@dataclass(frozen=True)
class Complexity:
    loc: int | None = None
    test_count: int | None = None


@dataclass(frozen=True)
class Metadata:
    """The fields that are checked or counted. The others are for people."""

    complexity: Complexity
    name: str | None = None
    type: Interface | None = None
    source_language: str | None = None
    target_language: str | None = None


def load(benchmark: Benchmark) -> Translation:
    """benchmark.yml, checked against its folder, its tests and metadata.yml."""
    spec = benchmark.load(FILE, "benchmark", Translation)
    header = spec.benchmark
    if header.name != benchmark.name:
        cause = f"the name '{header.name}' is not the folder's"
        raise benchmark.error(FILE, ("benchmark", "name"), cause, f"Write '{benchmark.name}', or rename the folder.")
    _check_testing(benchmark, spec.testing)
    _check_metadata(benchmark, header)
    return replace(
        spec,
        dockerfile=_dockerfile(benchmark)
        if spec.execution_policy == "docker-no-network" and not spec.docker_image
        else None,
        source=_with_language(benchmark, "source", spec.source, header.source_language),
        destination=_with_language(benchmark, "destination", spec.destination, header.target_language),
    )


def _dockerfile(benchmark: Benchmark) -> str:
    if not (path := benchmark.folder / DOCKERFILE).is_file():
        remedy = f"Set docker_image, or add {DOCKERFILE}."
        raise benchmark.error(FILE, ("execution_policy",), "docker-no-network needs an image", remedy)
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _with_language(benchmark: Benchmark, key: str, side: Side, language: str) -> Side:
    if side.language and side.language.lower() != language.lower():
        cause = f"{key}.language is '{side.language}', but the benchmark section says '{language}'"
        raise benchmark.error(FILE, (key, "language"), cause, "Name the same language in both.")
    return replace(side, language=language.lower())


def _check_testing(benchmark: Benchmark, testing: Testing | None) -> None:
    if testing is None:
        if benchmark.file("pbgen_task.yaml") is None:
            remedy = "Add a `testing` section, or a pbgen_task.yaml to generate cases."
            raise benchmark.error(FILE, (), "the benchmark has no tests", remedy)
        return
    folder = benchmark.folder / testing.test_dir
    if not folder.is_dir():
        raise benchmark.error(FILE, ("testing", "test_dir"), f"{folder} is not a folder", "Put the pytest suite there.")
    if benchmark.folder.resolve().is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(
        benchmark.folder.resolve() / "workspace" / "src"
    ):
        cause = "the tests share a folder with the source, which the solver is given"
        raise benchmark.error(FILE, ("testing", "test_dir"), cause, "Move them to tests/.")
    for name in testing.test_files:
        if not (folder / name).exists() or not (folder / name).resolve().is_relative_to(folder.resolve()):
            remedy = "Give each path relative to test_dir."
            raise benchmark.error(FILE, ("testing", "test_files"), f"{name} is not in {folder}", remedy)


def _check_metadata(benchmark: Benchmark, header: Header) -> None:
    if benchmark.file(METADATA_FILE) is None:
        return
    metadata = benchmark.load(METADATA_FILE, "metadata", Metadata)
    for key in ("name", "type", "source_language", "target_language"):
        stated, actual = getattr(metadata, key), getattr(header, key)
        if stated is not None and stated.lower() != actual.lower():
            cause = f"{key} is '{stated}', but {FILE} says '{actual}'"
            raise benchmark.error(METADATA_FILE, (key,), cause, "Make the two agree.")
