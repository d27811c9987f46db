"""Small faults to put into source code, found on its syntax tree."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

_GRAMMARS = {".c": "c", ".h": "c", ".go": "go", ".rs": "rust", ".java": "java", ".py": "python"}
_OPERATORS = {
    **{
        "==": "!=",
        "!=": "==",
        "<": "<=",
        "<=": "<",
        ">": ">=",
        ">=": ">",
        "&&": "||",
        "||": "&&",
        "and": "or",
        "or": "and",
    },
    **{
        "+": "-",
        "-": "+",
        "*": "/",
        "/": "*",
        "%": "*",
        "+=": "-=",
        "-=": "+=",
        "++": "--",
        "--": "++",
        "<<": ">>",
        ">>": "<<",
    },
    **{"in": "not in", "is": "is not"},
}
_CONSTANTS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_NUMBERS = ("number_literal", "int_literal", "integer_literal", "decimal_integer_literal", "integer")
_EXPRESSIONS = (
    "binary_",
    "comparison_",
    "boolean_",
    "assignment",
    "augmented_",
    "compound_assignment",
    "update_",
    "inc_",
    "dec_",
)


class Fault(NamedTuple):
    file: str
    line: int
    start: int
    end: int
    original: str
    replacement: str

    def applied(self, code: bytes) -> bytes:
        return code[: self.start] + self.replacement.encode() + code[self.end :]


def faults(name: str, code: bytes) -> Iterator[Fault]:
    """Swapped operators, flipped truth values, and numbers that are one too large."""
    import tree_sitter

    grammar = import_module(f"tree_sitter_{_GRAMMARS.get(Path(name).suffix, 'cpp')}")
    waiting = [(tree_sitter.Parser(tree_sitter.Language(grammar.language())).parse(code).root_node, "")]
    while waiting:
        node, parent = waiting.pop()
        waiting += [(child, node.type) for child in reversed(node.children)]
        text = code[node.start_byte : min(node.end_byte, node.start_byte + 20)].decode(errors="replace")
        if node.type in _NUMBERS and text.isdecimal() and (text == "0" or text[0] != "0"):
            replacement: str | None = str(int(text) + 1)
        elif node.child_count == 0:
            replacement = _OPERATORS.get(node.type) if parent.startswith(_EXPRESSIONS) else None
            replacement = replacement or _CONSTANTS.get(text) if node.type.lower() == text.lower() else None
        else:
            continue
        if replacement:
            yield Fault(name, node.start_point[0] + 1, node.start_byte, node.end_byte, text, replacement)
