"""DomainEval's files: `domaineval_VERSION/DOMAIN/REPOSITORY.jsonl`, one subject a line."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from benchgraph import records, trees
from benchgraph.errors import InputError
from benchgraph.mining.context import MASK

T = TypeVar("T")

VERSION_FILE = "version.json"
_MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class TestCode:
    test_code: str
    code_start: str = ""
    test_path: str = ""


@dataclass(frozen=True)
class Subject:
    method_name: str
    full_method_name: str
    method_path: str
    method_code: str
    test_code_list: tuple[TestCode, ...]
    instruction: str
    method_code_mask: str
    id: str = ""
    repository: str = ""
    domain: str = ""
    commit: str = ""
    test_ids: tuple[str, ...] = ()
    """Empty for a published subject, which its `test_code_list` grades."""
    definition: str = ""
    """The function's key in its module."""
    has_docstring: bool = True
    empty_body_passes: bool = False
    signs: tuple[str, ...] = ()
    """The signs of tampering that the reference shows."""

    def filled(self, body: str) -> str:
        """The masked code with this body."""

        def block(header: re.Match[str]) -> str:
            return f"{header[0].removesuffix(MASK).rstrip()}\n" + textwrap.indent(body.strip(), header[1] + " " * 4)

        pattern = rf"^([ \t]*)(?:async )?def {re.escape(self.method_name)}\b(?:(?!\bdef ).)*?:\s*{re.escape(MASK)}"
        return re.sub(pattern, block, self.method_code_mask, flags=re.MULTILINE | re.DOTALL)


def read_lines(path: Path, kind: type[T]) -> Iterator[T]:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError("is larger than 1 GiB", "Split it.", path)
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if text := line.decode("utf-8-sig").strip():
                    yield msgspec.json.decode(text, type=kind)
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                raise InputError(
                    str(error), "Each line is one JSON object in DomainEval's format.", path, number
                ) from None


def write_lines(path: Path, rows: Iterable[object]) -> None:
    records.replace(path, b"".join(records.encode(row) + b"\n" for row in rows))


def files(root: Path) -> list[Path]:
    found = [root] if root.is_file() else [root / name for name in trees.files(root) if name.lower().endswith(".jsonl")]
    if not found:
        raise InputError("holds no .jsonl file", "Give a folder in DomainEval's layout, or one of its files.", root)
    return found


def write_layout(folder: Path, rows: Iterable[tuple[Subject, object]]) -> None:
    by_file = defaultdict(list)
    for subject, row in rows:
        by_file[f"{subject.domain}/{subject.repository}.jsonl"].append(row)
    for name, each in by_file.items():
        write_lines(folder / name, each)


def folder_name(evaluator: Path) -> str:
    return f"domaineval_{records.read(evaluator / VERSION_FILE, str)}"


def export(artifacts: Path, out: Path) -> None:
    if not (mined := artifacts / "functions.jsonl").is_file():
        raise InputError(f"{artifacts.name} has no function subjects", "Add `functions: {}` to a mining.yml.")
    subjects = read_lines(mined, Subject)
    write_layout(out / folder_name(artifacts / "packages/evaluator"), ((each, each) for each in subjects))
