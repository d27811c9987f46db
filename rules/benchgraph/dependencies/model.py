"""What a prefetch gives, and the cache that all prefetches share."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchgraph import machine, records, trees
from benchgraph.errors import BuildFailed, InfrastructureError
from benchgraph.sandbox import session
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Isolation, Mount

log = logging.getLogger(__name__)

_OUTAGE = re.compile(
    r"connection (refused|reset|timed out)|connect timed out|i/o timeout|no such host|dns error|failed to lookup"
    r"|temporary failure|could not resolve host|couldn't resolve host|unknown host|network is unreachable|\bENOTFOUND"
    r"|EAI_AGAIN|ECONNRE|ETIMEDOUT|tcp connect error|operation timed out|too many requests|bad gateway"
    r"|service unavailable|gateway time-?out|internal server error|no space left|PKIX path|TLS handshake"
    r"|x509:|(peer|issuer|signed|SSL|verify) certificate|certificate(.verif| has expired)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Dependencies:
    mounts: tuple[Mount, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    setup: str = ""
    """A shell command that runs in the project before its own commands."""
    names: tuple[str, ...] = ()
    """All that was resolved, also indirectly."""
    code: tuple[Path, ...] = ()
    """Folders of fetched source, in which a copy of the reference program could hide."""


def fetched(topic: str, key: object, fill: Callable[[Path], None]) -> Path:
    """A cache folder of its own for each set of declarations, so that no project sees what another asked for."""
    folder = machine.cache(f"dependencies/{topic}") / records.digest(key)[:24]
    done = folder.with_suffix(".done")
    with machine.locked(folder.with_suffix(".lock")):
        if not (done.exists() and folder.is_dir()):
            log.info("fetching %s dependencies", topic)
            done.unlink(missing_ok=True)
            trees.remove(folder)
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder


def declarations(project: Path, globs: Iterable[str]) -> dict[str, bytes]:
    return {name: (project / name).read_bytes() for name in trees.select(project, globs)}


def online(
    script: str, files: Mapping[str, bytes], folder: Path, toolchain: str, isolation: Isolation, *mounts: Mount
) -> None:
    """Run a package manager with a network. It sees the given files in `/deps/project`, and writes below `/deps`."""
    (folder / "project").mkdir(exist_ok=True)
    for name, content in files.items():
        trees.write(folder / "project", name, content)
    box = Box(isolation, (Mount(folder, "/deps", True), *mounts), (toolchain,), network=True, limits=BUILD_LIMITS)
    done = session.run(box, session.shell(script, "/deps/project", 1800))
    if not done.ok:
        raise failure(done.tail(), done.timed_out)


def failure(output: str, timed_out: bool = False) -> Exception:
    """An outage says nothing about the project."""
    if timed_out or _OUTAGE.search(output):
        return InfrastructureError(f"dependencies cannot be fetched:\n{output}", "Check the network, then try again.")
    return BuildFailed(f"dependencies cannot be resolved:\n{output}")


def refusal(what: str) -> BuildFailed:
    return BuildFailed(f"{what} does not come from the language's registry", "Depend on a published version.")
