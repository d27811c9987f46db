"""`trial.json`: one agent's attempt at one task. Its grade is `result.json` in the same folder."""

from dataclasses import dataclass

from benchgraph.packages.manifest import Task

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Usage:
    """None is unknown, which is not zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


@dataclass(frozen=True)
class Trial:
    key: str
    benchmark: str
    """As the experiment names it: a variant keeps its `@HASH`."""
    task: Task
    agent: str
    agent_version: str
    model: str
    prompt_template: str
    repeat: int
    seconds: float
    timed_out: bool
    usage: Usage
    format_version: int = FORMAT_VERSION
