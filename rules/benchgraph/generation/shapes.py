"""Where a program takes its data: stdin, a file, an argument, or the file that a flag names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchgraph.cases.case import Invocation
from benchgraph.generation.mutation import Place, put
from benchgraph.generation.search import Search

_STDIN: Place = ("stdin", "")
_FILE: Place = ("files", "input")
_EACH = 12
"""How many subcommands, flags and examples are tried."""


@dataclass(frozen=True)
class Shape:
    """A command line with a place for a text."""

    invocation: Invocation
    place: Place

    def fed(self, text: bytes) -> Invocation:
        return put(self.invocation, self.place, text)


def ranked(search: Search, texts: Sequence[bytes]) -> list[Shape]:
    """The shapes whose answer depends on the text, first those under which the texts reach the most."""
    shapes = [shape for shape in _possible(search) if not search.rules.refusal(search.name, shape.invocation)]
    scores = {}
    inputs = [[search.rules.complete(shape.fed(text)) for text in texts] for shape in shapes]
    inputs = [[given for given in each if not search.rules.refusal(search.name, given)] for each in inputs]
    results = search.run([given for each in inputs for given in each])
    for at, each in enumerate(inputs):
        runs = [next(results) for _ in each]
        reached = frozenset().union(*(run.features for run in runs if run.status in ("ok", "dummy")))
        plainness = 0.8 if "-" in shapes[at].invocation.args else 1  # A dash may mean more than stdin.
        scores[at] = plainness * len(reached) * (len({run.answer for run in runs}) > 1)
    return [shapes[at] for at in sorted(scores, key=lambda at: -scores[at]) if scores[at]]


def _possible(search: Search) -> Iterator[Shape]:
    vocabulary, data = search.mutator.vocabulary, search.mutator.starters[0]
    yield Shape(Invocation(("-",)), _STDIN)
    for words in ((), *((name,) for name in vocabulary.subcommands[:_EACH])):
        yield Shape(Invocation(words), _STDIN)
        yield Shape(Invocation((*words, "input")), _FILE)
    yield Shape(Invocation(("",), data), ("args", 0))
    for flag in [flag for flag in vocabulary.flags if flag.reads_file][:_EACH]:
        yield Shape(Invocation((flag.names[0], "input"), data), _FILE)
    idle = [
        each.invocation for each in search.kept if each.provenance == "documented" and each.behavior_category != "ok"
    ]
    for example in idle[:_EACH]:
        yield Shape(example, next((("files", name) for name in example.fixture_files), _STDIN))
        for missing in [arg for arg in example.args if re.fullmatch(r"\w[\w/-]*\.\w{1,5}", arg)][:1]:
            yield Shape(example, ("files", missing))
