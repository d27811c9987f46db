"""The commands that work on the graph: run, why, list, clean and forget."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from benchgraph import machine, trees
from benchgraph.errors import InputError
from benchgraph.graph import execution, journal, receipts
from benchgraph.graph.scheduling import Build, Options
from benchgraph.graph.targets import STAGES, Selection, select
from benchgraph.specs import benchmark as benchmarks


def run(arguments: Sequence[str]) -> int:
    parser = _parser("[run]", "Build what is stale. With no target: build and report.")
    parser.add_argument("-a", "--always-execute", action="store_true", help="run steps that are up to date too")
    parser.add_argument("-n", "--process", type=int, default=0, metavar="N", help="run N steps at once")
    parser.add_argument("-c", "--continue", action=argparse.BooleanOptionalAction, dest="keep_going", default=True)
    parser.add_argument("-P", "--parallel-type", help=argparse.SUPPRESS)
    parser.add_argument("-v", "--verbosity", help=argparse.SUPPRESS)
    given = parser.parse_intermixed_args(arguments)
    targets, overrides = _split(given.words)
    if (jobs := overrides.pop("jobs", None)) is not None:
        if not jobs.isdecimal():
            raise InputError("jobs must be a whole number", "Give the processes that one step may use.", f"jobs={jobs}")
        os.environ["BENCHGRAPH_JOBS"] = jobs
    options = Options(given.always_execute, given.process, given.keep_going, overrides.pop("scheduler", None))
    selection = select(Path.cwd(), targets, overrides)
    build = Build(selection, options, overrides)
    code = build.run()
    valid = [label for label in selection.labels if label not in selection.plan.invalid]
    for label in valid:
        if selection.validate or "@" in label:
            print(f"{label}: valid" if selection.validate else f"{label}: in artifacts/{label}")
    if selection.steps and not code and not build.ran:
        print("Up to date.")
    if selection.report:
        machine.resolve("benchgraph.reports.build:report")(Path.cwd())
    return code


def built(workspace: Path, label: str) -> Path:
    """Bring a benchmark's packages up to date, and give its folder in `artifacts/`."""
    build = Build(select(workspace, [f"package:{label}"], {}), Options())
    if build.run():
        raise type(build.errors[0])(f"{label} cannot be built", "Fix the failure above.")
    return workspace / "artifacts" / label


def why(arguments: Sequence[str]) -> int:
    words = _parser("why", "Say why each step of a target is stale.").parse_args(arguments).words
    selection, stale = _selection(words), set[str]()
    plan = selection.plan
    for name in plan.closure(selection.steps):
        reason = receipts.why_stale(plan.nodes[name], execution.hashes_of(plan.nodes[name]))
        waiting = next((need for need in plan.needs[name] if need in stale), None)
        if reason or waiting:
            stale.add(name)
        verdict = f"stale: {reason}" if reason else f"waits for {waiting}" if waiting else "up to date"
        print(f"{name}: {verdict}")
    return 0


def list_targets(arguments: Sequence[str]) -> int:
    parser = _parser("list", "List the targets.")
    parser.add_argument("--all", action="store_true", help="list every step")
    parser.add_argument("-q", "--quiet", action="store_true", help="names only")
    given = parser.parse_intermixed_args(arguments)
    workspace = Path.cwd()
    rows = [*STAGES.items(), *((f"build:{name}", "") for name in benchmarks.names(workspace))]
    rows += [(f"experiment:{path.stem}", "") for path in sorted(workspace.glob("experiments/*.y*ml"))]
    if given.all or given.words:
        plan = select(workspace, given.words or ["build"], {}).plan
        rows += [(name, "") for name in plan.nodes]
        for error in plan.invalid.values():
            print(error, file=sys.stderr)
    for name, purpose in rows:
        print(name if given.quiet else f"{name:<12}{purpose}".rstrip())
    return 0


def clean(arguments: Sequence[str]) -> int:
    parser = _parser("clean", "Delete what the targets built. Trials, logs and model answers stay.")
    parser.add_argument("-n", "--dry-run", action="store_true", help="only list the paths")
    parser.add_argument("-c", "--clean-dep", action="store_true", help="also clean what the targets need")
    parser.add_argument("-a", "--clean-all", action="store_true", help="clean every benchmark")
    given = parser.parse_intermixed_args(arguments)
    targets, overrides = _split([] if given.clean_all else given.words)
    selection = select(Path.cwd(), targets, overrides)
    plan = selection.plan
    names = plan.closure(selection.steps) if given.clean_dep else list(selection.steps)
    if all(target.startswith(("build", "check", "report")) for target in targets):
        names = [name for name, node in plan.nodes.items() if node.label in selection.labels]
    nodes = [plan.nodes[name] for name in names]
    paths = [name for node in nodes for name in (*node.writes, *node.keeps) if name.startswith("artifacts/")]
    paths += machine.resolve("benchgraph.reports.build:FILES") if selection.report else ()
    for name in paths:
        if (plan.workspace / name).exists():
            print(f"{'would remove' if given.dry_run else 'removed'} {name}")
            if not given.dry_run:
                trees.remove(plan.workspace / name)
    for node in () if given.dry_run else nodes:
        node.state("receipts").unlink(missing_ok=True)
        journal.failure_file(node.artifacts, node.name).unlink(missing_ok=True)
    for error in plan.invalid.values():
        print(error, file=sys.stderr)
    return InputError.exit_code if plan.invalid else 0


def forget(arguments: Sequence[str]) -> int:
    selection = _selection(_parser("forget", "Make the targets' steps stale.").parse_args(arguments).words)
    for name in selection.steps:
        selection.plan.nodes[name].state("receipts").unlink(missing_ok=True)
        print(f"forgot {name}")
    return 0


def _parser(verb: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"benchgraph {verb}", description=description)
    parser.add_argument("words", nargs="*", metavar="TARGET | key=value")
    return parser


def _split(words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    pairs = [re.fullmatch(r"([^:=]+)=(.*)", word, re.DOTALL) for word in words]
    return [word for word, pair in zip(words, pairs, strict=True) if not pair], {p[1]: p[2] for p in pairs if p}


def _selection(words: Sequence[str]) -> Selection:
    selection = select(Path.cwd(), *_split(words))
    for error in selection.plan.invalid.values():
        raise error
    return selection
