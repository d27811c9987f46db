"""The one pytest runner for authored suites."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from benchgraph import processes, records, trees
from benchgraph.errors import InfrastructureError
from benchgraph.grading.authored import sandboxes
from benchgraph.grading.authored.model import Setup, Subject, Suite, Test
from benchgraph.grading.authored.sandboxes import Material
from benchgraph.grading.result import Outcome, Verdict
from benchgraph.languages.model import TREE
from benchgraph.sandbox.model import HELPERS, Command, Completed, Mount

_SETTINGS = ("pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_QUIET = ("-q", "--tb=short", "--disable-warnings", "--show-capture=no")
_OPTIONS = (*_QUIET, "-p", "no:cacheprovider", "--maxfail=0", "--basetemp=/tmp/pytest")


class Collected(msgspec.Struct, tag=True):
    tests: list[tuple[str, tuple[str, ...]]]


class Started(msgspec.Struct, tag=True):
    id: str


class Finished(msgspec.Struct, tag=True):
    id: str
    verdict: Verdict
    seconds: float = 0.0
    reason: str = ""
    output: str = ""


class Touched(msgspec.Struct, tag=True):
    read: list[str]
    named: list[str]


class Ended(msgspec.Struct, tag=True):
    code: int


class NoResult(InfrastructureError):
    """pytest did not get through the suite."""


@dataclass
class Run:
    collected: list[Test] = field(default_factory=list)
    finished: dict[str, Finished] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)
    """Paths in the tests' folder that the tests opened."""
    named: set[str] = field(default_factory=set)
    """Those that they gave to the program."""
    fault: str = ""

    @property
    def passed(self) -> set[str]:
        return {name for name, test in self.finished.items() if test.verdict == "passed"}


def grade(tests: Path, suite: Suite, subject: Subject, group: Callable[[Test], str]) -> tuple[list[Outcome], str]:
    """One outcome for each test of the suite, and what went wrong with a server."""
    with staged(tests, suite, subject) as material:
        found = run(material, suite.setup, subject, suite.lanes)
    return outcomes(suite, group, found), found.fault


def outcomes(suite: Suite, group: Callable[[Test], str], found: Run | None = None) -> list[Outcome]:
    """Without a run, all are missing."""
    results = []
    for test in suite.tests:
        end = (found and found.finished.get(test.id)) or Finished(test.id, "missing", reason="it did not run")
        results.append(
            Outcome(
                test.id,
                end.verdict,
                group(test),
                free=test.free,
                seconds=end.seconds,
                reason=end.reason,
                output=end.output,
            )
        )
    return results


@contextmanager
def staged(tests: Path, suite: Suite, subject: Subject) -> Iterator[Material]:
    with trees.scratch() as shown:
        if suite.shown:
            trees.copy(tests, shown, set(suite.shown).__contains__)
        for name in suite.setup.assets:  # Each needs a mount point.
            if (tests / name).is_file():
                trees.write(shown, name, "")
            else:
                (shown / name).mkdir(0o755, parents=True, exist_ok=True)
        packages = sandboxes.packages(tests, suite.setup, subject.isolation.strict)
        yield Material(tests, Mount(shown, suite.setup.inside), packages)


def run(material: Material, setup: Setup, subject: Subject, lanes: int = 1, *extra: str) -> Run:
    """`extra` are more options for pytest."""
    found = Run()
    if subject.server:
        setup = replace(setup, options=(*setup.options, f"--api-port={subject.server.port}"))
    list(processes.parallel(lambda n: _run_lane(found, material, setup, subject, (n, lanes), extra), range(lanes)))
    return found


def _run_lane(
    found: Run, material: Material, setup: Setup, subject: Subject, lane: tuple[int, int], extra: tuple[str, ...]
) -> None:
    """A program can bring pytest down, by flooding it with output. That fails one test, and the rest start afresh."""
    ended = False
    while not ended:
        with sandboxes.pair(material, setup, subject) as both:
            command = _command(material, setup, lane, list(found.finished), extra)
            ended = bool(both.fault) or _record(found, both.tests.run(command))
        found.fault = found.fault or both.fault


def _command(
    material: Material, setup: Setup, lane: tuple[int, int], done: list[str], extra: tuple[str, ...]
) -> Command:
    inside = setup.inside
    settings = next((f"{inside}/{name}" for name in _SETTINGS if (material.tests / name).is_file()), "/dev/null")
    arguments = ["-c", settings, f"--rootdir={inside}", f"--confcutdir={inside}", f"--timeout={setup.timeout}"]
    job = {
        "arguments": [*arguments, *_OPTIONS, *extra, *([f"{inside}/{name}" for name in setup.files] or [inside])],
        "options": setup.options,
        "tests": inside,
        "shared": [f"{folder}/" for folder in sandboxes.SHARED.values()],
        "packages": material.packages.inside,
        "shim": setup.shim,
        "lane": lane,
        "done": done,
    }
    argv = ("python3", f"{HELPERS}/suite.py")
    return Command(argv, TREE, {"PYTHONHASHSEED": "0"}, records.encode(job), timeout=max(6 * 3600, 100 * setup.timeout))


def _record(found: Run, done: Completed) -> bool:
    """False if pytest was ended in the middle of a test."""
    decoder, running = msgspec.json.Decoder(Collected | Started | Finished | Touched | Ended), None
    for line in done.stdout.splitlines():
        with suppress(msgspec.DecodeError):  # The last line of a process that was ended.
            match event := decoder.decode(line):
                case Collected(tests):
                    found.collected = [Test(*test) for test in tests]
                case Started(name):
                    running = name
                case Finished(name):
                    found.finished[name], running = event, None
                case Touched(read, named):
                    found.read.update(read)
                    found.named.update(named)
                case Ended(code) if code < 2 or (code == 5 and found.collected):
                    return True
                case Ended(code):
                    cause = "found no tests" if code == 5 else f"gave no result (exit code {code})"
                    raise NoResult(f"pytest {cause}:\n{done._replace(stdout=b'').tail()}")
    if running is None:
        raise NoResult(f"pytest ended outside a test:\n{done._replace(stdout=b'').tail()}")
    reason = "it passed a limit of time, memory, processes or disk"
    found.finished[running] = Finished(running, "timeout" if done.timed_out else "failed", reason=reason)
    return False
