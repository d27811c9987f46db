"""An authored pytest suite, and the program that it tests."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchgraph.languages.model import Program
from benchgraph.sandbox.model import CASE_FOLDER, Isolation

SHIMS = f"{CASE_FOLDER}/bin"
"""Only the tests' sandbox has this folder."""


@dataclass(frozen=True)
class Setup:
    """How to run pytest on a folder of tests."""

    files: tuple[str, ...]
    """Empty for all that pytest finds."""
    options: tuple[str, ...]
    timeout: float
    """Seconds for one test."""
    requirements: tuple[str, ...] = ()
    """Besides the folder's requirements.txt."""
    toolchain: str = "python"
    inside: str = "/suite/tests"
    """Where both sandboxes have the folder."""
    shim: str = f"{SHIMS}/run-program"
    env: Mapping[str, str] = field(default_factory=dict)
    assets: tuple[str, ...] = ()
    """Paths in the folder that the program always sees."""


@dataclass(frozen=True)
class Test:
    id: str
    markers: tuple[str, ...] = ()
    free: bool = False
    """A program that does no work passes it."""


@dataclass(frozen=True)
class Suite:
    """What a run on the reference showed. Every submission is graded against this."""

    setup: Setup
    tests: tuple[Test, ...] = ()
    lanes: int = 1
    """The tests are dealt to this many pairs of sandboxes, on every machine."""
    shown: tuple[str, ...] = ()
    """The data files that are the program's input. It sees no others."""
    floor: float = 0.0


@dataclass(frozen=True)
class Server:
    port: int
    port_env_var: str
    startup_wait: float

    @property
    def patience(self) -> float:
        return max(30, 10 * self.startup_wait)


@dataclass(frozen=True)
class Subject:
    program: Program
    isolation: Isolation
    server: Server | None = None
    """Set if we start the program; otherwise the tests do, through the shim."""
    hidden: tuple[Path, ...] = ()
    """As in `Box.hidden`."""
