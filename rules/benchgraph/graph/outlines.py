"""A benchmark's steps without their arguments, remembered: importing the rules costs more than a no-op build.

An outline holds while the benchmark's folder, benchgraph's own files and the facts that the rules observed stay the same.
"""

import contextlib
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

import msgspec

from benchgraph import machine, records
from benchgraph.graph import hashes, receipts
from benchgraph.graph.node import Node
from benchgraph.graph.step import Step
from benchgraph.specs.benchmark import STATE, Benchmark


class _Outline(NamedTuple):
    key: str
    facts: list[tuple[str, str, str]]
    nodes: list[tuple[str, str, tuple[str, ...], tuple[str, ...], tuple[str, ...], str, str]]


def recall(benchmark: Benchmark, plan: Callable[[Benchmark], list[Node]]) -> list[Node]:
    file, (stamp, settled) = benchmark.artifacts / STATE / "outline.json", hashes.stamp(str(benchmark.folder))
    key = f"{benchmark.workspace} {stamp} {_own_stamp()}"
    with contextlib.suppress(OSError, ValueError):
        known = msgspec.json.decode(file.read_bytes(), type=_Outline)
        if known.key == key and not receipts.changed_fact(known.facts):
            return [
                Node(Step(name, function, {}), benchmark.workspace, reads, writes, keeps, settings.encode(), code)
                for name, function, reads, writes, keeps, settings, code in known.nodes
            ]
    with machine.observing() as facts:
        nodes = plan(benchmark)
    if settled:
        rows = [(n.name, n.step.function, n.reads, n.writes, n.keeps, n.settings.decode(), n.code) for n in nodes]
        with contextlib.suppress(OSError):
            records.replace(
                file, records.encode(_Outline(key, [(*what, answer) for what, answer in facts.items()], rows))
            )
    return nodes


@cache
def _own_stamp() -> str:
    return "".join(hashes.stamp(import_module(name).__path__[0])[0] for name in ("benchgraph", "benchgraph.schemas"))
