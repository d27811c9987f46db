import json
import os
import subprocess
import sys

import pytest

import mining_history
from benchgraph.mining import domaineval


def subjects(space, label="shop"):
    lines = (space.root / f"artifacts/{label}/functions.jsonl").read_text().splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def test_keeps_the_functions_that_the_tests_pin_down(mined):
    names = ("get", "get_in", "total", "slug", "doubled", "count_down", "Box.__init__", "Box.size", "Bag.size")
    assert set(subjects(mined)) == {"shop.version", *(f"shop.core.{name}" for name in names)}
    assert mined.json("artifacts/shop/reports/functions.json")["rejected"] == {
        "shop.core.note": "an empty body passes",
        "shop.core.exists": "an unsafe call: os.path.exists",
    }


def test_failing_crashing_and_unrepeatable_tests_cover_nothing(mined):
    left_out = mined.json("artifacts/shop/mining/survey.json")["left_out"]
    assert {name.partition("::")[2]: why for name, why in left_out.items()} == {
        "test_passes_only_before_the_next": "not repeatable",
        "test_fails": "AssertionError",
        "test_crashes": "Crash",
    }


def test_a_subject_shows_its_docstring_and_never_its_body(mined):
    found = subjects(mined)
    total = found["shop.core.total"]
    assert "The sum of the absolute values." in total["instruction"]
    assert "def total(numbers): [MASK]" in total["method_code_mask"]
    assert "abs(number)" in total["method_code"]
    assert not any(b"abs(number)" in path.read_bytes() for path in mined.solver.root.glob("tasks/shop.*"))
    assert (total["commit"], len(total["test_ids"])) == (mined.commits[-1], 2)
    assert (total["has_docstring"], found["shop.core.slug"]["has_docstring"]) == (True, False)


@pytest.mark.parametrize(("name", "wrong"), [("slug", False), ("Box.size", False), ("slug", True)])
def test_the_export_runs_as_domaineval_runs_it(mined, tmp_path, name, wrong):
    domaineval.export(mined.root / "artifacts/shop", tmp_path)
    rows = map(json.loads, (tmp_path / "domaineval_1/Basic/shop.jsonl").read_text().splitlines())
    row = next(row for row in rows if row["full_method_name"] == name)
    code = row["method_code"].replace("lower", "upper") if wrong else row["method_code"]
    script = "\n".join((row["test_code_list"][0]["code_start"], code, row["test_code_list"][0]["test_code"]))
    env = {
        **os.environ,
        "PYTHONPATH": str(mined.root / "shop/src"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    done = subprocess.run([sys.executable, "-c", f"exec({script!r}, {{}})"], env=env, capture_output=True, text=True)
    assert ("1 failed" if wrong else "1 passed") in done.stdout, done.stderr
    assert done.returncode == wrong


def test_a_filter_runs_no_test_and_a_commit_only_what_it_touches(mined, workspace):
    workspace.copy_of(mined).edit("dataset/shop/mining.yml", "functions: {}", "functions: {unsafe_calls: []}")
    workspace.edit("dataset/shop/mining.yml", "dataset: both", "dataset: both, test_mode: pp")
    workspace.run("source:shop")
    ran = workspace.run("build:shop")
    assert "tests:shop:functions" not in ran.steps and "tests:shop:rollbacks" not in ran.steps
    assert "shop.core.exists" in subjects(workspace)
    assert [each["fm_name"] for each in workspace.json("artifacts/shop/out_of_sync.json")] == ["doubled"]

    core = mining_history.CORE.replace("room = 5 * 2", "room = 2 * 5\n        room += 0")
    mining_history.commit(workspace.root / "shop", {"src/shop/core.py": core, "README.md": "New"})
    assert "tests:shop:functions: 3 test runs" in workspace.run("gates:shop:functions").output
    assert "room += 0" in subjects(workspace)["shop.core.Bag.size"]["method_code"]


def test_a_models_instruction_is_used_unless_it_quotes_the_body(mined, workspace):
    workspace.copy_of(mined).write(
        "model.py", "import sys\nt = sys.stdin.read()\nprint(t if 'function total ' in t else 'Described.')"
    )
    workspace.edit(
        "dataset/shop/mining.yml",
        "functions: {}",
        f"functions: {{instructions: model}}\nmodel_command: [{sys.executable}, -S, model.py]",
    )
    workspace.run("gates:shop:functions")
    found = subjects(workspace)
    assert found["shop.core.get"]["instruction"] == "Described."
    assert found["shop.core.total"]["instruction"] == subjects(mined)["shop.core.total"]["instruction"]


def test_the_project_is_built_and_no_installed_copy_remains(workspace):
    pyproject = '[project]\nname = "iniconfig"\nversion = "99.1"\n[project.optional-dependencies]\ntest = ["six"]\n'
    workspace.write("lib/pyproject.toml", pyproject + '[tool.setuptools]\npy-modules = ["small"]\n')
    workspace.write("lib/small.py", "def one():\n    value = 1\n    return value\n")
    workspace.write("lib/build/lib/small.py", "def one():\n    value = 1\n    return value\n")
    workspace.write("dataset/small/mining.yml", "origin: {path: ../../lib}\ninstall_command: echo 1 > made.txt\n")
    workspace.run("gold:small")
    ready = workspace.root / "artifacts/small/environment"
    names = {line.partition("==")[0] for line in json.loads((ready / "environment.json").read_text())["requirements"]}
    assert {"pytest", "six"} <= names and "iniconfig" not in names
    assert sorted(path.name for path in (ready / "tree").iterdir()) == ["made.txt", "pyproject.toml", "small.py"]
    assert (ready / "meta/iniconfig-99.1.dist-info/METADATA").exists()


def test_an_old_conftest_gets_a_pytest_that_it_works_with(workspace):
    workspace.write("lib/tests/conftest.py", "def pytest_ignore_collect(path, config):\n    pass\n")
    workspace.write("lib/tests/test_it.py", "def test_it():\n    assert 1 + 1 == 2\n")
    workspace.write("dataset/lib/mining.yml", "origin: {path: ../../lib}\n")
    assert "1 tests pass" in workspace.run("tests:lib:survey").output


def test_a_suite_that_cannot_run_says_why(workspace):
    workspace.write("lib/test_it.py", "import absent_package\n")
    workspace.write("dataset/lib/mining.yml", "origin: {path: ../../lib}\n")
    assert "No module named 'absent_package'" in workspace.run("build:lib", expect=1).output


@pytest.mark.acceptance
def test_toolz(built):
    space = built("toolz")
    assert len(subjects(space, "toolz")) >= 100
    space.run("verify:toolz", "audit:toolz")
