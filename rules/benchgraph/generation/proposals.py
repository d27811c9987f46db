"""Inputs proposed by a model. They are untrusted, and pass the same rules and gates as any other."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from benchgraph import records
from benchgraph.cases import store
from benchgraph.cases.case import Candidate, Invocation
from benchgraph.errors import CheckFailed
from benchgraph.generation import model
from benchgraph.generation.coverage import CoverageReport
from benchgraph.generation.surface import Surface
from benchgraph.specs.profile import ModelFields

log = logging.getLogger(__name__)

_INSTRUCTIONS = """Propose test inputs for the command-line program described below. Aim at behaviour that the existing \
tests miss. Answer with JSON alone, in the form {"test_cases": [{"args": [...], "stdin": "...", "env": {...}, \
"fixture_files": {"relative/path": "text"}}]}. Leave the program's name out of args, and give no expected output.
"""


@dataclass(frozen=True)
class Backend:
    model: ModelFields
    structured: bool
    answers: Path


@dataclass(frozen=True)
class _Proposal:
    args: tuple[str, ...]
    stdin: str | None = None
    env: dict[str, str] | None = None
    fixture_files: dict[str, str] | None = field(default=None)


def propose(
    backend: Backend, task_id: str, surface: Surface, earlier: Sequence[tuple[Path, Path, Path]]
) -> Iterator[Candidate]:
    """`earlier` has each earlier iteration's cases, rejections and coverage report."""
    cases = [case for path, _, _ in earlier for case in store.read_cases(path)]
    files = records.read(earlier[-1][2], CoverageReport).files if earlier else {}
    payload = {
        "task_id": task_id,
        "iteration": len(earlier),
        "task_spec": {"task_id": task_id, "primary_binary": surface.program},
        "behavior_surface": surface,
        "coverage_gaps": [{"file_path": name, "lines": file.gaps[:50]} for name, file in files.items() if file.gaps],
        "existing_test_names": [case.id for case in cases[-200:]],
        "previous_generation_diagnostics": records.read(earlier[-1][1], list[Any])[:50] if earlier else [],
        "previous_behavior_category_counts": dict(Counter(case.behavior_category for case in cases)),
    }
    answer = model.ask(
        backend.model, f"{_INSTRUCTIONS}\nTask payload:\n{records.encode(payload).decode()}", backend.answers
    )
    rows = parse(answer)
    if not rows and backend.structured:
        remedy = f'It must print {{"test_cases": [...]}}. To ask again, delete the answer in {backend.answers}.'
        raise CheckFailed("the model's answer holds no cases as JSON", remedy)
    log.log(logging.INFO if rows else logging.WARNING, "the model proposed %d inputs", len(rows))
    return (Candidate(given, "generated", "model") for given in rows)


def parse(answer: str) -> list[Invocation]:
    """Malformed cases are left out."""
    fenced = re.search(r"```(?:json)?\n(.*?)\n```", answer, re.DOTALL)
    try:
        data = msgspec.json.decode(fenced[1] if fenced and not answer.lstrip().startswith(("{", "[")) else answer)
    except (ValueError, RecursionError):
        return []
    if isinstance(data, dict):
        data = data.get("test_cases") or data.get("cases") or data.get("executable_test_cases")
    found = []
    for row in data if isinstance(data, list) else ():
        try:
            given = msgspec.convert({"args": [], **row}, _Proposal)
        except (msgspec.ValidationError, TypeError):
            log.debug("a proposal is malformed: %.200r", row)
            continue
        files = {name: text.encode() for name, text in (given.fixture_files or {}).items()}
        found.append(Invocation(given.args, (given.stdin or "").encode(), given.env or {}, files))
    return found
