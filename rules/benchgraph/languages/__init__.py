"""One file for each language: detect, build, trace and measure coverage."""

from collections import Counter
from pathlib import Path
from typing import cast

from benchgraph import trees
from benchgraph.errors import InputError
from benchgraph.languages.model import Language
from benchgraph.machine import resolve

LANGUAGES = {
    "c": "benchgraph.languages.c",
    "go": "benchgraph.languages.go",
    "rust": "benchgraph.languages.rust",
    "java": "benchgraph.languages.java",
    "python": "benchgraph.languages.python",
}
TEST_CODE = ("test/", "tests/", "testdata/", "testsuite/", "t/", "*_test.go", "test_*.py", "*_test.py", "conftest.py")
NOT_FIRST_PARTY = (*TEST_CODE, "vendor/", "_vendor/", "third_party/", "third-party/", "gnulib/")


def language(name: str) -> Language:
    if name not in LANGUAGES:
        remedy = "Remove the profile, and test it with an authored suite."
        raise InputError(f"cases can be generated for {', '.join(LANGUAGES)} only, not for {name}", remedy)
    return cast(Language, resolve(LANGUAGES[name]))


def detect(source: Path) -> str:
    """Of the languages that find a build system, the one with the most source."""
    is_other = trees.matcher((*NOT_FIRST_PARTY, "doc/", "docs/"))
    sizes = Counter[str]()
    for name in trees.files(source):
        sizes[Path(name).suffix] += 1 if is_other(name) else (source / name).stat().st_size
    found = {
        name: sum(sizes[s] for s in language(name).SUFFIXES) for name in LANGUAGES if language(name).detect(source)
    }
    if not found:
        remedy = f"Set expected_language ({', '.join(LANGUAGES)}), and build_system or build_command."
        raise InputError("no language with a known build system is found in the source", remedy)
    return max(found, key=found.__getitem__)
