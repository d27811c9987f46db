"""An `origin` block: where a benchmark's source comes from."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import machine
from benchgraph.specs.benchmark import Benchmark


@dataclass(frozen=True)
class Origin:
    path: str | None = None
    git: str | None = None
    commit: str | None = None
    url: str | None = None
    debian: str | None = None
    pypi: str | None = None
    sha256: str | None = None


def local_path(benchmark: Benchmark, written: str) -> str | None:
    """A path that a spec gives, if it exists. It is relative to the file or, failing that, to the workspace."""
    paths = (base / Path(written).expanduser() for base in (benchmark.folder, benchmark.workspace))
    return next((os.path.normpath(path) for path in paths if machine.observe(machine.presence, str(path))), None)


def located(benchmark: Benchmark, filename: str, origin: Origin, key: tuple[str, ...] = ("origin",)) -> Origin:
    """The origin with its local paths absolute."""
    if not (origin.path or origin.git or origin.url or origin.debian or origin.pypi):
        raise benchmark.error(filename, key, "the origin names no source", "Give path, git, url, debian or pypi.")
    path = origin.path and local_path(benchmark, origin.path)
    if origin.path and not path and not (origin.git or origin.url or origin.debian or origin.pypi):
        remedy = "Give the source's folder, relative to this file."
        raise benchmark.error(filename, (*key, "path"), f"{origin.path} does not exist", remedy)
    git = origin.git
    if git and not re.match(r"[\w+]+://|[^/]+:", git):
        git = local_path(benchmark, git) or git
    return replace(origin, path=path, git=git, sha256=origin.sha256 and origin.sha256.lower())


def workspace_source(benchmark: Benchmark, filename: str) -> Origin:
    """The origin of a benchmark that names none."""
    if not (folder := benchmark.folder / "workspace/src").is_dir():
        raise benchmark.error(
            filename, (), "the benchmark has no source", "Put it in workspace/src/, or add an origin block."
        )
    return Origin(str(folder))
