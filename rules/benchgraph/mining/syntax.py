"""Python source as named definitions: finding, comparing and replacing them."""

import ast
import copy
import io
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

from benchgraph import records

Function = ast.FunctionDef | ast.AsyncFunctionDef

MAX_BYTES = 2 << 20
MAX_DEPTH = 150
"""Of a syntax tree. The standard library's own walkers recurse."""

_parsing = Lock()


@dataclass(frozen=True)
class Definition:
    """A function or method. One inside a function is a part of that function."""

    name: str
    """Qualified. The second of one name, such as a property's setter, ends in `#2`."""
    node: Function
    first: int
    """The line of its first decorator."""
    text: str
    classes: tuple[ast.ClassDef, ...] = ()

    @property
    def last(self) -> int:
        return self.node.end_lineno or self.first

    @property
    def docstring(self) -> str:
        return ast.get_docstring(self.node) or ""

    @property
    def statements(self) -> list[ast.stmt]:
        return statements(self.node)

    @cached_property
    def body(self) -> str:
        """As written, without the docstring."""
        if not self.statements:
            return ""
        lines = self.text.split("\n")[first_line(self.statements[0]) - self.first :]
        if self.statements[0].lineno in (self.node.lineno, self.node.body[0].end_lineno):
            lines[0] = lines[0].encode()[self.statements[0].col_offset :].decode(errors="ignore")
        return "\n".join(lines)

    @cached_property
    def fingerprint(self) -> str:
        """The same for versions that differ in layout, comments or docstring."""
        bare = copy.copy(self.node)
        bare.body = self.statements
        return records.digest(ast.dump(bare).replace(", kind='u'", ""))[:16]

    def rewritten(self, body: Sequence[ast.stmt], like: Function | None = None) -> str:
        """With another body, and the signature of `like`. The decorators and the docstring stay."""
        node = copy.copy(like or self.node)
        node.decorator_list = self.node.decorator_list
        node.body = [*self.node.body[: len(self.node.body) - len(self.statements)], *(body or [ast.Pass()])]
        return ast.unparse(node) + "\n"

    def doing(self, code: str) -> str:
        return self.rewritten(ast.parse(code).body)


@dataclass(frozen=True)
class Module:
    tree: ast.Module
    lines: tuple[str, ...]
    """With their own line ends."""
    encoding: str

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        found, seen = {}, Counter[str]()
        for node, classes in _functions(self.tree, ()):
            name = ".".join(part.name for part in (*classes, node))
            seen[name] += 1
            name += f"#{seen[name]}" * (seen[name] > 1)
            found[name] = Definition(name, node, first_line(node), self.text_of(node), classes)
        return found

    def text_of(self, node: ast.stmt) -> str:
        return "".join(line.rstrip("\r\n") + "\n" for line in self.lines[first_line(node) - 1 : node.end_lineno])

    def replaced(self, name: str, text: str, before: str = "", after: str = "") -> bytes:
        """The file with one definition replaced. `before` and `after` go around its top-level statement."""
        old, lines = self.definitions[name], list(self.lines)
        top = next(node for node in self.tree.body if (node.end_lineno or 0) >= old.last)
        ending = "\r\n" if lines[0].endswith("\r\n") else "\n"
        if after:
            lines.insert(top.end_lineno or 0, f"\n{after}".replace("\n", ending))
        lines[old.first - 1 : old.last] = [indented(text, indentation(old.text)).replace("\n", ending)]
        lines.insert(first_line(top) - 1, before.replace("\n", ending))
        return "".join(lines).encode(self.encoding, errors="backslashreplace")


def parse(content: bytes | str) -> Module | None:
    """None for what this Python cannot read, or what is past the limits."""
    if len(content) > MAX_BYTES:
        return None
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0] if isinstance(content, bytes) else "utf-8"
        text = content.decode(encoding) if isinstance(content, bytes) else content.removeprefix("\ufeff")
        with _parsing, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError, LookupError):
        return None
    return Module(tree, tuple(io.StringIO(text, newline="")), encoding)


def too_deep(node: ast.AST) -> bool:
    level = [node]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in ast.iter_child_nodes(parent)]
    return bool(level)


def writable(node: ast.AST) -> bool:
    """For a solver's code. Some that parses cannot be written out again, such as a number of thousands of digits."""
    try:
        return not too_deep(node) and ast.unparse(node) is not None
    except ValueError:
        return False


def fragment(text: str) -> Module | None:
    """Statements at any indentation. They start on line 2."""
    return parse(("if 1:\n" if indentation(text) else "\n") + text)


def definition(text: str) -> Definition:
    """From the text of one."""
    module = fragment(text)
    assert module
    return next(iter(module.definitions.values()))


def indentation(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def indented(text: str, prefix: str) -> str:
    """Statements moved to another indentation. The insides of strings stay as they are."""
    old = indentation(text)
    if old == prefix or not (module := fragment(text)):
        return text
    strings = (node for node in ast.walk(module.tree) if isinstance(node, ast.Constant | ast.JoinedStr))
    inside = {line for node in strings for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)}
    lines = enumerate(text.split("\n"), 2)
    return "\n".join(line if at in inside or not line else prefix + line.removeprefix(old) for at, line in lines)


def statements(node: Function) -> list[ast.stmt]:
    return node.body[ast.get_docstring(node, clean=False) is not None :]


def first_line(node: ast.stmt) -> int:
    return min((node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))))


def bound(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    if isinstance(node, Function | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from bound(child)


def used(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}


def imported(node: ast.AST) -> Iterator[str]:
    """The dotted name of all that is imported by an absolute name."""
    for each in ast.walk(node):
        if isinstance(each, ast.Import):
            yield from (alias.name for alias in each.names)
        elif isinstance(each, ast.ImportFrom) and not each.level:
            yield from (f"{each.module}.{alias.name}" for alias in each.names)


def is_test_file(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?/|conftest\.py$|tests?\.py$|test_[^/]*\.py$)|_tests?\.py$", path))


def _functions(node: ast.AST, classes: tuple[ast.ClassDef, ...]) -> Iterator[tuple[Function, tuple[ast.ClassDef, ...]]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            names = (getattr(each, "id", getattr(each, "attr", "")) for each in child.decorator_list)
            if "overload" not in names:
                yield child, classes
        elif isinstance(child, ast.ClassDef):
            yield from _functions(child, (*classes, child))
        elif not isinstance(child, ast.expr):
            yield from _functions(child, classes)
