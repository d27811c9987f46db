"""Tables in which every cell stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

Rows = Iterable[Sequence[object]]


def percent(rate: float | None) -> str:
    """Only a whole score is shown as 100%."""
    return "" if rate is None else f"{min(rate, 0.999) if rate < 1 else rate:.1%}"


def escaped(text: object) -> str:
    """For Markdown."""
    plain = re.sub(r"[\x00-\x1f\x7f]+", " ", "" if text is None else str(text))
    return re.sub(r"[\\`*\[\]<>|&]|(?<!\w)_|_(?!\w)", r"\\\g<0>", plain)


def markdown(headers: Sequence[str], rows: Rows) -> str:
    lines = (headers, ["---"] * len(headers), *([escaped(cell) for cell in row] for row in rows))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def as_csv(headers: Sequence[str], rows: Rows) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    out = io.StringIO()
    safe = (
        [f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell for cell in row]
        for row in rows
    )
    csv.writer(out).writerows((headers, *safe))
    return out.getvalue().encode(errors="backslashreplace")
