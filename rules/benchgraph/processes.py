"""Child processes and threads. Every child is started here, so that an interrupt can end them all."""

import contextlib
import contextvars
import os
import signal
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from benchgraph import machine

T = TypeVar("T")
R = TypeVar("R")

_children: "weakref.WeakSet[subprocess.Popen[bytes]]" = weakref.WeakSet()
_starting = threading.RLock()


def start(
    argv: Sequence[str | Path],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
) -> "subprocess.Popen[bytes]":
    """Start a process in a session of its own, with three pipes."""
    pipe = subprocess.PIPE
    with _starting:
        child = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, pass_fds=pass_fds, start_new_session=True
        )
        _children.add(child)
    return child


def run(
    argv: Sequence[str | Path],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
) -> "subprocess.CompletedProcess[bytes]":
    """Run a trusted tool outside the sandbox. Raises `subprocess.TimeoutExpired`."""
    with start(argv, cwd, env) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        finally:
            kill(child)
    return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)


def kill(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def kill_all() -> None:
    """End every child and start no more. The caller exits next."""
    _starting.acquire()
    for child in list(_children):
        kill(child)


def parallel(function: Callable[[T], R], items: Iterable[T], jobs: int | None = None) -> Iterator[R]:
    """An ordered `map` on threads that reads only a little ahead. The threads belong to the calling step."""
    from concurrent.futures import Future, ThreadPoolExecutor

    jobs = jobs or machine.jobs()
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for item in items:
            pending.append(pool.submit(contextvars.copy_context().run, function, item))
            if len(pending) > 4 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    from itertools import islice

    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
