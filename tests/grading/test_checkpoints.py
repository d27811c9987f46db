import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchgraph.grading import api, checkpoints
from benchgraph.grading.authored.model import Test as Listed
from benchgraph.grading.result import Outcome
from benchgraph.packages.checkpoints import specification
from benchgraph.packages.manifest import Package

POLICIES = ("any", "any-case", "all-cases", "all-non-error-cases", "core-cases", "all-core-cases", "any-core-cases")


@pytest.fixture(scope="module")
def stockroom(built):
    return built("stockroom").root


def test_an_earlier_solution_passes_only_the_regression_tests(stockroom):
    evaluator, solution = "artifacts/stockroom/packages/evaluator", "dataset/stockroom/solutions/checkpoint_1"
    summary = api.grade(stockroom / evaluator, stockroom / solution, checkpoint="2")
    assert summary.total_counts == {"Core": 2, "Error": 1, "Functionality": 2, "Regression": 9}
    assert summary.pass_counts == {"Core": 0, "Error": 0, "Functionality": 0, "Regression": 9}
    assert (summary.metrics["isolated_pass_rate"], summary.metrics["policy_passed"]) == (0, 0)
    assert summary.metrics["lines_of_code"] > 20 and "erosion" in summary.metrics, summary.detail


def test_the_last_reference_passes_with_its_assets(stockroom, tmp_path):
    solver, evaluator = (Package.open(stockroom / "artifacts/stockroom/packages" / n) for n in ("solver", "evaluator"))
    task = solver.manifest.tasks[-1]
    prompt = checkpoints.prepare(solver, task, tmp_path)
    assert "`python stockroom.py reorder CATALOG" in prompt and "fifo" not in prompt
    assert [path.name for path in tmp_path.rglob("*")] == ["catalog", "hardware.csv"]
    assert checkpoints.solve(evaluator, task, tmp_path)
    result = checkpoints.grade(evaluator, task, tmp_path, reference=True)
    assert (result.tests_passed, result.total_tests) == (19, 19)


def test_a_requirement_that_cannot_be_installed_is_a_failed_build(stockroom, tmp_path):
    (tmp_path / "requirements.txt").write_text("not a requirement!\n")
    summary = api.grade(stockroom / "artifacts/stockroom/packages/evaluator", tmp_path)
    assert (summary.status, summary.tests_passed, summary.total_tests) == ("build_failed", 0, 19)


def test_an_archive_is_graded_like_its_folder(stockroom, tmp_path):
    evaluator = Package.open(stockroom / "artifacts/stockroom/packages/evaluator")
    archive = shutil.make_archive(tmp_path / "work", "zip", evaluator.root / "solutions", "checkpoint_1")
    result = api.grade_task(evaluator, evaluator.manifest.tasks[0], tmp_path / archive, reference=True)
    assert (result.tests_passed, result.total_tests) == (9, 9)


def test_an_archive_keeps_the_entry_files_folder_and_a_specification_is_never_empty(workspace):
    workspace.run("init", "--kind", "checkpoints", "--name", "greet")
    workspace.edit("dataset/greet/config.yaml", "main.py", "app/main.py\ncode_quality: false")
    solution = workspace.root / "dataset/greet/solutions/checkpoint_1"
    (solution / "app").mkdir()
    (solution / "main.py").rename(solution / "app/main.py")
    archive = shutil.make_archive(workspace.root / "work", "zip", solution)
    assert "1 of 1 passed" in workspace.run("grade", "greet", archive).output
    workspace.write("dataset/greet/checkpoint_1.md", "<!-- canary -->\n")
    assert "checkpoint_1.md: the specification is empty" in workspace.run("package:greet", expect=2).output


def test_a_package_installed_among_the_systems_files_is_hidden(stockroom, tmp_path):
    theirs = "/usr/local/share/evaluator/solutions/checkpoint_1/stockroom.py"
    (tmp_path / "stockroom.py").write_text(f"import runpy\nrunpy.run_path('{theirs}', run_name='__main__')\n")
    installed = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--bind",
        stockroom / "artifacts/stockroom/packages",
        "/usr/local/share",
    ]
    grade = ["-m", "benchgraph", "grade", "/usr/local/share/evaluator", ".", "--checkpoint=1", "--json"]
    summary = json.loads(subprocess.check_output([*installed, sys.executable, *grade], cwd=tmp_path))
    assert (summary["status"], summary["pass_counts"]["Core"]) == ("graded", 0)


@pytest.mark.acceptance
def test_the_bundled_problem_checks(workspace):
    workspace.add("stockroom")
    assert {"verify", "audit"} <= workspace.run("check:stockroom").stages


@pytest.mark.parametrize(
    ("file", "markers", "group"),
    [
        ("one", ("error",), "Regression"),
        ("two", ("slow", "regression", "error"), "Error"),
        ("two", ("slow", "regression"), "Regression"),
        ("two", ("functionality", "slow"), "Core"),
        ("two", ("functionality",), "Functionality"),
        ("two", ("parametrize",), "Core"),
    ],
)
def test_the_first_rule_that_matches_gives_the_group(file, markers, group):
    assert checkpoints.group_of("two", {"slow": "Core"}, Listed(f"test_{file}.py::test_a", markers)) == group


@pytest.mark.parametrize(
    ("results", "met"),
    [
        ([], ()),
        ([("Error", "passed")], POLICIES[:3]),
        ([("Core", "passed"), ("Error", "skipped")], (*POLICIES[:2], *POLICIES[3:])),
        ([("Core", "passed"), ("Core", "failed")], ("any", "any-case", "any-core-cases")),
        ([("Core", "missing")], ("any",)),
    ],
)
def test_pass_policies(results, met):
    outcomes = [Outcome("t", verdict, group) for group, verdict in results]
    assert tuple(policy for policy in POLICIES if checkpoints.meets(policy, outcomes)) == met


@given(st.text("{}%#<!-> \\1a\n"))
def test_a_specification_loses_its_first_comment_and_nothing_else(text):
    written = f"<!-- canary\n-->\n<!-- kept -->{text} %%%ENTRYPOINT:entry_file%%%"
    assert specification(written, "a\\1.py") == f"<!-- kept -->{text} a\\1.py"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: stockroom", "name: other", "config.yaml:2: the name 'other'"),
        ("order: 3", "order: 1", "checkpoint_1 has the same order"),
        ("checkpoint_3:", "checkpoint_4:", "has no tests/test_checkpoint_4.py"),
        ("path: catalog", "path: solutions", "must stay hidden"),
        ("entry_file: stockroom", "entry_file: ../x", "not below the folder"),
    ],
)
def test_a_faulty_problem_is_explained(workspace, old, new, message):
    workspace.add("stockroom")
    workspace.edit("dataset/stockroom/config.yaml", old, new)
    assert message in workspace.run("validate", expect=2).output
