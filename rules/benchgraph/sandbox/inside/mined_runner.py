"""A starter that runs a repository's tests, or a published subject's script, in a fork of a warm process.

The request is JSON on stdin. Events go to a file, one a line, so that a crash keeps those before it. It runs under
the repository's Python, 3.9 or later.
"""

from __future__ import annotations

import contextlib
import cProfile
import gc
import importlib.util
import io
import json
import os
import pathlib
import resource
import signal
import sys
import threading
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

COPIED_AT = 1_111_000_000
WAIT_FACTOR = 4
TAMED = {"pytest_cov": ["--no-cov"], "xdist": ["-n0"], "pytest_randomly": ["-p", "no:randomly"]}
"""Plugins that would take over tracing, processes or order."""


def prepare(arguments: list[str]) -> Callable[[list[str]], int]:
    from tampering import Watch  # type: ignore[import-not-found]

    del sys.path[0]
    warm_up()
    watch = Watch()
    if "pytest" in sys.modules and arguments == ["pytest"]:
        configure_ahead()
    options = [word for name, words in TAMED.items() if importlib.util.find_spec(name) for word in words]
    gc.collect()
    gc.freeze()

    def run(argv: list[str]) -> int:
        request = json.loads(sys.stdin.buffer.read())
        job = Job(request, *argv)
        if request["watch"]:
            watch.start()
        try:
            job.script() if request["script"] else job.pytest(options)
        except BaseException as error:
            job.tell("broken", type(error).__name__, str(error))
        job.tell("signs", watch.signs() if request["watch"] else [])
        sys.stdout.flush()
        return 0

    return run


def warm_up() -> None:
    """Load pytest and its plugins by using them. One that needs the repository is left to load in each fork."""
    before = set(sys.modules)
    import unittest  # noqa: F401

    try:
        import pytest

        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            pytest.main(["-p", "no:cacheprovider", "--capture=no", "--collect-only", os.environ["HOME"]])
    except Exception:
        for name in set(sys.modules) - before:
            del sys.modules[name]


def configure_ahead() -> None:
    """Register pytest's own plugins here, once, rather than in each fork: a quarter of a short run."""
    module: Any = sys.modules["_pytest.config"]
    original = module.get_config
    ready = original()

    def get_config(args: list[str], plugins: object, **more: object) -> object:
        module.get_config = original
        if any(word.startswith(("no:", "-pno:")) and word != "no:randomly" for word in args):
            return original(args, plugins, **more)
        ready.invocation_params = ready.InvocationParams(args=args, plugins=plugins, dir=pathlib.Path.cwd())
        return ready

    module.get_config = get_config


def copy(source: str, target: str) -> Iterator[str]:
    os.mkdir(target)
    for entry in os.scandir(source):
        path = f"{target}/{entry.name}"
        if entry.is_symlink():
            os.symlink(os.readlink(entry.path), path)
        elif entry.is_dir():
            yield from copy(entry.path, path)
        else:
            status = entry.stat()
            given, made = os.open(entry.path, os.O_RDONLY), os.open(path, os.O_WRONLY | os.O_CREAT, status.st_mode)
            os.sendfile(made, given, 0, status.st_size)
            os.utime(made, (COPIED_AT, COPIED_AT))
            os.close(given)
            os.close(made)
            yield path


def base(test: str) -> str:
    file, _, name = test.partition("::")
    return f"{file}::{name.partition('[')[0]}"


class Job:
    """One request. It is also the pytest plugin."""

    def __init__(self, request: dict[str, Any], stage: str, work: str, reports: str) -> None:
        self.request, self.stage, self.work, self.reports = request, stage, work, reports
        self.tree = f"{work}/tree/"
        self.events = os.open(f"{reports}/events", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.pid = os.getpid()
        self.wanted = set(request["tests"])
        self.names = {base(test).rpartition("::")[2] for test in self.wanted}
        self.codes: dict[int, Any] = {}
        self.profile = cProfile.Profile(subcalls=False, builtins=False)
        self.error = self.log = self.verdict = ""

    def tell(self, *event: object, write: Any = os.write, dumps: Any = json.dumps, pid: Any = os.getpid) -> None:
        """The defaults keep it working while a test has these functions patched."""
        if pid() == self.pid:
            write(self.events, f"{self.request['nonce']}{dumps(event)}\n".encode())

    def allow(self, seconds: float) -> None:
        """Both signals end the process, also in a loop that never returns to Python."""
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * WAIT_FACTOR)

    def script(self) -> None:
        start, completion, test, name, path = self.request["script"]
        places = (folder + path[at:] for folder in sys.path for at, sign in enumerate(path) if sign == "/")
        installed = set(filter(os.path.exists, places))

        def trace(frame: Any, *_: object) -> None:
            code = frame.f_code
            original = code.co_name == name and code.co_filename in installed
            if original and frame.f_back and frame.f_back.f_code.co_filename == "<completion>":
                self.tell("signs", ["it calls the original"])

        self.tell("started", "script")
        self.allow(self.request["limit"])
        sys.settrace(trace if installed else None)
        space: dict[str, Any] = {}
        try:
            for label, text in (("<completion>", completion), ("<test>", test)):
                exec(compile(f"{start}\n{text}", label, "exec", dont_inherit=True), space)
        except BaseException as error:
            self.tell("ended", "script", "failed", type(error).__name__, str(error), 0, [])
        else:
            self.tell("ended", "script", "passed", "", "", 0, [])
        sys.settrace(None)

    def pytest(self, options: list[str]) -> None:
        request = self.request
        copied = [path for path in copy(self.stage, self.work) if path.startswith(self.tree)]
        os.chdir(self.tree)
        sys.path_importer_cache.clear()
        sys.dont_write_bytecode = not request["trusted"]
        sys.argv = ["pytest"]
        import pytest

        for hook in (Job.pytest_load_initial_conftests, Job.pytest_collection, Job.pytest_pycollect_makeitem):
            pytest.hookimpl(tryfirst=True)(hook)
        pytest.hookimpl(trylast=True)(Job.pytest_collection_modifyitems)
        self.allow(request["limit"] + request["loading"])
        words = [*request["arguments"], *options, "--rootdir", self.tree, "--continue-on-collection-errors"]
        words += [f"--maxfail={int(request['stop'])}", "--tb=short" if request["explain"] else "--tb=no"]
        code = pytest.main([*words, "--color=no", "--no-header", "--no-summary"], plugins=[self])
        self.profile.disable()
        self.allow(0)
        if code in (3, 4):
            self.tell("broken", "CollectionError", "")
        if request["trace"] == "all":
            # Reading a file moves its access time, whichever process reads it.
            read = [path for path in copied if not os.path.exists(path) or os.stat(path).st_atime != COPIED_AT]
            forked = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0
            self.tell("used", [] if forked else self.executed(), [path[len(self.tree) :] for path in read or copied])
        if request["trusted"]:
            self.hand_back_bytecode(set(copied))

    def hand_back_bytecode(self, copied: set[str]) -> None:
        for folder in {f"{os.path.dirname(path)}/__pycache__" for path in copied if path.endswith(".py")}:
            for path in (entry.path for entry in os.scandir(folder)) if os.path.isdir(folder) else ():
                if path not in copied:
                    os.renames(path, f"{self.reports}/{path[len(self.work) + 1 :]}")

    def executed(self) -> list[tuple[str, str, int]]:
        """What ran since the last call."""
        self.profile.disable()
        codes: list[Any] = [*self.codes.values(), *(entry.code for entry in self.profile.getstats())]
        own = [code for code in codes if getattr(code, "co_filename", "").startswith(self.tree)]
        self.codes.clear()
        self.profile.clear()
        return sorted({(os.path.normpath(c.co_filename)[len(self.tree) :], c.co_name, c.co_firstlineno) for c in own})

    def trace(self) -> None:
        """The profiler is the cheapest way to learn what is called, but before Python 3.12 it sees one thread."""

        def called(frame: Any, _event: str, _value: object, codes: Any = self.codes, id: Any = id) -> None:
            code = frame.f_code
            codes[id(code)] = code

        if self.request["trace"]:
            threading.settrace(called)
            self.profile.disable()
            self.profile.enable()

    def pytest_load_initial_conftests(self) -> None:
        self.trace()

    def pytest_sessionstart(self) -> None:
        self.profile.disable()

    def pytest_collection(self) -> None:
        self.trace()

    def pytest_configure(self, config: Any) -> None:
        for pattern in ("tests.py", "test.py"):
            config.addinivalue_line("python_files", pattern)
        config.option.doctestmodules = False
        if self.wanted:
            config.args = sorted({test.partition("::")[0] for test in self.wanted})

    def pytest_pycollect_makeitem(self, name: str, obj: object) -> list[object] | None:
        return [] if self.wanted and name not in self.names and type(obj) is type(base) else None

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        done = set(self.request["skip"])
        items[:] = [
            item
            for item in items
            if hasattr(item, "originalname") and item.nodeid not in done
            if not self.wanted or item.nodeid in self.wanted or base(item.nodeid) in self.wanted
        ][:: -1 if self.request["reverse"] else 1]

    def pytest_collection_finish(self) -> None:
        if self.request["trace"] == "each":
            self.tell("used", self.executed(), [])

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.tell("broken", self.error or "CollectionError", f"{report.nodeid}\n{report.longreprtext}")

    def pytest_exception_interact(self, call: Any) -> None:
        error = call.excinfo.value
        self.error = self.error or type((call.when == "collect" and error.__cause__) or error).__name__

    def pytest_runtest_logstart(self, nodeid: str, clock: Any = time.monotonic) -> None:
        self.tell("started", nodeid)
        self.allow(self.request["limit"])
        self.error = self.log = self.verdict = ""
        self.began = clock()
        if self.request["trace"] == "each":
            self.executed()
        self.trace()

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.verdict, self.log = "failed", self.log or report.longreprtext[-4000:]
        elif self.verdict != "failed" and (report.skipped or hasattr(report, "wasxfail")):
            self.verdict = "skipped"
        elif report.when == "call":
            self.verdict = self.verdict or "passed"

    def pytest_runtest_logfinish(self, nodeid: str, clock: Any = time.monotonic) -> None:
        executed = self.executed() if self.request["trace"] == "each" else []
        self.tell("ended", nodeid, self.verdict or "skipped", self.error, self.log, clock() - self.began, executed)
