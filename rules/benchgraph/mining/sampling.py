"""`benchgraph sample`: a seeded sample of mined tasks, in which each repository keeps its share."""

import argparse
import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchgraph import records
from benchgraph.errors import InputError, suggestion
from benchgraph.mining import domaineval, instances
from benchgraph.mining.domaineval import Subject
from benchgraph.mining.instances import Instance
from benchgraph.specs import benchmark as benchmarks

TYPES = ("caller", "callee", "function")


@dataclass(frozen=True)
class Item:
    benchmark: str
    type: str
    id: str
    record: Instance | Subject | None = None


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="benchgraph sample", description="Draw a weighted sample of mined tasks.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="built benchmarks (default: all)")
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument(
        "-n", "--size", type=int, help="how many, split evenly between caller and callee, or else of functions"
    )
    size.add_argument("--split", metavar="TYPE=N,...", help="how many of each type, such as caller=150,callee=150")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "-o", "--out", type=Path, help="a new .json or .csv file for the records (default: print addresses)"
    )
    given = parser.parse_args(arguments)
    items = list(_items(given.names))
    if not items:
        raise InputError("there are no mined tasks to sample", "Build a benchmark that has a mining.yml.")
    chosen = draw(items, _quotas(given.size, given.split, {item.type for item in items}), given.seed)
    if given.out:
        _write(given.out, chosen)
        print(f"Wrote {len(chosen)} tasks to {given.out}")
    else:
        print("\n".join(f"{item.benchmark}/{item.id}" for item in chosen))
    return 0


def draw(items: Sequence[Item], quotas: Mapping[str, int], seed: int) -> list[Item]:
    """The order of the items does not matter."""
    chosen = []
    for kind, wanted in quotas.items():
        groups = defaultdict(list)
        for item in sorted(items, key=lambda item: records.digest((seed, item.benchmark, item.id))):
            if item.type == kind:
                groups[item.benchmark].append(item)
        if wanted > (have := sum(map(len, groups.values()))):
            raise InputError(
                f"there are {have} {kind} tasks, not {wanted}", "Ask for fewer, or mine more repositories."
            )
        shares = _shares({name: len(group) for name, group in groups.items()}, wanted)
        chosen += [item for name, group in groups.items() for item in group[: shares[name]]]
    return sorted(chosen, key=lambda item: (item.benchmark, item.id))


def _shares(sizes: Mapping[str, int], wanted: int) -> Counter[str]:
    """In proportion (Sainte-Laguë), after one for each repository."""
    claims = ((seat > 0, -size / (2 * seat + 1), name) for name, size in sizes.items() for seat in range(size))
    return Counter(name for _, _, name in heapq.nsmallest(wanted, claims))


def _quotas(size: int | None, split: str | None, present: set[str]) -> dict[str, int]:
    if split is None:
        if not size or size < 0:
            raise InputError("the size must be at least 1", "Give the number of tasks.")
        kinds = [kind for kind in TYPES[:2] if kind in present] or ["function"]
        return {kind: (size + at) // len(kinds) for at, kind in enumerate(kinds)}
    quotas = {}
    for part in split.split(","):
        if not (found := re.fullmatch(r"\s*(\w+)\s*=\s*(\d{1,9})\s*", part.lower())):
            raise InputError(f"'{part}' is not TYPE=N", "Write, for one, caller=150,callee=150.")
        if found[1] not in TYPES:
            raise InputError(f"there is no type '{found[1]}'", suggestion(found[1], TYPES))
        quotas[found[1]] = int(found[2])
    return quotas


def _items(names: Sequence[str]) -> Iterator[Item]:
    for label in dict.fromkeys(names or benchmarks.names(Path.cwd())):
        folder = benchmarks.named(Path.cwd(), label).artifacts
        stale, functions = folder / "out_of_sync.json", folder / "functions.jsonl"
        if names and not (stale.exists() or functions.exists()):
            raise InputError(f"{label} has no mined tasks", f"Run build:{label}.")
        for instance in records.read(stale, list[Instance]) if stale.exists() else ():
            yield Item(label, instance.instance_type, instance.instance_id, instance)
        for subject in domaineval.read_lines(functions, Subject) if functions.exists() else ():
            yield Item(label, "function", subject.id, subject)


def _write(path: Path, chosen: Sequence[Item]) -> None:
    stale = [item.record for item in chosen if isinstance(item.record, Instance)]
    if path.exists():
        raise InputError("already exists", "Name a new file.", path)
    if path.suffix.lower() != ".csv":
        records.write(
            path, [{"task": f"{item.benchmark}/{item.id}", **msgspec.to_builtins(item.record)} for item in chosen]
        )
    elif len(stale) == len(chosen):
        instances.write_csv(path, stale)
    else:
        raise InputError(
            "a CSV file holds only out-of-sync instances", "Write function subjects to a .json file.", path
        )
