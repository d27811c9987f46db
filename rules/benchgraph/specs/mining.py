"""`mining.yml`: a Python repository from which tasks are mined."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchgraph.sandbox.model import Isolation, Policy
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.origin import Origin, located
from benchgraph.specs.profile import Key, ModelFields

FILE = "mining.yml"


@dataclass(frozen=True, kw_only=True)
class Functions:
    min_body_lines: int
    max_body_lines: int
    max_characters: int
    unsafe_calls: tuple[str, ...]
    instructions: str
    version: str


@dataclass(frozen=True, kw_only=True)
class OutOfSync:
    dataset: str
    test_mode: str
    trace_mode: str | int
    strict_filtering: bool | int
    timeout: float
    max_length: int

    @property
    def oldest_only(self) -> bool:
        return self.trace_mode in ("oldest", 1)


@dataclass(frozen=True, kw_only=True)
class Mining(ModelFields):
    name: str = ""
    origin: Origin
    format: str
    domain: str
    requirements: tuple[str, ...]
    python_version: str = ""
    install_command: tuple[str, ...] | str
    pytest_arguments: tuple[str, ...] | str
    timeout: float
    max_tests: int
    execution_policy: Policy
    docker_image: str | None = None
    functions: Functions | None = None
    out_of_sync: OutOfSync | None = None
    completions: str | None = None
    k: int
    samples: int | None = None

    @property
    def isolation(self) -> Isolation:
        return Isolation(self.execution_policy, self.docker_image)


def load(benchmark: Benchmark) -> Mining:
    spec = benchmark.load(FILE, "mining", Mining)
    if not spec.functions and not spec.out_of_sync:
        spec = replace(benchmark, overrides={**benchmark.overrides, "functions": "{}"}).load(FILE, "mining", Mining)
    for key, cause, remedy in _faults(spec):
        raise benchmark.error(FILE, key, cause, remedy)
    return replace(spec, name=spec.name or benchmark.name, origin=located(benchmark, FILE, spec.origin))


def _faults(spec: Mining) -> Iterator[tuple[Key, str, str]]:
    if spec.out_of_sync and (spec.format == "domaineval" or not (spec.origin.path or spec.origin.git)):
        yield (
            ("out_of_sync",),
            "out_of_sync needs git history",
            "Give an origin with git and commit, or a clone's path.",
        )
    if spec.functions and spec.functions.min_body_lines > spec.functions.max_body_lines:
        yield ("functions",), "min_body_lines is above max_body_lines", "Lower one, or raise the other."
    if spec.samples and spec.samples < spec.k:
        yield ("samples",), f"pass@{spec.k} needs at least {spec.k} samples", "Raise samples, or leave it out."
    if spec.execution_policy == "docker-no-network" and not spec.docker_image:
        yield ("execution_policy",), "docker-no-network needs docker_image", "Name an image that has Python."
