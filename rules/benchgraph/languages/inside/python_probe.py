"""Records the arcs that a Python program takes in its own files.

As `sitecustomize` it traces any process. As a sandbox's starter it runs each command in a fork of a warm interpreter.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import runpy
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

with open(os.path.join(os.path.dirname(__file__), "files.json"), encoding="utf-8") as listing:
    FILES: dict[str, str] = json.load(listing)

ARCS: dict[str, set[tuple[int, int]]] = {name: set() for name in FILES.values()}


def on_call(frame: FrameType, event: str, argument: object) -> Any:
    name = FILES.get(frame.f_code.co_filename)
    if name is None:
        return None
    add, first = ARCS[name].add, -frame.f_code.co_firstlineno
    last = first if frame.f_lineno in (0, -first) else frame.f_lineno

    def on_event(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal last
        if event == "line":
            add((last, last := frame.f_lineno))
        elif event == "return":
            add((last, first))
        return on_event

    return on_event


def start() -> None:
    atexit.register(save)
    threading.settrace(on_call)
    sys.settrace(on_call)


def save() -> None:
    sys.settrace(None)
    path = os.path.join(os.environ["BENCHGRAPH_DATA"], os.urandom(8).hex())
    with contextlib.suppress(OSError), open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{name} {a} {b}\n" for name, arcs in ARCS.items() for a, b in list(arcs))


def prepare(entry: list[str]) -> Callable[[list[str]], int]:
    entry = [word for word in entry if word != "-P"]
    module = entry[1] if entry[0] == "-m" else None
    if module is None:
        sys.path[0] = os.path.dirname(entry[0])
    head = entry[1:] if module else entry

    def main(arguments: list[str]) -> int:
        sys.argv = [*head, *arguments]
        sys.stdin = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
        try:
            if module:
                runpy.run_module(module, run_name="__main__", alter_sys=True)
            else:
                runpy.run_path(entry[0], run_name="__main__")
        except SystemExit as end:
            if end.code is None or isinstance(end.code, int):
                return (end.code or 0) & 255
            print(end.code, file=sys.stderr)
            return 1
        except BaseException as error:
            print(f"Traceback (most recent call last):\n{error!r}", file=sys.stderr)
            return 1
        return 0

    def traced(arguments: list[str]) -> int:
        start()
        code = main(arguments)
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        return code

    warm(main)
    return traced


def warm(main: Callable[[list[str]], int]) -> None:
    """Run once, unheard, to import the libraries and fill their caches; then forget the program's own modules."""
    saved, nothing = [os.dup(number) for number in range(3)], os.open(os.devnull, os.O_RDWR)
    streams = sys.stdout, sys.stderr
    for number in range(3):
        os.dup2(nothing, number)
    sys.stdout, sys.stderr = (open(number, "w", closefd=False) for number in (1, 2))  # noqa: SIM115
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for arguments in (["--help"], ["-"]):
        signal.alarm(5)
        main(arguments)
    signal.alarm(0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.close()
    sys.stdout, sys.stderr = streams
    for number, original in enumerate(saved):
        os.dup2(original, number)
        os.close(original)
    for name, loaded in list(sys.modules.items()):
        if name != "__main__" and getattr(loaded, "__file__", None) in FILES:
            del sys.modules[name]
    atexit._clear()


if __name__ == "sitecustomize" and "BENCHGRAPH_DATA" in os.environ and "BENCHGRAPH_WARM" not in os.environ:
    start()
