"""Telling a repaired test from an emptied one: a witness is a fault in the library that the real test catches."""

import ast
import copy
import re

from benchgraph.mining.bench import Request, Run
from benchgraph.mining.survey import Covered
from benchgraph.mining.syntax import Definition, Function
from benchgraph.mining.trials import Edit, Trials

_MOST_TRIED, _MOST_KEPT = 6, 3
_GARBLE = """
def _garbled(value):
    import itertools
    kind = type(value)
    if kind is bool:
        return not value
    more = {int: 1, float: 1.5, str: "?", bytes: b"?", list: [None], tuple: (None,)}
    if kind in more:
        return value + more[kind]
    if kind in (dict, set):
        return value | kind({"?": None})
    return itertools.chain([None], value) if hasattr(value, "__next__") else value
"""


def find(bench: Trials, function: Covered, tests: tuple[str, ...]) -> tuple[Edit, ...]:
    """Wrong results come before empty bodies, which any use of the result would notice."""
    words = set(re.findall(r"\w+", bench.repository.definition(function.path, function.name).text))
    own = set(function.tests)
    called = [each for each in bench.survey.functions if not each.in_tests and not own.isdisjoint(each.tests)]
    called.sort(key=lambda each: (each.name.rpartition(".")[2] not in words, len(each.tests)))
    found: list[Edit] = []
    for fault in (_garbling, lambda target: target.doing("pass")):
        for each in called[:_MOST_TRIED]:
            edit = Edit(each.path, each.name, fault(bench.repository.definition(each.path, each.name)))
            if len(found) < _MOST_KEPT and catches(bench.run([edit], Request(tests, stop=True))):
                found.append(edit)
        if found:
            break
    return tuple(found)


def catches(run: Run) -> bool:
    """By a check, not by tripping over the fault."""
    return any(run.checks[test].error in ("AssertionError", "Failed") for test in run.having("failed"))


def checks_in(function: Definition) -> int:
    """Assertions that depend on something."""
    nodes = list(ast.walk(function.node))
    plain = [node.test for node in nodes if isinstance(node, ast.Assert)]
    calls = [
        node
        for node in nodes
        if isinstance(node, ast.Call) and re.search(r"(assert\w*|raises|warns)$", ast.unparse(node.func))
    ]
    return len(calls) + sum(any(isinstance(part, ast.Name) for part in ast.walk(test)) for test in plain)


def _garbling(target: Definition) -> str:
    body = copy.deepcopy(target.statements)
    waiting: list[ast.AST] = list(body)
    while waiting:
        if not isinstance(node := waiting.pop(), Function | ast.Lambda | ast.ClassDef):
            waiting += ast.iter_child_nodes(node)
            if isinstance(node, ast.Return | ast.Yield) and node.value:
                node.value = ast.Call(ast.Name("_garbled", ast.Load()), [node.value], [])
    return target.rewritten([*ast.parse(_GARBLE).body, *body])
