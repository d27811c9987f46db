"""Function subjects: those whose reference passes, and whose empty and raising bodies both fail."""

import ast
import logging
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from benchgraph import processes, records
from benchgraph.mining import context, domaineval, history, selection, standalone, trials
from benchgraph.mining.bench import Request
from benchgraph.mining.domaineval import Subject
from benchgraph.mining.repository import Repository
from benchgraph.mining.survey import Covered
from benchgraph.mining.syntax import Definition
from benchgraph.mining.trials import Edit, Ground, Trials
from benchgraph.specs.mining import Functions
from benchgraph.specs.origin import Origin
from benchgraph.specs.profile import ModelFields

log = logging.getLogger(__name__)

_DESCRIBE = """\
Describe the Python function {name} so that a programmer who cannot see its body could write it again.
Use three headings: Functionality, Inputs, Outputs. Say what it does, not how, and quote none of its code.

```python
{code}```
"""


@dataclass(frozen=True)
class Tried:
    path: str
    name: str
    tests: tuple[str, ...]
    rejected: str = ""
    signs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Labels:
    repository: str
    domain: str
    origin: Origin


def try_all(ground: Ground, out: Path) -> None:
    with trials.opened(ground) as bench:
        functions = [each for each in bench.survey.functions if not each.in_tests]
        records.write(out, list(processes.parallel(lambda each: _try(bench, each), functions)))


def _try(bench: Trials, function: Covered) -> Tried:
    """The reference is written out as a graded completion is, so a test of the source text cannot count."""
    path, name = function.path, function.name
    tried = Tried(path, name, bench.survey.tests_of(function, bench.ground.max_tests))
    target = bench.repository.definition(path, name)
    reference = bench.run(
        [Edit(path, name, target.rewritten(target.statements))], Request(tried.tests, stop=True, watch=True)
    )
    if not reference.passes(tried.tests):
        return replace(tried, rejected=f"the reference fails its tests alone: {reference.fault.error}")
    for reason, body in (("an empty body passes", "pass"), ("a raising body passes", "raise NotImplementedError")):
        if bench.passes(Edit(path, name, target.doing(body)), tried.tests, reference):
            return replace(tried, rejected=reason)
    return replace(tried, signs=reference.signs)


def select(
    environment: Path,
    tried: Path,
    labels: Labels,
    filters: Functions,
    model: tuple[ModelFields, Path] | None,
    out: Path,
    summary: Path,
) -> None:
    repository, candidates = Repository(environment), records.read(tried, list[Tried])
    repeated = repository.repeated((each.path, each.name) for each in candidates)
    commit, kept, rejected = history.revision(labels.origin), dict[str, Subject](), {}
    for each in candidates:
        target, subject = repository.definition(each.path, each.name), _subject(repository, each, labels, commit)
        copied = "its code stands in a second place" if (each.path, each.name) in repeated else ""
        if reason := each.rejected or _filtered(target, subject, filters) or copied:
            rejected[subject.id] = reason
            continue
        if subject.id in kept:
            subject = replace(subject, id=f"{subject.id}-{records.digest(each.path)[:6]}")
        kept[subject.id] = _described(subject, target, *model) if model else subject
    domaineval.write_lines(out, kept.values())
    selection.report(summary, "subjects", len(kept), rejected)


def _subject(repository: Repository, tried: Tried, labels: Labels, commit: str) -> Subject:
    place, target = repository.place(tried.path), repository.definition(tried.path, tried.name)
    shown, qualified = context.shown(place, target), tried.name.partition("#")[0]
    signature = f"{qualified}({ast.unparse(target.node.args)})"
    signature += f" -> {ast.unparse(target.node.returns)}" if target.node.returns else ""
    return Subject(
        target.node.name,
        qualified,
        tried.path,
        shown.code,
        standalone.test_code(place.module_name, tried.path, tried.name, tried.tests),
        f"Implement `{signature}` of the module `{place.module_name}`.\n\n{target.docstring}".strip(),
        shown.mask,
        f"{place.module_name}.{tried.name}".replace("#", "-"),
        labels.repository,
        labels.domain,
        commit,
        tried.tests,
        tried.name,
        has_docstring=bool(target.docstring),
        signs=tried.signs,
    )


def _filtered(target: Definition, subject: Subject, filters: Functions) -> str:
    lines = sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in target.body.split("\n"))
    calls = (ast.unparse(node.func) for node in ast.walk(target.node) if isinstance(node, ast.Call))
    if not filters.min_body_lines <= lines <= filters.max_body_lines:
        return "the body is too short" if lines < filters.min_body_lines else "the body is too long"
    if len(subject.method_code) > filters.max_characters:
        return "the code is too long"
    if _gives_away(target, subject.instruction + subject.method_code_mask):
        return "its docstring or context holds the body"
    unsafe = next((call for call in calls if any(fnmatchcase(call, each) for each in filters.unsafe_calls)), "")
    return unsafe and f"an unsafe call: {unsafe}"


def _gives_away(target: Definition, text: str) -> bool:
    from benchgraph.packages.leaks import MIN_SECRET, squeezed

    forms = (squeezed(form.encode()) for form in (target.body, ast.unparse(ast.Module(target.statements, []))))
    return any(len(form) >= MIN_SECRET and form in squeezed(text.encode(errors="replace")) for form in forms)


def _described(subject: Subject, target: Definition, model: ModelFields, answers: Path) -> Subject:
    from benchgraph.generation.model import ask

    text = ask(model, _DESCRIBE.format(name=subject.full_method_name, code=subject.method_code), answers).strip()
    lines = [line.strip() for line in target.body.split("\n") if len(line.strip()) >= 15]
    if not text or _gives_away(target, text) or 2 * sum(line in text for line in lines) > len(lines):
        log.warning("The model's instruction for %s is empty or quotes the body, so the docstring is used.", subject.id)
        return subject
    return replace(subject, instruction=text)
