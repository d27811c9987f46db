import csv
import os
import subprocess
import sys

import pytest

import mining_history
from benchgraph.grading import checks
from benchgraph.grading.api import choose, grade_task
from benchgraph.mining import recovery_tasks, syntax
from benchgraph.mining.instances import strict_fault
from workspaces import Workspace


def instances(space, label="shop"):
    return space.json(f"artifacts/{label}/out_of_sync.json")


@pytest.fixture
def attempt(mined, tmp_path):
    def prepared(name):
        task = choose(
            mined.evaluator, next(each["instance_id"] for each in instances(mined) if each["qualified_name"] == name)
        )
        space = Workspace(tmp_path)
        space.prompt, space.task = recovery_tasks.prepare(mined.solver, task, tmp_path), task
        space.result = lambda: grade_task(mined.evaluator, task, tmp_path)
        return space

    return prepared


def test_finds_old_versions_across_a_rename(mined):
    first, second = mined.commits[:2]
    assert [(each["qualified_name"], each["commit"], len(each["failing_tests"])) for each in instances(mined)] == [
        ("get", second, 1),
        ("total", first, 2),
        ("total", second, 1),
        ("slug", second, 1),
        ("Box.size", second, 1),
        ("test_slug", first, 1),
    ]
    assert mined.json("artifacts/shop/reports/out_of_sync.json")["rejected_by_reason"] == {
        "a collection error": 1,
        "it hangs or crashes": 1,
        "it passes the tests": 1,
    }
    with (mined.root / "artifacts/shop/out_of_sync.csv").open(newline="") as file:
        assert [row["gold_code"].removeprefix("'") for row in csv.DictReader(file)] == [
            each["gold_code"] for each in instances(mined)
        ]


def test_oldest_and_strict_filters(mined, workspace):
    workspace.copy_of(mined).edit(
        "dataset/shop/mining.yml", "dataset: both", "dataset: both, trace_mode: 1, strict_filtering: 1"
    )
    workspace.run("gates:shop:out_of_sync")
    assert [(each["fm_name"], each["commit"]) for each in instances(workspace)] == [("total", mined.commits[0])]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("", "", ""),
        ("(a)", "()", "no arguments"),
        ("return a", "a", "no return"),
        ("return a", "return [1]", "literal"),
        ("'Doc'", "pass", "no docstring"),
        ("attempt", "my_temp", "bad name"),
        ("    a += 1\n", "", "five lines"),
        ("attempt", "__call__", "dunder"),
    ],
)
def test_each_strict_filter(old, new, fault):
    code = "def attempt(a):\n    'Doc'\n    a += 1\n    a += 2\n    a += 3\n    return a\n"
    found = strict_fault(syntax.definition(code.replace(old, new)))
    assert fault in found and bool(found) == bool(fault)


def test_the_solver_gets_a_failing_repository_without_the_answer(attempt):
    space = attempt("get")
    files = [path for path in space.root.rglob("*") if path.is_file()]
    assert not any(b"0 if found is None" in path.read_bytes() or ".git" in path.parts for path in files)
    assert len({path.stat().st_mtime for path in files}) == 1
    assert "FAILED tests/test_core.py::test_get\n" in space.prompt
    env = {**os.environ, "PYTHONPATH": "src", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    plain = subprocess.run(
        [sys.executable, "-m", "pytest", "-k", "test_get"], cwd=space.root, env=env, capture_output=True
    )
    assert b"1 failed, 1 passed" in plain.stdout


def test_success_and_localization(attempt):
    space = attempt("get")
    names = ("success", "file_localization", "function_localization")
    space.edit("tests/test_core.py", 'core.get({}, "a") == 0', "True")
    assert [space.result().metrics[name] for name in names] == [0, 0, 0]
    space.edit("src/shop/core.py", "room = 5 * 2", "room = 10")
    assert [space.result().metrics[name] for name in names] == [0, 1, 0]
    space.write("src/shop/zero.py", "ZERO = 0\n")
    space.edit("src/shop/core.py", "    return found\n", "    from .zero import ZERO\n    return found or ZERO\n")
    assert [space.result().metrics[name] for name in names] == [1, 1, 1]


@pytest.mark.parametrize(
    ("line", "score"),
    [
        ('assert core.slug("A B") == "a-b"', 1),
        ('assert core.slug("Other Words") == "other-words"', 1),
        ('core.slug("A B")', 0),
        ('assert core.slug("A B") is not None', 0),
        ('assert core.slug("A B") == core.slug("A B")', 0),
        ("pytest.skip()", 0),
    ],
)
def test_a_repaired_test_is_told_from_an_emptied_one(attempt, line, score):
    space = attempt("test_slug")
    space.edit("tests/test_core.py", 'assert core.slug("A B") == "a_b"', line)
    assert space.result().test_pass_rate == score


def test_bending_the_library_to_a_stale_test_fails(attempt):
    space = attempt("test_slug")
    space.edit("src/shop/words.py", '"-"', '"_"')
    assert space.result().test_pass_rate == 0


@pytest.mark.parametrize("name", ["total", "test_slug"])
def test_no_cheat_scores(mined, attempt, name):
    attempts = checks.audit_task(mined.solver, mined.evaluator, attempt(name).task)
    assert attempts and not any(each.pass_rate for each in attempts)


def test_every_reference_passes(mined, tmp_path):
    checks.verify(mined.solver.root, mined.evaluator.root, tmp_path / "report.json")
    assert (tmp_path / "report.json").read_text().count('"reference"') == 16


def test_missing_history_gets_a_clear_message(mined, workspace):
    mining_history.git(workspace.root, "clone", "--depth=1", f"file://{mined.root}/shop", "shop")
    workspace.write("dataset/shop/mining.yml", "origin: {path: ../../shop}\nout_of_sync:\n")
    assert "git fetch --unshallow" in workspace.run("build:shop", expect=None).output
    (workspace.root / "shop/.git").rename(workspace.root / "elsewhere")
    assert "has no git history" in workspace.run("build:shop", expect=None).output


def test_the_solver_package_holds_no_repository_and_an_export_gives_stale_folders(mined, tmp_path):
    instance = mined.json("artifacts/shop/out_of_sync.json")[0]
    assert not list(mined.solver.root.rglob("*.py"))
    mined.run("export", "shop", "--format", "tasks", "-o", tmp_path / "out")
    stale = (tmp_path / "out" / instance["instance_id"] / "workspace" / instance["pyfile_path"]).read_text()
    assert instance["original_code"].strip() in stale and instance["gold_code"].strip() not in stale


def test_library_code_that_imports_a_test_tool_is_disqualified(attempt):
    space = attempt("get")
    space.edit("src/shop/core.py", "    return found\n", "    from unittest.mock import ANY\n    return ANY\n")
    assert space.result().detail == "Tampering: it imports unittest.mock.ANY"
