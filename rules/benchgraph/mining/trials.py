"""Trying variants of a repository. An outcome is kept until something that the run used changes."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from benchgraph import machine, records
from benchgraph.errors import InputError
from benchgraph.graph import code
from benchgraph.mining.bench import Benches, Call, Request, Run, source_of, without_parameters
from benchgraph.mining.repository import Repository
from benchgraph.mining.survey import Survey

log = logging.getLogger(__name__)

_SLOWDOWN, _LEAST_SECONDS = 20, 1.0
"""A variant's test may take this many times as long as the slowest of its tests took in the survey, plus this."""


class Edit(NamedTuple):
    path: str
    name: str
    text: str


@dataclass(frozen=True)
class Ground:
    """What the steps that try variants share."""

    environment: Path
    survey: Path
    timings: Path
    memory: Path
    """A folder of outcomes, which variants of the benchmark share and no step owns."""
    max_tests: int


@dataclass(frozen=True)
class _Remembered:
    parts: tuple[str, ...]
    digest: str
    run: Run


class Trials:
    def __init__(self, ground: Ground, benches: Benches) -> None:
        self.ground, self.benches = ground, benches
        self.repository = Repository(ground.environment)
        self.survey = records.read(ground.survey, Survey)
        self.ran: list[bool] = []
        self._seconds: dict[str, float] = {}
        with suppress(InputError):
            for test, seconds in records.read(ground.timings, dict[str, float]).items():
                for name in (test, without_parameters(test)):
                    self._seconds[name] = max(seconds, self._seconds.get(name, 0))
        from benchgraph.sandbox import toolchains

        environment = benches.environment
        in_image = environment.isolation.policy == "docker-no-network"
        python = "" if in_image else str(toolchains.python(environment.toolchain.removeprefix("python")))
        configuration = [
            name for name in self.repository.files if name.endswith(("conftest.py", ".ini", ".cfg", ".toml"))
        ]
        self._setting = records.digest(
            (
                environment,
                code.digest("benchgraph.mining.bench"),
                machine.observe(machine.tool_identity, python),
                configuration,
            )
        )

    def run(self, edits: Sequence[Edit], request: Request, attempt: int = 0, like: Run | None = None) -> Run:
        """Edits are to different files. Another `attempt` is another run of the same. Tracing is a third of a short
        run's cost, so one that does no more than the run `like` is taken to use what that used."""
        file = self.ground.memory / records.digest((self._setting, edits, request, attempt))[:32]
        with suppress(InputError):
            known = records.read(file, _Remembered)
            if known.digest == self._digest(known.parts):
                self.ran.append(False)
                return known.run
        files = {edit.path: self.repository.module(edit.path).replaced(edit.name, edit.text) for edit in edits}
        slowest = max(self._seconds.get(test, self.benches.environment.timeout) for test in request.tests)
        limit = _LEAST_SECONDS + _SLOWDOWN * slowest
        run = self.benches.run(files, replace(request, trace="" if like else "all", trusted=True, limit=limit))
        run = replace(run, calls=tuple(self._qualified(run.calls, edits)))
        parts = self._parts(like or run)
        records.replace(file, records.encode(_Remembered(parts, self._digest(parts), run)))
        self.ran.append(True)
        return run

    def passes(self, edit: Edit, tests: tuple[str, ...], like: Run) -> bool:
        """For a variant that is likely to fail: the first file's tests go first, which spares collecting the rest."""
        first = tuple(test for test in tests if test.partition("::")[0] == min(tests).partition("::")[0])
        return all(
            self.run([edit], Request(some, stop=True), like=like).passes(some) for some in dict.fromkeys((first, tests))
        )

    def _qualified(self, calls: Sequence[Call], edits: Sequence[Edit]) -> Iterator[Call]:
        """The calls of modules and definitions, by their names and lines before the edits."""
        spans = {e.path: (self.repository.definition(e.path, e.name), e.text.count("\n")) for e in edits}
        for path, name, line in calls:
            if path in spans and line >= (old := spans[path][0]).first:
                line = old.last + 1 + past if (past := line - old.first - spans[path][1]) >= 0 else old.first
            if found := name if name == "<module>" else self.repository.starting_at(path, line):
                yield path, found, line

    def _parts(self, run: Run) -> tuple[str, ...]:
        if not run.finished:
            return tuple(self.repository.files)
        parts = {f"{path}::{name}" for path, name, _ in run.calls}
        whole = {path for path in map(source_of, run.read) if f"{path}::<module>" not in parts}
        whole |= {path for path, _, _ in run.calls if path.endswith("conftest.py")}
        folders = {f"{path.rpartition('/')[0]}/" for path in whole if "/" in path and not path.endswith(".py")}
        return tuple(sorted(parts | whole | folders))

    def _digest(self, parts: Sequence[str]) -> str:
        return records.digest([self.repository.digest(part) for part in parts])


@contextmanager
def opened(ground: Ground) -> Iterator[Trials]:
    with Benches(ground.environment) as benches:
        trials = Trials(ground, benches)
        yield trials
    log.info("%d test runs, and %d remembered", sum(trials.ran), trials.ran.count(False))
