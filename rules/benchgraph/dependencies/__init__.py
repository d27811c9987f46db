"""Fetching a project's declared dependencies, without running its code, so that its build can be offline."""

from collections.abc import Sequence
from pathlib import Path

from benchgraph.dependencies.model import Dependencies
from benchgraph.machine import resolve
from benchgraph.sandbox.model import Isolation

FETCHERS = {
    "python": "benchgraph.dependencies.pip:prefetch",
    "go": "benchgraph.dependencies.go:prefetch",
    "rust": "benchgraph.dependencies.cargo:prefetch",
    "java": "benchgraph.dependencies.maven:prefetch",
    "node": "benchgraph.dependencies.npm:prefetch",
}


def prefetch(project: Path, toolchains: Sequence[str], isolation: Isolation, *, trusted: bool) -> list[Dependencies]:
    """`trusted` marks a benchmark's own program, whose dependencies may be built from source while they are fetched."""
    named = ((FETCHERS.get(name.rstrip("0123456789.")), name) for name in toolchains)
    return [resolve(fetcher)(project, name, isolation, trusted) for fetcher, name in named if fetcher]
