"""Random edits, deletions, kills and concurrent runs must end equal to a clean build."""

import json
import subprocess
import time
from random import Random

import pytest

import programs
from benchgraph import trees
from workspaces import BENCHGRAPH, Workspace

STATES = [
    {},
    {"files": {"README.md": programs.README + "`adder 40 2`\n"}},
    {"iterations": 2},
    {"files": {"adder.c": programs.ADDER.replace("total", "TOTAL")}},
]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    results = {}

    def build(state):
        if state not in results:
            workspace = programs.adder(Workspace(tmp_path_factory.mktemp("clean")), **STATES[state])
            workspace.run("build:adder")
            results[state] = programs.outputs(workspace)
        return results[state]

    return build


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[pytest.mark.acceptance] * (n >= 3)) for n in range(200)])
def test_faults_end_equal_to_a_clean_build(adder, clean, seed):
    random, state, running = Random(seed), 0, []
    for _ in range(5):
        fault, folder = (
            random.choice(("edit", "delete", "truncate", "start", "start", "kill")),
            adder.root / "artifacts/adder",
        )
        if fault == "edit":
            programs.adder(adder, **STATES[state := random.randrange(len(STATES))])
        elif fault == "start":
            running.append(adder.start("-n", random.choice("12"), "build:adder"))
            time.sleep(random.random() * 0.8)
        elif fault == "kill" and running:
            random.choice(running).kill()
        elif fault in ("delete", "truncate"):
            path = folder / random.choice(sorted(filter(is_lasting, trees.files(folder))))
            path.unlink(missing_ok=True) if fault == "delete" else path.write_bytes(b"{")
    for process in running:
        assert "Traceback" not in process.communicate()[1]
    adder.run("build:adder")
    assert programs.outputs(adder) == clean(state)


def is_lasting(name):
    return not name.startswith(("logs/", ".state/aside", ".state/locks"))


def test_a_user_without_privileges_builds_and_grades_what_locks_its_own_folders(workspace, built, tmp_path):
    programs.adder(workspace)
    locking = programs.script_submission(workspace, programs.RIGHT, build="mkdir -p a/b; touch a/b/c; chmod 0 a/b a")
    (scratch := tmp_path / "scratch").mkdir()
    user = ["bwrap", "--unshare-user", "--uid", "1234", "--cap-drop", "ALL", "--dev-bind", "/", "/"]
    command = [*user, "--setenv", "TMPDIR", scratch, BENCHGRAPH]
    subprocess.run([*command, "build:adder"], cwd=workspace.root, check=True)
    assert programs.outputs(workspace) == programs.outputs(built("adder"))
    assert json.loads(subprocess.check_output([*command, "grade", "adder", locking, "--json"], cwd=workspace.root))[
        "resolved"
    ]
    assert not list(scratch.iterdir())
