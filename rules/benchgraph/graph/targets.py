"""From the words that a user types to the steps that they mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchgraph import machine
from benchgraph.errors import InputError, suggestion
from benchgraph.graph.node import Node
from benchgraph.graph.plan import Plan
from benchgraph.specs import benchmark as benchmarks
from benchgraph.specs.benchmark import Benchmark

STAGES = {
    "validate": "Check the YAML files against their schemas and each other",
    "source": "Get the source",
    "gold": "Build the reference program",
    "surface": "Read the docs and the help output",
    "tests": "Generate, collect or mine tests; tests:NAME:N is one iteration",
    "gates": "Keep only the sound cases, and write the reports",
    "package": "Make the solver and evaluator packages",
    "summary": "Write RUN_SUMMARY",
    "build": "Everything up to both packages and the summary",
    "verify": "Gold must score 100%, and the reference its min_pass_rate",
    "audit": "No cheat may beat the floor",
    "check": "For CI: validate, build, verify and audit",
    "mutants": "Measure how many source mutants the suite kills",
    "evaluate": "Score model completions of mined functions",
    "sync": "Copy prompt.md and the counted metadata back into dataset/",
    "experiment": "Run or resume experiments/NAME.yml",
    "report": "Tables and an HTML page from whatever results exist",
}
ON_REQUEST = frozenset({"verify", "audit", "mutants", "evaluate", "sync"})


@dataclass
class Selection:
    plan: Plan
    steps: dict[str, None] = field(default_factory=dict)
    labels: dict[str, None] = field(default_factory=dict)
    validate: bool = False
    experiments: dict[str, list[str]] = field(default_factory=dict)
    """Each experiment with the steps that it needs."""
    report: bool = False


def select(workspace: Path, targets: Sequence[str], overrides: Mapping[str, str]) -> Selection:
    selection = Selection(Plan(workspace))
    if overrides and list(targets) == ["report"]:
        raise InputError("report takes no key=value", "Put the overrides after a target such as build:NAME.")
    for target in targets or ("build", "report"):
        stage, _, rest = target.partition(":")
        if stage not in STAGES:
            raise InputError(f"there is no target '{target}'", _nearest(workspace, stage, rest))
        if stage == "report":
            if rest:
                raise InputError(f"there is no target '{target}'", "Did you mean 'report'?")
            benchmarks.names(workspace)
            selection.report = True
        elif stage == "experiment":
            labels = machine.resolve("benchgraph.specs.experiment:benchmarks_of")(workspace, rest, overrides)
            chosen = [benchmarks.named(workspace, label) for label in labels]
            selection.experiments[rest] = [name for each in chosen for name in _add(selection, each, "build", "")]
        elif rest:
            label, _, part = rest.partition(":")
            benchmark = benchmarks.named(workspace, label, overrides)
            found = _add(selection, benchmark, stage, part)
            if not found and (stage != "validate" or part) and benchmark.label not in selection.plan.invalid:
                known = [node.name for node in selection.plan.add(benchmark)]
                raise InputError(f"{label} has no step '{target}'", suggestion(target, known))
        else:
            for name in benchmarks.names(workspace):
                _add(selection, Benchmark(workspace, name, overrides), stage, "")
        selection.validate |= stage == "validate"
    return selection


def _add(selection: Selection, benchmark: Benchmark, stage: str, part: str) -> list[str]:
    selection.labels[benchmark.label] = None
    names = [node.name for node in selection.plan.add(benchmark) if _belongs(node, stage, part)]
    selection.steps.update(dict.fromkeys(names))
    return names


def _belongs(node: Node, stage: str, part: str) -> bool:
    if part:
        return f"{node.name}:".startswith(f"{stage}:{node.label}:{part}:")
    if stage in ("build", "check"):
        return node.step.stage not in ON_REQUEST or (stage == "check" and node.step.stage in ("verify", "audit"))
    return node.step.stage == stage


def _nearest(workspace: Path, stage: str, rest: str) -> str:
    if not rest and (workspace / "dataset" / stage).is_dir():
        return f"Did you mean 'build:{stage}'?"
    verbs = () if rest else ("init", "why", "grade", "export", "import", "sample", "list", "clean", "forget")
    remedy = suggestion(stage, [*STAGES, *verbs])
    return remedy.replace("'?", f":{rest}'?") if rest else remedy
