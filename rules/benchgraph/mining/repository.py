"""The files of an environment's tree, each parsed once."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from benchgraph import records, trees
from benchgraph.mining import syntax
from benchgraph.mining.context import Place
from benchgraph.mining.environment import Environment
from benchgraph.mining.syntax import Definition, Module

_DISTINCTIVE = 60
"""Characters, spaces aside. A shorter body turns up in unrelated functions."""


class Repository:
    def __init__(self, environment: Path) -> None:
        self.root, self.environment = environment / "tree", Environment.open(environment)
        self._modules: dict[str, Module | None] = {}
        self._starts: dict[str, dict[int, str]] = {}
        self._digests: dict[str, str] = {}

    @cached_property
    def files(self) -> list[str]:
        return trees.files(self.root)

    def find(self, path: str) -> Module | None:
        if path not in self._modules:
            file = self.root / path
            self._modules[path] = syntax.parse(file.read_bytes()) if path.endswith(".py") and file.is_file() else None
        return self._modules[path]

    def module(self, path: str) -> Module:
        found = self.find(path)
        assert found, path
        return found

    def definition(self, path: str, name: str) -> Definition:
        return self.module(path).definitions[name]

    def place(self, path: str) -> Place:
        return Place(self.module(path), self.environment.module_name(path), path.endswith("__init__.py"))

    def starting_at(self, path: str, line: int) -> str | None:
        if path not in self._starts:
            definitions = module.definitions.values() if (module := self.find(path)) else ()
            self._starts[path] = {each.first: each.name for each in definitions}
        return self._starts[path].get(line)

    def digest(self, part: str) -> str:
        """Of `FILE`, of `FOLDER/` (its names), of `FILE::<module>` (all but bodies) or of `FILE::FUNCTION`."""
        if part not in self._digests:
            self._digests[part] = records.digest(self._content(part))
        return self._digests[part]

    def _content(self, part: str) -> object:
        path, _, name = part.partition("::")
        if path.endswith("/"):
            return [file for file in self.files if file.startswith(path) and not file.endswith(".py")]
        if not name or not (module := self.find(path)):
            return trees.digest(self.root / path)
        definitions = module.definitions.values()
        if name != "<module>":
            return found.text if (found := module.definitions.get(name)) else None
        starts = ((each, syntax.first_line(each.statements[0])) for each in definitions if each.statements)
        bodies = {at for each, start in starts if start > each.node.lineno for at in range(start, each.last + 1)}
        return [line for at, line in enumerate(module.lines, 1) if at not in bodies]

    def repeated(self, functions: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those whose code stands in a second place, where a solver could copy it from."""
        from benchgraph.packages import leaks

        keys, needles, seen, twice = {}, {}, set[str](), set[str]()
        for path, name in functions:
            found, key = self.definition(path, name), f"{path}::{name}"
            body = leaks.squeezed(found.body.encode())
            keys[key] = path, name
            needles[key] = body if len(body) >= _DISTINCTIVE else leaks.squeezed(found.text.encode())
        for key, *_ in leaks.occurrences(self.root, self.files, needles):
            (twice if key in seen else seen).add(key)
        return {keys[key] for key in twice}
