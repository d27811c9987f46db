"""The steps of the benchmarks that the targets name, and what each must wait for."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchgraph import machine
from benchgraph.errors import InputError
from benchgraph.graph import journal, outlines, receipts, variants
from benchgraph.graph.node import Node, file_name
from benchgraph.kinds import KINDS
from benchgraph.specs.benchmark import STATE, Benchmark
from benchgraph.specs.loading import shown


class Plan:
    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.nodes: dict[str, Node] = {}
        self.needs: dict[str, list[str]] = {}
        self.invalid: dict[str, InputError] = {}
        self._planned: dict[str, list[Node]] = {}
        self._owners: dict[str, str] = {}
        self._benchmarks: dict[str, Benchmark] = {}

    def add(self, benchmark: Benchmark) -> list[Node]:
        """A benchmark's steps, each after those that it needs. An invalid one has none, and an entry in `invalid`."""
        if benchmark.label not in self._planned:
            self._benchmarks[benchmark.label] = benchmark
            try:
                self._planned[benchmark.label] = list(self._connect(benchmark, outlines.recall(benchmark, self._nodes)))
            except InputError as error:
                self._planned[benchmark.label], self.invalid[benchmark.label] = [], error
        return self._planned[benchmark.label]

    def runnable(self, node: Node) -> Node:
        """The node with its step's arguments, which an outline lacks."""
        if node.step.arguments:
            return node
        for planned in self._nodes(self._benchmarks[node.label]):
            if (planned.name, planned.settings) == (node.name, node.settings):
                return planned
        raise InputError(f"{node.label}'s files changed during the build", "Run it again.")

    def closure(self, names: Iterable[str]) -> list[str]:
        """These steps and all that they need, in an order in which they can run."""
        wanted, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in wanted:
                wanted.add(name)
                waiting += self.needs[name]
        return [name for name in self.nodes if name in wanted]

    def prune(self) -> None:
        """Delete what steps that no longer exist left behind, so that the result equals a clean build."""
        for label, nodes in self._planned.items():
            if not nodes:
                continue
            artifacts = self.workspace / "artifacts" / label
            current = {file_name(node.name) for node in nodes}
            for name in _listing(f"{artifacts}/{STATE}/receipts") - current:
                if not name.startswith("."):
                    receipts.discard(self.workspace, artifacts / STATE / "receipts" / name, frozenset(self._owners))
            for name in _listing(f"{artifacts}/logs/failures") - {f"{name}.json" for name in current}:
                (artifacts / "logs" / "failures" / name).unlink(missing_ok=True)
        for label, error in self.invalid.items():
            if "@" not in label:
                journal.record_failure(self.workspace / "artifacts" / label, f"validate:{label}", error)

    def _nodes(self, benchmark: Benchmark) -> list[Node]:
        if re.search(r"[:@=*]", benchmark.name):
            raise InputError("a benchmark's name cannot hold : @ = or *", "Rename the folder.", shown(benchmark.folder))
        rule = next((rule for filename, rule in KINDS.items() if benchmark.file(filename)), None)
        if rule is None:
            raise InputError("declares no benchmark", f"Add one of: {', '.join(KINDS)}.", shown(benchmark.folder))
        nodes = [Node.of(step, self.workspace) for step in machine.resolve(rule)(benchmark)]
        benchmark.register()
        return nodes

    def _connect(self, benchmark: Benchmark, nodes: list[Node]) -> Iterator[Node]:
        plain = self.add(Benchmark(self.workspace, benchmark.name)) if benchmark.overrides else []
        if benchmark.overrides:
            self.invalid.pop(benchmark.name, None)
        twins, own = {file_name(node.name): node for node in plain}, set[str]()
        for node in nodes:
            twin = twins.get(file_name(node.name))
            copying = twin and own.isdisjoint(self._needs(node)) and variants.shared(node, twin)
            if copying and node.step.stage != "sync":
                node = copying
            else:
                own.add(node.name)
            self.nodes[node.name], self.needs[node.name] = node, self._needs(node)
            for name in (*node.writes, *node.keeps):
                if name.startswith("artifacts/") and self._owners.setdefault(name, node.name) != node.name:
                    raise AssertionError(f"{name} has two owners: {node.name} and {self._owners[name]}")
            yield node

    def _needs(self, node: Node) -> list[str]:
        owners: dict[str, None] = {}
        for name in node.reads:
            while name and name not in self._owners:
                name = name.rpartition("/")[0]
            if name:
                owners[self._owners[name]] = None
        return list(owners)


def _listing(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return set()
