"""What a step takes from the machine: tools, cores and the per-user cache.

A step's receipt keeps each fact observed while it ran, and the step is stale once the fact changes.
"""

import functools
import importlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from benchgraph.errors import MissingTool

observed: ContextVar[dict[tuple[str, str], str] | None] = ContextVar("observed", default=None)


def resolve(reference: str) -> Any:
    """The object named by `module:attribute`. Tables hold such names so that nothing loads before it is used."""
    module, _, attribute = reference.partition(":")
    loaded = importlib.import_module(module)
    return getattr(loaded, attribute) if attribute else loaded


def observe(probe: Callable[[str], str], subject: str) -> str:
    """Call a quick module-level `probe`, and make its answer an input of the step that runs in this thread."""
    value = probe(subject)
    if (facts := observed.get()) is not None:
        facts[f"{probe.__module__}:{probe.__qualname__}", subject] = value
    return value


@contextmanager
def observing() -> Iterator[dict[tuple[str, str], str]]:
    """Gather the facts that are observed meanwhile."""
    token = observed.set(facts := dict[tuple[str, str], str]())
    try:
        yield facts
    finally:
        observed.reset(token)


_which = functools.cache(lambda name, path: shutil.which(name, path=path))


def presence(path: str) -> str:
    return "present" if Path(path).exists() else ""


def tool_identity(name: str) -> str:
    found = _which(name, os.environ.get("PATH")) or name
    try:
        status = Path(found).stat()
    except OSError:
        return "absent"
    return f"{status.st_size} bytes, modified {status.st_mtime_ns}"


def require(name: str, package: str) -> Path:
    """The path of a tool, by name or absolute path. `package` is the Debian package that provides it."""
    found = shutil.which(name) or (name if Path(name).is_absolute() and Path(name).exists() else None)
    if found is None:
        raise MissingTool(f"{name} is not installed", f"Install it: apt-get install {package}")
    observe(tool_identity, name)
    return Path(found)


def jobs() -> int:
    """How many processes one step may keep busy. No result depends on it."""
    setting = os.environ.get("BENCHGRAPH_JOBS", "")
    return max(1, int(setting)) if setting.isdecimal() else len(os.sched_getaffinity(0))


def cache(topic: str) -> Path:
    """A per-user folder for downloads. Deleting it loses nothing."""
    root = os.environ.get("BENCHGRAPH_CACHE") or Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchgraph"
    )
    folder = Path(root, topic).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def locked(path: Path) -> AbstractContextManager[object]:
    """A lock between processes and threads, which ends with its holder."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)
