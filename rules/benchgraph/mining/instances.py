"""Out-of-sync instances: the rollbacks that pass the filters, with SyncBench's columns."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

from benchgraph import records
from benchgraph.mining import context, history, selection, syntax
from benchgraph.mining.repository import Repository
from benchgraph.mining.rollbacks import Rollback
from benchgraph.mining.syntax import Definition
from benchgraph.mining.trials import Edit
from benchgraph.specs.origin import Origin

_BAD_WORDS = frozenset({"test", "tests", "temp", "tmp", "sample"})


@dataclass(frozen=True)
class Filters:
    test_mode: str
    oldest_only: bool
    strict: bool


@dataclass(frozen=True)
class Counts:
    total: int
    passed: int
    failed: int


@dataclass(frozen=True)
class Instance:
    instance_id: str
    instance_type: str
    task_type: str
    repo_url: str
    commit: str
    fm_type: str
    fm_name: str
    pyfile_name: str
    original_code: str
    gold_code: str
    old_filtered_context: str
    old_complete_context: str
    new_filtered_context: str
    new_complete_context: str
    initial_error_log: str
    original_summary: Counts
    gold_summary: Counts
    pyfile_path: str
    unittest_path: str
    head_commit: str
    failing_tests: tuple[str, ...]
    repository: str
    qualified_name: str
    commits: tuple[str, ...]
    test_ids: tuple[str, ...]
    signs: tuple[str, ...]
    witnesses: tuple[Edit, ...]


def select(
    environment: Path,
    tried: Path,
    name: str,
    origin: Origin,
    filters: Filters,
    as_json: Path,
    as_csv: Path,
    summary: Path,
) -> None:
    repository, rollbacks = Repository(environment), records.read(tried, list[Rollback])
    repeated = repository.repeated({(each.version.path, each.version.name) for each in rollbacks})
    head, kept, rejected, done = history.revision(origin), [], {}, set[tuple[str, str]]()
    for each in rollbacks:
        key = each.version.path, each.version.name
        unwanted = {
            "its code stands in a second place": key in repeated,
            "it fails tests": bool(each.failing) and filters.test_mode == "pp",
            "it passes the tests": not each.failing and filters.test_mode == "fp",
            "an older version is kept": filters.oldest_only and key in done,
        }
        reason = each.rejected or (strict_fault(repository.definition(*key)) if filters.strict else "")
        if reason := reason or next((reason for reason, holds in unwanted.items() if holds), ""):
            rejected["::".join((*key, each.version.commits[0]))] = reason
        else:
            done.add(key)
            kept.append(_instance(repository, each, name, origin.git or name, head))
    records.write(as_json, kept)
    write_csv(as_csv, kept)
    selection.report(summary, "instances", len(kept), rejected)


def write_csv(path: Path, instances: Iterable[Instance]) -> None:
    from benchgraph.reports import tables

    columns = [field.name for field in fields(Instance) if field.name not in ("signs", "witnesses")]
    cells = ([getattr(each, column) for column in columns] for each in instances)
    rows = ([cell if isinstance(cell, str) else records.encode(cell).decode() for cell in row] for row in cells)
    records.replace(path, tables.as_csv(columns, rows))


def strict_fault(function: Definition) -> str:
    """Seven of the eight strict filters. The eighth always holds: code with a syntax error is never a candidate."""
    node = function.node
    arguments = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    returned = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
    faults = {
        "no arguments": not arguments or (bool(function.classes) and arguments in (["self"], ["cls"])),
        "no return statement": not returned,
        "only literal return values": all(value is None or not syntax.used(value) for value in returned),
        "no docstring": not function.docstring,
        "a bad name": not _BAD_WORDS.isdisjoint(word.lower() for word in re.findall(r"[A-Z]?[a-z]+", node.name)),
        "five lines or fewer": function.last - node.lineno < 5,
        "a dunder name": node.name.startswith("__"),
    }
    return next((f"strict filter, {name}" for name, holds in faults.items() if holds), "")


def _instance(repository: Repository, tried: Rollback, name: str, address: str, head: str) -> Instance:
    path, qualified = tried.version.path, tried.version.name
    now, kind = repository.place(path), "caller" if tried.in_tests else "callee"
    stale = syntax.parse(now.module.replaced(qualified, tried.version.text))
    assert stale
    old, gold = stale.definitions[qualified], now.module.definitions[qualified]
    return Instance(
        f"{kind}-{records.digest((name, path, qualified, old.fingerprint))[:12]}",
        kind,
        "fp" if tried.failing else "pp",
        address,
        tried.version.commits[-1],
        "method" if gold.classes else "function",
        gold.node.name,
        Path(path).name,
        old.text,
        gold.text,
        context.shown(now._replace(module=stale), old).code,
        "".join(stale.lines),
        context.shown(now, gold).code,
        "".join(now.module.lines),
        tried.log,
        Counts(tried.passed + len(tried.failing), tried.passed, len(tried.failing)),
        Counts(tried.gold_passed, tried.gold_passed, 0),
        path,
        (tried.failing or tried.tests)[0].partition("::")[0],
        head,
        tried.failing,
        name,
        qualified,
        tried.version.commits,
        tried.tests,
        tried.signs,
        tried.witnesses,
    )
