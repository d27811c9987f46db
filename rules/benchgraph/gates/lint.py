"""Weak assertions, in generated cases and in authored pytest files."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchgraph import trees
from benchgraph.cases.case import Case

MIN_SUBSTRING = 15

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_CODES = ("returncode", "exit_code", "status_code")


@dataclass(frozen=True)
class Finding:
    test_id: str
    rule: str
    file_path: str = ""
    line: int = 0


def of_case(case: Case) -> Iterator[Finding]:
    streams = (case.expected_stdout, case.expected_stderr)
    if not (case.expected_files or any(each.exact or each.contains or each.regex for each in streams)):
        yield Finding(case.id, "only an exit code")
    if any(len(part) < MIN_SUBSTRING for each in streams if each.exact is None for part in each.contains):
        yield Finding(case.id, "short substring")


def of_folder(folder: Path) -> list[Finding]:
    """A test also has the assertions of the suite's functions that it calls. A file that is not Python is skipped."""
    modules = {}
    for name in trees.select(folder, ["*.py"]):
        try:
            modules[name] = [
                node for node in ast.walk(ast.parse((folder / name).read_bytes())) if isinstance(node, _Function)
            ]
        except (SyntaxError, ValueError, RecursionError):
            continue
    helpers = {node.name: node for nodes in modules.values() for node in nodes if not node.name.startswith("test")}
    return [
        Finding(f"{name}::{node.name}", rule, name, node.lineno)
        for name, nodes in modules.items()
        if trees.matcher(("test_*.py", "*_test.py"))(name)
        for node in nodes
        if node.name.startswith("test")
        for rule in dict.fromkeys(_rules(node, helpers))
    ]


def _rules(test: _Function, helpers: dict[str, _Function]) -> Iterator[str]:
    reached = [test]
    for function in reached:
        called = (_name(node.func) for node in ast.walk(function) if isinstance(node, ast.Call))
        reached += [helpers[name] for name in dict.fromkeys(called) if name in helpers and helpers[name] not in reached]
    nodes = [node for function in reached for node in ast.walk(function)]
    claims = [node.test for node in nodes if isinstance(node, ast.Assert)]
    others = any(
        isinstance(n, ast.Call) and _name(n.func).startswith(("assert", "raises", "fail", "validate")) for n in nodes
    )
    if not claims and not others:
        yield "no assertion"
    if claims and not others:
        if all(_only_code_or_length(claim) for claim in claims):
            yield "only an exit code or a length"
        if all(map(_negative, claims)):
            yield "only negative assertions"
    for claim in claims:
        yield from _claim_rules(claim)
    for node in ast.walk(test):
        asserts = any(isinstance(below, ast.Assert) for below in ast.walk(node))
        if isinstance(node, ast.ExceptHandler) and all(
            isinstance(s, ast.Pass | ast.Continue | ast.Return) for s in node.body
        ):
            yield "swallowed exception"
        elif isinstance(node, ast.If) and asserts and not node.orelse:
            yield "assertion under a branch"
        elif (
            isinstance(node, ast.For)
            and asserts
            and not (isinstance(node.iter, ast.List | ast.Tuple) and node.iter.elts)
        ):
            yield "assertion in a loop that may be empty"
        elif isinstance(node, ast.Call) and _name(node.func) in ("write_text", "write_bytes", "open"):
            text = ast.unparse(node).lower()
            target = text if _name(node.func) == "open" else ast.unparse(node.func).lower()
            if ("golden" in target or "expected" in target) and (_name(node.func) != "open" or "'w" in text):
                yield "writes its own golden file"


def _claim_rules(claim: ast.expr) -> Iterator[str]:
    if isinstance(claim, ast.BoolOp) and isinstance(claim.op, ast.Or):
        yield "A or B"
    if (isinstance(claim, ast.Constant) and claim.value) or (isinstance(claim, ast.Tuple) and claim.elts):
        yield "cannot fail"
    if isinstance(claim, ast.Compare):
        left, operator, right = claim.left, claim.ops[0], claim.comparators[0]
        same = isinstance(operator, ast.Eq) and ast.dump(left) == ast.dump(right) and "Call" not in ast.dump(left)
        if same or (ast.unparse(claim).startswith("len(") and ast.unparse(claim).endswith(") >= 0")):
            yield "cannot fail"
        is_text = any(word in ast.unparse(right).lower() for word in ("out", "err", "text", "content"))
        if (
            isinstance(operator, ast.In)
            and is_text
            and isinstance(left, ast.Constant)
            and len(str(left.value)) < MIN_SUBSTRING
        ):
            yield "short substring"


def _only_code_or_length(claim: ast.expr) -> bool:
    subject = claim.left if isinstance(claim, ast.Compare) else claim
    return _name(subject) in _CODES or (isinstance(subject, ast.Call) and _name(subject.func) == "len")


def _negative(claim: ast.expr) -> bool:
    if isinstance(claim, ast.Compare):
        return isinstance(claim.ops[0], ast.NotEq | ast.NotIn | ast.IsNot)
    return isinstance(claim, ast.UnaryOp) and isinstance(claim.op, ast.Not)


def _name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
