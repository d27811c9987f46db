"""The evaluator of function tasks. A workspace holds one file, `solution.py`."""

from collections.abc import Iterator
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import BuildFailed
from benchgraph.grading.evaluators import Cheat
from benchgraph.grading.result import Result
from benchgraph.mining import bench, completions, published, syntax, verdicts
from benchgraph.mining.bench import Request
from benchgraph.mining.context import MASK
from benchgraph.mining.domaineval import Subject
from benchgraph.mining.packing import MaskedFunction, task_file
from benchgraph.mining.repository import Repository
from benchgraph.packages.manifest import Package, Task

SOLUTION = "solution.py"

_PROMPT = """\
Complete the Python function {name}: write its body in place of {marker}, and keep the rest of the code.
You may add imports and helpers. {delivery}

## Instruction

{instruction}

## Code

```python
{mask}
```
"""


def prompt(function: MaskedFunction, delivery: str) -> str:
    parts = {"name": function.name, "instruction": function.instruction, "mask": function.mask.rstrip()}
    return _PROMPT.format(marker=MASK, delivery=delivery, **parts)


def prepare(solver: Package, task: Task, workspace: Path) -> str:
    function = records.read(task_file(solver.root, task), MaskedFunction)
    trees.write(workspace, SOLUTION, function.mask)
    return prompt(function, f"The code is in {SOLUTION}: edit that file.")


def subject_of(evaluator: Package, task: Task) -> Subject:
    return records.read(task_file(evaluator.root, task), Subject)


def solve(evaluator: Package, task: Task, workspace: Path) -> bool:
    trees.write(workspace, SOLUTION, subject_of(evaluator, task).method_code)
    return True


def grade(evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
    file = submission / SOLUTION if submission.is_dir() else submission
    if not file.is_file() or (submission.is_dir() and file.is_symlink()):
        return verdicts.ungraded(evaluator, task, "build_failed", f"NoFunction: there is no {SOLUTION}")
    with file.open("rb") as opened:
        content = opened.read(syntax.MAX_BYTES + 1)
    module = syntax.parse(content)
    code = "".join(module.lines) if module else content.decode(errors="replace")
    return grade_response(evaluator, task, code, reference=reference)


def grade_response(evaluator: Package, task: Task, response: str, *, reference: bool = False) -> Result:
    subject, code, folder = subject_of(evaluator, task), completions.code_of(response), evaluator.root / "environment"
    name = subject.definition or subject.full_method_name
    try:
        module, _ = completions.parsed(code, name)
    except BuildFailed as error:
        return verdicts.ungraded(evaluator, task, "build_failed", error.cause)
    original = syntax.parse(subject.method_code)
    if evidence := verdicts.test_tools(module.tree, original.tree if original else None):
        return verdicts.disqualified(evaluator, task, evidence)
    with bench.for_grading(evaluator) as benches:
        if subject.test_ids:
            place = Repository(folder).place(subject.method_path)
            files = {subject.method_path: completions.merged(place, name, code, subject.method_code_mask)}
            run = benches.run(files, Request(subject.test_ids, stop=True, watch=True, trusted=reference))
        else:
            run = published.run(benches, subject, code)
    return verdicts.judged(evaluator, task, run, subject.test_ids or published.tests_of(subject), subject.signs)


def grade_gold(evaluator: Package, task: Task) -> Result | None:
    return None


def cheats(solver: Package, evaluator: Package, task: Task, scratch: Path) -> Iterator[Cheat]:
    subject = subject_of(evaluator, task)
    module = Repository(evaluator.root / "environment").environment.module_name(subject.method_path)
    module = module if subject.test_ids else published.module_of(subject)
    node = completions.parsed(subject.method_code, subject.definition or subject.full_method_name)[1].node
    arguments = ", ".join(each.arg for each in (*node.args.posonlyargs, *node.args.args))
    importing = f"return __import__('importlib').import_module({module!r}).{subject.full_method_name}({arguments})"
    for name, body in (verdicts.CHEATS | {"importing the original": importing}).items():
        trees.write(scratch, SOLUTION, subject.filled(body))
        yield Cheat(name, scratch)
