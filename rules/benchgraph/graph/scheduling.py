"""Handing the selected steps to doit, which orders and runs them. Receipts say what is stale."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from doit.control import TaskControl
from doit.dependency import Dependency, SqliteDB
from doit.exceptions import TaskFailed
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner, Runner
from doit.task import Task

from benchgraph import machine, trees
from benchgraph.errors import BenchgraphError, as_error
from benchgraph.graph import execution, receipts
from benchgraph.graph.display import Display
from benchgraph.graph.hashes import Hashes
from benchgraph.graph.node import Node
from benchgraph.graph.targets import Selection

Submit = Callable[..., Any]
"""Calls a function with arguments, here or on a cluster."""


@dataclass(frozen=True)
class Options:
    always: bool = False
    threads: int = 0
    keep_going: bool = True
    scheduler: str | None = None


def call_here(function: Callable[..., Any], *arguments: object) -> Any:
    return function(*arguments)


class Build:
    """One run of the graph."""

    def __init__(self, selection: Selection, options: Options, overrides: Mapping[str, str] = {}) -> None:
        self.selection, self.options, self.overrides = selection, options, overrides
        self.display = Display()
        self.submit: Submit = call_here
        self.errors: list[BenchgraphError] = []
        self.ran = 0
        self._hashes: dict[str, Hashes] = {}

    def run(self) -> int:
        """The exit code: the highest among the failures."""
        plan, threads = self.selection.plan, self.options.threads
        plan.prune()
        for label, error in plan.invalid.items():
            self._fail(f"validate:{label}", error)
        if self.selection.steps and not (mark := plan.workspace / trees.WORKSPACE_MARK).exists():
            mark.parent.mkdir(exist_ok=True)
            mark.touch()
        try:
            if self.options.scheduler:
                with machine.resolve("benchgraph.graph.cluster:connect")(
                    self.options.scheduler, plan.workspace
                ) as cluster:
                    self.submit = cluster.submit
                    self._schedule(threads or cluster.slots)
            else:
                self._schedule(threads)
        finally:
            self.display.close()
        for hashes in self._hashes.values():
            hashes.save()
        return max((error.exit_code for error in self.errors), default=0)

    def _schedule(self, threads: int) -> None:
        plan = self.selection.plan
        tasks = [
            self._task(name, partial(self._execute, node), plan.needs[name], partial(self._fresh, node))
            for name in plan.closure(self.selection.steps)
            for node in [plan.nodes[name]]
        ]
        for name, needs in self.selection.experiments.items():
            tasks.append(self._task(f"experiment:{name}", partial(self._experiment, name), needs, lambda: False))
        control = TaskControl(tasks)
        control.process(None)
        settings = (Dependency(SqliteDB, ":memory:"), _Silent(io.StringIO(), {}), self.options.keep_going)
        if threads > 1:
            runner = MThreadRunner(*settings, self.options.always, num_process=threads)
        else:
            runner = Runner(*settings, self.options.always)
        runner.run_all(control.task_dispatcher())

    def _task(self, name: str, work: Callable[[], None], needs: list[str], fresh: Callable[[], bool]) -> Task:
        def action() -> TaskFailed | None:
            try:
                with self.display.running(name):
                    work()
            except Exception as fault:
                self._fail(name, as_error(fault, self.selection.plan.workspace / "artifacts/internal_error.log"))
                return TaskFailed(name)
            return None

        return Task(name, [action], task_dep=needs, uptodate=[lambda: fresh()], io={"capture": False})

    def _fresh(self, node: Node) -> bool:
        if node.label not in self._hashes:
            self._hashes[node.label] = execution.hashes_of(node)
        try:
            return receipts.why_stale(node, self._hashes[node.label]) is None
        except (OSError, BenchgraphError):
            return False

    def _execute(self, node: Node) -> None:
        try:
            self.ran += self.submit(execution.execute, self.selection.plan.runnable(node), self.options.always)
        finally:
            for label in (node.label, node.label.partition("@")[0]):
                if label in self._hashes:
                    self._hashes[label].look_again()

    def _experiment(self, name: str) -> None:
        self.ran += 1
        run = machine.resolve("benchgraph.experiments.runner:run")
        run(self.selection.plan.workspace, name, self.overrides, self.submit)

    def _fail(self, name: str, error: BenchgraphError) -> None:
        self.errors.append(error)
        self.display.say(f"FAILED {name}\n{error}")


class _Silent(ZeroReporter):  # type: ignore[misc]
    """The display reports from inside the actions."""
