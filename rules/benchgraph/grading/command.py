"""`benchgraph grade`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from benchgraph import records
from benchgraph.cases.render import visible
from benchgraph.errors import InfrastructureError
from benchgraph.grading import api, junit
from benchgraph.grading.result import Result
from benchgraph.grading.summary import Summary, summarize
from benchgraph.reports.tables import percent

_SHOWN = 5


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "benchgraph grade", description="Build a submission in the sandbox and run the hidden tests."
    )
    parser.add_argument("benchmark", help="NAME, NAME/INSTANCE, or an evaluator package's folder")
    parser.add_argument("submission", help="a folder or archive; or dst or reference, for the benchmark's own")
    parser.add_argument("--checkpoint", help="the checkpoint to grade (default: the last)")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--min-pass-rate", type=_rate, metavar="R", help="exit with 1 below this rate, from 0 to 1")
    parser.add_argument("--output", type=Path, metavar="FILE", help="also write every test's outcome there, as JSON")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write them there as JUnit XML")
    given = parser.parse_args(arguments)
    label = given.benchmark.partition("/")[0]
    by_name = (
        not Path(given.benchmark, "manifest.json").is_file()
        and not Path(given.benchmark).is_absolute()
        and label not in (".", "..", "artifacts")
    )
    if by_name:
        from benchgraph.graph.commands import built

        built(Path.cwd(), label)
    evaluator, instance = api.locate(given.benchmark)
    folder = Path("dataset", label.partition("@")[0])
    own = {"dst": folder / "workspace/dst", "reference": folder / "reference"} if by_name else {}
    task = api.choose(evaluator, given.checkpoint or instance)
    if task.kind == "checkpoints":
        own = {"reference": evaluator.root / "solutions" / task.instance}
    submission = Path(given.submission)
    if not submission.exists():
        submission = own.get(given.submission.rstrip("/"), submission)
    result = api.grade_task(evaluator, task, submission, reference=api.is_reference(evaluator, submission))
    summary = summarize(result)
    if given.output:
        records.write(given.output, result)
    if given.junit:
        records.replace(given.junit, junit.xml(result))
    print(msgspec.json.format(msgspec.json.encode(summary)).decode() if given.json else visible(_text(result, summary)))
    if summary.test_pass_rate is None:
        print("error: the submission has no score", file=sys.stderr)
        return InfrastructureError.exit_code
    return int(summary.test_pass_rate < (given.min_pass_rate or 0))


def _rate(text: str) -> float:
    if not 0 <= (rate := float(text)) <= 1:
        raise argparse.ArgumentTypeError("give a rate from 0 to 1")
    return rate


def _text(result: Result, summary: Summary) -> str:
    failed = sorted(
        (o for o in result.outcomes if o.verdict not in ("passed", "missing")), key=lambda outcome: not outcome.scored
    )
    lines = []
    for outcome in failed[:_SHOWN]:
        lines += [f"{outcome.verdict.upper()} {outcome.test_id}: {outcome.reason}", outcome.output]
        lines += [f"To reproduce: {outcome.reproduce}" * bool(outcome.reproduce), ""]
    lines += [f"{len(failed) - _SHOWN} more did not pass; --output FILE has them all.\n"] * (len(failed) > _SHOWN)
    lines += [result.detail + "\n"] * bool(result.detail)
    score = (
        f"{summary.tests_passed} of {summary.total_tests} passed ({percent(summary.test_pass_rate)})"
        if summary.test_pass_rate is not None
        else "no score"
    )
    lines.append(f"{result.task.address}: {result.status.replace('_', ' ')}, {score}")
    if result.status == "graded":
        lines += [
            f"  {name}: {summary.pass_counts[name]} of {total}"
            for name, total in summary.total_counts.items()
            if len(summary.total_counts) > 1
        ]
        lines += [f"  from {name}: {each.passed} of {each.total}" for name, each in summary.by_provenance.items()]
        lines += [
            f"  {name.replace('_', ' ')}: {value:.3g}"
            for name, value in {"reward": summary.reward, **summary.metrics}.items()
        ]
    return "\n".join(lines)
