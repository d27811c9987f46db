"""Running one step: take its lock, build aside, check that the inputs did not move, rename, write the receipt."""

import logging
import time
from pathlib import Path

from benchgraph import machine, trees
from benchgraph.errors import InfrastructureError, as_error
from benchgraph.graph import journal, receipts
from benchgraph.graph.hashes import HASHES, Hashes
from benchgraph.graph.node import Node
from benchgraph.graph.step import Writes, replace_paths

_ATTEMPTS = 3

log = logging.getLogger(__name__)


def hashes_of(node: Node) -> Hashes:
    return Hashes(node.workspace, node.artifacts / HASHES)


def execute(node: Node, always: bool) -> bool:
    """False if another process did the work while this one waited."""
    try:
        with machine.locked(node.state("locks")):
            hashes = hashes_of(node)
            reason = "it was asked for with -a" if always else receipts.why_stale(node, hashes)
            if reason:
                with journal.step_log(node.artifacts, node.name):
                    _run(node, hashes, reason)
            return bool(reason)
    except Exception as fault:
        error = as_error(fault, node.artifacts / "logs" / "internal_error.log")
        journal.record_failure(node.artifacts, node.name, error)
        raise error from None


def _run(node: Node, hashes: Hashes, reason: str) -> None:
    started, aside = time.monotonic(), node.state("aside")
    log.debug("Running because %s.", reason)
    try:
        for _ in range(_ATTEMPTS):
            hashes.look_again()
            stamps = [hashes.stamp(name)[0] for name in node.reads]
            inputs = {name: hashes.of(name) for name in node.reads}
            receipts.discard(node.workspace, node.state("receipts"), frozenset((*node.writes, *node.keeps)))
            facts = _call(node, aside)
            if stamps == [hashes.stamp(name)[0] for name in node.reads]:
                break
            log.warning("An input changed during the run, so it starts again.")
        else:
            raise InfrastructureError("the inputs keep changing", "Run it again once the edits are saved.")
        outputs = {name: _install(node, hashes, aside, name) for name in node.writes}
    except Exception:
        # An output from an earlier run would pass for the result of this one.
        for name in node.writes:
            if name.startswith("artifacts/"):
                trees.remove(node.workspace / name)
        raise
    finally:
        trees.remove(aside)
    kept = tuple(name for name in node.keeps if (node.workspace / name).exists())
    receipt = receipts.Receipt(node.code, node.settings.decode(), inputs, facts, outputs, kept)
    receipts.write(node, receipt)
    journal.failure_file(node.artifacts, node.name).unlink(missing_ok=True)
    kind = "step_shared" if node.step.function.endswith("variants:share") else "step_finished"
    journal.event(node.artifacts, kind, node.name, reason=reason, seconds=round(time.monotonic() - started, 3))
    hashes.save()


def _call(node: Node, aside: Path) -> list[tuple[str, str, str]]:
    def actual(path: Path) -> Path:
        return aside / "new" / path.relative_to(node.workspace) if isinstance(path, Writes) else Path(path)

    trees.remove(aside)
    for path in (*(aside / "new" / name for name in node.writes), *(node.workspace / name for name in node.keeps)):
        path.parent.mkdir(parents=True, exist_ok=True)
    with machine.observing() as facts:
        machine.resolve(node.step.function)(**replace_paths(node.step.arguments, actual))
    return sorted((*key, answer) for key, answer in facts.items())


def _install(node: Node, hashes: Hashes, aside: Path, name: str) -> str:
    """An output with the same bytes stays as it is, so that a step which is reading it is not disturbed."""
    new, final = aside / "new" / name, node.workspace / name
    digest = trees.digest(new)
    if digest != hashes.of(name):
        if final.is_dir() or final.is_symlink() or (final.exists() and not new.is_file()):
            final.rename(aside / "old")
        if new.exists():
            final.parent.mkdir(parents=True, exist_ok=True)
            new.replace(final)
        trees.remove(aside / "old")
    return digest
