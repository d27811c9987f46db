"""Labelling a case by what a solver without the source can know of it."""

import re
from dataclasses import replace

from benchgraph.cases.case import Case, Fairness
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
        names = (*self._flags, *vocabulary.variables)
        self._in_source = {word.lstrip(b"$@") for word in vocabulary.keywords if len(word) > 2} | {
            n.encode() for n in names
        }

    def label(self, case: Case) -> Case:
        return replace(
            case,
            fairness=self._fairness(case),
            wording_documented=self._wording(case),
            behavior_category=self._category(case),
        )

    def _fairness(self, case: Case) -> Fairness:
        """By the flags, variables and keywords of the source that the input uses."""
        given = case.invocation
        if given.args in self._probes and not given.stdin:
            return "probe-only"
        if case.provenance == "documented":
            return "documented"
        used = set(
            _NAME.findall(
                b" ".join((" ".join((*given.args, *given.env)).encode(), given.stdin, *given.fixture_files.values()))
            )
        )
        special = {
            word for word in used if word in self._in_source or re.match(rb"_[a-z]\w\w", word)
        } - self._documented
        return "source-only" if special - self._probed else "probe-only" if special else "documented"

    def _wording(self, case: Case) -> bool:
        said = case.expected_stderr.exact or b""
        fixed = (b" ".join(part.split()) for part in re.split(rb"\0|\n", template(case)))
        return not said or (
            all(part in self._public for part in fixed if len(part) >= _MIN_WORDING) and len(said) >= _MIN_WORDING
        )

    def _category(self, case: Case) -> str:
        given = case.invocation
        kinds = {
            "error": case.is_error,
            "help": given.args in self._probes and not given.stdin,
            **{f"subcommand {arg}": True for arg in given.args[:1] if arg in self._commands},
            "environment": bool(given.env),
            "files": bool(given.fixture_files or case.expected_files),
            "options": any(arg.partition("=")[0] in self._flags for arg in given.args),
            "stdin": bool(given.stdin),
        }
        return next((name for name, applies in kinds.items() if applies), "arguments")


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
