"""A profile's rules for how files split into inputs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchgraph import trees
from benchgraph.cases.case import Invocation
from benchgraph.errors import InputError
from benchgraph.generation.examples import with_files
from benchgraph.specs.profile import PLACEHOLDER, Rule


def split(source: Path, rules: Sequence[Rule]) -> Iterator[tuple[str, Invocation]]:
    """Each input with the file that it came from."""
    for rule in rules:
        found = 0
        for name in trees.select(source, [rule.files]):
            for values in _values(rule, source, name):
                found += 1
                yield name, with_files(_filled(rule, {"path": name, **values}), source)
        if not found:
            remedy = "Correct the rule's glob, pattern or keys in the profile."
            raise InputError(f"the rule for '{rule.files}' finds no input in the source", remedy)


def _values(rule: Rule, source: Path, name: str) -> Iterator[Mapping[str, str]]:
    content = (source / name).read_bytes()
    if rule.pattern is not None:
        text = (source / name).read_text(encoding="utf-8-sig", errors="surrogateescape")
        yield from (found.groupdict("") for found in re.finditer(rule.pattern, text, re.MULTILINE))
    elif rule.placeholders <= {"content", "path"}:
        yield {"content": content.decode(errors="surrogateescape")}
    else:
        from benchgraph.specs.documents import parse

        document = parse(content, name)
        keys = rule.placeholders - {"path"}
        for path in _mappings(document.data, ()):
            if all((*path, key) in document.spellings for key in keys):
                yield {key: document.spellings[*path, key] for key in keys}


def _mappings(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[str | int, ...]]:
    if isinstance(value, dict):
        yield path
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _mappings(item, (*path, key))


def _filled(rule: Rule, values: Mapping[str, str]) -> Invocation:
    def value(placeholder: re.Match[str]) -> str:
        text = values[placeholder[1]]
        for old, new in rule.replace.items():
            text = text.replace(old, new)
        return text

    def fill(template: str) -> bytes:
        return PLACEHOLDER.sub(value, template).encode(errors="surrogateescape")

    files = {fill(name).decode(errors="replace"): fill(text) for name, text in rule.fixture_files.items()}
    return Invocation(tuple(fill(arg).decode(errors="replace") for arg in rule.args), fill(rule.stdin), {}, files)
