"""`evaluate`: pass@k of completions of function subjects, with DomainEval's result files."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchgraph import processes, records
from benchgraph.errors import InputError
from benchgraph.estimates import pass_at_k
from benchgraph.mining import domaineval, function_tasks
from benchgraph.mining.domaineval import Subject, TestCode
from benchgraph.mining.packing import MaskedFunction
from benchgraph.packages.manifest import Package, Task
from benchgraph.specs.profile import ModelFields

log = logging.getLogger(__name__)

BUILT_IN = ("std", "empty", "model")


@dataclass(frozen=True)
class Asking:
    model: ModelFields
    answers: Path
    samples: int


@dataclass(frozen=True)
class Completion:
    full_method_name: str
    method_code_mask: str
    response: str | None
    model_name: str = ""
    repository: str = ""
    method_path: str = ""
    test_code_list: tuple[TestCode, ...] = ()


@dataclass(frozen=True)
class Executed:
    result: str
    """`passed`, `timed out`, or `failed: ` and the error's name."""
    model_name: str
    repository: str
    full_method_name: str
    method_path: str
    method_code_mask: str
    response: str


@dataclass(frozen=True)
class Score:
    subjects: int
    pass_at_k: float | None
    flagged: int
    pass_at_k_without_flagged: float | None


@dataclass(frozen=True)
class Evaluation:
    model: str
    k: int
    suite_hash: str
    overall: Score
    by_domain: dict[str, Score]
    by_repository: dict[str, Score]
    errors: dict[str, int]
    timeouts: int
    unanswered: int
    """Subjects without a completion. They count as failed."""
    format_version: int = 1


def evaluate(evaluator: Path, source: Path | str, asking: Asking, k: int, out: Path) -> None:
    package = Package.open(evaluator)
    tasks = {task.instance: task for task in package.manifest.tasks if task.kind == "functions"}
    subjects = [function_tasks.subject_of(package, task) for task in tasks.values()]
    model, responses = _from_files(source, subjects, k) if isinstance(source, Path) else _made(source, subjects, asking)

    def execute(subject: Subject) -> list[Executed]:
        given = responses.get(subject.id, [])
        results = {text: _result(package, tasks[subject.id], text, source == "std") for text in dict.fromkeys(given)}
        names = model, subject.repository, subject.full_method_name, subject.method_path, subject.method_code_mask
        return [Executed(results[text], *names, text) for text in given]

    executed = dict(zip(tasks, processes.parallel(execute, subjects), strict=True))
    summary = _summary(model, k, package.manifest.suite_hash, subjects, executed)
    name = re.sub(r"[^\w.-]|^\.", "_", model)[:100]
    folder, rows = (
        Path(domaineval.folder_name(evaluator), name, f"pass_{k}"),
        [(s, row) for s in subjects for row in executed[s.id]],
    )
    asked = (
        (
            s,
            Completion(
                s.full_method_name,
                s.method_code_mask,
                row.response,
                model,
                s.repository,
                s.method_path,
                s.test_code_list,
            ),
        )
        for s, row in rows
    )
    domaineval.write_layout(out / "modelresult" / folder, asked)
    domaineval.write_layout(out / "executeresult" / folder, rows)
    records.replace(out / f"analyseresult/pass@{k}/result_analyse_{name}.txt", (text := _text(summary)).encode())
    records.write(out / "summary.json", summary)
    log.info("%s", text)


def _result(package: Package, task: Task, response: str, reference: bool) -> str:
    outcome = function_tasks.grade_response(package, task, response, reference=reference).outcomes[0]
    return {"passed": "passed", "timeout": "timed out"}.get(outcome.verdict, f"failed: {outcome.reason}")


def _made(source: str, subjects: Sequence[Subject], asking: Asking) -> tuple[str, dict[str, list[str]]]:
    from benchgraph.generation.model import ask

    if source != "model":
        return source, {
            s.id: [s.method_code if source == "std" else s.filled("pass")] * asking.samples for s in subjects
        }

    def answers(subject: Subject) -> list[str]:
        masked = MaskedFunction(subject.full_method_name, subject.instruction, subject.method_code_mask)
        prompt = function_tasks.prompt(masked, "Answer with the whole code in one fenced block.")
        return [ask(asking.model, prompt, asking.answers, sample) for sample in range(asking.samples)]

    given = zip(subjects, processes.parallel(answers, subjects), strict=True)
    return asking.model.model_name or "model", {subject.id: texts for subject, texts in given}


def _from_files(root: Path, subjects: Sequence[Subject], k: int) -> tuple[str, dict[str, list[str]]]:
    def key(row: Subject | Completion) -> tuple[str, str]:
        return row.full_method_name.strip(), row.method_code_mask.replace("\r\n", "\n").strip()

    known, responses, models, strangers = defaultdict(list), defaultdict[str, list[str]](list), set(), 0
    for subject in subjects:
        known[key(subject)].append(subject)
    for file in domaineval.files(root):
        for row in domaineval.read_lines(file, Completion):
            alike = [each for each in known[key(row)] if each.method_path == row.method_path] or known[key(row)]
            alike = [each for each in alike if each.test_code_list == row.test_code_list] or alike
            strangers += not alike
            if alike:
                models.add(row.model_name.strip() or root.stem)
                responses[min(alike, key=lambda each: len(responses.get(each.id, ()))).id].append(row.response or "")
    if len(models) != 1:
        cause = f"holds completions of {len(models)} models" if models else "holds no completion of these subjects"
        raise InputError(
            cause, "Give one model's rows. They are joined on full_method_name and method_code_mask.", root
        )
    if short := [name for name, given in responses.items() if len(given) < k]:
        raise InputError(f"{short[0]} has fewer than {k} completions", "Lower k, or add completions.", root)
    if strangers:
        log.warning("%d completions are of no subject here, and are left out.", strangers)
    return models.pop(), dict(responses)


def _summary(
    model: str, k: int, suite: str, subjects: Sequence[Subject], executed: dict[str, list[Executed]]
) -> Evaluation:
    results = {name: [row.result for row in rows] for name, rows in executed.items()}
    chance = {name: pass_at_k(len(each), each.count("passed"), k) if each else 0.0 for name, each in results.items()}

    def mean(chosen: Sequence[Subject]) -> float | None:
        return sum(chance[each.id] for each in chosen) / len(chosen) if chosen else None

    def score(chosen: Sequence[Subject]) -> Score:
        sound = [each for each in chosen if not each.empty_body_passes]
        return Score(len(chosen), mean(chosen), len(chosen) - len(sound), mean(sound))

    def split(by: Callable[[Subject], str]) -> dict[str, Score]:
        return {name: score([each for each in subjects if by(each) == name]) for name in sorted(set(map(by, subjects)))}

    counts = Counter(result for each in results.values() for result in each)
    errors = {name.removeprefix("failed: "): count for name, count in counts.most_common() if name.startswith("failed")}
    splits = split(lambda each: each.domain), split(lambda each: each.repository)
    return Evaluation(
        model, k, suite, score(subjects), *splits, errors, counts["timed out"], list(results.values()).count([])
    )


def _text(summary: Evaluation) -> str:
    from tabulate import tabulate

    from benchgraph.reports.tables import percent

    def rows(kind: str, scores: dict[str, Score]) -> Iterable[tuple[object, ...]]:
        for name, each in scores.items():
            yield (
                f"{kind} {name}",
                each.subjects,
                percent(each.pass_at_k),
                each.flagged,
                percent(each.pass_at_k_without_flagged),
            )

    table = [
        *rows("model", {summary.model: summary.overall}),
        *rows("domain", summary.by_domain),
        *rows("repository", summary.by_repository),
    ]
    errors = ", ".join(f"{name} {count}" for name, count in summary.errors.items()) or "none"
    return (
        tabulate(table, ("", "subjects", f"pass@{summary.k}", "flagged", "without flagged"))
        + f"\nErrors: {errors}\nTimeouts: {summary.timeouts}\nSubjects without a completion: {summary.unanswered}\n"
    )
