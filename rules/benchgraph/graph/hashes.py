"""Content hashes of files and folders, remembered by size, mtime, ctime and inode."""

import contextlib
import hashlib
import os
import stat
import threading
import time
from pathlib import Path

import msgspec

from benchgraph import records, trees
from benchgraph.specs.benchmark import STATE

HASHES = f"{STATE}/hashes.json"

_SETTLED_NS = 2_000_000_000
"""A file changed more lately than this could change again within one tick of its file system's clock."""


def stamp(path: str) -> tuple[str, bool]:
    """What changes whenever a path is written to, and whether it has been still for long enough to rely on that."""
    started = time.time_ns()
    try:
        top = os.stat(path)  # noqa: PTH116
        found: list[tuple[str, os.stat_result | None]] = [("", top)]
        if stat.S_ISDIR(top.st_mode):
            found = [
                (n, None if e.is_dir(follow_symlinks=False) else e.stat(follow_symlinks=False))
                for n, e in trees.walk(path)
            ]
    except (FileNotFoundError, NotADirectoryError):
        return "absent", False
    facts = [(n, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) if s else (n, 0, 0, 0, 0) for n, s in found]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32], all(fact[3] < started - _SETTLED_NS for fact in facts)


class Hashes:
    """The cache of one benchmark. A corrupt or lost cache is only a miss."""

    def __init__(self, workspace: Path, file: Path) -> None:
        self._workspace, self._file = workspace, file
        self._known: dict[str, tuple[str, str]] = {}
        self._seen: dict[str, str] = {}
        self._saving = threading.Lock()
        self._changed = False
        with contextlib.suppress(OSError, ValueError):
            self._known = msgspec.json.decode(file.read_bytes(), type=dict[str, tuple[str, str]])

    def of(self, name: str) -> str:
        """The hash of a path as it was when last looked at."""
        if (seen := self._seen.get(name)) is None:
            seen = self._seen[name] = self._look(name)
        return seen

    def look_again(self) -> None:
        self._seen = {}

    def stamp(self, name: str) -> tuple[str, bool]:
        return stamp(name if name.startswith("/") else f"{self._workspace}/{name}")

    def _look(self, name: str) -> str:
        current, settled = self.stamp(name)
        known = self._known.get(name)
        if known and known[0] == current:
            return known[1]
        try:
            digest = trees.digest(self._workspace / name)
        except FileNotFoundError:
            return "changing"
        if settled:
            self._known[name], self._changed = (current, digest), True
        return digest

    def save(self) -> None:
        with self._saving, contextlib.suppress(OSError):
            if self._changed:
                self._changed = False
                records.replace(self._file, records.encode(dict(self._known)))
