"""Edits of one text: an argument, stdin or a file. They know tokens, brackets, lines and JSON, and no language."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from benchgraph.generation.vocabulary import Vocabulary

TOKEN = re.compile(
    rb'"(?:\\.|[^"\\\n]){0,200}"|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|[$@]?[A-Za-z_]\w*|[ \t]+|[|=<>!+*/%&?-]{1,3}|[\x80-\xff]+|.',
    re.DOTALL,
)
NUMBERS = tuple(
    b"0 1 2 3 -1 -2 5 7 8 10 16 17 33 64 100 255 256 1000 -0 0.5 -1.5 1.0 2.5 0.1 1e3 1e-7 1E+2 1e17 1e308 1e1000 -1e1000 "
    b"65536 55296 1114112 2147483647 2147483648 -2147483649 4294967296 9007199254740993 100000000000000000000 007 0x1F".split()
)
ODD_TEXT = (
    *(text.encode() for text in ("é", "ß", "É", "日本語", "😀", "e\u0301", "\u00a0", "\u2028", "\ufeff", "“", "İ")),
    *(
        b"\\n",
        b"\\t",
        b"\\r",
        b"\\b",
        b"\\f",
        b"\\\\",
        b'\\"',
        b"\\/",
        b"\\u00e9",
        b"\\u0000",
        b"\\u001f",
        b"\\ud83d\\ude00",
    ),
    *(
        b"\\ud800",
        b"\\udc00",
        b"\\u12",
        b"\\x",
        b"\t",
        b"\r\n",
        b"\r",
        b"\n",
        b"\n\n",
        b"    ",
        b" ",
        b"\0",
        b"\x1b",
        b"\x1e",
    ),
    *(
        b"\x7f",
        b"\xff",
        b"\xc3",
        b"\xe2\x82",
        b"\xed\xa0\x80",
        b"\xc0\x80",
        b"\xf4\x90\x80\x80",
        b"%",
        b"%41",
        b"&amp;",
        b"<a>",
    ),
    *(bytes([sign]) for sign in b"'\"`#,;:.*_-+=~^$|\\/()[]{}<>!?&@"),
)
VALUES = tuple(
    b'null true false 0 1 -1 1.5 "" "a" "a,b" "12" "\xc3\xa9" [] {} [0] [1,2,3] ["a","b"] [[1,2],[3]] [null] {"a":1} '
    b'{"b":{"a":[1,2]},"a":null} [{"a":1},{"a":0}] [1,"a",null,true,[],{}]'.split()
)
_CLOSING = {b"(": b")", b"[": b"]", b"{": b"}"}


class Context(NamedTuple):
    random: Random
    vocabulary: Vocabulary
    donor: Callable[[], bytes]
    """A text that another input has in the same kind of place."""
    stranger: Callable[[], bytes]
    """A text from any place."""


Edit = Callable[[bytes, Context], bytes]


@lru_cache(4096)
def tokens(text: bytes) -> tuple[bytes, ...]:
    return tuple(TOKEN.findall(text))


@lru_cache(4096)
def pieces(text: bytes) -> tuple[tuple[int, int], ...]:
    """Spans of tokens that keep brackets balanced: atoms, groups, calls, and what separators enclose."""
    parts, spans, opened = tokens(text), [], [(-1, 0)]
    for at, token in enumerate(parts):
        start, item = opened[-1]
        if token in _CLOSING:
            opened.append((at, at + 1))
        elif len(opened) > 1 and token == _CLOSING[parts[start]]:
            opened.pop()
            spans += [(start, at + 1), (start + 1, at), (item, at)]
            spans += [(start - 1, at + 1)] * (start > 0 and kind(parts[start - 1]) == "word")
        elif token in (b",", b";", b"|", b"\n"):
            spans.append((item, at))
            opened[-1] = (start, at + 1)
        elif kind(token) != "sign":
            spans.append((at - (at > 0 and parts[at - 1] in (b".", b"-")), at + 1))
    spans += [(opened[0][1], len(parts)), (0, len(parts))]
    return tuple(span for span in dict.fromkeys(spans) if span[0] < span[1]) or ((0, 0),)


def kind(token: bytes) -> str:
    if len(token) > 1 and token.startswith(b'"'):
        return "string"
    return "number" if token[:1].isdigit() else "word" if token[-1:].isalnum() or token[-1:] == b"_" else "sign"


def _put(text: bytes, span: tuple[int, int], new: bytes) -> bytes:
    parts = tokens(text)
    return b"".join((*parts[: span[0]], new, *parts[span[1] :]))


def _piece(text: bytes, random: Random) -> bytes:
    start, end = random.choice(pieces(text))
    return b"".join(tokens(text)[start:end]).strip(b" ")


def _spot(text: bytes, random: Random, wanted: str = "") -> tuple[int, int]:
    """A token of a kind, or failing that any token."""
    parts = tokens(text)
    places = [at for at, token in enumerate(parts[:2000]) if kind(token) == wanted and not token.isspace()]
    at = random.choice(places) if places else random.randrange(len(parts) or 1)
    return at, at + 1


def _separator(c: Context) -> bytes:
    """What other texts of this place put between their parts."""
    found = [token for _ in range(3) for token in tokens(c.donor())[:200] if token in (b"|", b",", b";", b"\n")]
    return c.random.choice(found or [b" "])


def put_word(text: bytes, word: bytes, random: Random) -> bytes:
    return _put(text, _spot(text, random, "word"), word)


def word(text: bytes, c: Context) -> bytes:
    return put_word(text, c.random.choice(c.vocabulary.words or (b"a",)), c.random)


def like_token(text: bytes, c: Context) -> bytes:
    """Replace a token by one of its kind from a donor, best one that stands before the same sign."""
    start, end = _spot(text, c.random, c.random.choice(("word", "word", "sign", "string")))
    own, after = (b"".join(tokens(text)[at : at + 1]) for at in (start, end))
    for attempt in range(8):
        other = tokens(c.donor())[:300]
        pairs = zip(other, (*other[1:], b""), strict=False)
        fitting = [
            t for t, following in pairs if kind(t) == kind(own) and t != own and (following == after or attempt > 5)
        ]
        if fitting:
            return _put(text, (start, end), c.random.choice(fitting))
    return word(text, c)


def number(text: bytes, c: Context) -> bytes:
    span = _spot(text, c.random, "number")
    own = b"".join(tokens(text)[span[0] : span[1]])
    near = (
        b"%d" % (int(own) + c.random.choice((-1, 1)))
        if own.isdigit() and len(own) < 30
        else b"%d" % c.random.randrange(100)
    )
    return _put(
        text,
        span,
        c.random.choice((*c.random.choices(NUMBERS, k=4), near, c.random.choice(c.vocabulary.numbers or NUMBERS))),
    )


def value(text: bytes, c: Context) -> bytes:
    return _put(text, c.random.choice(pieces(text)), c.random.choice(VALUES))


def snippet(text: bytes, c: Context) -> bytes:
    start, end = c.random.choice(pieces(text))
    span = c.random.choice(((start, end), (start, start), (end, end)))
    return _put(text, span, c.random.choice(c.vocabulary.snippets or ODD_TEXT))


def odd_text(text: bytes, c: Context) -> bytes:
    start, end = _spot(text, c.random, c.random.choice(("string", "string", "")))
    token, new = b"".join(tokens(text)[start:end]), c.random.choice(ODD_TEXT)
    if c.random.random() < 0.25:
        new = c.random.choice(c.vocabulary.words + c.vocabulary.snippets or ODD_TEXT)
    if kind(token) == "string":
        at = c.random.randrange(1, len(token))
        token = token[:at] + new + token[at:] if c.random.random() < 0.7 else b'"' + new + b'"'
        return _put(text, (start, end), token)
    return _put(text, (start, end), c.random.choice((new + token, token + new)))


def graft(text: bytes, c: Context) -> bytes:
    donor = c.donor() if c.random.random() < 0.75 else c.stranger()
    return _put(text, c.random.choice(pieces(text)), _piece(donor, c.random))


def wrap(text: bytes, c: Context) -> bytes:
    donor = c.donor()
    return _put(
        donor, c.random.choice(pieces(donor)), text.strip() if c.random.random() < 0.6 else _piece(text, c.random)
    )


def join(text: bytes, c: Context) -> bytes:
    other = c.random.choice((c.donor(), _piece(c.donor(), c.random), c.random.choice(c.vocabulary.words or (b"a",))))
    return _separator(c).join((text, other) if c.random.random() < 0.65 else (other, text))


def call(text: bytes, c: Context) -> bytes:
    """Make a piece the argument of a word, or give a call one more argument."""
    parts, more = tokens(text), c.random.choice((_piece(text, c.random), c.random.choice(VALUES[3:11])))
    if (ends := [at for at, token in enumerate(parts) if token == b")"]) and c.random.random() < 0.3:
        return _put(text, (at := c.random.choice(ends), at), c.random.choice((b",", b",", b";")) + more)
    if not any(b"(" in each for each in (text, c.donor(), c.donor())):
        return word(text, c)
    start, end = c.random.choice(pieces(text))
    given = [b"".join(parts[start:end]), more, c.random.choice(VALUES[3:11])][: c.random.choice((1, 1, 2, 2, 3))]
    name = c.random.choice(c.vocabulary.keywords or c.vocabulary.words or (b"f",))
    return _put(text, (start, end), b"%s(%s)" % (name, b",".join(given)))


def cross(text: bytes, c: Context) -> bytes:
    """The start of this text and the end of a donor, cut at a token that both have."""
    own, other = tokens(text), tokens(c.donor())
    start, _ = _spot(text, c.random)
    cuts = [at for at, token in enumerate(other) if own[start : start + 1] == (token,)]
    return b"".join((*own[:start], *other[c.random.choice(cuts or [0]) :]))


def drop(text: bytes, c: Context) -> bytes:
    start, end = c.random.choice((c.random.choice(pieces(text)), _spot(text, c.random), _spot(text, c.random)))
    return c.random.choice(
        (*[_put(text, (start, end), b"")] * 4, _piece(text, c.random), text[: c.random.randint(0, len(text))])
    )


def repeat(text: bytes, c: Context) -> bytes:
    start, end = c.random.choice((c.random.choice(pieces(text)), _spot(text, c.random)))
    part = b"".join(tokens(text)[start:end])
    times = min(c.random.choice((2, 2, 2, 3, 5, 10, 20, 70, 300)), 2 + 1200 // (len(part) + 1))
    if part[:1] in _CLOSING and len(part) > 1 and c.random.random() < 0.3:
        return _put(text, (start, end), part[:1] * times + part[1:-1] + part[-1:] * times)
    return _put(text, (start, end), c.random.choice((b"", _separator(c))).join([part] * times))


def lines(text: bytes, c: Context) -> bytes:
    own, other = text.split(b"\n"), c.donor().split(b"\n")
    at, start = c.random.randrange(len(own)), c.random.randrange(len(other))
    borrowed = other[start : start + c.random.randint(1, 4)]
    prefix = c.random.choice((b" ", b"  ", b"    ", b"\t", re.split(rb"[A-Za-z]", borrowed[0])[0][:8]))
    indented = [prefix + line for line in own[at:]]
    after = c.random.choice(
        (
            borrowed + own[at:],
            borrowed + own[at + 1 :],
            own[at + 1 :],
            own[at:][::-1],
            indented,
            indented[:1] + own[at + 1 :],
        )
    )
    return (b"\r\n" if c.random.random() < 0.05 else b"\n").join(own[:at] + after)


def case(text: bytes, c: Context) -> bytes:
    start, end = _spot(text, c.random, "word")
    return _put(text, (start, end), b"".join(tokens(text)[start:end]).swapcase())


def byte(text: bytes, c: Context) -> bytes:
    """For formats that have no tokens."""
    at = c.random.randrange(len(text) or 1)
    new = c.random.choice((c.random.randrange(32, 127), c.random.randrange(256), 0, 255))
    return text[:at] + bytes([new]) + text[at + c.random.randint(0, 1) :]


def structure(text: bytes, c: Context) -> bytes:
    """Change one value of a JSON document, so that it stays one."""

    def changed(node: Any) -> Any:
        fresh = json.loads(c.random.choice(VALUES))
        keys = list(node) if isinstance(node, dict) else list(range(len(node))) if isinstance(node, list) else []
        if keys and c.random.random() < 0.6:
            key = c.random.choice(keys)
            node[key] = changed(node[key])
            return node
        name = c.random.choice((b"a", b"b", c.random.choice(c.vocabulary.words or (b"c",)))).decode()
        grown = [*node, fresh] if isinstance(node, list) else {**node, name: fresh} if isinstance(node, dict) else fresh
        items = [json.loads(each) for each in c.random.choices(VALUES[:11], k=c.random.choice((10, 18, 35)))]
        large = {f"{name}{at}": item for at, item in enumerate(items)} if isinstance(node, dict) else items
        return c.random.choice((fresh, fresh, grown, grown, large, [node], [node, node], {name: node}))

    with suppress(ValueError, RecursionError):
        return json.dumps(changed(json.loads(text)), ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
    return value(text, c)


EDITS: dict[Edit, int] = {
    **{word: 8, like_token: 10, number: 6, value: 7, snippet: 6, odd_text: 7, graft: 12, wrap: 7, join: 8},
    **{call: 5, cross: 3, drop: 5, repeat: 3, lines: 3, case: 1, byte: 2, structure: 4},
}
