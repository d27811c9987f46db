"""A step: one call of a plain function, with the paths that it reads and owns marked among its arguments.

    step("gold:jq", build_gold, recipe, source=reads(folder / "source"), out=writes(folder / "gold"))

Marks may sit inside tuples, lists, dicts and dataclasses. Every other argument is configuration: a change to it
makes the step stale; an unmarked path is only a name. A step runs after the owners of the paths that it reads.
The function gets ordinary paths, reports through `logging`, and fails by raising a `BenchgraphError`.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path, PosixPath
from typing import Any, ParamSpec

P = ParamSpec("P")


class Reads(PosixPath):
    """A file or folder whose content is an input. It may be absent."""


class Writes(PosixPath):
    """A file or folder that the step creates. The function gets a path aside that does not exist yet (its parent
    does), moved into place on success. It may leave it absent. Equal inputs must give equal bytes."""


class Keeps(PosixPath):
    """An owned path that is written in place, survives a failure and is not compared: timings, a failed check's
    report, a cache of the step's own."""


def reads(path: Path) -> Path:
    return Reads(path)


def writes(path: Path) -> Path:
    return Writes(path)


def keeps(path: Path) -> Path:
    return Keeps(path)


@dataclass(frozen=True)
class Step:
    name: str
    """`STAGE:BENCHMARK` or `STAGE:BENCHMARK:PART`. The target `STAGE:BENCHMARK` runs all its parts."""
    function: str
    arguments: dict[str, object]

    @property
    def stage(self) -> str:
        return self.name.partition(":")[0]


def step(name: str, function: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> Step:
    named = dict(zip(function.__code__.co_varnames, args, strict=False))
    return Step(name, f"{function.__module__}:{function.__qualname__}", named | kwargs)


def replace_paths(value: Any, change: Callable[[Path], Path]) -> Any:
    """A copy of a step's arguments with every path changed."""
    if isinstance(value, Path):
        return change(value)
    if isinstance(value, tuple | list):
        return type(value)(replace_paths(item, change) for item in value)
    if isinstance(value, dict):
        return {key: replace_paths(item, change) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: replace_paths(getattr(value, f.name), change) for f in fields(value)})
    return value
