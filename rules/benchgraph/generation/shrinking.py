"""Making a kept input small enough to read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from benchgraph.cases.case import Invocation
from benchgraph.generation import edits
from benchgraph.generation.mutation import Place, get, put

READABLE = 60
"""Bytes."""


def shrink(
    given: Invocation, first_that_holds: Callable[[list[Invocation]], Invocation | None], width: int
) -> Invocation:
    """Tries `width` smaller inputs at a time. The effort grows with the logarithm of the size."""
    random, tried = Random(given.id), {given.id}
    budget = 3 * max(0, given.size.bit_length() - 4)
    while budget > 0 and given.size > READABLE:
        options = {option.id: option for option in _smaller(given, random) if option.id not in tried}
        if not (chosen := list(options.values())[:width]):
            break
        tried.update(option.id for option in chosen)
        budget -= len(chosen) ** 2  # A wide round needs a new runtime, so one is enough.
        given = first_that_holds(chosen) or given
    return given


def _smaller(given: Invocation, random: Random) -> Iterator[Invocation]:
    unnamed = {
        name: text
        for name, text in given.fixture_files.items()
        if name.partition("/")[0] in " ".join((*given.args, *given.env.values()))
    }
    yield replace(given, fixture_files=unnamed)
    yield replace(given, env={})
    places: list[Place] = [("stdin", ""), *(("args", at) for at in range(len(given.args)))]
    places += [("files", name) for name in given.fixture_files]
    for _ in range(8):
        place = random.choices(places, [len(get(given, place)) + 0.1 for place in places])[0]
        parts = edits.tokens(text := get(given, place))
        start, end = max(
            random.choices(edits.pieces(text), k=4), key=lambda span: (span[1] - span[0]) % max(1, len(parts))
        )
        lines = text.splitlines(keepends=True)
        half = len(lines) // 2
        options = [
            b"".join(parts[start:end]),
            b"".join((*parts[:start], *parts[end + 1 :])),
            b"".join((*parts[:start], b"1", *parts[end:])),
        ]
        options += [b"".join(lines[:half]), b"".join(lines[half:])] * (2 * (half > 0))
        if len(smaller := random.choice(options)) < len(text):
            yield put(given, place, smaller)
        if place[0] == "files" and len(given.fixture_files) > 2:
            kept = [name for name in given.fixture_files if name in given.args or random.random() < 0.6]
            yield replace(given, fixture_files={name: given.fixture_files[name] for name in kept})
