"""An agent writes its own log, so any bytes may come. None may cost a trial that is paid for."""

import json

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchgraph import records
from benchgraph.experiments import agents
from benchgraph.experiments.trial import Usage

LOGS = {
    "claude-code": '{"type": "result", "total_cost_usd": COST, "modelUsage": {"m": {"inputTokens": IN, "outputTokens": OUT}}}',
    "codex": '{"type": "turn.completed", "usage": {"input_tokens": IN, "output_tokens": OUT}}',
    "gemini": '{"type": "result", "stats": {"input_tokens": IN, "output_tokens": OUT}}',
    "opencode": '{"type": "step_finish", "part": {"cost": COST, "tokens": {"input": IN, "output": OUT}}}\n'
    '{"type": "step_finish", "part": {"cost": 0.0, "tokens": {"input": 0, "output": 0}}}',
    "mini-swe-agent": '{"info": {"model_stats": {"instance_cost": COST}}, "messages": '
    '[{"extra": {"response": {"usage": {"prompt_tokens": IN, "completion_tokens": OUT}}}}]}',
    "command": '{"usage": {"input_tokens": IN, "output_tokens": OUT, "cost_usd": COST}}',
}
VALUES = st.sampled_from(["1", "-1", "0.5", "true", "null", '"1"', "[]", "{}", "NaN", "1e999", "9" * 400, '"\\ud800"'])


def log_of(agent, read, written, cost):
    return LOGS[agent].replace("IN", read).replace("OUT", written).replace("COST", cost).encode()


def stored(agent, output):
    """The usage as a later run reads it, and the log's lines."""
    logged = list(agents.events_in(output, "stdout"))
    usage = agents.usage_of(agents.ADAPTERS[agent], [event for event, _ in logged])
    return msgspec.json.decode(records.encode(usage), type=Usage), [line for _, line in logged]


@pytest.mark.parametrize("agent", agents.ADAPTERS)
def test_usage_is_read_among_other_output(agent):
    usage, lines = stored(agent, b"starting \xff\r\n[1]\n" + log_of(agent, "30", "4", "0.25") + b'\n{"cut": ')
    assert usage == Usage(30, 4, 0.25 if "COST" in LOGS[agent] else None)
    assert json.loads(lines[0]) == {"type": "stdout", "text": "starting \ufffd"}


@pytest.mark.parametrize("agent", agents.ADAPTERS)
@given(VALUES, VALUES, VALUES, st.integers(0, 400), st.binary(max_size=3))
@example("1", "1", "true", 0, b"")
@example("1", "1", "9" * 400, 0, b"")
def test_any_log_gives_counts_or_unknown_and_lines_of_json(agent, read, written, cost, at, noise):
    log = log_of(agent, read, written, cost)
    usage, lines = stored(agent, log[:at] + noise + log[at:])
    assert all(n is None or 0 <= n < 1e15 for n in (usage.input_tokens, usage.output_tokens, usage.cost_usd))
    assert lines and all(isinstance(json.loads(line), dict) for line in lines)


def test_no_depth_of_nesting_is_a_crash():
    output = b"\n".join(b'{"a":' * depth + b"1" + b"}" * depth for depth in (*range(300, 1100, 7), 100_000))
    usage, lines = stored("command", output)
    assert usage == Usage() and len(lines) == output.count(b"\n") + 1
