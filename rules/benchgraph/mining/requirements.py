"""What a repository's tests need, from wherever it declares that."""

import configparser
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from benchgraph import trees
from benchgraph.dependencies import pip

_TESTING, _DEVELOPING = r"(unit[-_]?)?test(s|ing)?", r"dev(elop(ment)?)?"
_NOT_FOR_TESTS = re.compile(
    r"(mypy|ruff|black|flake8|pylint|isort|tox|nox|sphinx|mkdocs|twine|pre-commit|pyright|types|coveralls|codecov)(-.*)?"
)


def name_of(line: str) -> str:
    """Empty for a line that is no requirement."""
    try:
        return canonicalize_name(Requirement(line).name)
    except InvalidRequirement:
        return ""


def pip_installs(command: str) -> list[str] | None:
    """The packages of a command that does nothing but install them by name."""
    if found := re.fullmatch(r"\s*(?:python[\d.]* -m |uv )?pip3? install\s+(.*)", command):
        with suppress(ValueError):
            words = [word for word in shlex.split(found[1]) if word not in ("-U", "--upgrade", "-q")]
            return words if all(map(name_of, words)) else None
    return None


def for_running(source: Path, built: Sequence[str]) -> list[str]:
    """`built` is the Requires-Dist of the built project. Without any, a requirements.txt may list tools too."""
    return [line for line in built if not re.search(r"extra\s*==", line)] if built else _needed(pip.declared(source))


def for_testing(source: Path, project: str, built: Sequence[str]) -> list[str]:
    """Those declared for tests or, if there are none, for development."""
    for purpose in (_TESTING, _DEVELOPING):
        lines = [*_extras(built, purpose), *_groups(pip.pyproject(source), purpose), *_files(source, purpose)]
        for own in [Requirement(line) for line in lines if project and name_of(line) == project]:
            lines += _extras(built, "|".join(map(re.escape, own.extras)))
        if wanted := _needed(lines):
            return wanted
    return _needed(_tox(source))


def _needed(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if name_of(line) and not _NOT_FOR_TESTS.fullmatch(name_of(line))]


def _extras(built: Iterable[str], pattern: str) -> Iterator[str]:
    for line in built:
        extra = re.search(r"""extra\s*==\s*['"]([^'"]*)['"]""", line)
        if extra and re.fullmatch(pattern, extra[1]):
            yield line.replace(extra[0], 'python_version >= "3"')


def _groups(settings: dict[str, Any], pattern: str, depth: int = 0) -> Iterator[str]:
    for name, group in settings.get("dependency-groups", {}).items():
        for entry in group if re.fullmatch(pattern, name) and depth < 10 else ():
            if isinstance(entry, str):
                yield entry
            else:
                yield from _groups(settings, re.escape(entry.get("include-group", "")), depth + 1)
    poetry = settings.get("tool", {}).get("poetry", {})
    groups = {"dev": {"dependencies": poetry.get("dev-dependencies", {})}, **poetry.get("group", {})}
    for name, group in groups.items():
        yield from group.get("dependencies", {}) if re.fullmatch(pattern, name) else ()


def _files(source: Path, pattern: str) -> Iterator[str]:
    names = rf"(requirements[-_/.]({pattern})|({pattern})[-_/]requirements)\.txt"
    for name in trees.files(source):
        if re.fullmatch(names, name):
            yield from pip.requirement_file(source / name, source)


def _tox(source: Path) -> list[str]:
    settings = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#",))
    with suppress(configparser.Error, UnicodeDecodeError):
        settings.read(source / "tox.ini", encoding="utf-8-sig")
    return settings.get("testenv", "deps", fallback="").splitlines()
