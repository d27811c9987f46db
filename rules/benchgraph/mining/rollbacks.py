"""Trying each old version of a function in the repository as it is now."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchgraph import processes, records
from benchgraph.mining import syntax, trials, witnesses
from benchgraph.mining.bench import Request, Run, without_parameters
from benchgraph.mining.history import Version
from benchgraph.mining.survey import Covered
from benchgraph.mining.trials import Edit, Ground, Trials

_MAX_LOG = 20_000


@dataclass(frozen=True)
class Rollback:
    version: Version
    in_tests: bool
    tests: tuple[str, ...]
    rejected: str = ""
    gold_passed: int = 0
    passed: int = 0
    failing: tuple[str, ...] = ()
    log: str = ""
    signs: tuple[str, ...] = ()
    witnesses: tuple[Edit, ...] = ()


def try_all(ground: Ground, versions: Path, most: int, timeout: float, out: Path) -> None:
    """Past the limit, every function gives its oldest version before any gives a second."""
    by_function, ranks, seen = defaultdict(list), {}, Counter[tuple[str, str]]()
    for version in records.read(versions, list[Version]):
        seen[version.path, version.name] += 1
        ranks[version] = seen[version.path, version.name]
    for version in sorted(ranks, key=ranks.__getitem__)[:most]:
        by_function[version.path, version.name].append(version)
    with trials.opened(ground) as bench:
        functions = [each for each in bench.survey.functions if (each.path, each.name) in by_function]
        tried = processes.parallel(
            lambda each: list(_try_function(bench, each, by_function[each.path, each.name], timeout)), functions
        )
        records.write(out, [rollback for each in tried for rollback in each])


def _tests_for(bench: Trials, function: Covered, version: Version) -> tuple[str, ...]:
    """What happens on import, such as decorating, can also break tests that never call the function."""
    old, now = syntax.definition(version.text).node, bench.repository.definition(function.path, function.name).node
    if function.in_tests:  # An old test may have other cases.
        tests = bench.survey.tests_of(function, bench.ground.max_tests)
        return tuple(
            dict.fromkeys(base if (base := without_parameters(t)).endswith(f"::{now.name}") else t for t in tests)
        )
    redecorated = list(map(ast.dump, old.decorator_list)) != list(map(ast.dump, now.decorator_list))
    return bench.survey.tests_of(function, bench.ground.max_tests, wide=function.runs_on_import or redecorated)


def _try_function(bench: Trials, function: Covered, versions: Sequence[Version], timeout: float) -> Iterator[Rollback]:
    now = bench.repository.definition(function.path, function.name)
    for version in versions:
        tests = _tests_for(bench, function, version)
        gold = bench.run([], Request(tests, watch=True))
        rollback = Rollback(version, function.in_tests, tests, gold_passed=len(gold.checks), signs=gold.signs)
        if not gold.passes(tests):
            yield replace(rollback, rejected="the tests fail alone at the head")
            continue
        rollback = _try(bench, rollback, Request(tests, total=timeout))
        idle = (Edit(function.path, function.name, now.doing(body)) for body in ("pass", "raise NotImplementedError"))
        if rollback.failing and any(bench.passes(each, tests, gold) for each in idle):
            found = witnesses.find(bench, function, tests) if function.in_tests else ()
            rollback = replace(rollback, witnesses=found, rejected="" if found else "an emptied function passes")
        yield rollback


def _try(bench: Trials, rollback: Rollback, request: Request) -> Rollback:
    edits = [Edit(rollback.version.path, rollback.version.name, rollback.version.text)]
    first = bench.run(edits, request)
    if reason := _unsound(first, request.tests):
        return replace(rollback, rejected=reason)
    if not first.having("failed"):
        return replace(rollback, passed=len(first.checks), log=f"0 failed, {len(first.checks)} passed\n")
    second = bench.run(edits, replace(request, explain=True), attempt=1, like=first)
    if _unsound(second, request.tests) or (failing := second.having("failed")) != first.having("failed"):
        return replace(rollback, rejected="the outcome is flaky")
    log = "".join(f"FAILED {test}\n{second.checks[test].log}\n\n" for test in failing)[:_MAX_LOG]
    passed = len(second.having("passed"))
    return replace(rollback, passed=passed, failing=failing, log=f"{log}{len(failing)} failed, {passed} passed\n")


def _unsound(run: Run, tests: tuple[str, ...]) -> str:
    errors = {run.checks[test].error for test in run.having("failed")}
    if not run.finished:
        return "it hangs or crashes"
    if run.broken or not {*run.checks, *map(without_parameters, run.checks)}.issuperset(tests):
        return "a collection error"
    if errors and errors <= {"ImportError", "ModuleNotFoundError"}:
        return "an import error"
    return "" if errors or run.passes(tests) else "tests are skipped"
