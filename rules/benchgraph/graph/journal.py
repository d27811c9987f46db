"""What a build leaves in `artifacts/NAME/logs/`: the event log, a log for each step, and the failures."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records
from benchgraph.errors import BenchgraphError
from benchgraph.graph.node import file_name

Listener = Callable[[logging.LogRecord], None]

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@dataclass(frozen=True)
class Failure:
    step: str
    kind: str
    """The class of the error, such as `MissingTool`."""
    message: str


class _Router(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for listener in _listeners.get():
            listener(record)


_ROUTER = _Router()


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Hand what this thread, and the threads that it starts, log to a listener."""
    logger = logging.getLogger("benchgraph")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(_ROUTER)
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextlib.contextmanager
def step_log(artifacts: Path, step: str) -> Iterator[None]:
    (artifacts / "logs").mkdir(parents=True, exist_ok=True)
    path = artifacts / "logs" / f"{file_name(step)}.log"
    with (
        path.open("w", encoding="utf-8", errors="backslashreplace", buffering=1) as log,
        listening(lambda record: print(record.getMessage(), file=log)),
    ):
        yield


def event(artifacts: Path, event_type: str, step: str, **details: object) -> None:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = {"event_type": event_type, "stage": step.partition(":")[0], "step": step, "timestamp": stamp, **details}
    (artifacts / "logs").mkdir(parents=True, exist_ok=True)
    with (artifacts / "logs" / "generation_events.jsonl").open("ab", buffering=0) as log:
        log.write(records.encode(line | {"task_id": artifacts.name}) + b"\n")


def failure_file(artifacts: Path, step: str) -> Path:
    return artifacts / "logs" / "failures" / f"{file_name(step)}.json"


def record_failure(artifacts: Path, step: str, error: BenchgraphError) -> None:
    message = str(error).encode(errors="backslashreplace").decode()
    with contextlib.suppress(OSError):
        records.write(failure_file(artifacts, step), Failure(step, type(error).__name__, message))
        event(artifacts, "step_failed", step, message=message[:500])


def failures(artifacts: Path) -> list[Failure]:
    return [records.read(path, Failure) for path in sorted(artifacts.glob("logs/failures/*.json"))]
