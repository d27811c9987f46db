import json

import pytest
import yaml

from benchgraph.grading.api import choose
from benchgraph.mining import function_tasks
from benchgraph.packages.manifest import Package


def row(name, body, test):
    return {
        "method_name": name,
        "full_method_name": name,
        "method_path": "../srcdata/Basic/text/json/__init__.py",
        "method_code": f"import math\ndef {name}(x):\n    {body}",
        "test_code_list": [
            {"test_code": test, "code_start": "from __future__ import annotations\n", "test_path": "t.py"}
        ],
        "instruction": "Write it.",
        "method_code_mask": f"import math\n\n\ndef {name}(x): [MASK]\n",
    }


def test_a_published_dataset_is_checked_and_scored_both_ways(workspace):
    rows = (
        row("dumps", "return str(math.floor(x))", "assert dumps(1) == '1'"),
        row("loads", "return int(x)", "from json import loads\nassert loads('1') == 1"),
        row("wrong", "return 1", "assert wrong(1) == 2"),
    )
    workspace.write("domaineval_7/Network/text.jsonl", "\n".join(map(json.dumps, rows)))
    assert "an empty body passes 1" in workspace.run("import", "domaineval_7/Network", "--name", "pub").output
    report = workspace.json("artifacts/pub/reports/functions.json")
    assert (report["flagged"], list(report["rejected"])) == (["text.loads"], ["text.wrong"])
    workspace.run("evaluate:pub", "completions=empty")
    summary = json.loads(next(workspace.root.glob("artifacts/pub@*/evaluation/summary.json")).read_text())
    assert list(summary["by_domain"]) == ["Network"]
    assert summary["by_repository"] == {
        "text": {"subjects": 2, "pass_at_k": 0.5, "flagged": 1, "pass_at_k_without_flagged": 0}
    }

    package = Package.open(workspace.root / "artifacts/pub/packages/evaluator")
    task = choose(package, "text.dumps")
    assert function_tasks.grade_response(package, task, "def dumps(x):\n    return str(math.ceil(x))").tests_passed == 1
    delegating = "import json\ndef dumps(x):\n    return json.dumps(x)"
    assert function_tasks.grade_response(package, task, delegating).status == "disqualified"


def listed(number):
    return {
        "repo_id": str(number),
        "repo_name": f"repo{number}",
        "github_link": f"https://example.invalid/repo{number}",
        "python_version": "3.11",
        "requirements": ["pytest<9"],
        "install_command": ["pip install pytest==2", "pip install six", "make"] if number == 1 else "",
        "additional_unittest_command": "-W ignore ",
    }


def test_a_range_of_syncbenchs_list_becomes_specs(workspace):
    workspace.write("my_repo_dict.json", b"\xef\xbb\xbf" + json.dumps([listed(n) for n in range(4)]).encode())
    workspace.run("import", "my_repo_dict.json", "--range", "1:3")
    assert workspace.run("validate").stdout.split() == ["repo1:", "valid", "repo2:", "valid"]
    spec = yaml.safe_load((workspace.root / "dataset/repo1/mining.yml").read_text())
    assert (spec["requirements"], spec["install_command"], spec["pytest_arguments"]) == (
        ["pytest<9", "six"],
        ["make"],
        "-W ignore",
    )
    workspace.edit("dataset/repo2/mining.yml", "HEAD", "main")
    assert "already holds" in workspace.run("import", "my_repo_dict.json", expect=2).output
    assert not (workspace.root / "dataset/repo0").exists()


@pytest.mark.parametrize(
    ("name", "text"), [("list.json", "{}"), ("list.json", "[]"), ("rows.jsonl", '{"method_name": 1}')]
)
def test_bad_input_writes_nothing(workspace, name, text):
    workspace.write(name, text)
    assert name in workspace.run("import", name, expect=2).output
    assert not list((workspace.root / "dataset").iterdir())
