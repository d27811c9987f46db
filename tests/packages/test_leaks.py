import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import programs
from benchgraph import trees
from benchgraph.errors import CheckFailed
from benchgraph.packages import generated, leaks


@given(st.binary(max_size=40), st.text("abcdef", min_size=15, max_size=40), st.binary(max_size=40))
def test_a_secret_is_found_at_any_place_and_spacing(before, secret, after):
    text = before + " \n".join(secret).encode() + after
    assert {key for key, *_ in leaks.in_texts([("f", text)], {"it": secret.encode(), "other": b"z" * 99})} == {"it"}


def test_the_solver_gets_the_source_without_the_harvested_tests(built):
    solver = built("tiny-c").root / "artifacts/tiny-c/packages/solver"
    assert trees.files(solver) == ["manifest.json", "prompt.md", "src/Makefile", "src/README.md", "src/tally.c"]


@pytest.mark.parametrize("planted", ["gold", "removed file", "hidden case"])
def test_each_kind_of_leak_is_refused(built, tmp_path, planted):
    root = built("tiny-c").root / "artifacts/tiny-c"
    case = next(
        case for case in built("tiny-c").cases("tiny-c") if case["provenance"] == "upstream" and case["args"] == ["sum"]
    )
    content = {
        "gold": (root / "gold/tree/tally").read_bytes(),
        "removed file": (root / "source/tests/cases.txt").read_bytes().replace(b"\n", b"\r\n"),
        "hidden case": f"tally sum with {case['stdin']} gives {case['expected_stdout']['exact']}".encode(),
    }[planted]
    trees.copy(root / "packages/solver", tmp_path)
    arguments = (tmp_path, root / "source", ["tests/cases.txt"], root / "gold", root / "generated_tests/suite.json")
    generated.refuse_leaks(*arguments)
    trees.write(tmp_path, "src/notes.txt", b"notes\n" + content)
    with pytest.raises(CheckFailed, match=r"leak: the solver's src/notes\.txt"):
        generated.refuse_leaks(*arguments)


def test_source_in_the_docs_fails_a_cleanroom_build_and_leaves_no_package(adder):
    assert trees.files(adder.root / "artifacts/adder/packages/solver") == [
        "SUBMISSION.md",
        "TASK.md",
        "docs/README.md",
        "help.txt",
        "manifest.json",
        "task_spec.yaml",
    ]
    programs.adder(adder, {"docs/design.md": f"```c\n{programs.ADDER}```\n"})
    assert "docs/design.md holds the withheld adder.c" in adder.run("build:adder", expect=1).output
    assert not list((adder.root / "artifacts/adder/packages").iterdir())


def test_a_source_export_has_equal_bytes_and_no_clutter(adder):
    adder.write("experiments/a.yml", "benchmarks: [adder]\nagent: noop\n")
    adder.run("export", "--format", "source", "-o", "dist/one.zip")
    for name in (".env", ".venv/x", "dataset/adder/__pycache__/a.pyc", "experiments/agent/.venv/x"):
        adder.write(name, "clutter")
    adder.run("experiment:a")
    (adder.root / "dataset/adder/pbgen_task.yaml").touch()
    adder.run("export", "--format", "source", "-o", "dist/two.zip")
    assert (adder.root / "dist/one.zip").read_bytes() == (adder.root / "dist/two.zip").read_bytes()
    assert {name.partition("/")[0] for name in zipfile.ZipFile(adder.root / "dist/two.zip").namelist()} == {
        "built",
        "dataset",
        "experiments",
    }


def test_a_test_file_or_an_answer_that_the_docs_or_the_help_show_is_public(workspace):
    shown = "one two three four five six"
    code = programs.ADDER.replace(
        "    fprintf(stderr",
        f'    if (argc == 2 && argv[1][0] == 45) return puts("Usage: adder A B\\nIt adds {shown}.") < 0;\n    fprintf(stderr',
    )
    files = {"adder.c": code, "tests/words.txt": shown, "README.md": f"{programs.README}\n{shown}\n"}
    programs.adder(workspace, files, benchmark_commands=[["-", "adds", "A"], ["-x", "A"]]).run("build:adder")
    assert workspace.json("artifacts/adder/search/harvested_files.json") == []
