"""Translation benchmarks with a pytest suite, as their authors use them."""

import shutil
from xml.etree import ElementTree

import pytest

from engines import IMAGE

SHOUT = "dataset/shout"
TESTS = """
import subprocess

def shout(run_cmd, work_dir, *words):
    done = subprocess.run([*run_cmd, *words], capture_output=True, text=True, cwd=work_dir)
    return done.returncode, done.stdout

def test_word(run_cmd, work_dir):
    assert shout(run_cmd, work_dir, "hey") == (0, "HEY\\n")

def test_control_character(run_cmd, work_dir):
    assert shout(run_cmd, work_dir, "<\\x01")[1] == "<\\x01\\n", "\\x01"

def test_nothing(run_cmd, work_dir):
    assert shout(run_cmd, work_dir) == (1, "")
"""
METADATA = (
    "\ufeff# Café\r\nid: '007'\r\ncomplexity:\r\n    loc: {}    # counted\r\n    test_count: {}\r\nnotes: \"mine\"\r\n"
)


@pytest.fixture
def shout(workspace):
    commands = ["--source-run", "python shout.py", "--target-build", "cp shout.sh shout", "--target-run", "bash shout"]
    workspace.run(
        *[
            "init",
            "--name",
            "shout",
            "--type",
            "cli",
            "--source",
            "python",
            "--target",
            "bash",
            "--description",
            "Shouts",
        ],
        *commands,
    )
    workspace.write(f"{SHOUT}/workspace/src/shout.py", "import sys\n\n# Loud.\nprint(sys.argv[1].upper())\n")
    workspace.write(f"{SHOUT}/workspace/dst/shout.sh", '[ $# = 1 ] || exit 1\necho "${1^^}" | tr -d "<"\n')
    workspace.write(f"{SHOUT}/tests/test_cli.py", TESTS)
    return workspace


def test_from_init_to_a_grade(shout):
    metadata = shout.write(f"{SHOUT}/metadata.yml", METADATA.format(0, 0).encode())
    assert "metadata.yml is up to date: no" in shout.run("verify:shout").output
    assert metadata.read_bytes() == METADATA.format(0, 0).encode()
    shout.run("sync:shout")
    assert metadata.read_bytes() == METADATA.format(2, 3).encode()
    assert shout.json("artifacts/shout/packages/evaluator/manifest.json")["floor"] == 1 / 3
    solver = shout.root / "artifacts/shout/packages/solver"
    assert {path.name for path in solver.rglob("*")} == {"manifest.json", "prompt.md", "src", "shout.py"}

    graded = shout.grade("shout", "dst", "--junit", "out.xml")
    assert (graded["tests_passed"], graded["total_tests"], graded["reward"]) == (2, 3, 0.5)
    failed = ElementTree.parse(shout.root / "out.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == ["test_cli.py::test_control_character"]
    shout.write("broken/other.sh", "")
    graded = shout.grade("shout", "broken")
    assert (graded["status"], graded["tests_passed"], graded["total_tests"]) == ("build_failed", 0, 3)

    shout.write(f"{SHOUT}/Dockerfile.dev", "FROM debian\n# python\n")
    assert "Dockerfile.dev installs python" in shout.run("verify:shout:checklist", expect=1).output


def test_tests_may_not_import_the_source(shout):
    shout.write(f"{SHOUT}/tests/test_cli.py", "import json\nfrom shout import main\n")
    assert "test_cli.py:2: the tests import shout from the source" in shout.run("verify:shout", expect=1).output


def test_a_build_and_a_grading_in_docker(shout, engine):
    shout.write(f"{SHOUT}/Dockerfile.dev", f"FROM {IMAGE}\nENV ONLY_HERE=1\n")
    shout.edit(f"{SHOUT}/benchmark.yml", "testing:", "execution_policy: docker-no-network\ntesting:")
    shout.edit(f"{SHOUT}/benchmark.yml", "cp shout.sh", "test $ONLY_HERE && cp shout.sh")
    shout.run("grade", "shout", "dst", "--output", "result.json")
    assert [each["verdict"] for each in shout.json("result.json")["outcomes"]] == ["passed", "failed", "passed"]
    assert any(b"sha256:" in path.read_bytes() for path in shout.root.glob("artifacts/shout/.state/*/gold*"))


@pytest.mark.acceptance
def test_hello_world_api(workspace):
    folder = workspace.add("hello-world-api")
    assert "2 of 2 as they should be" in workspace.run("verify:hello-world-api").output
    shutil.copytree(folder / "reference", workspace.root / "wrong")
    workspace.edit("wrong/src/main/java/hello/Api.java", "409", "400")
    workspace.run("grade", "hello-world-api", "wrong", "--output", "result.json")
    failed = [each["test_id"] for each in workspace.json("result.json")["outcomes"] if each["verdict"] != "passed"]
    assert failed == [
        f"test_api.py::test_{n}" for n in ("create_user_with_a_taken_email", "a_refused_change_changes_nothing")
    ]
