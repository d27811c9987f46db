"""Cases and candidates as JSON files. Each record has a line of its own, so a file of any length streams."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from benchgraph import records
from benchgraph.cases.case import Candidate, Case, Expected, Fairness, Invocation, Provenance
from benchgraph.errors import InputError

T = TypeVar("T")

_CLOSING = b"]}\n"


@dataclass(frozen=True)
class Binary:
    """Bytes that are not UTF-8."""

    base64: bytes


Text = str | Binary


@dataclass(frozen=True)
class StoredExpected:
    exact: Text | None
    contains: tuple[Text, ...]
    regex: tuple[str, ...]


@dataclass(frozen=True)
class StoredCase:
    test_id: str
    task_id: str
    args: tuple[str, ...]
    stdin: Text
    env: dict[str, str]
    fixture_files: dict[str, Text]
    expected_exit_code: int
    expected_stdout: StoredExpected
    expected_stderr: StoredExpected
    expected_files: dict[str, Text]
    timeout_seconds: float
    behavior_category: str
    source: str
    source_path: str
    provenance: Provenance
    fairness: Fairness
    wording_documented: bool


@dataclass(frozen=True)
class StoredSuite:
    """The shape of `suite.json` and `test_cases_iteration_N.json`."""

    cases: tuple[StoredCase, ...]


@dataclass(frozen=True)
class StoredCandidate:
    args: tuple[str, ...]
    stdin: Text
    env: dict[str, str]
    fixture_files: dict[str, Text]
    provenance: Provenance
    source: str
    source_path: str
    behavior_category: str
    features: tuple[int, ...]
    optional: bool


def as_text(content: bytes) -> Text:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return Binary(content)


def as_bytes(text: Text) -> bytes:
    return text.encode() if isinstance(text, str) else text.base64


def write_cases(path: Path, task_id: str, cases: Iterable[Case]) -> int:
    """Gives the number written."""
    return _write(path, "cases", (stored(case, task_id) for case in cases))


def read_cases(path: Path) -> Iterator[Case]:
    for case in _read(path, "cases", StoredCase):
        yield Case(
            _invocation(case),
            case.expected_exit_code,
            _expected(case.expected_stdout),
            _expected(case.expected_stderr),
            _contents(case.expected_files),
            case.provenance,
            case.source,
            case.source_path,
            case.behavior_category,
            case.fairness,
            case.wording_documented,
            case.timeout_seconds,
        )


def write_candidates(path: Path, candidates: Iterable[Candidate]) -> int:
    """Gives the number written."""
    return _write(path, "candidates", map(_stored_candidate, candidates))


def read_candidates(path: Path) -> Iterator[Candidate]:
    for row in _read(path, "candidates", StoredCandidate):
        yield Candidate(
            _invocation(row),
            row.provenance,
            row.source,
            row.source_path,
            row.behavior_category,
            row.features,
            row.optional,
        )


def stored(case: Case, task_id: str) -> StoredCase:
    given = case.invocation
    return StoredCase(
        case.id,
        task_id,
        given.args,
        as_text(given.stdin),
        dict(given.env),
        _texts(given.fixture_files),
        case.expected_exit_code,
        _stored_expected(case.expected_stdout),
        _stored_expected(case.expected_stderr),
        _texts(case.expected_files),
        float(case.timeout_seconds),
        case.behavior_category,
        case.source,
        case.source_path,
        case.provenance,
        case.fairness,
        case.wording_documented,
    )


def _stored_candidate(candidate: Candidate) -> StoredCandidate:
    given = candidate.invocation
    return StoredCandidate(
        given.args,
        as_text(given.stdin),
        dict(given.env),
        _texts(given.fixture_files),
        candidate.provenance,
        candidate.source,
        candidate.source_path,
        candidate.behavior_category,
        candidate.features,
        candidate.optional,
    )


def _stored_expected(expected: Expected) -> StoredExpected:
    exact = None if expected.exact is None else as_text(expected.exact)
    return StoredExpected(exact, tuple(map(as_text, expected.contains)), expected.regex)


def _expected(row: StoredExpected) -> Expected:
    return Expected(None if row.exact is None else as_bytes(row.exact), tuple(map(as_bytes, row.contains)), row.regex)


def _invocation(row: StoredCase | StoredCandidate) -> Invocation:
    return Invocation(row.args, as_bytes(row.stdin), row.env, _contents(row.fixture_files))


def _texts(files: Mapping[str, bytes]) -> dict[str, Text]:
    return {name: as_text(content) for name, content in files.items()}


def _contents(files: Mapping[str, Text]) -> dict[str, bytes]:
    return {name: as_bytes(text) for name, text in files.items()}


def _opening(key: str) -> bytes:
    return f'{{"{key}": [\n'.encode()


def _write(path: Path, key: str, rows: Iterable[object]) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with path.open("wb") as file:
        file.write(_opening(key))
        for count, row in enumerate(rows, 1):
            file.write((b",\n" if count > 1 else b"") + records.encode(row))
        file.write((b"\n" if count else b"") + _CLOSING)
    return count


def _read(path: Path, key: str, kind: type[T]) -> Iterator[T]:
    decoder = msgspec.json.Decoder(kind)
    number, cause = 1, "it is cut short or laid out differently"
    try:
        with path.open("rb") as file:
            if file.readline().strip() == _opening(key).strip():
                for line in map(bytes.strip, file):
                    number += 1
                    if line == _CLOSING.strip():
                        return
                    yield decoder.decode(line.removesuffix(b","))
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        cause = str(error)
    raise InputError(f"cannot be read: {cause}", "Build it again, or restore the file.", path, number)
