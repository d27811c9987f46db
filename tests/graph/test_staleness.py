import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import programs
from workspaces import REPOSITORY, Workspace

SOURCE = "dataset/adder/workspace/src/adder.c"
PROFILE = "dataset/adder/pbgen_task.yaml"


def wait_for(workspace, step, process):
    while step not in workspace.finished():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def test_a_move_a_touch_and_a_comment_run_nothing(adder):
    assert adder.run("build:adder").steps == []
    (adder.root / SOURCE).touch()
    adder.edit(PROFILE, "iterations", "# a comment\niterations")
    run = adder.run("build:adder")
    assert (run.steps, run.stdout) == ([], "Up to date.\n")


def test_an_edit_with_the_same_size_and_mtime_rebuilds_gold(adder):
    path = adder.root / SOURCE
    before = path.stat()
    time.sleep(2.1)  # Old enough for its hash to be remembered.
    adder.run("gold:adder")
    adder.edit(SOURCE, "total", "TOTAL")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "source:adder: stale: the input dataset/adder/workspace/src changed" in adder.run("why", "gold:adder").stdout
    assert "gold:adder" in adder.run("gold:adder").steps
    assert subprocess.check_output([adder.root / "artifacts/adder/gold/executable", "1", "2"]) == b"the TOTAL is 3\n"


def test_more_iterations_leave_gold_and_surface_and_fewer_leave_nothing_behind(adder):
    before = programs.outputs(adder)
    adder.edit(PROFILE, "iterations: 1", "iterations: 2")
    run = adder.run("build:adder")
    assert "tests:adder:1" in run.steps
    assert not {"gold", "surface"} & run.stages and "tests:adder:0" not in run.steps
    adder.edit(PROFILE, "iterations: 2", "iterations: 1")
    adder.run("build:adder")
    assert programs.outputs(adder) == before


def test_a_damaged_output_is_rebuilt_and_equal_bytes_stop_there(adder):
    before = programs.outputs(adder)
    (adder.root / "artifacts/adder/behavior_surface.yaml").unlink()
    adder.write("artifacts/adder/packages/solver/TASK.md", "edited")
    adder.write("artifacts/adder/.state/receipts/summary", '{"code": "cut sh')
    adder.write("artifacts/adder/.state/hashes.json", b"\xff{")
    assert "was deleted" in adder.run("why", "surface:adder").stdout
    assert sorted(adder.run("build:adder").steps) == ["package:adder", "summary:adder", "surface:adder"]
    assert programs.outputs(adder) == before


def test_after_kill_9_finished_steps_stay_and_the_result_equals_a_clean_build(tmp_path, built):
    workspace = programs.adder(Workspace(tmp_path / "é spaced"))
    with workspace.start("build:adder") as process:
        wait_for(workspace, "surface:adder", process)
        process.kill()
    run = workspace.run("build:adder")
    assert "package:adder" in run.steps and "gold:adder" not in run.steps
    assert programs.outputs(workspace) == programs.outputs(built("adder"))


def test_two_builds_at_once_run_each_step_once(workspace, built):
    programs.adder(workspace)
    with workspace.start("build:adder") as one, workspace.start("-n", "2", "build:adder") as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert sorted(workspace.finished()) == sorted(built("adder").finished()[: len(set(workspace.finished()))])
    assert programs.outputs(workspace) == programs.outputs(built("adder"))


@pytest.mark.parametrize("options", [(), ("-n", "2")])
def test_ctrl_c_leaves_no_traceback_and_no_child(workspace, options):
    seconds = f"600.{os.getpid()}{len(options)}"
    programs.adder(workspace, build_command=["sleep", seconds], trusted_local=True)

    def sleeping():
        return subprocess.run(["pgrep", "-fx", f"sleep {seconds}"], capture_output=True).returncode == 0

    with workspace.start(*options, "build:adder") as process:
        while not sleeping():
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    deadline = time.monotonic() + 30
    while sleeping():
        assert time.monotonic() < deadline


def test_a_variant_shares_what_it_does_not_affect(adder):
    before = programs.outputs(adder)
    run = adder.run("build:adder", "seed=7")
    label = run.stdout.partition(":")[0]
    assert label.startswith("adder@") and f"tests:{label}:0" in run.steps and not {"gold", "surface"} & run.stages
    assert adder.run(f"build:{label}").steps == []
    assert adder.grade(label, programs.script_submission(adder, programs.RIGHT))["resolved"]
    assert programs.outputs(adder) == before


def test_always_forget_and_clean(adder):
    assert adder.run("-a", "source:adder").steps == ["source:adder"]
    adder.run("forget", "summary:adder")
    assert adder.run("build:adder").steps == ["summary:adder"]
    adder.run("clean", "--dry-run")
    assert programs.outputs(adder)
    adder.run("clean", "build:adder")
    assert programs.outputs(adder) == {}
    adder.run("report")
    adder.run("clean")
    assert not [path for path in adder.root.glob("artifacts/[!.]*") if path.is_file()]


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["biuld:adder"], "'build:adder'"),
        (["build:ader"], "'adder'"),
        (["adder"], "'build:adder'"),
        (["tests:adder:9"], "no step"),
        (["build:adder", "iteratons=2"], "'iterations'"),
        (["build:adder", "iterations=many"], "iterations=many: iterations must be a whole number"),
        (["ignore", "gold:adder"], "not supported"),
    ],
)
def test_a_mistyped_word_is_an_error_with_a_suggestion(built, words, hint):
    assert hint in built("adder").run(*words, expect=2).output


def test_a_broken_benchmark_stops_no_other_and_is_listed(adder):
    adder.write("dataset/bad/pbgen_task.yaml", "primary_binery: x\n")
    adder.run("forget", "summary:adder")
    run = adder.run(expect=2)
    assert run.steps == ["summary:adder"] and "dataset/bad/pbgen_task.yaml:1: unknown key" in run.output
    assert [(b["name"], b["status"]) for b in adder.json("artifacts/report.json")["benchmarks"]] == [
        ("adder", "built"),
        ("bad", "failed"),
    ]


def test_doit_takes_the_same_words(adder):
    shutil.copy(REPOSITORY / "dodo.py", adder.root)
    doit = Path(sys.executable).with_name("doit")
    for words in (["build:adder"], ["list"], ["why", "gold:adder"], ["build:typo"]):
        done, own = (
            subprocess.run([doit, *words], cwd=adder.root, capture_output=True, text=True),
            adder.run(*words, expect=None),
        )
        assert (done.returncode, done.stdout + done.stderr) == (own.code, own.output)
    assert not list(adder.root.glob(".doit*"))


def test_a_full_disk_is_a_message_and_the_next_build_recovers(adder):
    before = programs.outputs(adder)
    adder.run("forget", "package:adder")
    small = ["bwrap", "--dev-bind", "/", "/", "--size", "8192", "--tmpfs", adder.root / "artifacts/adder/.state/aside"]
    done = subprocess.run([*small, "benchgraph", "build:adder"], cwd=adder.root, capture_output=True, text=True)
    assert done.returncode == 3 and "No space left" in done.stderr and "Traceback" not in done.stderr
    adder.run("build:adder")
    assert programs.outputs(adder) == before
