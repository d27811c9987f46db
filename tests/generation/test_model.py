import json
import sys

import pytest

import programs
from model_server import ModelServer

ADAPTER = """
    import json, os, sys, time
    payload = json.loads(sys.stdin.read().partition("Task payload:\\n")[2])
    with open("calls.jsonl", "a") as calls:
        print(json.dumps({"payload": payload, "env": {k: v for k, v in os.environ.items() if k.startswith("PBGEN")}}), file=calls)
    time.sleep(float(sys.argv[2]))
    print(sys.argv[1])
"""
CASES = [
    {"args": ["500", "55"], "expected_stdout": {"exact": "a lie"}},
    {"args": ["666", "1"]},
    {"args": [1]},
    {"args": ["1", "1"], "fixture_files": {"../x": ""}},
]
ANSWER = json.dumps({"test_cases": CASES})


def configure(workspace, answer=ANSWER, delay=0, **fields):
    workspace.write("adapter.py", ADAPTER)
    command = [sys.executable, "adapter.py", answer, str(delay)]
    return programs.adder(workspace, **{"generation_backend": "model", "model_command": command, **fields})


def proposed(workspace):
    return [
        (case["args"], case["expected_stdout"]["exact"])
        for case in workspace.cases("adder")
        if case["source"] == "model"
    ]


def test_proposals_pass_the_rules_get_their_answers_from_gold_and_are_paid_once(adder):
    configure(adder, model_name="m", model_temperature=0.7, safe_command_deny_patterns=["666"]).run("build:adder")
    assert proposed(adder) == [(["500", "55"], "the total is 555\n")]
    adder.run("clean", "tests:adder")
    adder.run("build:adder")
    call = adder.json("calls.jsonl")
    assert (call["env"]["PBGEN_MODEL_NAME"], call["env"]["PBGEN_MODEL_TEMPERATURE"], call["payload"]["iteration"]) == (
        "m",
        "0.7",
        0,
    )
    assert {"task_id", "task_spec", "behavior_surface", "coverage_gaps", "existing_test_names"} < call["payload"].keys()


@pytest.mark.parametrize(
    ("fields", "code", "message"),
    [
        ({"model_command": None}, 2, "no model is configured"),
        ({"model_max_output_chars": 10}, 1, "model_max_output_chars"),
        ({"delay": 60, "model_timeout_seconds": 0.2}, 3, "no answer in 0.2 s"),
        ({"answer": "prose", "model_require_structured_cases": True}, 1, "no cases as JSON"),
        ({"answer": "prose"}, 0, "proposed 0 inputs"),
    ],
)
def test_a_model_that_fails_says_how(adder, fields, code, message):
    assert message in configure(adder, **fields).run("tests:adder:0", expect=code).output


def test_the_built_in_client_asks_an_openai_compatible_endpoint(adder):
    with ModelServer(text=f"Here:\n```json\n{ANSWER}\n```") as server:
        programs.adder(
            adder, generation_backend="model", model_provider="openai", model_name="m", model_base_url=server.url
        )
        adder.run("gates:adder", env={"OPENAI_API_KEY": "dummy"})
    assert (["500", "55"], "the total is 555\n") in proposed(adder)
    assert [request["body"]["model"] for request in server.requests] == ["m"]
