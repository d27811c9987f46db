"""What callers ask of a sandbox, whichever backend provides it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal, Protocol

Policy = Literal["sandboxed-local", "docker-no-network", "trusted-local"]

CASE_FOLDER = "/case"


@dataclass(frozen=True)
class Isolation:
    policy: Policy = "sandboxed-local"
    docker_image: str | None = None


@dataclass(frozen=True)
class Mount:
    host: Path
    inside: str
    writable: bool = False


@dataclass(frozen=True)
class Limits:
    memory_bytes: int = 4 << 30
    processes: int = 512
    output_bytes: int = 1 << 20
    """For each of stdout, stderr and the files collected."""
    scratch_bytes: int = 1 << 30


@dataclass(frozen=True)
class Box:
    """A sandbox's contents. It also has the system folders read-only, and an empty home, temp and case folder."""

    isolation: Isolation = Isolation()
    mounts: tuple[Mount, ...] = ()
    toolchains: tuple[str, ...] = ()
    """Languages whose compilers and runtimes are visible and on PATH, wherever they are installed:
    `c`, `python`, `python3.12`, `go`, `rust`, `java`, `node`."""
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    """The machine's network, for fetching only. Otherwise the sandbox has a loopback of its own."""
    hidden: tuple[Path, ...] = ()
    """Files and folders of the system that must not be readable."""
    limits: Limits = Limits()


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    cwd: str = CASE_FOLDER
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Written below `cwd` before the start."""
    timeout: float = 600
    collect: tuple[str, ...] = ()
    """Scratch folders, emptied before the start, whose files come back in `Completed.collected`."""


@dataclass(frozen=True)
class Completed:
    exit_code: int
    """Negative for a signal."""
    stdout: bytes
    stderr: bytes
    seconds: float = 0.0
    timed_out: bool = False
    truncated: bool = False
    files: Mapping[str, bytes] = field(default_factory=dict)
    """From `run_fresh`: the files below `cwd` that are new or changed."""
    collected: Mapping[str, bytes] = field(default_factory=dict)


class Process(Protocol):
    """A long-running command: a server, an agent, a warm worker."""

    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]

    def wait(self, timeout: float | None = None) -> int | None:
        """The exit code, or None if it still runs after `timeout`."""

    def stop(self) -> None:
        """End it and all that it started."""


class Session(Protocol):
    """An open sandbox, for one thread. Closing it ends every process in it."""

    def run(self, command: Command) -> Completed:
        """Run to the end. Files that it leaves stay for the next command. Long output is cut, not fatal."""

    def run_fresh(self, commands: Iterable[Command]) -> Iterator[Completed]:
        """Run each as if it were the first: survivors are ended and scratch folders wiped between commands."""

    def start(self, command: Command) -> Process: ...
