"""What an experiment stores. `trial.json` is one agent's attempt at one task, and `result.json` beside it its grade."""

from dataclasses import dataclass
from pathlib import Path

from benchgraph import records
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
    seconds: float = 0.0
    timed_out: bool = False
    usage: Usage = Usage()
    unfinished_attempts: int = 0
    format_version: int = FORMAT_VERSION

    @staticmethod
    def open(path: Path) -> "Trial":
        return records.read_versioned(path, Trial, FORMAT_VERSION)


@dataclass(frozen=True)
class Run:
    """`experiment.json`: the trials that the experiment asks for now, by folder. Others in its folder are earlier ones."""

    name: str
    trials: dict[str, Trial]
    format_version: int = FORMAT_VERSION

    @staticmethod
    def open(folder: Path) -> "Run":
        return records.read_versioned(folder / "experiment.json", Run, FORMAT_VERSION)
