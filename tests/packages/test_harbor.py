import os
import subprocess
import sys
import tomllib

import pytest

from benchgraph import trees
from benchgraph.errors import InputError
from benchgraph.packages import harbor


@pytest.fixture(scope="module")
def exported(built, tmp_path_factory):
    harbor.export(built("stockroom").root / "artifacts/stockroom", out := tmp_path_factory.mktemp("harbor"))
    return out


def test_each_checkpoint_is_a_task_that_hides_its_answers(exported):
    assert sorted(path.name for path in exported.iterdir()) == [f"stockroom-checkpoint-{n}" for n in "123"]
    task = exported / "stockroom-checkpoint-2"
    assert tomllib.loads((task / "task.toml").read_text())["verifier"]["environment_mode"] == "separate"
    assert trees.files(task / "environment") == ["Dockerfile", "workspace/.keep", "workspace/catalog/hardware.csv"]
    instruction = (task / "instruction.md").read_text()
    assert ["# Stock levels" in instruction, "# Stock value" in instruction, "# Reordering" in instruction] == [1, 1, 0]


def test_the_exported_grader_rewards_the_solution_and_not_nothing(exported, tmp_path):
    task, app = exported / "stockroom-checkpoint-1", tmp_path / "app"
    trees.copy(task / "environment/workspace", app)

    def reward():
        argv = [
            sys.executable,
            "-B",
            "-m",
            "benchgraph.packages.harbor_verifier",
            task / "tests",
            app,
            tmp_path / "logs",
        ]
        subprocess.run(argv, cwd=task / "tests/tool", check=True)
        return (tmp_path / "logs/reward.txt").read_text()

    assert reward() == "0\n"
    script = (task / "solution/solve.sh").read_text().replace(harbor.WORKSPACE, os.fspath(app))
    subprocess.run(["bash", "-c", script, task / "solution/solve.sh"], check=True)
    assert reward() == "1\n"


def test_an_export_overwrites_nothing(built, exported):
    with pytest.raises(InputError, match="not an empty folder"):
        harbor.export(built("stockroom").root / "artifacts/stockroom", exported)
