"""The two sandboxes of a pytest run. They share scratch folders, the program's folder and a loopback."""

import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchgraph import processes, sandbox, trees
from benchgraph.dependencies import pip
from benchgraph.errors import BuildFailed, InfrastructureError, InputError
from benchgraph.grading.authored.model import SHIMS, Server, Setup, Subject
from benchgraph.languages.model import TREE
from benchgraph.sandbox.model import HOME, Box, Command, Completed, Isolation, Limits, Mount
from benchgraph.sandbox.session import Session, shell

SHARED = {"tmp": "/tmp", "home": HOME, "tree": TREE}

_USER_BASE = "/deps/suite"
_ALWAYS = ("pytest>=6.2.5,<10", "pytest-timeout>=2,<3", "pluggy>=1.2")
"""All that our plugin works with, so that a suite can choose."""
_PROGRAM_LIMITS = Limits(scratch_bytes=2 << 30)
_TEST_LIMITS = _PROGRAM_LIMITS._replace(output_bytes=256 << 20)
_COMPILERS = {"cargo": "rust", "rustc": "rust", "go": "go", "node": "node", "npx": "node", "javac": "java"}
_FOREVER = 1e9
_PROBE = """for i in {{1..20}}; do for host in 127.0.0.1 ::1; do (: < /dev/tcp/$host/{}) 2> /dev/null && exit; done
sleep 0.025; done; exit 1"""


@dataclass(frozen=True)
class Material:
    """The folders that all lanes of a run mount."""

    tests: Path
    shown: Mount
    """What the program has in place of the tests."""
    packages: Mount


@dataclass
class Pair:
    tests: Session
    endings: list[Completed] = field(default_factory=list)
    """Of the server or the launcher."""
    fault: str = ""
    """What went wrong with a server, and its log."""


def packages(tests: Path, setup: Setup, isolation: Isolation) -> Mount:
    """The suite's own environment."""
    wanted = [*setup.requirements, *pip.requirement_file(tests / "requirements.txt", tests), *_ALWAYS]
    try:
        site = pip.packages(wanted, setup.toolchain, isolation, trusted=True)
    except BuildFailed as error:
        raise InputError(f"the tests' {error.cause}", "Correct the tests' requirements.") from None
    return Mount(site, f"{_USER_BASE}/lib/python{pip.version(setup.toolchain, isolation)}/site-packages")


@contextmanager
def pair(material: Material, setup: Setup, subject: Subject) -> Iterator[Pair]:
    """Each pair has its own copy of the program, so nothing that it writes outlives the pair."""
    isolation = subject.isolation.strict
    with trees.scratch() as scratch, sandbox.loopback(isolation) as loopback:
        shared = _shared(scratch, subject.program.root / "tree", setup)
        env = {**setup.env, "PATH": f"{SHIMS}:$PATH", "PYTHONUSERBASE": _USER_BASE}
        mounts = (*shared, Mount(material.tests, setup.inside), material.packages)
        tools = (setup.toolchain, *_compilers(material.tests))
        for_tests = Box(isolation, mounts, tools, env, loopback=loopback, limits=_TEST_LIMITS)
        assets = (Mount(material.tests / name, f"{setup.inside}/{name}") for name in setup.assets)
        for_program = subject.program.box(isolation).plus(*shared, material.shown, *assets, **setup.env)
        for_program = replace(for_program, loopback=loopback, hidden=subject.hidden, limits=_PROGRAM_LIMITS)
        with Session(for_tests) as tests, Session(for_program) as program:
            both = Pair(tests)
            with _serving(both, program, subject) if subject.server else _launching(both, program, subject):
                yield both


def _compilers(tests: Path) -> list[str]:
    """The installed toolchains whose commands the tests run, as a code generator's tests do."""
    code = b"".join(path.read_bytes() for path in tests.glob("*.py") if path.is_file())
    called = {word.decode() for word in re.findall(rb"""[\[(]\s*["'](\w+)["']\s*,""", code)}
    return sorted({name for command, name in _COMPILERS.items() if command in called and shutil.which(command)})


def _shared(scratch: Path, tree: Path, setup: Setup) -> list[Mount]:
    copied = processes.run(["cp", "-a", "--reflink=auto", "--", tree, scratch / "tree"])
    if not (scratch / "tree").is_dir() or b"No space" in copied.stderr:
        raise InfrastructureError(f"the program cannot be copied: {copied.stderr.decode(errors='replace')}")
    folders = [scratch / "tmp", scratch / "home"]
    if Path(setup.inside).is_relative_to(TREE):
        folders.append(scratch / "tree" / Path(setup.inside).relative_to(TREE))
    for folder in folders:
        trees.remove(folder)
        folder.mkdir()
    return [Mount(scratch / name, inside, True) for name, inside in SHARED.items()]


@contextmanager
def _running(both: Pair, program: Session, command: Command, *, again: bool) -> Iterator[None]:
    closing = threading.Event()

    def keep_running() -> None:
        while not closing.is_set():
            both.endings.append(program.run(command))
            if not (again and both.endings[-1].stdout.startswith(b"ready")):
                return

    thread = threading.Thread(target=keep_running, daemon=True)
    thread.start()
    try:
        yield
    finally:
        closing.set()
        while thread.is_alive():
            program.stop()
            thread.join(0.5)


@contextmanager
def _launching(both: Pair, program: Session, subject: Subject) -> Iterator[None]:
    """A program that passes a limit takes the launcher with it, and fails only the test at hand."""
    argv = (*sandbox.helper(subject.isolation.strict, "launcher.py"), *subject.program.argv())
    with _running(both, program, Command(argv, TREE, timeout=_FOREVER), again=True):
        yield
    if both.endings and both.endings[0].exit_code > 0 and not both.endings[0].stdout:
        raise InfrastructureError(f"the program's sandbox did not start: {both.endings[0].tail()}")


@contextmanager
def _serving(both: Pair, program: Session, subject: Subject) -> Iterator[None]:
    server = subject.server
    assert server
    command = Command(subject.program.argv(), TREE, {server.port_env_var: str(server.port)}, timeout=_FOREVER)
    with _running(both, program, command, again=False):
        both.fault = _await(both, server)
        yield
        if both.endings and not both.fault:
            both.fault = f"the server ended during the tests, with exit code {both.endings[0].exit_code}"
    if both.fault and both.endings:
        both.fault += f". Its log:\n{both.endings[0].tail() or '(empty)'}"


def _await(both: Pair, server: Server) -> str:
    deadline = time.monotonic() + server.patience
    while not both.tests.run(shell(_PROBE.format(server.port), "/")).ok:
        if both.endings:
            return f"the server ended with exit code {both.endings[0].exit_code} before it listened"
        if time.monotonic() > deadline:
            return f"the server did not listen on port {server.port} within {server.patience:g} seconds"
    return ""
