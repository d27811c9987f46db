"""The words that the search may put into inputs: from the docs, the help output and the source's literals."""

import codecs
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from benchgraph import languages, trees
from benchgraph.generation import docs
from benchgraph.generation.flags import Flag, described
from benchgraph.generation.subject import Subject
from benchgraph.generation.surface import Surface
from benchgraph.languages.model import Program

_DOUBLE = rb'"((?:\\.|[^"\\\n]){1,2000})"'
_SINGLE = rb"'((?:\\.|[^'\\\n]){1,2000})'"
_CHARACTER = rb"'(\\.[^'\n]{0,6}|[^'\\\n])'"
_LITERAL = {
    ".py": rb'#[^\n]*|"""(.{1,4000}?)"""|' + rb"'''(.{1,4000}?)'''|" + _DOUBLE + b"|" + _SINGLE,
    "": rb'//[^\n]*|/\*.*?\*/|#include[^\n]*|r#"(.{1,4000}?)"#|`([^`]{1,4000})`|' + _DOUBLE + b"|" + _CHARACTER,
}
WORD = re.compile(rb"[$@]?[A-Za-z_]\w*")
_CALL = re.compile(r"\b[a-z_]\w+\((?!\d\w?\))[^()\n]{0,40}\)")
"""A call in running text, but not a reference to a man page."""
_MAX_WORDS = 4000


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[bytes, ...]
    """Names, the likeliest to be keywords first."""
    snippets: tuple[bytes, ...]
    """Signs and short pieces of code."""
    numbers: tuple[bytes, ...]
    flags: tuple[Flag, ...]
    subcommands: tuple[str, ...]
    variables: tuple[str, ...]
    keywords: tuple[bytes, ...]
    """The words that the source spells out as whole literals."""
    phrases: tuple[bytes, ...] = ()
    """The fixed parts of its literals that have several words."""


def literals(code: bytes, name: str) -> Iterator[bytes]:
    for found in re.finditer(_LITERAL[".py" if name.endswith(".py") else ""], code, re.DOTALL):
        if text := next(filter(None, found.groups()), None):
            with warnings.catch_warnings(action="ignore"):
                yield bytes(codecs.escape_decode(text, "ignore")[0]) if not text.endswith(b"\\") else text


def gather(subject: Subject, surface: Surface) -> Vocabulary:
    suffixes = languages.language(Program.open(subject.coverage).launch.language).SUFFIXES
    is_other = trees.matcher((*languages.NOT_FIRST_PARTY, "/docs/", "/doc/", "/setup.py"))
    names = [name for name in trees.files(subject.source) if name.endswith(suffixes) and not is_other(name)]
    counts = subject.counts()
    code = {
        name: (subject.source / name).read_bytes()[: docs.MAX_BYTES] for name in sorted(names, key=counts, reverse=True)
    }
    every = _unique(text for name, content in code.items() for text in literals(content, name))
    texts = [text for text in every if len(text) <= 60]
    parts = (part.strip() for text in every for part in re.split(rb"\n|%[-#\d.*l]*\w|\{[^{}]*\}", text))
    documentation = surface.documentation(subject.source)
    spans = _unique(span.encode() for span in docs.spans(documentation) if len(span) <= 60)
    calls = _unique(call.encode() for call in _CALL.findall(documentation))
    keywords = [text for text in texts if WORD.fullmatch(text)]
    words = [word for text in spans for word in WORD.findall(text)] + keywords
    words += [word for text in texts if b" " not in text for word in WORD.findall(text)]
    words += WORD.findall(surface.help.encode())
    joined = b"\n".join(content for name, content in code.items() if counts(name))
    listed = {name for flag in surface.flags for name in flag.names}
    hidden = [text.decode() for text in texts if re.fullmatch(rb"--?[a-zA-Z][\w-]*", text)]
    hidden += [f"--{text.decode()}" for text in texts if re.fullmatch(rb"[a-z]+(-[a-z0-9]+)+", text)]
    read = re.findall(
        rb"""(?i)(?:getenv|lookupenv|environ\.get|environ|env::var(?:_os)?)\s*[(\[]\s*["'](\w+)""", joined
    )
    spelled = {text.rpartition(b"=")[2].decode(errors="replace") for text in texts if len(text) > 1}
    public = f"{surface.help}\n{documentation}"

    def with_choices(flag: Flag) -> Flag:
        """A word that describes a flag and is a literal of the source may be one of its values."""
        words = described(flag, public) if flag.values else ()
        return replace(flag, choices=tuple(dict.fromkeys((*flag.choices, *(w for w in words if w in spelled))))[:60])

    return Vocabulary(
        _unique(words)[:_MAX_WORDS],
        _unique(
            text
            for text in (*spans, *calls, *texts)
            if not WORD.fullmatch(text) and len(text.split()) <= 6 and b"%s" not in text
        )[:_MAX_WORDS],
        _unique(re.findall(rb"(?<![\w.])\d{2,10}(?![\w.])", joined))[:300],
        (*map(with_choices, surface.flags), *(Flag((name,)) for name in dict.fromkeys(hidden) if name not in listed)),
        surface.subcommands,
        tuple(dict.fromkeys((*(name.decode() for name in read), *surface.environment))),
        tuple(keywords),
        _unique(part for part in parts if re.search(rb"[A-Za-z]{3} +[A-Za-z]{2}", part)),
    )


def _unique(items: Iterable[bytes]) -> tuple[bytes, ...]:
    return tuple(dict.fromkeys(items))
