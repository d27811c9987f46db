"""Labelling a case by what a solver without the source can know of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from benchgraph.cases.case import FINDING, Case, Expected, Invocation
from benchgraph.generation.subject import Subject
from benchgraph.generation.surface import Surface
from benchgraph.generation.vocabulary import gather

_NAME = re.compile(rb"--?[A-Za-z][\w-]*|[A-Za-z_]\w*")
_MIN_WORDING = 8


class Labeller:
    def __init__(self, subject: Subject, surface: Surface) -> None:
        vocabulary, documentation = gather(subject, surface), surface.documentation(subject.source).encode()
        self._commands = frozenset(surface.subcommands)
        self._flags = {name for flag in vocabulary.flags for name in flag.names}
        self._probes = {probe.args for probe in surface.probes}
        self._documented, self._probed = (set(_NAME.findall(text)) for text in (documentation, surface.help.encode()))
        self._public = b" ".join((documentation + surface.help.encode()).split())
        self._unpublished = [each for each in vocabulary.phrases if b" ".join(each.split()) not in self._public]
        names = (*self._flags, *vocabulary.variables)
        self._in_source = {word.lstrip(b"$@") for word in vocabulary.keywords if len(word) > 2} | {
            n.encode() for n in names
        }

    def label(self, cases: Sequence[Case], passed: Callable[[Sequence[Case]], set[str]]) -> Iterator[Case]:
        """`passed` runs gold. A word of the source is mere data to a case that gold also passes with it respelled."""
        special = {case.id: self._special(case) for case in cases}
        trials = {case.id: _respelled(case, words) for case in cases if (words := special[case.id] - self._probed)}
        alike = passed(list(trials.values()))
        hidden = {key for key, trial in trials.items() if trial.id not in alike}
        for case in cases:
            probed = self._is_probe(case) or special[case.id] & self._probed
            yield replace(
                case,
                fairness="source-only" if case.id in hidden else "probe-only" if probed else "documented",
                wording_documented=self._wording(case),
                behavior_category=self._category(case),
            )

    def _is_probe(self, case: Case) -> bool:
        return case.invocation.args in self._probes and not case.invocation.stdin

    def _special(self, case: Case) -> set[bytes]:
        """The flags, variables and keywords of the source that the input uses and the docs do not name."""
        if case.provenance == "documented" or self._is_probe(case):
            return set()
        given = case.invocation
        texts = (" ".join((*given.args, *given.env)).encode(), given.stdin, *given.fixture_files.values())
        used = set(_NAME.findall(b" ".join(texts)))
        return {word for word in used if word in self._in_source or re.match(rb"_[a-z]\w\w", word)} - self._documented

    def _wording(self, case: Case) -> bool:
        """A failing run may print its message on stdout too, among data."""
        said, printed, given = case.expected_stderr.exact or b"", case.expected_stdout.exact or b"", case.invocation
        if case.expected_exit_code and printed:
            own = b" ".join((" ".join(given.args).encode(), given.stdin, *given.fixture_files.values()))
            if any(phrase in printed and phrase not in own for phrase in self._unpublished):
                return False
        fixed = (b" ".join(part.split()) for part in re.split(rb"\0|\n", template(case)))
        return not said or (
            all(part in self._public for part in fixed if len(part) >= _MIN_WORDING) and len(said) >= _MIN_WORDING
        )

    def _category(self, case: Case) -> str:
        given = case.invocation
        kinds = {
            FINDING: case.behavior_category == FINDING,
            "error": case.is_error,
            "help": self._is_probe(case),
            **{f"subcommand {arg}": True for arg in given.args[:1] if arg in self._commands},
            "environment": bool(given.env),
            "files": bool(given.fixture_files or case.expected_files),
            "options": any(arg.partition("=")[0] in self._flags for arg in given.args),
            "stdin": bool(given.stdin),
        }
        return next((name for name, applies in kinds.items() if applies), "arguments")


def _respelled(case: Case, words: set[bytes]) -> Case:
    """With another last letter in each of the words, in the input and in the answer."""

    def changed(text: bytes) -> bytes:
        return _NAME.sub(lambda found: _other(found[0]) if found[0] in words else found[0], text)

    def named(text: str) -> str:
        return changed(text.encode()).decode()

    given = case.invocation
    return replace(
        case,
        invocation=Invocation(
            tuple(map(named, given.args)),
            changed(given.stdin),
            {named(name): value for name, value in given.env.items()},
            {named(name): changed(content) for name, content in given.fixture_files.items()},
        ),
        expected_stdout=Expected(changed(case.expected_stdout.exact or b"")),
        expected_stderr=Expected(changed(case.expected_stderr.exact or b"")),
        expected_files={named(name): changed(content) for name, content in case.expected_files.items()},
    )


def _other(word: bytes) -> bytes:
    last = b"j" if word[-1:] in b"qQ" else b"q"
    return word[:-1] + (last.upper() if word[-1:].isupper() else last)


def template(case: Case) -> bytes:
    """An error message with a NUL wherever it quotes the arguments, or holds a number."""
    said = case.expected_stderr.exact or case.expected_stdout.exact or b""
    parts = {
        part
        for arg in case.invocation.args
        for part in (arg, *arg.split("=", 1), arg.lstrip("-"), arg[:2] * arg.startswith("-"))
    }
    for part in sorted(filter(None, parts), key=lambda text: (-len(text), text)):
        said = (
            re.sub(rb"(?<![A-Za-z])" + re.escape(part.encode()) + rb"(?![A-Za-z])", b"\0", said)
            if part.encode() in said
            else said
        )
    return re.sub(rb"\0+|\d+|'.?'|\"\"", b"\0", said)
