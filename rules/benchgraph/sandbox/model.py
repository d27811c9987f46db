"""What callers ask of a sandbox, whichever backend provides it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

Policy = Literal["sandboxed-local", "docker-no-network", "trusted-local"]

CASE_FOLDER = "/case"
HOME = "/home/user"
SCRATCH = (CASE_FOLDER, "/tmp", HOME, "/dev/shm")
HELPERS = "/.benchgraph/helpers"
"""Where every sandbox has the scripts of `inside/`."""


@dataclass(frozen=True)
class Isolation:
    policy: Policy = "sandboxed-local"
    docker_image: str | None = None
    dockerfile: str | None = None
    """The text of Dockerfile.dev, for docker-no-network without an image."""

    @property
    def strict(self) -> "Isolation":
        """For a submission or an agent, which never runs bare."""
        return Isolation() if self.policy == "trusted-local" else self


class Mount(NamedTuple):
    host: Path
    inside: str
    writable: bool = False


class Limits(NamedTuple):
    memory_bytes: int = 4 << 30
    processes: int = 512
    output_bytes: int = 1 << 20
    """For each of stdout, stderr and the files that a case writes."""
    scratch_bytes: int = 256 << 20
    """For each scratch folder, and for the growth of the writable mounts."""


BUILD_LIMITS = Limits(8 << 30, 2048, 4 << 20, 8 << 30)


@dataclass(frozen=True)
class Box:
    """A sandbox's contents. It also has the system folders read-only, and the empty `SCRATCH` folders."""

    isolation: Isolation = Isolation()
    mounts: tuple[Mount, ...] = ()
    toolchains: tuple[str, ...] = ()
    """Languages whose compilers and runtimes are visible and on PATH, wherever they are installed:
    `c`, `python`, `python3.12`, `go`, `rust`, `java`, `node`."""
    env: Mapping[str, str] = field(default_factory=dict)
    """In the value of PATH, `$PATH` stands for the toolchains and the system."""
    network: bool = False
    """The machine's network, for fetching only. Otherwise the sandbox has a loopback and nothing else."""
    loopback: str | None = None
    """From `sandbox.loopback`: a loopback that other sandboxes share."""
    hidden: tuple[Path, ...] = ()
    """Files and folders of the system that must not be readable."""
    limits: Limits = Limits()
    variation: int = 0
    """Another number gives another host name, other process ids and random addresses."""
    starter: tuple[str, ...] = ()
    """A Python script and its arguments. Its `prepare(arguments)` runs once, under the box's `python3`, and gives a
    function that each command then calls with its argv in a fork, in place of starting a program."""
    alias: tuple[str, str] = ("", "")
    """A path, and the name that stands for it in what `run_fresh` commands print."""

    @property
    def hostname(self) -> str:
        return f"host{self.variation}" if self.variation else "sandbox"

    def plus(self, *mounts: Mount, **env: str) -> "Box":
        return replace(self, mounts=(*self.mounts, *mounts), env={**self.env, **env})


class Command(NamedTuple):
    argv: tuple[str, ...]
    cwd: str = CASE_FOLDER
    env: Mapping[str, str] = {}
    stdin: bytes = b""
    files: Mapping[str, bytes] = {}
    """Written below `cwd` before the start."""
    timeout: float = 600
    """Seconds. For `run_fresh` they are CPU seconds, and four times as many may pass on the clock."""
    collect: str = ""
    """A folder below /tmp, made before the start, whose files come back in `Completed.collected`."""


class Completed(NamedTuple):
    exit_code: int
    """Negative for a signal."""
    stdout: bytes
    stderr: bytes
    seconds: float = 0.0
    timed_out: bool = False
    truncated: bool = False
    """It passed a limit of output, memory, processes or disk."""
    files: Mapping[str, bytes] = {}
    """From `run_fresh`: the files below `cwd` that are new or changed."""
    collected: Mapping[str, bytes] = {}

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    def tail(self, size: int = 3000) -> str:
        """The end of what it printed, for a message."""
        text = b"\n".join(filter(None, (self.stdout[-size:].strip(), self.stderr[-size:].strip())))
        return text.decode(errors="replace") + "\n(stopped at the time limit)" * self.timed_out


class Channel(Protocol):
    """The standard streams of a sandbox's first process."""

    def write(self, data: bytes) -> None: ...

    def read(self, size: int) -> bytes:
        """Exactly `size` bytes, or fewer once the sandbox has ended."""

    def close(self) -> str:
        """End every process in the sandbox, and wait for that. Gives what it wrote to stderr."""

    def place(self, text: str) -> str:
        """Text with the sandbox's fixed paths as its processes must spell them."""


class Backend(Protocol):
    """A module in this package."""

    def launch(self, box: Box, argv: tuple[str, ...]) -> Channel: ...

    def python(self) -> tuple[str, ...]:
        """The command that runs a helper script in any box."""

    def loopback(self, isolation: Isolation) -> AbstractContextManager[str]: ...
