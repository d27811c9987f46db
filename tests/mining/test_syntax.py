import ast
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mining_history
from benchgraph.errors import BuildFailed
from benchgraph.mining import completions, context, requirements, syntax

MODULE = syntax.parse(mining_history.CORE.encode())
PLACE = context.Place(MODULE, "shop.core", False)


@given(st.sampled_from(sorted(MODULE.definitions)), st.sampled_from(["", "  ", "\t", " " * 8]))
def test_a_splice_changes_one_function(name, indent):
    text = syntax.indented(MODULE.definitions[name].doing("return 42"), indent)
    after = syntax.parse(MODULE.replaced(name, text)).definitions
    assert [key for key, each in MODULE.definitions.items() if each.fingerprint != after[key].fingerprint] == [name]
    assert after[name].docstring == MODULE.definitions[name].docstring


@pytest.mark.parametrize("name", MODULE.definitions)
def test_the_reference_completion_restores_the_module(name):
    shown = context.shown(PLACE, MODULE.definitions[name])
    assert shown.mask.count("[MASK]") == 1
    assert ast.dump(ast.parse(completions.merged(PLACE, name, shown.code, shown.mask))) == ast.dump(MODULE.tree)


@pytest.mark.parametrize(("start", "encoding"), [("", "utf-8-sig"), ("# coding: latin-1\r\n", "latin-1")])
def test_a_file_keeps_its_encoding_and_line_ends(start, encoding):
    text = start + "class A:\r\n\tdef f(self):\r\n\t\treturn 'é'\r\n\x0c\r\nX = 'é'"
    spliced = syntax.parse(text.encode(encoding)).replaced("A.f", 'def f(self):\n\treturn """à\nb"""\n')
    assert spliced == text.replace("return 'é'", 'return """à\r\nb"""').encode(encoding)


def test_setters_and_overloads_have_names_of_their_own():
    code = "class A:\n @property\n def x(s): 1\n @x.setter\n def x(s, v): 2\n@overload\ndef f(): ...\ndef f(): 3\n"
    assert {name: each.body.strip() for name, each in syntax.parse(code).definitions.items()} == {
        "A.x": "1",
        "A.x#2": "2",
        "f": "3",
    }


PIECES = [
    "def total(n):",
    "class Box:",
    "    ",
    "\t",
    "\n",
    "\r",
    "pass",
    "```",
    "python",
    "\0",
    "\ud800",
    "from . import *",
]
PIECES += ["from ....a import b", "import os", "get = 1", "return get, b, os", "@", "'''", "\\", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.booleans())
def test_any_response_is_merged_or_refused(text, whole):
    with contextlib.suppress(BuildFailed):
        merged = completions.merged(
            PLACE, "total", completions.code_of(text + "\ndef total(n): return b, get" * whole), ""
        )
        assert "total" in syntax.parse(merged).definitions


def test_test_dependencies_come_from_every_kind_of_declaration(tmp_path):
    groups = '[dependency-groups]\ntests = ["a", {include-group = "more"}]\nmore = ["b"]\ndev = ["no"]\n'
    (tmp_path / "pyproject.toml").write_text(groups + '[tool.poetry.group.test.dependencies]\nc = "^1"\n')
    (tmp_path / "test-requirements.txt").write_text("d>=1\nmypy\n-e .\n")
    built = ["run", "own[x]; extra == 'test'", "e; extra == 'x'", "no; extra == 'docs'"]
    assert {requirements.name_of(line) for line in requirements.for_testing(tmp_path, "own", built)} == {
        *"abcde",
        "own",
    }
    assert requirements.for_running(tmp_path, built) == ["run"]
