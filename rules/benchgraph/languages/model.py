"""What the rest of the tool knows of a language and of a built program."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from benchgraph import records, trees
from benchgraph.sandbox.model import Box, Command, Completed, Isolation, Mount

if TYPE_CHECKING:
    from benchgraph.languages.site import Site
    from benchgraph.sandbox.session import Session

PROGRAM_FOLDER = "/program"
TREE = f"{PROGRAM_FOLDER}/tree"
TRACE_FOLDER = "/tmp/.trace"
ROOT = "{root}"
DATA = "{data}"
MAX_COUNT = 300_000
COSTLY = -1
"""The feature of a run that took one branch `MAX_COUNT` times. A count, unlike a time limit, repeats exactly."""

Flavor = Literal["gold", "coverage", "twin"]
"""A twin must behave as gold does. It is built on another date, with sanitizers or a shifted clock."""


@dataclass(frozen=True)
class Recipe:
    """How to build a program from source. What is None is detected."""

    language: str | None = None
    build_system: str | None = None
    primary_binary: str | None = None
    arguments: tuple[str, ...] = ()
    """Given before each case's own."""
    build_command: str | None = None
    allow_network: bool = False
    isolation: Isolation = Isolation()


@dataclass(frozen=True)
class Commands:
    """A project's own shell commands, as `source` and `destination` give them in benchmark.yml."""

    toolchains: tuple[str, ...]
    run_cmd: str
    install_cmd: str | None = None
    build_cmd: str | None = None


@dataclass(frozen=True)
class Launch:
    """A program folder's `program.json`. `{root}` stands for the folder, and `{data}` for where coverage goes."""

    name: str
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    toolchains: tuple[str, ...] = ()
    language: str = ""
    build_system: str = ""


class Program(NamedTuple):
    """A folder that holds a built program in `tree/`, with its data files: gold, another flavor or a submission."""

    root: Path
    launch: Launch

    @staticmethod
    def open(root: Path) -> "Program":
        return Program(root, records.read(root / "program.json", Launch))

    def save(self) -> None:
        """Write `program.json`, and `executable`, which runs the program from anywhere without a sandbox."""

        def spelled(text: str) -> str:
            return (
                shlex.quote(text)
                .replace(ROOT, "'\"$root\"'")
                .replace("$PATH", "'\"$PATH\"'")
                .replace(DATA, "'\"$BENCHGRAPH_DATA\"'")
            )

        lines = ["#!/bin/sh", 'root=$(dirname "$(readlink -f "$0")")']
        lines += [f"export {name}={spelled(value)}" for name, value in self.launch.env.items()]
        lines += [f'exec {" ".join(map(spelled, self.launch.argv))} "$@"\n']
        trees.write(self.root, "executable", "\n".join(lines), executable=True)
        trees.remove(self.root / "program.json")
        records.write(self.root / "program.json", self.launch)

    def argv(self, at: str = PROGRAM_FOLDER, data: str = TRACE_FOLDER) -> tuple[str, ...]:
        return tuple(word.replace(ROOT, at).replace(DATA, data) for word in self.launch.argv)

    def path(self, at: str = PROGRAM_FOLDER) -> str:
        """The file that it is started by, if there is one."""
        return next((word for word in self.argv(at) if word.startswith(at)), "")

    def env(self, at: str = PROGRAM_FOLDER, data: str = TRACE_FOLDER) -> dict[str, str]:
        return {name: value.replace(ROOT, at).replace(DATA, data) for name, value in self.launch.env.items()}

    def box(self, isolation: Isolation, at: str = PROGRAM_FOLDER, data: str = TRACE_FOLDER) -> Box:
        """A sandbox with this program read-only at `at`, and always where it was built. Where it prints the path
        that it was started by, that reads as its name."""
        mounts = tuple(Mount(self.root, folder) for folder in dict.fromkeys((PROGRAM_FOLDER, at)))
        return Box(
            isolation, mounts, self.launch.toolchains, self.env(at, data), alias=(self.path(at), self.launch.name)
        )


class FileCoverage(NamedTuple):
    lines: frozenset[int]
    covered: frozenset[int]
    branches: int = 0
    branches_covered: int = 0


class Tracer(NamedTuple):
    """Runs of the coverage build. Commands come without the program; raw coverage comes back as `collected`."""

    box: Box
    run: Callable[["Session", Sequence[Command]], list[Completed]]
    features: Callable[[Mapping[str, bytes]], frozenset[int]]
    """The branches reached. A number means the same in every run of one build, and `number >> 2` leaves out how
    often the branch was taken."""
    warm: bool = False
    """Its runs are much cheaper than processes, and their raw coverage can lie side by side in one folder."""


class Language(Protocol):
    """A module in this package. Paths in results are relative to the source folder."""

    SUFFIXES: tuple[str, ...]
    DEBRIS: tuple[str, ...]
    """Globs of what a built tree holds that the program does not need."""
    RUNS: int
    """How many inputs a search iteration tries by default, for a program of 5,000 lines or more."""

    def detect(self, source: Path) -> str | None:
        """The build system, if this is a project in the language."""

    def toolchains(self, source: Path) -> tuple[str, ...]: ...

    def build(self, site: "Site", flavor: Flavor) -> Launch | None:
        """Build in place, over whatever was built there before. None for a flavor that the language has no use for."""

    def tracer(self, program: Program, isolation: Isolation, counts: Callable[[str], bool]) -> Tracer:
        """`counts` says whether a source file is first-party."""

    def report(self, program: Program, isolation: Isolation, data: Path) -> Mapping[str, FileCoverage]:
        """The line and branch coverage of the runs that wrote into `data`."""


def feature(branch: int, count: int) -> int:
    return branch << 2 | min(count, 3) if count < MAX_COUNT else COSTLY


def plain_tracer(
    program: Program, isolation: Isolation, features: Callable[[Mapping[str, bytes]], frozenset[int]]
) -> Tracer:
    """For a program that starts quickly: a process for each command."""
    argv = program.argv()

    def run(session: "Session", commands: Sequence[Command]) -> list[Completed]:
        return session.run_fresh([c._replace(argv=(*argv, *c.argv), collect=TRACE_FOLDER) for c in commands])

    return Tracer(program.box(isolation), run, features)
