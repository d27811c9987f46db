import os
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

import programs
from benchgraph import trees
from benchgraph.cases import render, store
from benchgraph.cases.case import Case, Expected, Invocation

WORDS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
INPUTS = st.builds(
    Invocation,
    st.lists(WORDS, max_size=3).map(tuple),
    st.binary(max_size=20),
    st.just({}),
    st.dictionaries(st.just("d/f"), st.binary(max_size=9)),
)


@given(INPUTS, st.binary(max_size=20))
def test_a_case_is_stored_whole(given, output):
    case = Case(given, 1, Expected(output), Expected(b""), {"out": output})
    with trees.scratch() as folder:
        store.write_cases(folder / "suite.json", "t", [case, case])
        assert list(store.read_cases(folder / "suite.json")) == [case, case]


@given(INPUTS)
def test_the_reproducing_command_gives_the_same_input(given):
    with trees.scratch() as folder:
        trees.write(
            folder, "show", '#!/bin/sh\nfor a; do printf "%s|" "$a"; done; cat; cat d/f 2>/dev/null\n', executable=True
        )
        shown = subprocess.run(
            ["sh", "-c", render.command_line(given, "./show")], cwd=folder, capture_output=True
        ).stdout
    assert shown == "".join(f"{arg}|" for arg in given.args).encode() + given.stdin + given.fixture_files.get(
        "d/f", b""
    )


def test_rendered_pytest_runs_with_plain_pytest(adder):
    wrong = adder.write("wrong", programs.RIGHT.replace("+", "-"))
    wrong.chmod(0o755)
    for program, code in ((adder.root / "artifacts/adder/gold/executable", 0), (wrong, 1)):
        command = [sys.executable, "-m", "pytest", "-q", "artifacts/adder/generated_tests"]
        env = {**os.environ, "PBGEN_EXECUTABLE": str(program), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        assert subprocess.run(command, cwd=adder.root, env=env, capture_output=True).returncode == code
