"""config.yaml: a problem whose specification grows checkpoint by checkpoint."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from benchgraph.sandbox.model import Isolation, Policy
from benchgraph.specs.benchmark import Benchmark

FILE = "config.yaml"

Group = Literal["Core", "Functionality", "Error", "Regression"]
PassPolicy = Literal[
    "any", "any-case", "all-cases", "all-non-error-cases", "core-cases", "all-core-cases", "any-core-cases"
]


@dataclass(frozen=True)
class Checkpoint:
    order: int
    include_prior_tests: bool
    env: Mapping[str, str]
    timeout: float | None = None
    spec_override: str | None = None


@dataclass(frozen=True)
class Asset:
    path: str
    save_path: str | None = None


@dataclass(frozen=True)
class Marker:
    group: Group


@dataclass(frozen=True)
class Problem:
    name: str
    entry_file: str
    """With its extension, once loaded."""
    checkpoints: Mapping[str, Checkpoint]
    """In order, once loaded."""
    timeout: float
    env: Mapping[str, str]
    test_dependencies: tuple[str, ...]
    static_assets: Mapping[str, Asset]
    markers: Mapping[str, Marker]
    python_version: str
    pass_policy: PassPolicy
    min_pass_rate: float
    code_quality: bool
    execution_policy: Policy
    docker_image: str | None = None

    @property
    def isolation(self) -> Isolation:
        return Isolation(self.execution_policy, self.docker_image)

    @property
    def toolchain(self) -> str:
        return "python" if self.python_version == "3" else f"python{self.python_version}"


def load(benchmark: Benchmark) -> Problem:
    problem = benchmark.load(FILE, "problem", Problem)
    if problem.name != benchmark.name:
        cause = f"the name '{problem.name}' is not the folder's"
        raise benchmark.error(FILE, ("name",), cause, f"Write '{benchmark.name}', or rename the folder.")
    _check_inside(benchmark, ("entry_file",), problem.entry_file)
    orders: dict[int, str] = {}
    for name, checkpoint in problem.checkpoints.items():
        key = ("checkpoints", name)
        if (other := orders.setdefault(checkpoint.order, name)) != name:
            raise benchmark.error(FILE, (*key, "order"), f"{other} has the same order", "Number each checkpoint once.")
        for needed in (f"tests/{tests_of(name)}", *([] if checkpoint.spec_override else [f"{name}.md"])):
            if not (benchmark.folder / needed).is_file():
                raise benchmark.error(FILE, key, f"{name} has no {needed}", "Add the file, or remove the checkpoint.")
    for name, asset in problem.static_assets.items():
        _check_asset(benchmark, name, asset)
    ordered = {name: problem.checkpoints[name] for _, name in sorted(orders.items())}
    entry = problem.entry_file if Path(problem.entry_file).suffix else f"{problem.entry_file}.py"
    return replace(problem, checkpoints=ordered, entry_file=entry)


def tests_of(checkpoint: str) -> str:
    return f"test_{checkpoint}.py"


def reference(folder: Path, checkpoint: str) -> Path | None:
    return next((path for path in (folder / "solutions" / checkpoint, folder / "solution") if path.is_dir()), None)


def _check_asset(benchmark: Benchmark, name: str, asset: Asset) -> None:
    key = ("static_assets", name, "path")
    _check_inside(benchmark, key, asset.path)
    _check_inside(benchmark, (*key[:2], "save_path"), asset.save_path or asset.path)
    if not (benchmark.folder / asset.path).exists():
        raise benchmark.error(FILE, key, f"{asset.path} does not exist", "Give a path relative to this file.")
    if re.fullmatch(r"tests|solutions?(/.*)?", Path(asset.path).as_posix()):
        raise benchmark.error(FILE, key, f"{asset.path} must stay hidden, and solvers get the assets", "Move the data.")


def _check_inside(benchmark: Benchmark, key: tuple[str, ...], path: str) -> None:
    if Path(path).is_absolute() or ".." in Path(path).parts or not Path(path).parts:
        raise benchmark.error(FILE, key, f"{path} is not below the folder", "Give a relative path without `..`.")
