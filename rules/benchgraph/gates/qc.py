"""The queue of things that a person should look at."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from benchgraph import records
from benchgraph.gates.rejection import Rejection
from benchgraph.reports import tables
from benchgraph.specs.review import Decision

_ADVICE = {
    "crash": ("high", "Gold has a bug here. Report it upstream; the case stays out."),
    "hang": ("medium", "Check whether gold should end. The case stays out."),
    "determinism": ("medium", "Pin what varies with runtime_env, or deny the flag. The case stays out."),
    "leak": ("medium", "The source gives this answer away. The case stays out."),
    "dummy": ("low", "No action is needed."),
    "balance": ("low", "No action is needed."),
    "review": ("low", "Remove the decision from review.yml to bring the case back."),
}
_ORDER = ("high", "medium", "low")


@dataclass(frozen=True)
class Item:
    test_id: str
    queue: str
    severity: str
    reason: str
    file_path: str
    recommendation: str
    iteration: int | None
    command: str = ""


def of_rejection(rejection: Rejection, iteration: int) -> Item:
    severity, advice = _ADVICE[rejection.gate]
    path = f"search/candidates_{iteration}.json"
    return Item(
        rejection.test_id, rejection.gate, severity, rejection.reason, path, advice, iteration, rejection.command
    )


def write(items: Iterable[Item], decisions: Mapping[str, Decision], outs: Sequence[Path]) -> int:
    """As JSON, Markdown and CSV. An item with a decision leaves the queue, unless the decision is what put it there."""
    waiting = (item for item in items if item.test_id not in decisions or item.queue == "review")
    queue = sorted(waiting, key=lambda item: (_ORDER.index(item.severity), item.queue, item.test_id))
    headers, rows = [field.name for field in fields(Item)], [astuple(item) for item in queue]
    records.write(outs[0], {"items": queue})
    outs[1].write_text(f"# QC queue\n\n{tables.markdown(headers, rows)}", encoding="utf-8")
    outs[2].write_bytes(tables.as_csv(headers, rows))
    return len(queue)
