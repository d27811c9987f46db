"""What the rest of the tool knows of a language and of a built program."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from benchgraph import records
from benchgraph.sandbox.model import Box, Command, Completed, Isolation, Mount

PROGRAM_FOLDER = "/program"
ROOT = "{root}"

Flavor = Literal["gold", "coverage", "trace", "sanitized"]


@dataclass(frozen=True)
class Recipe:
    """How to build a program from source. What is None is detected."""

    language: str | None = None
    build_system: str | None = None
    primary_binary: str | None = None
    build_command: tuple[str, ...] | None = None
    install_command: tuple[str, ...] | None = None
    allow_network: bool = False
    isolation: Isolation = Isolation()


@dataclass(frozen=True)
class Commands:
    """A project's own shell commands, as `source` and `destination` give them in benchmark.yml."""

    language: str
    run_cmd: str
    install_cmd: str | None = None
    build_cmd: str | None = None


@dataclass(frozen=True)
class Launch:
    """A program folder's `program.json`. In `argv` and `env`, `{root}` stands for the folder."""

    name: str
    language: str
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    toolchains: tuple[str, ...] = ()
    build_system: str = ""


@dataclass(frozen=True)
class Program:
    """A folder that holds a built program with its data files: gold, an instrumented build or a submission."""

    root: Path
    launch: Launch

    @staticmethod
    def open(root: Path) -> "Program":
        return Program(root, records.read(root / "program.json", Launch))

    def argv(self, at: str = PROGRAM_FOLDER) -> tuple[str, ...]:
        return tuple(word.replace(ROOT, at) for word in self.launch.argv)

    def box(self, isolation: Isolation, at: str = PROGRAM_FOLDER) -> Box:
        """A sandbox with this program read-only at `at`."""
        env = {name: value.replace(ROOT, at) for name, value in self.launch.env.items()}
        return Box(isolation, (Mount(self.root, at),), self.launch.toolchains, env)


@dataclass(frozen=True)
class FileCoverage:
    lines: frozenset[int]
    covered: frozenset[int]
    branches: int = 0
    branches_covered: int = 0


@dataclass(frozen=True)
class Trace:
    completed: Completed
    features: frozenset[int]
    """The blocks or branches reached. A number means the same in every run of one build."""


class Tracer(Protocol):
    def trace(self, commands: Iterable[Command]) -> Iterator[Trace]:
        """Run each command fresh and in order. Its `argv` holds the arguments alone, without the program."""


class Language(Protocol):
    """A module in this package. Paths in results are relative to the source folder; `exclude` holds globs."""

    SUFFIXES: tuple[str, ...]

    def detect(self, source: Path) -> str | None:
        """The build system, if this is a project in the language."""

    def build(self, recipe: Recipe, source: Path, outs: Mapping[Flavor, Path]) -> None:
        """Make a program folder for each flavor. A flavor that the language has no use for is left absent:
        without `trace`, the `coverage` build is traced; without `sanitized`, nothing checks undefined behaviour."""

    def tracer(self, program: Program, isolation: Isolation, exclude: Sequence[str]) -> AbstractContextManager[Tracer]:
        """Cheap feedback for the search, for one thread."""

    def coverage(
        self, program: Program, isolation: Isolation, exclude: Sequence[str], commands: Iterable[Command]
    ) -> Mapping[str, FileCoverage]:
        """The real line and branch coverage of all the commands together (`argv` as for `Tracer.trace`)."""
