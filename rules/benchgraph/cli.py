"""The console script."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from benchgraph import machine
from benchgraph.errors import InputError, as_error

VERBS = {
    "init": ("benchgraph.scaffold.command:main", "Make a workspace, and a benchmark in it"),
    "run": ("benchgraph.graph.commands:run", "Build targets (the default verb)"),
    "list": ("benchgraph.graph.commands:list_targets", "List the targets"),
    "why": ("benchgraph.graph.commands:why", "Say why a target is stale"),
    "clean": ("benchgraph.graph.commands:clean", "Delete what targets built"),
    "forget": ("benchgraph.graph.commands:forget", "Make targets stale"),
    "grade": ("benchgraph.grading.command:main", "Grade a submission"),
    "export": ("benchgraph.packages.export:main", "Write tasks for a solver, Harbor or DomainEval, or the source"),
    "import": ("benchgraph.mining.importing:main", "Add a DomainEval dataset, or SyncBench's repositories"),
    "sample": ("benchgraph.mining.sampling:main", "Draw a weighted sample of mined tasks"),
}
_ALIASES = {"info": "why"}
_UNSUPPORTED = ("ignore", "reset-dep", "dumpdb", "strace", "tabcompletion", "auto")


def main(arguments: Sequence[str] | None = None) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupted)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Exception as fault:
        error = as_error(fault, Path("artifacts/internal_error.log"))
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code


def _dispatch(arguments: list[str]) -> int:
    verb = _ALIASES.get(arguments[0], arguments[0]) if arguments else ""
    if verb in ("-h", "--help", "help"):
        print(_usage())
        return 0
    if verb == "--version":
        from importlib.metadata import version

        print(f"benchgraph {version('benchgraph')}")
        return 0
    if verb in _UNSUPPORTED:
        remedy = "Receipts decide what is stale: see `why`, `forget`, `clean` and `-a`."
        raise InputError(f"doit's '{verb}' is not supported", remedy)
    verb, rest = (verb, arguments[1:]) if verb in VERBS else ("run", arguments)
    return int(machine.resolve(VERBS[verb][0])(rest))


def _usage() -> str:
    from benchgraph.graph.targets import STAGES

    targets = "\n".join(f"  {name:<12}{purpose}" for name, purpose in STAGES.items())
    verbs = "\n".join(f"  {name:<12}{purpose}" for name, (_, purpose) in VERBS.items())
    return (
        "usage: benchgraph [-a] [-n N] [TARGET[:NAME] ...] [key=value ...]\n       benchgraph VERB [--help]\n\n"
        f"Targets:\n{targets}\n\nVerbs:\n{verbs}"
    )


def _interrupted(number: int, _frame: object) -> None:
    """Other threads cannot be unwound, and need not be: a step that has no receipt runs again."""
    from benchgraph import processes, trees

    try:
        processes.kill_all()
        trees.remove_scratch()
        show_cursor = "\x1b[?25h\n" if os.isatty(2) else ""
        os.write(2, f"{show_cursor}Interrupted. Finished steps are kept.\n".encode())
    finally:
        os._exit(128 + number)
