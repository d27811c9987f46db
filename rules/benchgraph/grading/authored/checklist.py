"""What an author checks before submitting a translation benchmark, besides the scores of gold and the reference."""

import ast
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import CheckFailed
from benchgraph.sandbox.toolchains import of_language
from benchgraph.specs.loading import shown
from benchgraph.specs.translation import Header

log = logging.getLogger(__name__)

_RUNTIMES = {
    "python": r"python|conda|\buv\b",
    "c": r"build-essential|build-base|gcc|g\+\+|clang|buildpack-deps",
    "go": r"golang|\bgo\b|\bgo\d",
    "rust": r"rust|cargo",
    "java": r"jdk|maven|gradle|temurin|java",
    "node": r"node|nvm|\bbun\b|deno",
}
"""Signs that a Dockerfile installs a toolchain."""


@dataclass(frozen=True)
class Item:
    name: str
    passed: bool
    required: bool
    """False for a copy in `dataset/` that no package uses."""
    remedy: str


def check(header: Header, dockerfile: Path, made: Sequence[Path], own: Sequence[Path], report: Path) -> None:
    items = [
        Item(f"{path.name} is up to date", trees.digest(path) == trees.digest(fresh), False, f"Run sync:{header.name}.")
        for fresh, path in zip(made, own, strict=True)
        if path.exists()
    ]
    if dockerfile.is_file():
        recipe = re.sub(r"(?m)^\s*#.*", "", dockerfile.read_text(encoding="utf-8-sig", errors="replace").lower())
        items += [
            Item(f"{dockerfile.name} installs {language}", bool(re.search(_RUNTIMES[name], recipe)), True, "Add it.")
            for language in dict.fromkeys((header.source_language, header.target_language))
            for name in of_language(language)
        ]
    records.write(report, {"items": items})
    for item in items:
        log.info("%s: %s", item.name, "yes" if item.passed else f"no. {item.remedy}")
    for item in items:
        if item.required and not item.passed:
            raise CheckFailed(f"this does not hold: {item.name}", item.remedy, shown(dockerfile))


def refuse_source_imports(tests: Path, source: Path) -> None:
    """Such a test cannot judge a translation."""
    theirs = {"src", "workspace", *_modules(source), *_modules(source / "src")}
    own = {part.removesuffix(".py") for name in trees.files(tests) for part in name.split("/")}
    theirs -= {"tests", *own, *sys.stdlib_module_names}
    for name in trees.select(tests, ["/*.py", "conftest.py", "test_*.py", "*_test.py"]):
        for module, line in _imports(tests / name):
            if module.partition(".")[0] in theirs:
                remedy = "Reach the program only through its command line or HTTP."
                raise CheckFailed(f"the tests import {module} from the source", remedy, shown(tests / name), line)


def _modules(folder: Path) -> set[str]:
    return {path.stem for path in folder.glob("*.py")} | {path.parent.name for path in folder.glob("*/__init__.py")}


def _imports(path: Path) -> Iterator[tuple[str, int]]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError):  # pytest reports these, if the file is code at all.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node.lineno) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level != 1:
            yield node.module or "", node.lineno
