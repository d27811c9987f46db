"""A folder of `dataset/`, with the overrides that make it a variant."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from benchgraph import records
from benchgraph.errors import InputError, suggestion
from benchgraph.specs import loading

T = TypeVar("T")

STATE = ".state"
_VARIANT = f"{STATE}/variant.json"


@dataclass(frozen=True)
class Benchmark:
    workspace: Path
    name: str
    overrides: Mapping[str, str] = field(default_factory=dict)
    known_keys: set[str] = field(default_factory=set, compare=False)
    """The top-level keys of the files loaded so far, gathered only for a variant."""

    @cached_property
    def label(self) -> str:
        """`NAME`, or `NAME@HASH` for a variant."""
        return f"{self.name}@{records.digest(self.overrides)[:8]}" if self.overrides else self.name

    @cached_property
    def folder(self) -> Path:
        return self.workspace / "dataset" / self.name

    @cached_property
    def artifacts(self) -> Path:
        return self.workspace / "artifacts" / self.label

    def step_name(self, stage: str, part: object = "") -> str:
        return f"{stage}:{self.label}:{part}".removesuffix(":")

    def file(self, filename: str) -> Path | None:
        return loading.find(self.folder, filename)

    def load(self, filename: str, schema: str, kind: type[T]) -> T:
        keys = loading.fields(schema) if self.overrides else []
        self.known_keys.update(keys)
        overrides = {key: text for key, text in self.overrides.items() if key.partition(".")[0] in keys}
        memo = self.workspace / "artifacts" / self.name / STATE / "specs" / f"{self.label}.{filename}"
        return loading.load(self.file(filename) or self.folder / filename, schema, kind, overrides, memo)

    def error(self, filename: str, key: tuple[str | int, ...], cause: str, remedy: str) -> InputError:
        return loading.error(self.file(filename) or self.folder / filename, key, cause, remedy)

    def register(self) -> None:
        """Once its files are loaded, check a variant's keys and remember it, so that its label is enough later."""
        for key, text in self.overrides.items():
            if (top := key.partition(".")[0]) not in self.known_keys:
                remedy = suggestion(top, sorted(self.known_keys))
                raise InputError(f"{self.name} has no field '{top}'", remedy, f"{key}={text}")
        if self.overrides:
            records.write(self.artifacts / _VARIANT, self.overrides)


def names(workspace: Path) -> list[str]:
    dataset = workspace / "dataset"
    if not dataset.is_dir():
        remedy = "Run this in a workspace, or make one: benchgraph init PATH_TO_SOURCE"
        raise InputError(f"{workspace} has no dataset/ folder", remedy)
    return sorted(entry.name for entry in dataset.iterdir() if entry.is_dir() and entry.name[0] not in "._")


def named(workspace: Path, label: str, overrides: Mapping[str, str] = {}) -> Benchmark:
    """The benchmark or variant that a user typed."""
    name, at, _ = label.partition("@")
    if not (re.fullmatch(r"[^./:][^/:]*", name) and (workspace / "dataset" / name).is_dir()):
        remedy = suggestion(name, names(workspace)) or "Add one: benchgraph init PATH_TO_SOURCE"
        raise InputError(f"dataset/ has no benchmark '{name}'", remedy)
    if not at:
        return Benchmark(workspace, name, overrides)
    stored = workspace / "artifacts" / label / _VARIANT
    if not stored.is_file():
        raise InputError(f"there is no variant '{label}'", f"Make one: build:{name} key=value")
    return Benchmark(workspace, name, records.read(stored, dict[str, str]) | dict(overrides))
