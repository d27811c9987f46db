"""A variant shares the steps that its overrides do not affect: it copies what the plain build made."""

from collections.abc import Sequence
from pathlib import Path

from benchgraph import trees
from benchgraph.graph.node import Node
from benchgraph.graph.step import reads, step, writes


def share(originals: Sequence[Path], copies: Sequence[Path]) -> None:
    for original, copy in zip(originals, copies, strict=True):
        if original.exists():
            trees.copy(original, copy, bytecode=True)


def shared(node: Node, plain: Node) -> Node | None:
    """The step that copies, if `node` differs from `plain` in nothing but its folder."""
    ours, theirs = (f'"artifacts/{each.label}/'.encode() for each in (node, plain))
    if node.step.function != plain.step.function or node.settings.replace(ours, theirs) != plain.settings:
        return None
    originals = [reads(node.workspace / name) for name in (*plain.writes, *plain.keeps)]
    copies = [writes(node.workspace / name) for name in (*node.writes, *node.keeps)]
    return Node.of(step(node.name, share, originals, copies), node.workspace)
