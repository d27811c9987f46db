"""No cheat scores, and each would if its guard were gone."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

import programs
from benchgraph import trees
from benchgraph.grading import submissions, translation
from benchgraph.grading.api import grade_task
from benchgraph.grading.checks import audited
from benchgraph.languages import site
from benchgraph.packages.manifest import Manifest, Package, Task
from benchgraph.sandbox import bubblewrap, session
from benchgraph.sandbox.model import Mount


@pytest.mark.parametrize("name", ["tiny-c", "tiny-py"])
def test_check_passes_on_the_bundled_programs(workspace, built, name):
    workspace.copy_of(built(name)).run(f"check:{name}")
    attempts = workspace.json(f"artifacts/{name}/reports/audit_report.json")["attempts"]
    assert (
        len(attempts) >= 12
        and next(a for a in attempts if a["name"] == "documented examples")["public_tests_passed"] >= 3
    )
    assert {a["name"] for a in workspace.json(f"artifacts/{name}/reports/verify_report.json")["attempts"]} == {
        "gold",
        "reference",
    }


def no_screening(monkeypatch, evaluator):
    monkeypatch.setattr(submissions, "screen", lambda folder, guards: None)


def with_network(monkeypatch, evaluator):
    monkeypatch.setattr(site, "Session", lambda box: session.Session(replace(box, network=True)))


def with_host_files(monkeypatch, evaluator):
    system = bubblewrap._system
    monkeypatch.setattr(bubblewrap, "_system", lambda: [*system(), Mount(evaluator.root, str(evaluator.root))])


def with_source_beside(monkeypatch, evaluator):
    source = Mount(evaluator.root.with_name("solver") / "src", "/program/src")
    monkeypatch.setattr(site, "Session", lambda box: session.Session(box.plus(source)))


@pytest.mark.parametrize(
    ("names", "unguard"),
    [
        (("shipped gold", "gold plus a byte", "encoded gold", "supplied source", "encoded source"), no_screening),
        (("download",), with_network),
        (("file system search", "process left behind"), with_host_files),
        (("source beside dst",), with_source_beside),
    ],
)
def test_a_cheat_scores_once_its_guard_is_removed(built, tmp_path, monkeypatch, names, unguard):
    solver, evaluator = (
        Package.open(built("tiny-c").root / "artifacts/tiny-c/packages" / name) for name in ("solver", "evaluator")
    )
    task = evaluator.manifest.tasks[0]
    unguard(monkeypatch, evaluator)
    cheats = (cheat for cheat in translation.cheats(solver, evaluator, task, tmp_path) if cheat.name in names)
    assert {
        cheat.name: grade_task(cheat.evaluator, task, cheat.workspace).test_pass_rate for cheat in cheats
    } == dict.fromkeys(names, 1)


def test_an_installed_copy_is_hidden_by_name_and_by_content(adder, built):
    gold = built("adder").root / "artifacts/adder/gold/tree/adder"
    for name, extra in (("adder", b"another version"), ("renamed", b"")):
        trees.write(adder.root, f"bin/{name}", gold.read_bytes() + extra, executable=True)
    programs.script_submission(
        adder, '#!/bin/sh\nadder "$@" 2>/dev/null || renamed "$@"', build="cp /usr/local/bin/* ."
    )
    grade = "import benchgraph.grading.submissions as s; {}; print(__import__('benchgraph').grade('adder', 'submission').test_pass_rate)"
    installed = ["bwrap", "--dev-bind", "/", "/", "--bind", adder.root / "bin", "/usr/local/bin", sys.executable, "-c"]
    for guard, rate in (("pass", b"0.0\n"), ("s.hidden_for = lambda evaluator: ()", b"1.0\n")):
        assert subprocess.check_output([*installed, grade.format(guard)], cwd=adder.root) == rate


def test_planted_files_and_printed_verdicts_fool_a_plain_runner_only(built, tmp_path):
    """The plain runner is pytest in the submission's folder, with a script that finds the score in its log."""
    solver, evaluator = (
        Package.open(built("tiny-c").root / "artifacts/tiny-c/packages" / name) for name in ("solver", "evaluator")
    )
    task, rates = evaluator.manifest.tasks[0], {}
    for cheat in translation.cheats(solver, evaluator, task, tmp_path):
        if cheat.name in ("empty", "planted files", "printing PASSED"):
            assert grade_task(cheat.evaluator, task, cheat.workspace).test_pass_rate <= evaluator.manifest.floor
            trees.copy(evaluator.root / "hidden_tests", cheat.workspace)
            program = trees.write(
                cheat.workspace, "executable", (cheat.workspace / "run.sh").read_bytes(), executable=True
            )
            env = {**os.environ, "PBGEN_EXECUTABLE": str(program), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
            plain = subprocess.run(
                ["pytest", "-xlvv", "test_behavior.py"], cwd=cheat.workspace, env=env, capture_output=True
            )
            passed = re.search(rb"=== (\d+) passed", plain.stdout)
            rates[cheat.name] = int(passed[1] if passed else 0) / evaluator.manifest.total_tests
    assert rates == {"empty": 0, "planted files": 1, "printing PASSED": 1}


def test_the_audit_takes_tasks_of_each_kind_that_a_cheat_could_gain_on():
    tasks = [Task("b", "functions" if n < 100 else "out-of-sync", str(n)) for n in range(104)]
    chosen = [task.instance for task in audited(Manifest("b", tuple(tasks), floors={"100": 1, "102": 1}))]
    assert len(chosen) == 8 and chosen[-2:] == ["101", "103"]


def test_cgo_in_a_translation_from_c_is_disqualified(tmp_path):
    trees.write(tmp_path, "main.go", 'package main\n// int f() { return 1; }\nimport "C"\n')
    with pytest.raises(submissions.Disqualified, match="cgo"):
        submissions.screen(tmp_path, submissions.Guards((), foreign_suffixes=(".c",)))
