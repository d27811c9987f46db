"""Learning a suite from its reference: the test ids, the program's inputs, what may run in parallel, and the floor."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchgraph import trees
from benchgraph.errors import CheckFailed, InputError
from benchgraph.grading.authored import runner
from benchgraph.grading.authored.model import Setup, Subject, Suite
from benchgraph.grading.authored.runner import Run
from benchgraph.languages.model import Launch, Program

log = logging.getLogger(__name__)

TESTS_PER_LANE = {4: 150, 2: 8, 1: 0}
"""The least that repays a lane's start."""

_CONSTANT_ANSWERS = ("exit 0", "echo 'error: invalid input' >&2; exit 1", "echo usage >&2; exit 2", "echo output")
_ANSWER = re.compile(r"expect|golden|snapshot|answer|solution|\.(out|err|stdout|stderr)$", re.IGNORECASE)
_CONSTANT_SERVER = """import http.server as h, os, sys
class Same(h.BaseHTTPRequestHandler):
    def __getattr__(self, name):
        return self.answer if name.startswith("do_") else object.__getattribute__(self, name)
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(int(sys.argv[1])); self.send_header("Content-Type", "application/json"); self.end_headers()
        self.wfile.write(b"{}")
h.ThreadingHTTPServer(("127.0.0.1", int(os.environ[sys.argv[2]])), Same).serve_forever()"""


def survey(tests: Path, setup: Setup, reference: Subject, *, working: bool = True) -> Suite:
    """`working` is False where there is no reference, and the subject is an empty folder."""
    suite = Suite(setup, shown=_data(tests, setup))
    try:
        suite, slowest = _learn(tests, suite, reference, working)
        with runner.staged(tests, suite, reference) as material, trees.scratch() as empty:
            hurried = replace(setup, timeout=min(setup.timeout, 2 + 3 * slowest))
            free = [
                runner.run(material, hurried, idler, suite.lanes, "--tb=native", "--assert=plain").passed
                for idler in _idlers(empty, setup, reference)
            ]
    except runner.NoResult as error:
        raise InputError(error.cause, "Correct the tests, or their requirements.") from None
    marked = tuple(replace(test, free=any(test.id in each for each in free)) for test in suite.tests)
    floor = max(map(len, free)) / len(marked)
    log.info("tests: %d, lanes: %d; a program that does no work passes %.1f%%", len(marked), suite.lanes, 100 * floor)
    return replace(suite, tests=marked, floor=floor)


def _learn(tests: Path, suite: Suite, reference: Subject, working: bool) -> tuple[Suite, float]:
    setup = suite.setup
    with runner.staged(tests, suite, reference) as material:
        listing = runner.run(material, setup, reference, 1, "--collect-only")
        if listing.fault:
            raise CheckFailed(f"on the source, {listing.fault}", "Check run_cmd, port_env_var and startup_wait.")
        listed = listing.collected
        if twice := [name for name, count in Counter(test.id for test in listed).items() if count > 1]:
            raise InputError(
                f"two tests have the id {twice[0]}", "Name each file once, and give each test its own name."
            )
        lanes = next(lanes for lanes, least in TESTS_PER_LANE.items() if len(listed) >= lanes * least)
        lanes = lanes if working and not reference.server else 1
        # Only a writable mount records which files the program reads.
        material = replace(material, shown=material.shown._replace(writable=True))
        found = runner.run(material, setup, reference, lanes)
        if lanes > 1 and len(found.passed) < len(listed):
            serial = runner.run(material, setup, reference)
            found, lanes = (found, lanes) if serial.passed == found.passed else (serial, 1)
        opened = {name for name, entry in trees.walk(material.shown.host) if _was_read(Path(entry.path))}
    if found.fault:
        raise CheckFailed(f"on the source, {found.fault}", "Correct the source, or the test that ends it.")
    if changed := {test.id for test in listed} ^ {test.id for test in found.collected}:
        raise InputError(f"the id {min(changed)} changes from run to run", "Give its parameters fixed ids.")
    shown = tuple(name for name in suite.shown if name in opened or _is_input(name, found, working))
    slowest = max(test.seconds for test in found.finished.values())
    return Suite(setup, tuple(listed), lanes, shown), slowest


def _data(tests: Path, setup: Setup) -> tuple[str, ...]:
    """All but the tests' code, which is the Python beside a test file or a conftest.py, and the assets."""
    names = [name for name, _ in trees.walk(tests) if not any(map(Path(name).is_relative_to, setup.assets))]
    marks = (name for name in names if name in setup.files or Path(name).name == "conftest.py")
    found = (name for name in names if not setup.files and re.search(r"(^|/)test_[^/]*\.py$|_test\.py$", name))
    code = {Path(), *(Path(name).parent for name in (*marks, *found))}
    return tuple(name for name in names if not (name.endswith((".py", ".pyc")) and Path(name).parent in code))


def _was_read(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and path.stat().st_atime > trees.EPOCH


def _is_input(name: str, found: Run, working: bool) -> bool:
    if name in found.named:
        return True
    given = next((folder for folder in Path(name).parents if str(folder) in found.named), None)
    if given:
        return not _ANSWER.search(str(Path(name).relative_to(given)))
    return not (working or name in found.read or _ANSWER.search(name))


def _idlers(empty: Path, setup: Setup, like: Subject) -> Iterator[Subject]:
    """Programs that give one answer to everything. Where the tests name the script, one is Python without it."""
    (empty / "tree").mkdir()
    commands: list[tuple[str, ...]]
    if server := like.server:
        commands = [("python3", "-c", _CONSTANT_SERVER, code, server.port_env_var) for code in ("200", "400", "404")]
    else:
        is_interpreter = like.program.launch.argv == ("python3",)
        commands = [("sh", "-c", script, "program") for script in _CONSTANT_ANSWERS[: 2 if is_interpreter else None]]
        commands += [("python3",)] * is_interpreter
    for argv in commands:
        yield replace(like, program=Program(empty, Launch("idler", argv, toolchains=(setup.toolchain,))))
