"""Putting a solver's version of one function into the real module.

The function comes over with the imports, helpers and methods that the solver added for it. All that the repository
already has stays the repository's, so a completion changes nothing else.
"""

import ast
import copy
import re
from collections.abc import Sequence

from benchgraph.errors import BuildFailed
from benchgraph.mining import syntax
from benchgraph.mining.context import Place
from benchgraph.mining.syntax import Definition, Function, Module

Import = ast.Import | ast.ImportFrom

_MAX_CHAIN = 100
"""Of helpers that each need the next."""


def code_of(response: str) -> str:
    """The first fenced block, or all of a response that has none."""
    text = response.removeprefix("\ufeff").replace("\r\n", "\n")
    if (module := syntax.parse(text)) and module.tree.body:
        return text
    block = re.search(r"^( *)```[^\n`]*\n(.*?)(?:^\1?```|\Z)", text, re.DOTALL | re.MULTILINE)
    block = block or re.search(r"()```\w*\n(.*?)\n```", text, re.DOTALL)
    return block[2] if block else text


def parsed(code: bytes | str, name: str) -> tuple[Module, Definition]:
    """The cause of a failure starts with the error's name."""
    module = syntax.parse(code) or (syntax.fragment(code) if isinstance(code, str) else None)
    if not module or not syntax.writable(module.tree):
        raise BuildFailed("SyntaxError: the code is not Python, or is too large or too deeply nested")
    short = name.rpartition(".")[2].partition("#")[0]
    alike = [each for each in module.definitions.values() if each.node.name == short]
    exact = [each for each in alike if each.name.partition("#")[0] == name.partition("#")[0]]
    if not alike:
        raise BuildFailed(f"NoFunction: the code does not define {short}")
    return module, next((each for each in exact if each.name == name), (exact or alike)[-1])


def merged(place: Place, name: str, code: bytes | str, shown: str | None) -> bytes:
    """`shown` is the masked code that the solver saw. Without it the solver saw the module, and may change the
    function's decorators."""
    module, given = parsed(code, name)
    old, taken = place.module.definitions[name], set(syntax.bound(place.module.tree))
    top = [node for node in _top_level(module) if not isinstance(node, Import) and given.node not in ast.walk(node)]
    if shown is not None:
        unseen = taken.intersection(n for node in top for n in syntax.bound(node)) - set(re.findall(r"\w+", shown))
        _rename(module.tree, top, unseen)
    has = {name for node in old.classes[-1].body for name in syntax.bound(node)} if old.classes else None
    members = given.classes[-1].body if given.classes and has is not None else []
    members = [
        node for node in members if set(syntax.bound(node)) - (has or set()) and given.node not in ast.walk(node)
    ]
    helpers = _reachable(top, [given.node, *members], taken, (*old.classes, old.node)[0].name)
    imports = _imports(place, module, taken, [given.node, *members, *helpers])
    text = ast.unparse(given.node) + "\n" if shown is None else old.rewritten(given.statements, given.node)
    before = [*imports, *(node for node in helpers if node.lineno < given.first or isinstance(node, Function))]
    after = [node for node in helpers if node not in before]
    return place.module.replaced(name, _text(members) + text, _text(before), _text(after))


def _text(nodes: Sequence[ast.stmt]) -> str:
    return "".join(ast.unparse(node) + "\n" for node in nodes)


def _top_level(module: Module) -> list[ast.stmt]:
    return [n for n in module.tree.body if not (isinstance(n, ast.If) and "__name__" in syntax.used(n.test))]


def _rename(tree: ast.Module, top: Sequence[ast.stmt], names: set[str]) -> None:
    """A helper of the solver's must not be mistaken for one of the module's that it never saw."""
    for node in top:
        if isinstance(node, Function | ast.ClassDef) and node.name in names:
            node.name += "_own"
    waiting: list[tuple[ast.AST, set[str]]] = [(tree, names)]
    while waiting:
        each, visible = waiting.pop()
        if isinstance(each, ast.Name) and each.id in visible:
            each.id += "_own"
        elif isinstance(each, ast.Global):
            each.names = [name + "_own" * (name in visible) for name in each.names]
        elif isinstance(each, Function | ast.Lambda):
            inner = each.body if isinstance(each.body, list) else []
            local = {
                n for node in inner if not isinstance(node, ast.Assign | ast.AugAssign) for n in syntax.bound(node)
            }
            visible = visible - _parameters(each) - local
        waiting += [(child, visible) for child in ast.iter_child_nodes(each)]


def _parameters(node: Function | ast.Lambda) -> set[str]:
    return {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}


def _reachable(top: Sequence[ast.stmt], roots: Sequence[ast.stmt], taken: set[str], target: str) -> list[ast.stmt]:
    """The new statements that the function needs, which leaves out examples of its use."""
    kept: set[ast.stmt] = set()
    names = {node: (set(syntax.bound(node)) - taken, syntax.used(node)) for node in top}
    wanted, own = set().union(*map(syntax.used, roots)), set[str]()
    for _ in range(_MAX_CHAIN):
        more = [
            node
            for node, (binds, uses) in names.items()
            if node not in kept
            if binds & wanted or (uses & own and target not in uses and not isinstance(node, Function | ast.ClassDef))
        ]
        if not more:
            break
        kept.update(more)
        own.update(*(names[node][0] for node in more))
        wanted.update(*(names[node][1] for node in more))
    return [node for node in top if node in kept]


def _imports(place: Place, module: Module, taken: set[str], users: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The new imports for the module's top. One that could clash or be circular goes into each function instead."""
    present = {ast.unparse(each) for node in place.imports() for each in _one_by_one(node)}
    given = (
        each for node in module.tree.body if isinstance(node, Import) for each in _one_by_one(place.absolute(node))
    )
    wanted, on_top = set().union(*map(syntax.used, users)), list[ast.stmt]()
    for node in given:
        name, source = next(syntax.bound(node)), next(syntax.imported(node))
        from_here = source in (f"{place.module_name}.{name}", f"__future__.{name}")
        if ast.unparse(node) in present or from_here or name not in (*wanted, "*"):
            continue
        if name == "*" or (name not in taken and source.partition(".")[0] != place.module_name.partition(".")[0]):
            on_top.append(node)
            continue
        for function in [each for user in users for each in ast.walk(user) if isinstance(each, Function)]:
            if name in syntax.used(function) - _parameters(function):
                function.body.insert(len(function.body) - len(syntax.statements(function)), node)
    return on_top


def _one_by_one(node: Import) -> list[Import]:
    copies = [copy.copy(node) for _ in node.names]
    for each, alias in zip(copies, node.names, strict=True):
        each.names = [alias]
    return copies
