"""`task_spec.yaml` and the efficiency manifest."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from benchgraph import records
from benchgraph.cases.case import Invocation
from benchgraph.generation.subject import Rules
from benchgraph.languages.model import Program
from benchgraph.specs.origin import Origin


def write(
    task_id: str,
    origin: Origin,
    notes: Sequence[str],
    gold: Path,
    rules: Rules,
    timed: Sequence[tuple[str, ...]],
    out: Path,
    efficiency: Path,
) -> None:
    launch = Program.open(gold).launch
    spec = {
        "task_id": task_id,
        "repo_url": origin.git or origin.url,
        "commit_sha": origin.commit,
        "language": launch.language,
        "build_system": launch.build_system,
        "primary_binary": launch.name,
        "executable": "gold/executable",
        "notes": notes,
    }
    out.write_bytes(msgspec.yaml.encode(spec))
    records.write(
        efficiency, {"commands": [rules.complete(Invocation(args)) for args in timed], "multiplier_range": (0.75, 1.25)}
    )
