"""What a step saw and made when it last ran, and the one place that decides whether it is stale."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from benchgraph import machine, records, trees
from benchgraph.graph.hashes import Hashes
from benchgraph.graph.node import Node


@dataclass(frozen=True)
class Receipt:
    code: str
    settings: str
    inputs: dict[str, str]
    facts: list[tuple[str, str, str]]
    """The probe, its subject and its answer."""
    outputs: dict[str, str]
    keeps: tuple[str, ...]


def read(path: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Receipt)
    except (OSError, ValueError):
        return None


def write(node: Node, receipt: Receipt) -> None:
    records.write(node.state("receipts"), receipt)


def why_stale(node: Node, hashes: Hashes) -> str | None:
    receipt = read(node.state("receipts"))
    if receipt is None:
        return "it has not been built"
    if receipt.settings != node.settings.decode():
        return _difference("", msgspec.json.decode(receipt.settings), msgspec.json.decode(node.settings))
    if receipt.code != node.code:
        return "the code that builds it changed"
    for name in node.reads:
        if hashes.of(name) != receipt.inputs.get(name):
            return f"the input {name} changed"
    if subject := changed_fact(receipt.facts):
        return f"{subject} changed on this machine"
    for name in node.writes:
        if (found := hashes.of(name)) != receipt.outputs.get(name):
            return f"the output {name} was {'deleted' if found == 'absent' else 'edited'}"
    for name in receipt.keeps:
        if not (node.workspace / name).exists():
            return f"the output {name} was deleted"
    return None


def discard(workspace: Path, receipt_file: Path, spare: frozenset[str] = frozenset()) -> None:
    """Delete a receipt and what it says its step made, as long as that lies in the step's own benchmark."""
    receipt = read(receipt_file)
    for name in {*receipt.outputs, *receipt.keeps} - spare if receipt else ():
        if (workspace / name).parent.resolve().is_relative_to(receipt_file.parents[2].resolve()) and ".." not in name:
            trees.remove(workspace / name)
    receipt_file.unlink(missing_ok=True)


def changed_fact(facts: list[tuple[str, str, str]]) -> str | None:
    return next((subject for probe, subject, answer in facts if machine.resolve(probe)(subject) != answer), None)


def _difference(key: str, old: Any, new: Any) -> str:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            if old.get(name) != new.get(name):
                return _difference(f"{key}.{name}".lstrip("."), old.get(name), new.get(name))
    before, after = (records.encode(value).decode()[:60] for value in (old, new))
    return f"the setting {key} changed from {before} to {after}"
