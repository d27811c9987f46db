"""Inputs from a shell-driven test suite, which runs against a recording stand-in for the program."""

import json
import logging
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from benchgraph import sandbox, trees
from benchgraph.cases.case import Invocation
from benchgraph.languages.model import PROGRAM_FOLDER, ROOT, Program
from benchgraph.sandbox import session
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Isolation, Mount

log = logging.getLogger(__name__)

_SECONDS = 300
_OF_THE_SHELL = re.compile(r"_|(OLD)?PWD|SHLVL|PATH|MAKE\w+|MFLAGS|LD_\w+|PYTHON\w+|PBGEN_EXECUTABLE")


def record(source: Path, gold: Path, isolation: Isolation, script: str) -> Iterator[Invocation]:
    program = Program.open(gold)
    with trees.scratch() as scratch:
        trees.copy(source, scratch / "suite")
        (scratch / "calls").mkdir()
        words = (*sandbox.helper(isolation, "recorder.py"), "/work/calls", f"{PROGRAM_FOLDER}/executable")
        built = [word.removeprefix(f"{ROOT}/tree/") for word in program.launch.argv if word.startswith(f"{ROOT}/tree/")]
        for name in (
            f"bin/{program.launch.name}",
            *(f"suite/{name}" for name in built[:1] if (gold / "tree" / name).is_file()),
        ):
            trees.write(scratch, name, f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n', executable=True)
        env = {"PATH": "/work/bin:$PATH", "PBGEN_EXECUTABLE": f"/work/bin/{program.launch.name}"}
        mounts = (Mount(gold, PROGRAM_FOLDER), Mount(scratch, "/work", True))
        with session.Session(Box(isolation, mounts, program.launch.toolchains, env, limits=BUILD_LIMITS)) as box:
            usual = set(box.run(session.shell("env", "/")).stdout.decode(errors="replace").splitlines())
            done = box.run(session.shell(script, "/work/suite", _SECONDS))
        calls = trees.files(scratch / "calls")
        log.debug("%s", done.tail())
        own = {f"{name}={value}" for name, value in (found.groups() for found in re.finditer(r"(\w+)=(\S*)", script))}
        for name in calls:
            try:
                yield _portable(usual | own, *json.loads((scratch / "calls" / name).read_bytes()))
            except (ValueError, TypeError, AttributeError):
                log.debug("the record %s is unreadable", name)


def _portable(
    usual: set[str], args: list[str], stdin: str, env: Mapping[str, str], named: Mapping[str, Mapping[str, str]]
) -> Invocation:
    """With the files that the call named as fixtures, and without the temporary folders that held them."""
    env = {
        name: text for name, text in env.items() if f"{name}={text}" not in usual and not _OF_THE_SHELL.fullmatch(name)
    }
    files: dict[str, bytes] = {}

    def moved(word: str) -> str:
        word.encode()
        path = word if word in named else word.partition("=")[2]
        if path not in named or not named[path]:
            return re.sub(r"(?<![\w.])/(?:tmp/[^/\s]+|work/suite)(/|$)", lambda found: "" if found[1] else ".", word)
        short = PurePosixPath(path).name if path.startswith(("/", "..")) else PurePosixPath(path).as_posix()
        short = "scratch" if re.fullmatch(r"/tmp/[^/]+/?", path) else short
        files.update(
            {short + name[len(path.rstrip("/")) :]: bytes.fromhex(content) for name, content in named[path].items()}
        )
        return word.removesuffix(path) + short

    spelled, settings = tuple(map(moved, args)), {name: moved(text) for name, text in sorted(env.items())}
    return Invocation(spelled, bytes.fromhex(stdin), settings, dict(sorted(files.items())))
