import os
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import benchgraph
import programs
from benchgraph import trees
from benchgraph.grading.result import Outcome, Result
from benchgraph.grading.submissions import guards_for, unpacked
from benchgraph.grading.summary import reward
from benchgraph.languages.model import Commands, Program
from benchgraph.packages.manifest import Task


@pytest.fixture
def evaluator(built):
    return built("adder").root / "artifacts/adder/packages/evaluator"


def test_a_folder_and_an_archive_grade_alike_without_a_workspace(workspace, evaluator, tmp_path):
    folder = programs.script_submission(workspace, programs.RIGHT)
    (folder / "compile.sh").write_bytes(b"\xef\xbb\xbf#!/bin/sh\r\ncp main.sh executable\r\n")
    with tarfile.open(tmp_path / "s.tar.gz", "w:gz") as archive:
        archive.add(folder, "top")
    package = shutil.copytree(evaluator, tmp_path / "elsewhere")
    result = workspace.grade(package, folder)
    assert result == workspace.grade(package, tmp_path / "s.tar.gz")
    assert (result["status"], result["tests_passed"], result["resolved"], result["reward"]) == (
        "graded",
        result["total_tests"],
        True,
        1,
    )
    assert result["by_provenance"].keys() <= {"documented", "generated"} and result["suite_hash"]


def test_a_failure_shows_a_diff_and_a_command(workspace, evaluator):
    folder = programs.script_submission(workspace, programs.RIGHT.replace("$1 + $2", "$1 == 2 ? 0 : $1 + $2"))
    shown = workspace.run("grade", evaluator, folder, "--min-pass-rate", "1", expect=1).stdout
    assert "-the total is 16\n+the total is 0" in shown and "./executable 2 14" in shown


def test_a_failed_build_is_0_of_all_and_a_broken_machine_has_no_score(workspace, evaluator, tmp_path):
    folder = programs.script_submission(workspace, programs.RIGHT, build="exit 1")
    result = workspace.grade(evaluator, folder)
    assert (result["status"], result["build_success"], result["test_pass_rate"]) == (
        "build_failed",
        False,
        0,
    ) and result["total_tests"] >= 4
    run = workspace.run("grade", evaluator, folder, "--json", expect=3, env={"PATH": str(tmp_path)})
    assert '"infrastructure_error"' in run.stdout and '"test_pass_rate": null' in run.stdout


def test_runaways_fail_their_own_cases_and_timeouts_count_apart(workspace, evaluator):
    wild = programs.RIGHT.replace(
        '    echo "the', '    case $1 in 1) yes;; 2) while :; do :; done;; 3) cat /dev/zero > f;; esac; echo "the'
    )
    result = benchgraph.grade(evaluator, programs.script_submission(workspace, wild))
    assert (result.total_tests - result.tests_passed, result.timeouts) == (3, 1)


def test_gradings_in_many_threads_agree_and_leave_nothing(workspace, evaluator, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    (tmp_path / "temp").mkdir()
    folders = [
        programs.script_submission(workspace, script, name)
        for name, script in (("a", programs.RIGHT), ("b", "#!/bin/sh\nsleep 9 &"))
    ]
    children = subprocess.run(["pgrep", "-P", str(os.getpid()), "bwrap"], capture_output=True).stdout
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    with ThreadPoolExecutor(5) as pool:
        assert (
            list(pool.map(lambda folder: benchgraph.grade(evaluator, folder).test_pass_rate, folders * 25))
            == [1, 0] * 25
        )
    assert not list((tmp_path / "temp").iterdir()) and len(list(Path("/proc/self/fd").iterdir())) <= descriptors
    assert subprocess.run(["pgrep", "-P", str(os.getpid()), "bwrap"], capture_output=True).stdout == children


def test_a_forbidden_dependency_disqualifies_all_but_the_reference(adder):
    programs.adder(adder, forbidden_dependencies=["Six"])
    for folder in ("submission", "dataset/adder/reference"):
        programs.script_submission(adder, programs.RIGHT, folder, f"# {folder}")
        adder.write(f"{folder}/requirements.txt", "six==1.16.0\n")
    result = adder.grade("adder", "submission")
    assert (result["status"], result["tests_passed"]) == ("disqualified", 0) and "six" in result["detail"]
    assert adder.grade("adder", "reference")["resolved"]


def test_verify_fails_a_reference_below_its_rate(adder):
    programs.script_submission(
        adder, programs.RIGHT.replace("$1 + $2", "$1 == 2 ? 0 : $1 + $2"), "dataset/adder/reference"
    )
    assert "is below 100.00%" in adder.run("verify:adder", expect=1).output
    adder.run("verify:adder", "min_pass_rate=0.5")


def test_reward_balances_categories_and_removes_the_floor():
    many = [Outcome(str(n), "passed", "generated", category="many") for n in range(9)]
    few, free = (
        Outcome("few", "failed", "generated", category="few"),
        Outcome("free", "passed", "generated", free=True, category="few"),
    )
    result = Result(Task("b", "cleanroom"), "graded", "h", (*many, few, free))
    assert reward(result) == pytest.approx((0.75 - 0.25) / (1 - 0.25))
    assert reward(replace(result, outcomes=(few, free))) == 0


def test_a_cleanroom_program_starts_under_golds_name(workspace, evaluator):
    folder = programs.script_submission(workspace, programs.RIGHT.replace("adder:", "${0##*/}:"))
    assert workspace.grade(evaluator, folder)["resolved"]
    assert "is a single file" in workspace.run("grade", evaluator, folder / "main.sh", expect=2).output


def test_one_case_in_a_category_of_its_own_does_not_carry_the_reward():
    many = [Outcome(str(n), "passed", "generated", category="many") for n in range(99)]
    assert (
        reward(
            Result(Task("b", "cleanroom"), "graded", "h", (*many, Outcome("x", "failed", "generated", category="help")))
        )
        == 0.99
    )


def test_a_reference_folder_without_a_program_is_no_reference(adder):
    adder.write("dataset/adder/reference/.gitkeep", "")
    adder.run("verify:adder")
    assert [each["name"] for each in adder.json("artifacts/adder/reports/verify_report.json")["attempts"]] == ["gold"]


@pytest.mark.parametrize(("own", "target", "share"), [("", "go", 0.6), ("c", "go", 0.6), ("python", "python3.12", 0.9)])
def test_more_of_the_source_may_carry_over_only_within_one_language(evaluator, tmp_path, own, target, share):
    gold = Program.open(evaluator / "gold")
    gold = gold._replace(launch=replace(gold.launch, language=own, toolchains=()))
    assert guards_for(tmp_path, gold, (), (target,)).share == share


@pytest.mark.parametrize(
    ("command", "packed", "wanted"),
    [
        ("python src/main.py", "src/main.py", "src/main.py"),
        ("python src/main.py", "work/src/main.py", "src/main.py"),
        ("python src/main.py", "src/src/main.py", "src/main.py"),
        ("python -m tally", "tally/__main__.py", "tally/__main__.py"),
        ("python tally.py", "tally/tally.py", "tally.py"),
    ],
)
def test_an_archive_keeps_the_top_folder_that_the_commands_name(tmp_path, command, packed, wanted):
    trees.write(tmp_path / "work", packed, "")
    archive = Path(shutil.make_archive(tmp_path / "s", "zip", tmp_path / "work"))
    with unpacked(archive, "dst", Commands((), command, None, None)) as folder:
        assert trees.files(folder) == [wanted]
