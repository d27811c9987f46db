"""The part of a module that a function is shown in."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import NamedTuple

from benchgraph.mining import syntax
from benchgraph.mining.syntax import Definition, Function, Module

MASK = "[MASK]"
BUDGET = 6000
"""Characters. The context shrinks until the code fits, or only the function is left."""


class Place(NamedTuple):
    module: Module
    module_name: str
    is_package: bool

    def imports(self) -> Iterator[ast.Import | ast.ImportFrom]:
        """The module's own top-level imports, by absolute names."""
        for node in self.module.tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield self.absolute(node)

    def absolute(self, node: ast.Import | ast.ImportFrom) -> ast.Import | ast.ImportFrom:
        if isinstance(node, ast.Import) or not node.level:
            return node
        parts = self.module_name.split(".")
        package = parts[: len(parts) - node.level + self.is_package]
        return ast.ImportFrom(".".join(filter(None, (*package, node.module))), node.names, 0)


class Shown(NamedTuple):
    code: str
    mask: str


def shown(place: Place, target: Definition) -> Shown:
    """The function with its imports, its class and the helpers that it names: whole, and with the body masked."""
    for detail in (4, 3, 2, 1, 0):
        if len(code := _render(place, target, target.node, detail)) <= BUDGET:
            break
    masked = copy.copy(target.node)
    masked.body = [ast.Expr(ast.Name("\0", ast.Load()))]
    return Shown(code, re.sub(r"\n *\0", f" {MASK}", _render(place, target, masked, detail)))


def _render(place: Place, target: Definition, function: Function, detail: int) -> str:
    top: ast.stmt = function
    inner: ast.stmt = target.node
    for owner in reversed(target.classes):
        members = [top if inner in ast.walk(each) else _member(each, target, detail) for each in owner.body]
        top, inner = copy.copy(owner), owner
        top.body = [member for member in members if member]
    imports, named = list(place.imports()), syntax.used(target.node) - set(syntax.bound(top))
    named |= (
        {name for owner in target.classes for base in owner.bases for name in syntax.used(base)}
        if detail > 3
        else set()
    )
    kinds = (Function, ast.ClassDef, ast.Assign, ast.AnnAssign) if detail > 2 else (ast.Assign,) if detail == 2 else ()
    helpers = [
        node
        for node in place.module.tree.body
        if isinstance(node, kinds) and named.intersection(syntax.bound(node)) and not syntax.too_deep(node)
    ]
    body = sorted([*helpers, top], key=lambda node: node.lineno)
    defined = {name for node in (*imports, *body) for name in syntax.bound(node)}
    needed = named.union(*map(syntax.used, body)).intersection(syntax.bound(place.module.tree)) - defined
    own = [ast.ImportFrom(place.module_name, [ast.alias(name) for name in sorted(needed)], 0)] if needed else []
    return ast.unparse(ast.Module([*imports, *own, *body], [])) + "\n"


def _member(node: ast.stmt, target: Definition, detail: int) -> ast.stmt | None:
    if syntax.too_deep(node):
        return None
    if not isinstance(node, Function):
        return node if detail > 1 or (detail and not isinstance(node, ast.Expr)) else None
    if detail > 3 or (detail and node.name in ("__init__", "__new__")) or node.name == target.node.name:
        return node
    stub = copy.copy(node)
    stub.body = [ast.Expr(ast.Constant(...))]
    return stub if detail else None
