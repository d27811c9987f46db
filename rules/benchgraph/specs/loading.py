"""A user's file as a dataclass. Checked files are remembered, since loading the checker outweighs a no-op build."""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import msgspec

from benchgraph import records
from benchgraph.errors import InputError

T = TypeVar("T")

MAX_BYTES = 1 << 20
SUFFIXES = (".yml", ".yaml", ".json")


def find(folder: Path, filename: str) -> Path | None:
    """A file by its usual name, with any of the suffixes and in any letter case."""
    stem = filename.rpartition(".")[0]
    wanted = {(stem + suffix).casefold() for suffix in SUFFIXES}
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    found = sorted(name for name in names if name.casefold() in wanted)
    if len(found) > 1:
        raise InputError(f"both {found[0]} and {found[1]} are here", "Keep one of them.", shown(folder))
    return folder / found[0] if found else None


def load(path: Path, schema: str, kind: type[T], overrides: Mapping[str, str] = {}, memo: Path | None = None) -> T:
    """Check a file against `schemas/SCHEMA.schema.json`. `memo` is a file in which to remember the outcome."""
    content = _read(path)
    key = hashlib.sha256(records.encode((_checker(), schema, overrides)) + content).hexdigest().encode()
    if memo:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            if (remembered := memo.read_bytes()).startswith(key):
                return msgspec.json.decode(remembered[len(key) :], type=kind)
    from benchgraph.specs.checking import check

    data = check(content, shown(path), schema, overrides)
    try:
        spec = msgspec.convert(data, kind)
    except msgspec.ValidationError as fault:
        raise InputError(str(fault), "Change the value.", shown(path)) from None
    if memo:
        with contextlib.suppress(OSError):
            records.replace(memo, key + msgspec.json.encode(data))
    return spec


def error(path: Path, key: tuple[str | int, ...], cause: str, remedy: str) -> InputError:
    """An error at a key's line, for a fault that no schema can express."""
    from benchgraph.specs.documents import parse

    return InputError(cause, remedy, shown(path), parse(_read(path), path).line(key))


def fields(schema: str) -> list[str]:
    return list(json.loads((_schemas() / f"{schema}.schema.json").read_bytes())["properties"])


def shown(path: Path) -> Path:
    """A path as a message gives it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as fault:
        raise InputError(f"cannot be read: {fault.strerror}", "Check the path and its mode.", shown(path)) from None
    if len(content) > MAX_BYTES:
        raise InputError("is larger than 1 MiB", "Move long text into files of its own.", shown(path))
    return content


def _schemas() -> Path:
    return Path(import_module("benchgraph.schemas").__path__[0])


@cache
def _checker() -> str:
    parts = (
        *sorted(_schemas().glob("*.json")),
        *(Path(__file__).with_name(f"{n}.py") for n in ("checking", "documents")),
    )
    return hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()
