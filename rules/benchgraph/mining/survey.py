"""Which passing, repeatable tests execute each function."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import processes, records
from benchgraph.errors import CheckFailed
from benchgraph.mining import syntax
from benchgraph.mining.bench import Benches, Request, Run, without_parameters
from benchgraph.mining.repository import Repository

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Covered:
    path: str
    name: str
    in_tests: bool
    tests: tuple[int, ...]
    """Places in `Survey.tests`."""
    runs_on_import: bool


@dataclass(frozen=True)
class Survey:
    tests: tuple[str, ...]
    left_out: dict[str, str]
    """Each other test, with the reason."""
    functions: tuple[Covered, ...]

    def tests_of(self, function: Covered, most: int, *, wide: bool = False) -> tuple[str, ...]:
        """Past the limit, every test function gives one case before any gives a second. `wide` fills up with the
        tests that do not execute it."""
        ranks, cases = {}, Counter[str]()
        for at in function.tests:
            cases[name := without_parameters(self.tests[at])] += 1
            ranks[at] = cases[name], function.name.rpartition(".")[2] not in name, records.digest(name)
        others = [at for at in range(len(self.tests)) if at not in ranks] if wide else []
        return tuple(self.tests[at] for at in sorted([*sorted(ranks, key=ranks.__getitem__), *others][:most]))


def take(environment: Path, out: Path, timings: Path) -> None:
    requests = (Request(trace="each", trusted=True), Request(reverse=True, trusted=True))
    with Benches(environment) as benches:
        traced, again = processes.parallel(lambda request: _whole_suite(benches, request), requests)
    repeated = set(again.having("passed"))
    tests = tuple(test for test in traced.having("passed") if test in repeated)
    if not tests:
        cause = f"none of the repository's {len(traced.checks)} tests passes:\n{traced.fault.log[-2000:]}".rstrip(":\n")
        raise CheckFailed(cause, "Add what they need as requirements, or name their folder in pytest_arguments.")
    if traced.broken:
        log.warning(
            "Some tests cannot be collected, such as %s", traced.broken.log[:200] + " ... " + traced.broken.log[-300:]
        )
    left_out = {
        test: "not repeatable" if check.verdict == "passed" else check.error or check.verdict
        for test, check in traced.checks.items()
        if check.verdict != "passed" or test not in repeated
    }
    functions = _covered(Repository(environment), traced, tests)
    records.write(out, Survey(tests, left_out, functions))
    records.write(timings, {test: again.checks[test].seconds for test in tests})
    log.info(
        "%d tests pass and repeat, %d do not; they execute %d functions", len(tests), len(left_out), len(functions)
    )


def _whole_suite(benches: Benches, request: Request) -> Run:
    """A test that hangs or crashes ends its process, and the rest go on in another."""
    whole = Run()
    while True:
        run = benches.run({}, replace(request, skip=tuple(whole.checks)))
        whole = replace(run, checks=whole.checks | run.checks)
        if run.finished or not run.checks:
            return whole


def _covered(repository: Repository, run: Run, tests: Sequence[str]) -> tuple[Covered, ...]:
    callers = defaultdict(list)
    for at, test in enumerate(tests):
        for path, name, line in run.checks[test].calls:
            callers[path, name, line].append(at)
    on_import = set(run.calls)
    test_files, found = {test.partition("::")[0] for test in run.checks}, []
    for path in sorted({path for path, _, _ in callers}):
        if not (module := repository.find(path)):
            log.warning("%s is left out: this Python cannot parse it.", path)
            continue
        for each in module.definitions.values():
            if (places := callers.get((path, each.node.name, each.first))) and not syntax.too_deep(each.node):
                in_tests, early = (
                    path in test_files or syntax.is_test_file(path),
                    (path, each.node.name, each.first) in on_import,
                )
                found.append(Covered(path, each.name, in_tests, tuple(places), early))
    return tuple(found)
