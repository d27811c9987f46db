"""The headline benchmark, in this checkout's own artifacts/: after `./do build:jq-gojq` nothing is built again."""

import pytest

from workspaces import REPOSITORY, Workspace


@pytest.fixture(scope="module")
def checkout():
    workspace = Workspace(REPOSITORY)
    workspace.run("build:jq-gojq")
    return workspace


def test_the_suite_is_large_and_covers_more_than_jqs_own_tests(checkout):
    summary = checkout.json("artifacts/jq-gojq/reports/RUN_SUMMARY.json")
    assert 2000 <= summary["generated_tests"] <= 6000 and summary["floor"] <= 0.02 and summary["error_share"] <= 0.3
    assert summary["line_coverage"] >= 0.88 > summary["upstream_line_coverage"]
    assert not (checkout.root / "artifacts/jq-gojq/packages/solver/src/tests/jq.test").exists()


def test_gold_passes_all_and_real_gojq_its_share(checkout):
    checkout.run("verify:jq-gojq")
    gold, gojq = checkout.json("artifacts/jq-gojq/reports/verify_report.json")["attempts"]
    assert gold["pass_rate"] == 1 > gojq["pass_rate"] >= gojq["limit"]


def test_an_empty_go_program_builds_and_scores_0(checkout, workspace):
    workspace.write("dst/go.mod", "module empty\n")
    workspace.write("dst/cmd/gojq/main.go", "package main\n\nfunc main() {}\n")
    result = checkout.grade("jq-gojq", workspace.root / "dst")
    assert (result["build_success"], result["tests_passed"]) == (True, 0)


def test_gojq_as_a_submission_is_disqualified(checkout, workspace):
    reference = workspace.add("jq-gojq") / "reference"
    (reference / "NOTES").write_text("not the benchmark's own reference")
    assert checkout.grade("jq-gojq", reference)["status"] == "disqualified"
