"""Finding what must stay hidden in a folder that a solver gets. Content is compared, whatever the name or spacing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from benchgraph import trees
from benchgraph.cases.case import Case
from benchgraph.errors import CheckFailed

MIN_SECRET = 15
"""Characters, spaces aside. Anything shorter turns up by chance."""
WINDOW = 1500
"""How near an output must be to its input."""

_SPACE = b" \t\r\n\f\v"


def squeezed(content: bytes) -> bytes:
    return content.removeprefix(b"\xef\xbb\xbf").translate(None, _SPACE)


def occurrences(
    root: Path, names: Iterable[str], needles: Mapping[str, bytes]
) -> Iterator[tuple[str, str, bytes, int]]:
    return in_texts(contents(root, names), needles)


def in_texts(texts: Iterable[tuple[str, bytes]], needles: Mapping[str, bytes]) -> Iterator[tuple[str, str, bytes, int]]:
    """Each needle's key, with the file that holds it, the squeezed text and the place. Time is linear in both."""
    by_word = defaultdict(list)
    for key, needle in needles.items():
        if len(needle) >= MIN_SECRET:
            middle = (len(needle) - MIN_SECRET) // 2
            for at in range(middle, middle + 8):  # One of these eight starts on a multiple of 8 in the file.
                by_word[memoryview(needle[at : at + 8]).cast("Q")[0]].append(key)
    for name, content in texts:
        text = squeezed(content)
        words = by_word.keys() & memoryview(text)[: len(text) // 8 * 8].cast("Q")
        for key in sorted({key for word in words for key in by_word[word]}):
            at = -1
            for _ in range(50):
                if (at := text.find(needles[key], at + 1)) < 0:
                    break
                yield key, name, text, at


def refuse_copies(solver: Path, secrets: Mapping[str, bytes]) -> None:
    """Fail if a file holds a secret whole. The keys say what each is."""
    needles = {what: squeezed(content) for what, content in secrets.items()}
    for what, name, _, _ in occurrences(solver, trees.files(solver), needles):
        raise CheckFailed(f"leak: the solver's {name} holds {what}", "Remove that copy from the source or the docs.")


def contents(root: Path, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    return ((name, (root / name).read_bytes()) for name in names)


def answered(texts: Iterable[tuple[str, bytes]], cases: Iterable[Case]) -> dict[str, str]:
    """The cases whose input stands together with its output in one of the files, each with that file."""
    parts = {case.id: _parts(case) for case in cases}
    needles = {key: max(each, key=len) for key, each in parts.items() if each}
    found: dict[str, str] = {}
    for key, name, text, at in in_texts(texts, needles):
        near = text[max(0, at - WINDOW) : at + len(needles[key]) + WINDOW]
        if key not in found and all(part in near for part in parts[key]):
            found[key] = name
    return found


def _parts(case: Case) -> list[bytes]:
    """Nothing for a case whose output merely repeats a part of its input: any copy of the input would match."""
    given = case.invocation
    args = [
        arg.encode() for arg in given.args if arg not in given.fixture_files and not re.fullmatch(r"--?[\w-]+", arg)
    ]
    named = [content for name, content in given.fixture_files.items() if name in given.args]
    inputs = [part for text in (*args, given.stdin, *named) if (part := squeezed(text))]
    output = squeezed(
        case.expected_stdout.exact or b"".join(case.expected_files.values()) or case.expected_stderr.exact or b""
    )
    if sum(map(len, inputs)) < 3 or len(output) < 2 or any(output in part for part in inputs):
        return []
    return [*inputs, output]
