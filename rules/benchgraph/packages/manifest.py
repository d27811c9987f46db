"""`manifest.json`, at the top of both packages of every kind."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from benchgraph import records
from benchgraph.sandbox.model import Isolation

FORMAT_VERSION = 1

Kind = Literal["translation", "cleanroom", "checkpoints", "functions", "out-of-sync"]


@dataclass(frozen=True)
class Task:
    benchmark: str
    kind: Kind
    instance: str = ""
    """A checkpoint's name or a mined instance's id; empty where a benchmark has one task."""

    @property
    def address(self) -> str:
        return f"{self.benchmark}/{self.instance}" if self.instance else self.benchmark


@dataclass(frozen=True)
class Manifest:
    benchmark: str
    tasks: tuple[Task, ...]
    """In order: checkpoints follow one another."""
    toolchains: tuple[str, ...] = ()
    """What a solver needs, as in `Box.toolchains`."""
    isolation: Isolation = Isolation()
    suite_hash: str = ""
    """Covers the tests, the comparison and the limits. Empty in a solver package, as are the fields below."""
    total_tests: int = 0
    floor: float = 0.0
    floors: dict[str, float] = field(default_factory=dict)
    """By instance, where tasks differ."""
    min_pass_rate: float = 1.0
    requirements: tuple[str, ...] = ()
    """In both packages: the exact Python packages, without their dependencies, that a solver's sandbox should have."""
    format_version: int = FORMAT_VERSION

    def floor_of(self, task: Task) -> float:
        return self.floors.get(task.instance, self.floor)


@dataclass(frozen=True)
class Package:
    root: Path
    manifest: Manifest

    @staticmethod
    def open(root: Path) -> "Package":
        return Package(root, records.read_versioned(root / "manifest.json", Manifest, FORMAT_VERSION))
