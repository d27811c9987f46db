"""The steps of a checkpoint problem, up to its packages."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import InputError
from benchgraph.grading.authored.model import SHIMS, Setup, Suite
from benchgraph.languages.model import TREE
from benchgraph.packages.manifest import Manifest, Package, Task
from benchgraph.packages.prompts import render
from benchgraph.packages.writing import seal
from benchgraph.sandbox.model import Isolation
from benchgraph.specs.checkpoints import Group, PassPolicy, Problem, tests_of

TESTS = f"{TREE}/.evaluation_tests"
"""Not a module's name, so pytest never puts the submission's folder on the import path."""

_UNDECLARED = ("jsonschema", "deepdiff")


@dataclass(frozen=True)
class Stage:
    name: str
    spec: Path
    suite: Path
    solution: Path | None


@dataclass(frozen=True)
class Rules:
    """The evaluator's `problem.json`."""

    entry_file: str
    markers: Mapping[str, Group]
    pass_policy: PassPolicy
    code_quality: bool

    @staticmethod
    def of(evaluator: Package) -> "Rules":
        return records.read(evaluator.root / "problem.json", Rules)


def setup(problem: Problem, name: str) -> Setup:
    checkpoint, names = problem.checkpoints[name], list(problem.checkpoints)
    files = names[: names.index(name) + 1] if checkpoint.include_prior_tests else [name]
    assets = {re.sub(r"\W", "_", each.upper()): f"assets/{each}" for each in problem.static_assets}
    env = {f"SCBENCH_ASSET_{key}": f"{TESTS}/{path}" for key, path in assets.items()}
    return Setup(
        tuple(map(tests_of, files)),
        (f"--entrypoint=uv run {shlex.quote(f'{TREE}/{problem.entry_file}')}", f"--checkpoint={name}"),
        checkpoint.timeout or problem.timeout,
        (*problem.test_dependencies, *_UNDECLARED),
        problem.toolchain,
        TESTS,
        f"{SHIMS}/uv",
        {"SCBENCH_ASSETS_DIR": f"{TESTS}/assets", **env, **problem.env, **checkpoint.env},
        tuple(assets.values()),
    )


def gather(tests: Path, assets: Mapping[str, Path], out: Path) -> None:
    trees.copy(tests, out)
    for name, path in assets.items():
        trees.remove(out / "assets" / name)
        trees.copy(path, out / "assets" / name)


def survey(tests: Path, setup: Setup, solution: Path | None, isolation: Isolation, out: Path) -> None:
    from benchgraph.grading.authored import python_programs, survey

    with trees.scratch() as empty, python_programs.built(solution or empty, setup, isolation, trusted=True) as subject:
        records.write(out, survey.survey(tests, setup, subject, working=solution is not None))


def write(label: str, problem: Problem, stages: Sequence[Stage], tests: Path, solver: Path, evaluator: Path) -> None:
    """Each checkpoint has a folder of its own in the solver package, so that a solver gets one at a time."""
    from benchgraph.packages import leaks

    trees.copy(tests, evaluator / "tests")
    for name, asset in problem.static_assets.items():
        trees.copy(tests / "assets" / name, solver / "assets" / (asset.save_path or asset.path))
    for stage in stages:
        trees.write(solver / stage.name, "prompt.md", _prompt(problem, stage, first=stage is stages[0]))
        trees.copy(stage.suite, evaluator / "suites" / f"{stage.name}.json")
        if stage.solution:
            trees.copy(stage.solution, evaluator / "solutions" / stage.name)
    markers = {name: marker.group for name, marker in problem.markers.items()}
    records.write(
        evaluator / "problem.json", Rules(problem.entry_file, markers, problem.pass_policy, problem.code_quality)
    )
    hidden = [
        *evaluator.glob("tests/test_*.py"),
        *(evaluator / "solutions" / s.name / problem.entry_file for s in stages),
    ]
    leaks.refuse_copies(
        solver, {str(path.relative_to(evaluator)): path.read_bytes() for path in hidden if path.is_file()}
    )
    suites = {stage.name: records.read(stage.suite, Suite) for stage in stages}
    manifest = Manifest(
        label,
        tuple(Task(label, "checkpoints", stage.name) for stage in stages),
        (problem.toolchain,),
        problem.isolation,
        total_tests=len({test.id for suite in suites.values() for test in suite.tests}),
        floor=max(suite.floor for suite in suites.values()),
        floors={name: suite.floor for name, suite in suites.items()},
        min_pass_rate=problem.min_pass_rate,
    )
    seal(manifest, solver, evaluator, ("tests", "suites", "problem.json"))


def specification(text: str, entry_file: str) -> str:
    """Without the comment that it opens with, and with the entry point filled in. Nothing else in it is special."""
    text = re.sub(r"\A\s*<!--.*?-->", "", text, count=1, flags=re.DOTALL)
    values = {"file": entry_file, "command": f"python {shlex.quote(entry_file)}"}
    return re.sub(r"%%%ENTRYPOINT:entry_(file|command)%%%", lambda found: values[found[1]], text).strip()


def _prompt(problem: Problem, stage: Stage, *, first: bool) -> str:
    try:
        text = problem.checkpoints[stage.name].spec_override or stage.spec.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text", "Save it as UTF-8.", stage.spec) from None
    assets = [asset.save_path or asset.path for asset in problem.static_assets.values()]
    if not (spec := specification(text, problem.entry_file)):
        raise InputError("the specification is empty", "Describe what this checkpoint adds.", stage.spec)
    return render("checkpoint.md.jinja", problem=problem, first=first, assets=assets, specification=spec)
