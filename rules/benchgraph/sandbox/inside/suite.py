"""In the tests' sandbox: runs pytest as the JSON on stdin says, and writes one JSON event a line to stdout.

Nothing else holds that stream: pytest and its children print to stderr, and no other process may open this one's files.
"""

from __future__ import annotations

import ctypes
import gc
import json
import os
import re
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

MAX_OUTPUT = 6000
NOT_DUMPABLE = (4, 0, 0, 0, 0)


def clipped(text: str, size: int = MAX_OUTPUT) -> str:
    text = text if len(text) <= size else f"{text[: size // 2]}\n[...]\n{text[-size // 2 :]}"
    return text.encode(errors="replace").decode()


def install_shim(path: str) -> None:
    with open(os.path.join(os.path.dirname(__file__), "shim.py")) as file:
        source = file.read().replace('" = {}\n', f'" = {dict(os.environb)!r}\n', 1)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(f"#!{sys.executable} -IS\n{source}")
    os.chmod(path, 0o755)


class Files:
    """Watches what the tests open and name. They never follow a link of the program's to their own files."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.tests, self.shared, self.shim = job["tests"] + "/", tuple(job["shared"]), os.path.basename(job["shim"])
        self.program = os.getcwd() + "/"
        self.linked: set[str] = set()
        self.read: set[str] = set()
        self.named: set[str] = set()

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], (str, bytes, os.PathLike)):
            self.opening(os.path.abspath(os.fsdecode(arguments[0])) + "/")
        elif event == "exec" and (file := getattr(arguments[0], "co_filename", "")).startswith(self.program):
            if not file.startswith(self.tests):
                raise ImportError(f"{file} is the program's code, which must not run among the tests")
        elif event == "os.symlink":
            self.linked.add(os.path.realpath(os.fsdecode(arguments[0])) + "/")
        elif event == "subprocess.Popen":
            _, words, cwd, env = arguments
            words = [os.fsdecode(word) for word in ([words] if isinstance(words, (str, bytes)) else words)]
            folder = os.path.abspath(os.fsdecode(cwd or "."))
            text = "\0".join((*words, folder, *map(os.fsdecode, (env or os.environ).values())))
            paths = [os.path.join(folder, word.rpartition("=")[2]) for word in words]
            paths += re.findall(f"{re.escape(self.tests)}[^\0]*", text) + re.findall(r"/[^\0\s'\",:]*", text)
            found = {os.path.normpath(path) for path in paths}
            ours = {path[len(self.tests) :] for path in found if path.startswith(self.tests)}
            (self.named if self.shim in text else self.read).update(ours)

    def opening(self, path: str) -> None:
        if path.startswith(self.tests):
            self.read.add(path[len(self.tests) : -1])
        elif path.startswith(self.shared):
            real = os.path.realpath(path) + "/"
            if real.startswith((self.tests, "/proc/")) and not real.startswith(tuple(self.linked)):
                raise PermissionError(f"{path[:-1]} is a link to the tests' own files")


def plugin(job: dict[str, Any], events: Any) -> object:
    import pytest

    def emit(kind: str, **fields: object) -> None:
        events.write(json.dumps({"type": kind, **fields}) + "\n")
        events.flush()

    def name(item: pytest.Item) -> str:
        return clipped(item.nodeid, 1000)

    class Reporter:
        def __init__(self) -> None:
            self.files = Files(job)
            self.result: dict[str, Any] = {}

        @pytest.hookimpl(wrapper=True)
        def pytest_load_initial_conftests(self, parser: pytest.Parser, args: list[str]) -> Generator[None, None, None]:
            """A suite gets only the options that it declares."""
            sys.addaudithook(self.files)
            yield
            unknown = parser.parse_known_and_unknown_args(args)[1]
            args[:] = [word for word in args if word not in unknown or word not in job["options"]]

        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
            yield
            emit("Collected", tests=[(name(item), [mark.name for mark in item.iter_markers()]) for item in items])
            lane, lanes = job["lane"]
            done = set(job["done"])
            items[:] = [item for item in items[lane::lanes] if name(item) not in done]
            gc.freeze()
            gc.enable()

        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
            emit("Started", id=name(item))
            self.result = {"verdict": "missing", "seconds": 0.0, "reason": "", "output": ""}
            outcome = yield
            emit("Finished", id=name(item), **self.result)
            return outcome

        def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
            result = self.result
            result["seconds"] += report.duration
            if result["verdict"] in ("failed", "timeout") or (report.passed and report.when != "call"):
                return
            crash = getattr(report.longrepr, "reprcrash", None)
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else getattr(crash, "message", "")
            slow = report.failed and re.match(r"Failed: Timeout|[\w.]*(TimeoutExpired|ReadTimeout)\b", reason)
            result["verdict"] = "timeout" if slow else report.outcome
            result["reason"] = clipped(reason or report.longreprtext, 500)
            result["output"] = clipped(
                "\n".join(filter(None, (report.longreprtext, report.capstdout, report.capstderr)))
            )

        def pytest_sessionfinish(self) -> None:
            read, named = ([clipped(path) for path in sorted(paths)] for paths in (self.files.read, self.files.named))
            emit("Touched", read=read, named=named)

    return Reporter()


def main() -> None:
    gc.disable()
    ctypes.CDLL(None).prctl(*NOT_DUMPABLE)
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    job = json.load(sys.stdin)
    del os.environ["PYTHONHASHSEED"]
    __import__("direct").install(job["shim"])
    del sys.path[0], sys.modules["direct"], sys.modules["shim"]  # A suite may have modules of these names.
    site.addsitedir(job["packages"])
    install_shim(job["shim"])
    import pytest

    code = int(pytest.main([*job["arguments"], *job["options"]], [plugin(job, events)]))
    events.write(json.dumps({"type": "Ended", "code": code}) + "\n")
    events.flush()
    sys.stdout.flush()
    os._exit(0)  # A thread that a test left behind must not hold up the result.


if __name__ == "__main__":
    main()
