"""A translation benchmark's pytest suite, as its evaluator package holds it."""

import logging
from pathlib import Path

from benchgraph import records, trees
from benchgraph.grading.authored.model import Server, Setup, Subject, Suite
from benchgraph.languages.model import Program
from benchgraph.sandbox.model import Isolation

log = logging.getLogger(__name__)

FOLDER = "authored_tests"
TESTS = "tests"
SUITE = "suite.json"


def survey(
    tests: Path,
    setup: Setup,
    source: Path,
    gold: Path,
    isolation: Isolation,
    server: Server | None,
    out: Path,
    weak: Path,
) -> None:
    from benchgraph.gates import lint
    from benchgraph.grading.authored import checklist, survey

    trees.copy(tests, out / TESTS)
    checklist.refuse_source_imports(tests, source)
    records.write(out / SUITE, survey.survey(out / TESTS, setup, Subject(Program.open(gold), isolation, server)))
    records.write(weak, {"findings": (findings := lint.of_folder(tests))})
    if findings:
        log.info("%d weak assertions: see reports/%s", len(findings), weak.name)


def add(surveyed: Path, solver: Path, evaluator: Path) -> tuple[int, int]:
    """Gives the number of tests, and how many of them the best constant answer passes."""
    from benchgraph.packages import leaks

    suite = records.read(surveyed / SUITE, Suite)
    files = {surveyed / TESTS / test.id.partition("::")[0] for test in suite.tests}
    leaks.refuse_copies(solver, {f"the hidden {path.name}": path.read_bytes() for path in files if path.is_file()})
    trees.copy(surveyed, evaluator / FOLDER)
    return len(suite.tests), round(suite.floor * len(suite.tests))
