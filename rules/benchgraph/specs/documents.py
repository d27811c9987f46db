"""A YAML or JSON file as plain data, with the line of every key."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchgraph.errors import InputError

MAX_DEPTH = 50
MAX_VALUES = 200_000
MAX_CHARACTERS = 4_000_000

Key = tuple[str | int, ...]
AS_WRITTEN = -1
"""After a scalar's key, it stands for the scalar itself, which may be on a later line."""

_PASTED = {
    b"\n```": "Remove the ``` lines around the text.",
    "\u00a0".encode(): "The file has a no-break space. Replace it with an ordinary one.",
    b"\n\t": "A line is indented with a tab. Use spaces.",
}
_TIGHT_KEY = re.compile(rb"(?m)^((?:\xef\xbb\xbf)?[ -]*[\w-]+:)(?!\s|//|\Z)")
_PLAIN = ("null", "bool", "int", "float")


@dataclass(frozen=True)
class Document:
    data: Any
    lines: dict[Key, int]
    spellings: dict[Key, str]
    """Each scalar as it is written."""

    def line(self, key: Key) -> int:
        """The line of a key, or of the nearest one above it."""
        return next((self.lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self.lines), 1)


def parse(content: bytes, file: Path | str) -> Document:
    try:
        return _read(content, file)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else None
        remedy = "Indent with spaces, and put quotes around text that holds ': ' or starts with a sign."
        cause = " ".join(filter(None, (error.context, error.problem)))
        if advice := next((advice for sign, advice in _PASTED.items() if sign in content), None):
            raise InputError(f"not valid YAML: {cause}", advice, file, line) from None
        raise _tight_key(content, file, line or 1) or InputError(
            f"not valid YAML: {cause}", remedy, file, line
        ) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(f"not UTF-8 text: {error.reason}", "Save the file as UTF-8.", file, line) from None


def missing_space(text: object) -> tuple[str, str] | None:
    """The cause and the remedy, for text such as `seed:5` where a key and its value belong."""
    if not (isinstance(text, str) and (found := re.match(r"([\w-]+):((?!//)\S+)", text))):
        return None
    return f"'{found[0][:80]}' has no space after the colon", f"Write '{found[1]}: {found[2][:60]}'."


def _tight_key(content: bytes, file: Path | str, near: int) -> InputError | None:
    """YAML stumbles some lines away from a key like `seed:5`. It is to blame if a space there mends the file."""
    with suppress(yaml.YAMLError, InputError):
        mended = _read(_TIGHT_KEY.sub(rb"\1 ", content), file)
        keys = {(line, key[-1]) for key, line in mended.lines.items() if key}
        for line, raw in sorted(
            enumerate(content.splitlines(), 1), key=lambda pair: (pair[0] > near, abs(pair[0] - near))
        ):
            text = raw.decode("utf-8-sig", "replace").lstrip(" -")
            if (line, text.partition(":")[0]) in keys and (fault := missing_space(text)):
                return InputError(*fault, file, line)
    return None


def _read(content: bytes, file: Path | str) -> Document:
    _refuse_depth(content, file)
    reader, node = _Reader(file), yaml.compose(content, yaml.CSafeLoader)
    return Document(None if node is None else reader.value(node, ()), reader.lines, reader.spellings)


def _refuse_depth(content: bytes, file: Path | str) -> None:
    """The C composer recurses without a limit, so depth is counted on the flat stream of events first."""
    depth = 0
    for event in yaml.parse(content, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else None
            raise InputError(f"nested more than {MAX_DEPTH} deep", "Flatten it.", file, line)


class _Reader:
    def __init__(self, file: Path | str) -> None:
        self.file = file
        self.lines: dict[Key, int] = {}
        self.spellings: dict[Key, str] = {}
        self.values = self.characters = 0
        self.constructor = yaml.constructor.SafeConstructor()

    def error(self, node: yaml.Node, cause: str, remedy: str) -> InputError:
        return InputError(cause, remedy, self.file, node.start_mark.line + 1)

    def count(self, node: yaml.Node, depth: int) -> None:
        self.values += 1
        self.characters += len(node.value)
        if isinstance(node, yaml.MappingNode):
            self.characters += sum(len(name.value) for name, _ in node.value)
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, {MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels"
            raise self.error(node, f"more than {limits} once aliases are expanded", "Use fewer aliases.")

    def value(self, node: yaml.Node, key: Key, depth: int = 0) -> Any:
        self.count(node, depth)
        self.lines.setdefault(key, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*key, index), depth + 1) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, key, depth + 1)
        self.spellings[key], self.lines[*key, AS_WRITTEN] = node.value, node.start_mark.line + 1
        if node.tag.rpartition(":")[2] not in _PLAIN:
            return node.value
        try:
            return self.constructor.construct_object(node)
        except (ValueError, KeyError, IndexError):
            raise self.error(node, f"cannot read '{node.value[:40]}'", "Put quotes around it.") from None

    def mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for name_node, item in node.value:
            name = name_node.value
            if not isinstance(name, str):
                raise self.error(name_node, "a key must be text", "Put quotes around text that starts with { or [.")
            if name_node.tag.endswith(":merge"):
                for base in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                    if not isinstance(base, yaml.MappingNode):
                        raise self.error(name_node, "<< needs a mapping", "Give it the alias of one.")
                    merged = self.value(base, key, depth) | merged
            elif name in own:
                cause = f"the key '{name}' is given twice, first on line {self.lines[*key, name]}"
                raise self.error(name_node, cause, "Keep one of them.")
            else:
                self.lines[*key, name] = name_node.start_mark.line + 1
                own[name] = self.value(item, (*key, name), depth)
        return merged | own
