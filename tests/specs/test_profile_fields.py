"""The effect of each field of a profile. The model's fields are in generation/test_model.py."""

import json
import socket
import subprocess

import pytest

import programs

ECHO = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    char line[20] = "";
    FILE *file = fopen("conf/name", "r");
    if (file) fgets(line, sizeof line, file);
    printf("%s %s %s\n", getenv("GREETING"), line, argv[argc - 1]);
}
"""


def test_variables_fixtures_commands_and_patterns_shape_every_case(workspace):
    programs.adder(
        workspace,
        {"adder.c": ECHO},
        task_id="named",
        notes="a note",
        runtime_env={"GREETING": "hi"},
        fixture_files={"conf/name": "Ada"},
        benchmark_commands=[["9", "timed"]],
        safe_command_allow_patterns=[r"^adder \d"],
        safe_command_deny_patterns=["14$"],
    ).run("build:adder")
    cases = workspace.cases("adder")
    assert {case["expected_stdout"]["exact"] for case in cases} == {f"hi Ada {last}\n" for last in (7, 21, 28, "timed")}
    assert {case["task_id"] for case in cases} == {"named"}
    assert "a note" in (workspace.root / "artifacts/adder/task_spec.yaml").read_text()
    assert workspace.json("artifacts/adder/reports/RUN_SUMMARY.json")["dropped_by_rule"]["deny: 14$"] == 1
    right = 'echo "$GREETING $(cat conf/name) $2"'
    slow = workspace.grade(
        "adder", programs.script_submission(workspace, f"#!/bin/sh\n[ $2 = timed ] && sleep 0.3\n{right}")
    )
    assert (slow["resolved"], slow["metrics"]["efficiency"], slow["reward"]) == (True, 0.75, 0.75)
    assert "efficiency" not in workspace.grade("adder", programs.script_submission(workspace, "#!/bin/sh\n"))["metrics"]


def test_local_path_is_relative_to_the_profile_then_the_workspace(workspace):
    workspace.write("dataset/a/pbgen_task.json", json.dumps({"local_path": "code"}))
    for folder in ("code", "dataset/a/code"):
        workspace.write(f"{folder}/where.c", folder)
        workspace.run("source:a")
        assert (workspace.root / "artifacts/a/source/where.c").read_text() == folder


def test_repo_url_and_commit_sha_give_that_commit(workspace):
    def git(*words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@t", *words]
        return subprocess.check_output(command, cwd=workspace.root / "repo", text=True).strip()

    for text in ("old", "new"):
        workspace.write("repo/a.c", text)
        git("init", "-q"), git("add", "."), git("commit", "-qm", text)
    workspace.write("dataset/a/pbgen_task.yaml", f'repo_url: repo\ncommit_sha: "{git("rev-parse", "HEAD~")}"\n')
    workspace.run("source:a", env={"BENCHGRAPH_CACHE": str(workspace.root / "cache")})
    assert {path.name: path.read_text() for path in (workspace.root / "artifacts/a/source").iterdir()} == {"a.c": "old"}


@pytest.mark.parametrize("fields", [{"expected_language": "python"}, {"coverage_backend": "python"}])
def test_the_language_or_its_coverage_backend_picks_the_build(workspace, fields):
    programs.adder(workspace, {"adder.py": "print(1)\n"}, **fields).run("gold:adder")
    assert workspace.json("artifacts/adder/gold/program.json")["language"] == "python"


def test_build_command_needs_trust_and_is_used(workspace):
    command = ["cc", "-o", "custom", "adder.c"]
    assert "needs trusted_local" in programs.adder(workspace, build_command=command).run("validate", expect=2).output
    programs.adder(workspace, build_command=command, trusted_local=True).run("gold:adder")
    assert workspace.json("artifacts/adder/gold/program.json")["name"] == "custom"


@pytest.mark.parametrize(
    ("fields", "reached"),
    [({}, False), ({"dependency_policy": "allow-network"}, True), ({"execution_policy": "trusted-local"}, True)],
)
def test_a_build_reaches_the_network_only_where_the_profile_says(workspace, fields, reached):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = ["bash", "-c", f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]} && cc -o adder adder.c"]
        programs.adder(workspace, build_command=command, trusted_local=True, **fields).run(
            "gold:adder", expect=int(not reached)
        )


def test_docker_without_a_daemon_is_an_error_and_no_local_run(workspace):
    programs.adder(workspace, execution_policy="docker-no-network", docker_image="none")
    run = workspace.run("gold:adder", expect=3, env={"DOCKER_HOST": f"unix://{workspace.root}/none.sock"})
    assert "Docker does not answer" in run.output


@pytest.mark.parametrize(("rule", "stopped"), [("coverage_target: 0.5", [1, 2]), ("min_coverage_delta: 0.5", [2])])
def test_stop_rules_make_later_iterations_pass_through(adder, rule, stopped):
    adder.edit("dataset/adder/pbgen_task.yaml", "iterations: 1", f"iterations: 3\n{rule}")
    adder.run("tests:adder")
    assert [
        n for n in range(3) if adder.json(f"artifacts/adder/reports/search_report_iteration_{n}.json")["stopped"]
    ] == stopped
