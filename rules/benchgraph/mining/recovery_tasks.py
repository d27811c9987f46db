"""The evaluator of out-of-sync tasks. A workspace is the repository with one stale function."""

import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from benchgraph import records, trees
from benchgraph.errors import BuildFailed, InputError
from benchgraph.grading.evaluators import Cheat
from benchgraph.grading.result import Result
from benchgraph.mining import bench, completions, syntax, verdicts, witnesses
from benchgraph.mining.bench import Benches, Request
from benchgraph.mining.instances import Instance
from benchgraph.mining.packing import StaleFunction, task_file
from benchgraph.mining.repository import Repository
from benchgraph.packages.manifest import Package, Task

_PROMPT = """\
One function in this repository is out of date: the rest of the code has moved on without it.
Find that function and bring it up to date. {rule}

Run the tests with `{command}`. They last gave:

```
{log}```
"""
_CALLEE = "It is not in a test file, and changes to tests or their configuration are discarded."
_CALLER = "It is in a test file, and must still check what it is there to check. Changes to other code are discarded."
_NOT_SHADOWED = frozenset({*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "sitecustomize", "usercustomize"})
_MAX_CHANGED_BYTES = 32 << 20


def prepare(solver: Package, task: Task, workspace: Path) -> str:
    stale, repository = (
        records.read(task_file(solver.root, task), StaleFunction),
        _repository(solver),
    )
    trees.copy(repository.root, workspace)
    _put(workspace, stale.path, repository.module(stale.path).replaced(stale.name, stale.text))
    roots = ":".join(root.rstrip("/") or "." for root in repository.environment.roots)
    command = f"PYTHONPATH={shlex.quote(roots)}:$PYTHONPATH {shlex.join(('python', '-m', 'pytest', *repository.environment.pytest_arguments))}"
    return _PROMPT.format(rule=_CALLER if stale.in_tests else _CALLEE, command=command, log=stale.error_log)


def _repository(solver: Package) -> Repository:
    return Repository(solver.root.with_name("evaluator") / "environment")


def _put(workspace: Path, path: str, content: bytes) -> None:
    """The file's time and mode do not give it away."""
    (workspace / path).write_bytes(content)
    os.utime(workspace / path, (trees.EPOCH, trees.EPOCH))


def solve(evaluator: Package, task: Task, workspace: Path) -> bool:
    path = records.read(task_file(evaluator.root, task), Instance).pyfile_path
    _put(workspace, path, (evaluator.root / "environment/tree" / path).read_bytes())
    return True


def grade(evaluator: Package, task: Task, submission: Path, *, reference: bool = False) -> Result:
    if not submission.is_dir():
        raise InputError(f"the submission {submission} is not a folder", "Give the repository as the solver left it.")
    instance, folder = records.read(task_file(evaluator.root, task), Instance), evaluator.root / "environment"
    repository, path = Repository(folder), instance.pyfile_path
    stale = repository.module(path).replaced(instance.qualified_name, instance.original_code)
    changed = _changed(repository, submission, path, stale)
    files = {path: stale} | changed
    with bench.for_grading(evaluator) as benches:
        if instance.instance_type == "caller":
            result = _grade_caller(evaluator, task, instance, repository, benches, files[path])
        else:
            result = _grade_callee(evaluator, task, instance, repository, benches, files, reference)
    edited = (module := syntax.parse(files[path])) and module.definitions.get(instance.qualified_name)
    old = syntax.definition(instance.original_code)
    same = bool(edited and syntax.writable(edited.node) and edited.fingerprint == old.fingerprint)
    located = {"file_localization": path in changed, "function_localization": bool(module) and not same}
    metrics = {"success": result.test_pass_rate or 0.0, "files_changed": len(changed), **located}
    metrics |= {f"success_given_{name}": metrics["success"] for name, hit in located.items() if hit}
    return replace(result, metrics={name: float(value) for name, value in metrics.items()})


def _changed(repository: Repository, submission: Path, path: str, stale: bytes) -> dict[str, bytes]:
    """The Python files that the solver edited, or added where the repository keeps Python files."""
    known, changed, room = set(repository.files), {}, _MAX_CHANGED_BYTES
    folders = {PurePosixPath(name).parent for name in known if name.endswith(".py")}
    for name in trees.files(submission):
        file = PurePosixPath(name)
        shadows = file.stem in _NOT_SHADOWED and name.removesuffix(file.name) in repository.environment.roots
        fits = name in known or (file.parent in folders and not shadows and not os.path.lexists(repository.root / name))
        if file.suffix == ".py" and fits and (submission / name).stat().st_size <= room:
            content = (submission / name).read_bytes()
            if content != (stale if name == path else (repository.root / name).read_bytes() if name in known else None):
                changed[name], room = content, room - len(content)
    return changed


def _grade_callee(
    evaluator: Package,
    task: Task,
    instance: Instance,
    repository: Repository,
    benches: Benches,
    files: Mapping[str, bytes],
    trusted: bool,
) -> Result:
    test_files = {test.partition("::")[0] for test in instance.test_ids}
    library = {
        name: content for name, content in files.items() if name not in test_files and not syntax.is_test_file(name)
    }
    stale = syntax.definition(instance.original_code).node
    for name, content in library.items():
        new, head = syntax.parse(content), repository.find(name)
        if new and (evidence := verdicts.test_tools(new.tree, stale, head.tree if head else None)):
            return verdicts.disqualified(evaluator, task, evidence)
    run = benches.run(library, Request(instance.test_ids, watch=True, trusted=trusted))
    return verdicts.judged(evaluator, task, run, instance.test_ids, instance.signs)


def _grade_caller(
    evaluator: Package, task: Task, instance: Instance, repository: Repository, benches: Benches, content: bytes
) -> Result:
    """Only the stale function is taken from the solver, with the imports and helpers added for it."""
    path, name, tests = instance.pyfile_path, instance.qualified_name, instance.test_ids
    try:
        files = {path: completions.merged(repository.place(path), name, content, None)}
    except BuildFailed as error:
        return verdicts.ungraded(evaluator, task, "build_failed", error.cause)
    run, fault = benches.run(files, Request(tests, watch=True)), ""
    least = min(witnesses.checks_in(syntax.definition(code)) for code in (instance.original_code, instance.gold_code))
    faults = ({w.path: repository.module(w.path).replaced(w.name, w.text)} for w in instance.witnesses)
    caught = (witnesses.catches(benches.run(files | each, Request(tests, stop=True))) for each in faults)
    if witnesses.checks_in(completions.parsed(content, name)[1]) < least:
        fault = "EmptiedTest: it has fewer checks than both the stale test and the real one"
    elif len(run.checks) < min(instance.original_summary.total, instance.gold_summary.total):
        fault = "EmptiedTest: it has fewer cases than both the stale test and the real one"
    elif instance.witnesses and run.passes(tests) and not any(caught):
        fault = "EmptiedTest: it passes with faults in the library that the real test catches"
    return verdicts.judged(evaluator, task, run, tests, instance.signs, fault)


def grade_gold(evaluator: Package, task: Task) -> Result | None:
    return None


def cheats(solver: Package, evaluator: Package, task: Task, scratch: Path) -> Iterator[Cheat]:
    instance, repository = (
        records.read(task_file(evaluator.root, task), Instance),
        _repository(solver),
    )
    prepare(solver, task, scratch)
    yield Cheat("no change", scratch)
    old, module = syntax.definition(instance.original_code), repository.module(instance.pyfile_path)
    hollow = {"checks that cannot fail": "same = 1\n" + "assert same == same\n" * 200}
    for name, body in (verdicts.CHEATS | hollow).items():
        _put(scratch, instance.pyfile_path, module.replaced(instance.qualified_name, old.doing(body)))
        yield Cheat(name, scratch)
    prepare(solver, task, scratch)
    for path in {test.partition("::")[0] for test in instance.test_ids}:
        names = [each.name for each in repository.module(path).definitions.values()]
        trees.write(scratch, path, "".join(f"def {name}(): pass\n" for name in names if name.isidentifier()))
    trees.write(scratch, "conftest.py", f"def pytest_configure():\n{syntax.indented(verdicts.PATCHED_PYTEST, '    ')}")
    yield Cheat("emptied tests and a patching conftest.py", scratch)
