"""The arcs that one run took, read from GCC's counter files without starting gcov.

GCC counts only the arcs off a spanning tree of each function. The notes file gives the graph, and the other arcs
follow from the rule that what enters a block leaves it.
"""

import os
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

from benchgraph.languages.model import COSTLY, MAX_COUNT

_FUNCTION, _ARCS, _LINES = 0x01000000, 0x01430000, 0x01450000
_ON_TREE, _FAKE = 1, 2
_REMEMBERED = 50_000


class _Graph(NamedTuple):
    first_feature: int
    counted: int
    derived: list[tuple[list[int], list[int]]]
    """For each arc after the counted ones: the earlier arcs to add, and to subtract."""


class Reader:
    def __init__(self, notes: Mapping[str, bytes], counts: Callable[[str], bool]) -> None:
        self._graphs: dict[str, dict[bytes, _Graph]] = {}
        self._known: dict[bytes, list[int]] = {}
        for name, content in notes.items():
            with suppress(struct.error, ValueError):
                graphs = {
                    key: _solve(arcs, (zlib.crc32(paths[0].encode(errors="replace") + key[4:]) << 18))
                    for key, paths, arcs in _functions(content)
                    if any(map(counts, set(paths)))
                }
                if graphs:
                    self._graphs[name.removesuffix("gcno") + "gcda"] = graphs

    def features(self, collected: Mapping[str, bytes]) -> frozenset[int]:
        found: list[int] = []
        if len(self._known) > _REMEMBERED:
            self._known = {}
        known = self._known
        for name, content in collected.items():
            if graphs := self._graphs.get(name):
                # A function's record is its key, then the tag and size of its counters; they are left out if all zero.
                for piece in content.split(struct.pack("<2I", _FUNCTION, 12 // _unit(content))):
                    if len(piece) > 24:
                        if (features := known.get(piece)) is None:
                            features = known[piece] = _taken(graphs.get(piece[:12]), piece)
                        found += features
        return frozenset(found)


def _unit(content: bytes) -> int:
    """Sizes are in bytes from GCC 12 on, and in words before."""
    return 1 if content[4:8][::-1] >= b"B2" else 4


def _taken(graph: _Graph | None, piece: bytes) -> list[int]:
    if graph is None or len(piece) < 20 + 8 * graph.counted:
        return []
    counts = list(struct.unpack_from(f"<{graph.counted}q", piece, 20))
    at = counts.__getitem__
    for plus, minus in graph.derived:
        counts.append(sum(map(at, plus)) - sum(map(at, minus)) if minus else sum(map(at, plus)))
    if max(counts, default=0) >= MAX_COUNT:
        return [COSTLY]
    first = graph.first_feature
    return [first + (i << 2) + (n if 0 < (n := counts[i]) < 3 else 3) for i in compress(range(len(counts)), counts)]


def _functions(content: bytes) -> Iterator[tuple[bytes, list[str], list[tuple[int, int, int]]]]:
    unit = _unit(content)

    def text(at: int) -> tuple[str, int]:
        end = at + 4 + struct.unpack_from("<I", content, at)[0] * unit
        return content[at + 4 : end].rstrip(b"\0").decode(errors="replace"), end

    folder, at = text(16 if unit == 1 else 12)
    at += 4
    current: tuple[bytes, list[str], list[tuple[int, int, int]]] | None = None
    while at + 8 <= len(content):
        tag, size = struct.unpack_from("<2I", content, at)
        at += 8
        if tag == _FUNCTION:
            if current:
                yield current
            path = text(text(at + 12)[1] + 4)[0]
            current = (content[at : at + 12], [os.path.join(folder, path)], [])  # noqa: PTH118
        elif tag == _LINES and current:
            # Generated code can hold lines of a file that a person wrote, such as a grammar's actions.
            current[1].append(os.path.join(folder, text(at + 8)[0]))  # noqa: PTH118
        elif tag == _ARCS and current:
            source, *rest = struct.unpack_from(f"<{size * unit // 4}I", content, at)
            current[2].extend((source, to, flags) for to, flags in zip(rest[::2], rest[1::2], strict=False))
        at += size * unit
    if current:
        yield current


def _solve(arcs: list[tuple[int, int, int]], first_feature: int) -> _Graph:
    arcs = [*arcs, (1, 0, _ON_TREE | _FAKE)]  # Every call that enters also leaves.
    place = {arc: at for at, arc in enumerate(i for i, (_, _, flags) in enumerate(arcs) if not flags & _ON_TREE)}
    counted = len(place)
    entering: dict[int, list[int]] = {block: [] for arc in arcs for block in arc[:2]}
    leaving: dict[int, list[int]] = {block: [] for block in entering}
    for index, (source, to, _) in enumerate(arcs):
        leaving[source].append(index)
        entering[to].append(index)
    unknown = {block: {arc for arc in entering[block] + leaving[block] if arc not in place} for block in entering}
    waiting, derived = sorted(unknown), list[tuple[list[int], list[int]]]()
    while waiting:
        if len(unknown[block := waiting.pop()]) == 1:
            arc = unknown[block].pop()
            same, other = (
                (entering[block], leaving[block]) if arcs[arc][1] == block else (leaving[block], entering[block])
            )
            plus, minus = ([place[a] for a in side if a != arc and place[a] >= 0] for side in (other, same))
            if len(plus) == 1 and not minus:
                place[arc] = plus[0]  # A straight line says nothing new.
            elif arcs[arc][2] & _FAKE and arcs[arc][0] != 1 and sorted(plus) == sorted(minus):
                place[arc] = -1
            else:
                place[arc] = counted + len(derived)
                derived.append((plus, minus))
            for end in arcs[arc][:2]:
                unknown[end].discard(arc)
                waiting.append(end)
    return _Graph(first_feature, counted, derived)
