"""What the packages of every kind have in common."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.packages.manifest import Manifest

COMPARISON_VERSION = 2
"""Raised whenever grading would give a stored submission another score on the same tests."""


def seal(manifest: Manifest, solver: Path, evaluator: Path, suite: Sequence[str]) -> None:
    """Write both manifests. `suite` names the evaluator's files and folders that decide a score."""
    digests = {name: trees.digest(evaluator / name) for name in suite}
    suite_hash = records.digest((COMPARISON_VERSION, digests))[:16]
    public = Manifest(manifest.benchmark, manifest.tasks, manifest.toolchains, manifest.isolation)
    records.write(solver / "manifest.json", replace(public, requirements=manifest.requirements))
    records.write(evaluator / "manifest.json", replace(manifest, suite_hash=suite_hash))
