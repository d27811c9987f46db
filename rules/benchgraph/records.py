"""Dataclasses as JSON files. Equal records give equal bytes."""

import hashlib
import os
import threading
from pathlib import Path
from typing import TypeVar

import msgspec

from benchgraph.errors import InputError

T = TypeVar("T")


def encode(record: object) -> bytes:
    """One line of JSON."""
    return msgspec.json.encode(record, order="deterministic")


def digest(record: object) -> str:
    return hashlib.sha256(encode(record)).hexdigest()


def write(path: Path, record: object) -> None:
    replace(path, msgspec.json.format(encode(record), indent=1) + b"\n")


def read(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"cannot be read: {error}", "Build it again, or restore the file.", path) from None


def replace(path: Path, content: bytes) -> None:
    """Write a file so that no reader, and no crash, sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        aside.write_bytes(content)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def read_versioned(path: Path, kind: type[T], newest: int) -> T:
    """For what users keep. A file from a later release is refused whole, not read in part."""
    if (version := read(path, dict[str, msgspec.Raw]).get("format_version")) and bytes(version) not in [
        b"%d" % (n + 1) for n in range(newest)
    ]:
        raise InputError(f"has format version {bytes(version).decode()}", "Upgrade benchgraph to open it.", path)
    return read(path, kind)
