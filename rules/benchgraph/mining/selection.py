"""The report of a filter: what was kept, and why the rest was not."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchgraph import records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    kept: int
    rejected_by_reason: dict[str, int]
    rejected: dict[str, str]
    flagged: tuple[str, ...] = ()


def report(path: Path, what: str, kept: int, rejected: Mapping[str, str], flagged: tuple[str, ...] = ()) -> None:
    reasons = dict(Counter(reason.partition(":")[0] for reason in rejected.values()).most_common())
    records.write(path, Selection(kept, reasons, dict(rejected), flagged))
    log.info("%d %s; left out: %s", kept, what, ", ".join(f"{n} ({why})" for why, n in reasons.items()) or "none")
