"""Each file of `released/` holds what that release stored: a benchmark, an experiment run and an evaluator package."""

import json
from pathlib import Path

import pytest


@pytest.mark.parametrize("release", sorted(Path(__file__).with_name("released").iterdir()), ids=lambda path: path.stem)
def test_what_a_release_stored_opens_and_is_graded_again_without_its_agent(workspace, release):
    stored = json.loads(release.read_text())
    for name, text in stored.items():
        workspace.write(name, text.encode())
    [trial] = workspace.root.glob("experiments/*/adder")
    before = json.loads((trial.parent / "summary.jsonl").read_text())
    graded = workspace.grade(workspace.root / "evaluator", trial / "workspace")
    assert (graded["tests_passed"], graded["total_tests"]) == (before["tests_passed"], before["total_tests"])
    assert graded["tests_passed"] > 0

    workspace.run("report")
    assert len(workspace.json("artifacts/report.json")["trials"]) == 1
    workspace.run("experiment:first")
    after = json.loads((trial.parent / "summary.jsonl").read_text())
    assert after["suite_hash"] == workspace.json("artifacts/adder/packages/evaluator/manifest.json")["suite_hash"]
    assert (trial / "trial.json").read_text() == stored[str((trial / "trial.json").relative_to(workspace.root))]
