import json
import os
import shlex
import time

import pytest

import programs
from model_server import ModelServer

SOLVE = f"echo {shlex.quote(programs.RIGHT.strip())} > main.sh; echo 'cp main.sh executable' > compile.sh"
ASK = 'curl -sf -d {} -H "Authorization: $OPENAI_API_KEY" $OPENAI_BASE_URL/chat/completions'


def experiment(workspace, script=None, **fields):
    agent = {"agent": "command", "command": ["sh", "-c", script]} if script else {}
    workspace.write("experiments/trial.yml", json.dumps({"name": "trial", "benchmarks": ["adder"], **agent, **fields}))
    return workspace


def folder(workspace):
    [found] = workspace.root.glob("experiments/*_trial")
    return found


def rows(workspace):
    return [json.loads(line) for line in (folder(workspace) / "summary.jsonl").read_text().splitlines()]


def stamps(workspace):
    return {path: path.stat().st_mtime_ns for path in workspace.root.glob("experiments/*/*/trial.json")}


def test_a_rerun_regrades_and_extends_but_never_solves_again(adder):
    experiment(adder, f"cat > prompt.txt; ls / /workspace; mkdir -p {'deep/' * 120}; {SOLVE}").run("experiment:trial")
    [row] = rows(adder)
    assert (row["benchmark"], row["agent"], row["resolved"], row["timed_out"], row["cost_usd"]) == (
        "adder",
        "command",
        True,
        False,
        None,
    )
    assert (folder(adder) / "adder/workspace/prompt.txt").read_text() == (folder(adder) / "adder/prompt.md").read_text()
    assert "hidden_tests" not in (folder(adder) / "adder/agent_log.jsonl").read_text()
    before, case = stamps(adder), next(case for case in adder.cases("adder") if case["args"] == ["1", "7"])
    adder.write("dataset/adder/review.yml", f"decisions: {{'{case['test_id']}': {{decision: reject}}}}")
    adder.run("clean", "package:adder")
    adder.run("experiment:trial", "repeats=2")
    assert stamps(adder).items() > before.items()
    assert [(each["total_tests"], each["repeat"]) for each in rows(adder)] == [
        (row["total_tests"] - 1, n) for n in (0, 1)
    ]
    experiment(adder, "true").run("experiment:trial")
    assert sorted((each["current"], each["status"]) for each in rows(adder)) == [
        (False, "graded"),
        (False, "graded"),
        (True, "build_failed"),
    ]


def test_after_kill_9_no_finished_trial_is_rerun_or_lost(adder):
    with experiment(adder, f"sleep 0.5; {SOLVE}", repeats=3).start("experiment:trial") as process:
        while not (stamps(adder) and len(list(adder.root.glob("experiments/*/*/prompt.md"))) > 1):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    before = stamps(adder)
    assert "ran again" in adder.run("experiment:trial").output
    assert stamps(adder).items() > before.items() and [row["resolved"] for row in rows(adder)] == [True] * 3


def test_at_the_time_limit_the_work_is_graded_and_a_detached_child_changes_nothing(adder):
    experiment(adder, f"{SOLVE}; setsid sh -c 'sleep 3; rm main.sh; touch late' & sleep 600", timeout=2).run(
        "experiment:trial"
    )
    time.sleep(1.5)
    assert [(row["timed_out"], row["resolved"]) for row in rows(adder)] == [(True, True)]
    assert not list(folder(adder).rglob("late"))


@pytest.mark.parametrize(("failures", "code", "status"), [(1, 0, "graded"), (9, 3, "infrastructure_error")])
def test_an_outage_is_retried_and_never_a_zero_and_the_key_stays_out(adder, failures, code, status):
    with ModelServer(failures=failures) as server:
        experiment(adder, f"env; {ASK} && {{ {SOLVE}; }}", endpoint=server.url, retries=1)
        run = adder.run("experiment:trial", expect=code, env={"OPENAI_API_KEY": "dummy-secret-key"})
    assert [request["key"] for request in server.requests] == ["dummy-secret-key"] * 2
    assert [(row["status"], row["test_pass_rate"]) for row in rows(adder)] == [(status, None if code else 1)]
    stored = b"".join(path.read_bytes() for path in adder.root.rglob("*") if path.is_file())
    assert b"dummy-secret-key" not in stored + run.output.encode()


def test_an_agent_reaches_the_listed_hosts_only(adder):
    with ModelServer() as listed, ModelServer() as other:
        get = "curl -s -o /dev/null -w '%{{http_code}} ' --noproxy '' {} {} >> seen"
        script = "; ".join(get.format(tunnel, server.url) for tunnel in ("", "-p") for server in (listed, other))
        experiment(adder, script, hosts=[listed.url.removeprefix("http://")]).run("experiment:trial")
    assert (folder(adder) / "adder/workspace/seen").read_text() == "200 403 200 000 "


def test_the_oracle_runs_gold_but_does_not_show_it(adder):
    script = "oracle 20 22 > seen </dev/null; oracle /program/tree/adder 2>> seen </dev/null; ls /program 2>> seen"
    experiment(adder, script, oracle=True).run("experiment:trial")
    first, refusal, absent = (folder(adder) / "adder/workspace/seen").read_text().splitlines()
    assert first == "the total is 42" and "refused" in refusal and "No such file" in absent


def test_a_matrix_with_templates_stops_at_its_cost_limit(adder):
    adder.write("experiments/terse.jinja", "Be brief. {{ prompt }}")
    script = """head -c 9; echo " $BENCHGRAPH_MODEL"; echo '{"usage": {"input_tokens": 1000000, "output_tokens": 0}}'"""
    experiment(
        adder,
        script,
        models=["a", "b", "c"],
        prompt_templates=["terse.jinja"],
        usd_per_million_tokens=[2, 8],
        max_cost_usd=3,
    )
    assert "$3 is spent" in adder.run("experiment:trial", expect=1).output
    assert sorted((row["model"], row["cost_usd"]) for row in rows(adder)) == [("a", 2), ("b", 2)]
    assert "Be brief. a" in (folder(adder) / "adder/agent_log.jsonl").read_text()


def test_an_agent_may_not_be_shown_the_workspace_or_a_stored_run(adder):
    adder.write("experiments/20200101-000000_old/experiment.json", "{}")
    for mount in ("..", "20200101-000000_old"):
        assert (
            "holds hidden tests" in experiment(adder, "true", mounts=[mount]).run("experiment:trial", expect=2).output
        )


def test_an_outage_at_one_checkpoint_is_no_zero_at_the_next_and_its_cost_counts(workspace, built):
    workspace.copy_of(built("stockroom"))
    script = f"""{ASK}; echo '{{"usage": {{"cost_usd": 2}}}}'"""
    with ModelServer(failures=9) as server:
        experiment(workspace, script, benchmarks=["stockroom"], endpoint=server.url, retries=0, max_cost_usd=1)
        workspace.run("experiment:trial", expect=3)
        assert "$1 is spent" in workspace.run("experiment:trial", expect=1).output
    assert [row["status"] for row in rows(workspace)] == ["infrastructure_error"] * 3 and len(server.requests) == 1
    workspace.run("report")
    assert workspace.json("artifacts/report.json")["leaderboard"] == []


def test_a_run_from_a_later_release_is_refused_whole(adder):
    experiment(adder, agent="noop").run("experiment:trial")
    path = folder(adder) / "adder/trial.json"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "Upgrade benchgraph" in adder.run("experiment:trial", expect=2).output


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("agent", "model"), [("claude-code", "claude-sonnet-4-5"), ("codex", "gpt-5"), ("mini-swe-agent", "openai/gpt-4o")]
)
def test_a_real_agent_solves_a_bundled_benchmark(workspace, built, agent, model):
    """Needs `claude`, `codex` and `mini-swe-agent` on PATH."""
    workspace.copy_of(built("tiny-c"))
    solution = (workspace.root / "dataset/tiny-c/reference/tally.py").read_text()
    with ModelServer(f"cat > dst/tally.py <<'END'\n{solution}END") as server:
        experiment(
            workspace, agent=agent, model=model, endpoint=server.url, benchmarks=["tiny-c"], timeout=240, retries=0
        )
        workspace.run(
            "experiment:trial", env=dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), f"dummy-{os.getpid()}")
        )
    [row] = rows(workspace)
    assert row["resolved"] and row["input_tokens"] >= 200 and row["output_tokens"] >= 20 and row["agent_version"]
    assert all(request["key"].endswith(f"dummy-{os.getpid()}") for request in server.requests)
