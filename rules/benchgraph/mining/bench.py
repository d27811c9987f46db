"""Running a repository's tests on a variant of it, from a warm sandbox.

The sandbox sees a read-only stage that holds the variant and never the original, and works on a copy in memory.
Its side of the conversation is benchgraph.sandbox.inside.mined_runner, with benchgraph.sandbox.inside.tampering.
"""

import atexit
import json
import re
import secrets
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self

import msgspec

from benchgraph import records, trees
from benchgraph.grading.result import Verdict
from benchgraph.grading.submissions import hidden_for
from benchgraph.mining.environment import Environment
from benchgraph.packages.manifest import Package
from benchgraph.sandbox.model import HELPERS, Box, Command, Completed, Limits, Mount

WORK = "/tmp/work"
LOADING_SECONDS = 10
"""What imports and collection get beyond one test's limit."""

_STAGE, _REPORTS = "/stage", "/tmp/.reports"
_NO_LIMIT = 7 * 86400

Call = tuple[str, str, int]
"""A file, with the name and first line of code in it that ran."""


@dataclass(frozen=True)
class Request:
    tests: tuple[str, ...] = ()
    """Test ids. One without parameters stands for all its cases, and none for the whole suite."""
    stop: bool = False
    """At the first failure."""
    explain: bool = False
    """Give logs that are fit to read, which is slower."""
    watch: bool = False
    """For signs of tampering."""
    trace: Literal["", "all", "each"] = ""
    trusted: bool = False
    """The code is the repository's own, so later runs may use the bytecode that it leaves."""
    reverse: bool = False
    skip: tuple[str, ...] = ()
    script: tuple[str, ...] = ()
    """In place of pytest: the first lines, a completion, a test, and the original's name and path."""
    limit: float = 0
    """CPU seconds for each test, if not the environment's."""
    total: float = _NO_LIMIT


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    error: str = ""
    log: str = ""
    seconds: float = 0.0
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Run:
    checks: dict[str, Check] = field(default_factory=dict)
    broken: Check | None = None
    """What went wrong outside any test, such as a collection error."""
    signs: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    read: tuple[str, ...] = ()
    finished: bool = True

    def having(self, verdict: Verdict) -> tuple[str, ...]:
        return tuple(test for test, check in self.checks.items() if check.verdict == verdict)

    def passes(self, tests: tuple[str, ...]) -> bool:
        passed = self.having("passed")
        complete = {*passed, *map(without_parameters, passed)}.issuperset(tests)
        return complete and self.finished and not self.broken and len(passed) == len(self.checks)

    @property
    def fault(self) -> Check:
        """The first thing that went wrong."""
        failures = (check for check in self.checks.values() if check.verdict != "passed")
        return self.broken or next(failures, Check("missing", "MissingTest"))


def without_parameters(test: str) -> str:
    return re.sub(r"(::[^[]*)\[.*", r"\1", test, count=1, flags=re.DOTALL)


class Bench:
    """For one thread at a time."""

    def __init__(self, folder: Path, environment: Environment, hidden: tuple[Path, ...], stack: ExitStack) -> None:
        from benchgraph.sandbox.session import Session

        self.folder, self.environment = folder, environment
        self.stage = stack.enter_context(trees.scratch())
        self.changed: set[str] = set()
        trees.copy(folder, self.stage)
        paths = [*(f"{WORK}/tree/{root}".rstrip("/") for root in environment.roots), f"{WORK}/meta", "/deps/python"]
        env = {"PYTHONPATH": ":".join(paths), "PYTHONHASHSEED": "0", "PATH": f"{WORK}/meta/bin:/deps/python/bin:$PATH"}
        env |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        mounts = (Mount(self.stage, _STAGE), Mount(environment.packages(), "/deps/python"))
        box = Box(environment.isolation, mounts, (environment.toolchain,), env, limits=Limits(scratch_bytes=2 << 30))
        starter = (f"{HELPERS}/mined_runner.py", "pytest" if environment.roots else "scripts")
        self.session = stack.enter_context(Session(replace(box, starter=starter, hidden=hidden)))

    def run(self, files: Mapping[str, bytes], request: Request) -> Run:
        self._stage(files)
        environment, nonce = self.environment, secrets.token_hex(8)
        limit = min(request.limit or environment.timeout, environment.timeout)
        sent = msgspec.to_builtins(request) | {"nonce": nonce, "arguments": environment.pytest_arguments}
        sent |= {"limit": limit, "loading": LOADING_SECONDS if request.tests else 3600}
        command = Command((_STAGE, WORK, _REPORTS), stdin=records.encode(sent), timeout=request.total, collect=_REPORTS)
        done = self.session.run_fresh([command])[0]
        changed = {f"tree/{name}" for name in files}
        for name, content in done.collected.items() if request.trusted else ():
            if name.endswith(".pyc") and ".." not in name and source_of(name) not in changed:
                trees.write(self.stage, name, content)
        return _read(done, nonce.encode())

    def _stage(self, files: Mapping[str, bytes]) -> None:
        tree = self.stage / "tree"
        for name in self.changed - files.keys():
            trees.remove(tree / name)
            if (original := self.folder / "tree" / name).is_file():
                trees.copy(original, tree / name)
        self.changed = set(files)
        for name, content in files.items():
            path = trees.write(tree, name, content)
            for compiled in path.parent.glob("__pycache__/*.pyc"):
                if compiled.name.startswith(f"{path.stem}."):
                    compiled.unlink()


def source_of(path: str) -> str:
    """The source file of a bytecode file, and any other path as it is."""
    file = PurePosixPath(path)
    return str(file.parents[1] / f"{file.name.partition('.')[0]}.py") if file.parent.name == "__pycache__" else path


def _read(done: Completed, nonce: bytes) -> Run:
    run, running, ended = Run(), "", False
    for line in done.collected.get("events", b"").split(b"\n"):
        with suppress(ValueError, TypeError):
            kind, *parts = json.loads(line.removeprefix(nonce)) if line.startswith(nonce) else ("",)
            if kind == "started":
                running = parts[0]
            elif kind == "ended":
                run.checks[parts[0]], running = _check(*parts[1:]), ""
            elif kind == "broken":
                run = replace(run, broken=run.broken or _check("failed", parts[0], parts[1] or done.tail()))
            elif kind == "signs":
                run, ended = replace(run, signs=tuple(sorted({*run.signs, *parts[0]}))), not running
            elif kind == "used":
                run = replace(run, calls=tuple(map(tuple, parts[0])), read=tuple(parts[1]))
    if ended and done.ok and not running:
        return run
    late = done.timed_out or -done.exit_code in (signal.SIGALRM, signal.SIGPROF)
    fault = Check("timeout", "Timeout") if late else _check("failed", "Crash", done.tail())
    if running:
        return replace(run, checks={**run.checks, running: fault}, finished=False)
    return replace(run, broken=fault, finished=False)


def _check(verdict: Verdict, error: str, log: str, seconds: float = 0.0, calls: Any = ()) -> Check:
    """A log loses what differs from run to run."""
    steady = re.sub(r"0x[0-9a-f]{6,}|(?<=\.\.\.)[0-9a-fx]+(?=>)|(?<=id=')\d+", "0x...", log).replace(
        f"{WORK}/tree/", ""
    )
    return Check(verdict, error, steady.encode(errors="replace").decode(), seconds, tuple(map(tuple, calls)))


class Benches:
    """Benches of one environment, opened as threads need them."""

    def __init__(self, folder: Path, *, strict: bool = False, hidden: tuple[Path, ...] = ()) -> None:
        self.folder, self.hidden, found = folder, hidden, Environment.open(folder)
        self.environment = replace(found, isolation=found.isolation.strict) if strict else found
        self._idle: list[Bench] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, files: Mapping[str, bytes], request: Request) -> Run:
        try:
            bench = self._idle.pop()
        except IndexError:
            bench = Bench(self.folder, self.environment, self.hidden, self._stack)
        run = bench.run(files, request)
        self._idle.append(bench)
        return run


_warm: dict[tuple[Path, str], list[Benches]] = {}
_warm_lock = threading.Lock()
_MAX_WARM = 4


@contextmanager
def for_grading(evaluator: Package) -> Iterator[Benches]:
    """Starting pytest costs more than a grading, so the sandboxes of the last few packages stay open."""
    folder, version = evaluator.root / "environment", evaluator.manifest.suite_hash
    with _warm_lock:
        idle = _warm[folder, version] = _warm.pop((folder, version), [])
        benches = idle.pop() if idle else Benches(folder, strict=True, hidden=hidden_for(evaluator))
    with ExitStack() as on_failure:
        yield on_failure.enter_context(benches)
        on_failure.pop_all()
    with _warm_lock:
        _warm.setdefault((folder, version), []).append(benches)
        close_warm(_MAX_WARM)


@atexit.register
def close_warm(kept: int = 0) -> None:
    while len(_warm) > kept:
        for benches in _warm.pop(next(iter(_warm))):
            benches.__exit__()
