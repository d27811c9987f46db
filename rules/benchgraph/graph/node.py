"""A step in its workspace: the paths that it reads and owns, and its settings as plain data."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import msgspec

from benchgraph.graph import code
from benchgraph.graph.step import Keeps, Reads, Step, Writes
from benchgraph.specs.benchmark import STATE


@dataclass(frozen=True)
class Node:
    step: Step
    workspace: Path
    reads: tuple[str, ...]
    """Paths are relative to the workspace where they are inside it, so that it can be moved."""
    writes: tuple[str, ...]
    keeps: tuple[str, ...]
    settings: bytes
    code: str
    """The function, and a hash of the modules that implement it."""

    @staticmethod
    def of(step: Step, workspace: Path) -> "Node":
        marked: dict[type, dict[str, None]] = {Reads: {}, Writes: {}, Keeps: {}}
        inside = f"{workspace}/"

        def plain(path: object) -> str:
            if not isinstance(path, Path):
                raise TypeError(f"{step.name} has an argument that is not data: {path!r}")
            name = str(path).removeprefix(inside)
            marked.get(type(path), {})[name] = None
            return name

        settings = msgspec.json.encode(step.arguments, enc_hook=plain, order="deterministic")
        implementation = f"{step.function} {code.digest(step.function.partition(':')[0])}"
        return Node(
            step, workspace, tuple(marked[Reads]), tuple(marked[Writes]), tuple(marked[Keeps]), settings, implementation
        )

    @property
    def name(self) -> str:
        return self.step.name

    @cached_property
    def label(self) -> str:
        return self.name.split(":")[1]

    @cached_property
    def artifacts(self) -> Path:
        return _artifacts(self.workspace, self.label)

    def state(self, topic: str) -> Path:
        """This step's place among its benchmark's receipts, locks or work in progress."""
        return Path(f"{self.artifacts}/{STATE}/{topic}/{file_name(self.name)}")


@cache
def _artifacts(workspace: Path, label: str) -> Path:
    return workspace / "artifacts" / label


def file_name(step_name: str) -> str:
    stage, _, *part = step_name.split(":")
    return "-".join((stage, *part)).replace("/", "-")
