"""A profile (`pbgen_task.yaml`): a program from which test cases are generated."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import PurePosixPath

from benchgraph.errors import InputError, suggestion
from benchgraph.sandbox.model import Isolation, Policy
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.origin import Origin, located

FILE = "pbgen_task.yaml"
PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w-]*)\}")

LANGUAGE_OF_BACKEND = {
    "python": "python",
    "coverage.py": "python",
    "c-family-gcov": "c",
    "gcov": "c",
    "go": "go",
    "go-cover": "go",
    "rust": "rust",
    "llvm-cov": "rust",
    "java": "java",
    "jacoco": "java",
}

Key = tuple[str | int, ...]


@dataclass(frozen=True, kw_only=True)
class Rule:
    """How files split into inputs."""

    files: str
    pattern: str | None = None
    args: tuple[str, ...]
    stdin: str
    fixture_files: Mapping[str, str]
    replace: Mapping[str, str]

    @property
    def placeholders(self) -> set[str]:
        templates = (*self.args, self.stdin, *self.fixture_files, *self.fixture_files.values())
        return {name for template in templates for name in PLACEHOLDER.findall(template)}


@dataclass(frozen=True, kw_only=True)
class ModelFields:
    """The `model_*` fields. A spec that can ask a model inherits them."""

    model_provider: str
    model_command: tuple[str, ...] | str | None = None
    model_base_url: str | None = None
    model_name: str | None = None
    model_temperature: float
    model_timeout_seconds: float
    model_max_output_chars: int

    @property
    def model(self) -> "ModelFields":
        return ModelFields(**{field.name: getattr(self, field.name) for field in fields(ModelFields)})


@dataclass(frozen=True, kw_only=True)
class Profile(ModelFields):
    task_id: str | None = None
    notes: tuple[str, ...] | str
    local_path: str | None = None
    repo_url: str | None = None
    commit_sha: str | None = None
    origin: Origin | None = None
    expected_language: str | None = None
    build_system: str | None = None
    build_command: tuple[str, ...] | str | None = None
    primary_binary: str | None = None
    data_files: tuple[str, ...]
    runtime_env: Mapping[str, str]
    fixture_files: Mapping[str, str]
    benchmark_commands: tuple[tuple[str, ...], ...]
    safe_command_allow_patterns: tuple[str, ...]
    safe_command_deny_patterns: tuple[str, ...]
    dependency_policy: str
    execution_policy: Policy
    trusted_local: bool
    docker_image: str | None = None
    coverage_backend: str | None = None
    coverage_exclude: tuple[str, ...]
    docs: tuple[str, ...] | None = None
    doc_examples: tuple[Rule, ...]
    upstream_tests: tuple[Rule, ...] | None = None
    recorded_tests: tuple[str, ...] | None = None
    withhold_upstream_tests: bool
    upstream_test_command: str | None = None
    iterations: int
    runs_per_iteration: int | None = None
    seed: int
    mutants: int
    coverage_target: float | None = None
    min_coverage_delta: float | None = None
    min_pass_rate: float
    forbidden_dependencies: tuple[str, ...]
    generation_backend: str
    model_require_structured_cases: bool

    @property
    def isolation(self) -> Isolation:
        return Isolation(self.execution_policy, self.docker_image)

    @property
    def language(self) -> str | None:
        """The language that the profile names, itself or through its coverage backend."""
        if self.expected_language is None:
            return LANGUAGE_OF_BACKEND.get(self.coverage_backend or "")
        return "c" if self.expected_language in ("c++", "cpp", "c/c++") else self.expected_language


def load(benchmark: Benchmark) -> Profile:
    profile = benchmark.load(FILE, "profile", Profile)
    for key, cause, remedy in _faults(profile):
        raise benchmark.error(FILE, key, cause, remedy)
    return profile


def origin(benchmark: Benchmark, profile: Profile) -> Origin | None:
    if profile.origin:
        return located(benchmark, FILE, profile.origin)
    if profile.local_path or profile.repo_url:
        given = Origin(profile.local_path, profile.repo_url, profile.commit_sha)
        return located(benchmark, FILE, given, ("local_path",))
    return None


def words(command: tuple[str, ...] | str) -> tuple[str, ...]:
    """A command given as a list, or as one string that is split as a shell would split it."""
    try:
        return tuple(shlex.split(command)) if isinstance(command, str) else command
    except ValueError as error:
        raise InputError(f"cannot split the command {command!r}: {error}", "Write it as a list of words.") from None


def is_inside(path: str) -> bool:
    """Whether a relative path names something below its folder."""
    parts = PurePosixPath(path).parts
    return bool(parts) and not path.startswith("/") and ".." not in parts and "\0" not in path


def _faults(profile: Profile) -> Iterator[tuple[Key, str, str]]:
    if profile.build_command and not profile.trusted_local:
        yield ("build_command",), "build_command needs trusted_local", "Add `trusted_local: true`. The sandbox stays."
    if profile.repo_url and not profile.commit_sha:
        yield ("repo_url",), "repo_url needs commit_sha", "Name the commit, so that the source cannot change."
    if profile.origin and (profile.local_path or profile.repo_url):
        yield ("origin",), "the source is named twice", "Keep either origin, or local_path and repo_url."
    if profile.execution_policy == "docker-no-network" and not profile.docker_image:
        yield ("execution_policy",), "docker-no-network needs docker_image", "Name an image with the build tools."
    if profile.coverage_backend and LANGUAGE_OF_BACKEND[profile.coverage_backend] != profile.language:
        cause = f"{profile.coverage_backend} does not measure {profile.expected_language}"
        yield ("coverage_backend",), cause, "Leave coverage_backend out: the language picks it."
    for path in profile.fixture_files:
        if not is_inside(path):
            yield ("fixture_files", path), f"'{path}' is not inside the case's folder", "Use a relative path."
    for field in ("safe_command_allow_patterns", "safe_command_deny_patterns"):
        for index, pattern in enumerate(getattr(profile, field)):
            yield from _pattern_faults((field, index), pattern, set())
    for field in ("doc_examples", "upstream_tests"):
        for index, rule in enumerate(getattr(profile, field) or ()):
            if not rule.placeholders:
                yield (field, index), "the rule uses nothing from its files", 'Add, for one, `stdin: "{content}"`.'
            if rule.pattern is not None:
                yield from _pattern_faults((field, index, "pattern"), rule.pattern, rule.placeholders - {"path"})


def _pattern_faults(key: Key, pattern: str, groups: set[str]) -> Iterator[tuple[Key, str, str]]:
    try:
        known = list(re.compile(pattern).groupindex)
    except (re.error, OverflowError, RecursionError) as error:
        yield key, f"not a regular expression: {error}", "Put a backslash before a sign that is meant literally."
        return
    for name in sorted(groups.difference(known)):
        yield key, f"the pattern has no group '{name}'", suggestion(name, known) or f"Write (?P<{name}>...)."
