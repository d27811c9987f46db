"""review.yml: a person's decisions on cases."""

from dataclasses import dataclass
from typing import Literal

from benchgraph.specs.benchmark import Benchmark

FILE = "review.yml"

Decision = Literal["accept", "reject"]


@dataclass(frozen=True)
class Entry:
    decision: Decision


@dataclass(frozen=True)
class Review:
    decisions: dict[str, Entry]


def load(benchmark: Benchmark) -> dict[str, Decision]:
    if benchmark.file(FILE) is None:
        return {}
    return {
        key.strip().lower(): entry.decision for key, entry in benchmark.load(FILE, "review", Review).decisions.items()
    }
