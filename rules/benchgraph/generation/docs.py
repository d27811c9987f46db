"""A program's public documentation as text: Markdown, reStructuredText, man pages, HTML and plain files."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchgraph import languages, trees

MAX_BYTES = 2 << 20

_MAN_PAGE = re.compile(r"[^.\d]\.[1-8](\.(in|prebuilt))?$")
_TEXT = ("md", "markdown", "rst", "txt", "adoc", "ronn", "pod", "scd", "texi")
_DEFAULT = (
    *(f"/{name}*" for stem in ("readme", "usage", "manual", "faq") for name in (stem, stem.upper(), stem.title())),
    *(f"/{folder}/**/*.{suffix}" for folder in ("doc", "docs", "man", "Documentation") for suffix in _TEXT),
    *("/doc/*.html", "/docs/*.html", "!*_source.html"),
    "!CMakeLists.txt",
    "!requirements*.txt",
)
_MDOC = "Ar|Cm|Dl|Dq|Dv|Em|Ev|Fl|Fn|Ic|It|Li|Ns|Oc|Oo|Op|Pa|Pq|Ql|Qq|Sh|Sq|Ss|Sy|Va|Xc|Xo"
_ROFF_NAMES = "aq oq cq dq lq rq em en hy mi ha ti bu at sh Do rs sl ga ba lB rB lC rC la ra pl eq ul"
_ROFF = dict(zip(_ROFF_NAMES.split(), "'" * 3 + '"' * 3 + "----^~*@#$\\/`|[]{}<>+=_", strict=True))


def select(source: Path, globs: Sequence[str] | None) -> list[str]:
    if globs is not None:
        return trees.select(source, globs)
    is_doc, is_other = trees.matcher(_DEFAULT), trees.matcher((*languages.NOT_FIRST_PARTY, "debian/"))

    def is_man_page(name: str) -> bool:
        return bool(_MAN_PAGE.search(name) and re.search(r"(?m)^\.(TH|Dd) ", read(source / name)[:4000]))

    return [name for name in trees.files(source) if not is_other(name) and (is_doc(name) or is_man_page(name))]


def read(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_BYTES)


def text(path: Path) -> str:
    convert = from_roff if _MAN_PAGE.search(path.name) else from_html if path.suffix == ".html" else str
    return convert(read(path))


def from_html(page: str) -> str:
    """Plain text, with code marked as Markdown marks it."""
    page = re.sub(r"(?i)</?pre\b[^<>]*>", "\n```\n", page)
    parts = page.split("```")
    parts[::2] = (re.sub(r"(?i)</?(code|tt)\b[^<>]*>", "`", re.sub(r"(?m)^[ \t]+", "", part)) for part in parts[::2])
    return html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"(?i)<br\b[^<>]*>", "\n", "```".join(parts))))


def from_roff(page: str) -> str:
    """Plain text in which literal blocks are indented, and each option starts a line."""
    lines, literal = [], False
    for line in page.splitlines():
        if line.startswith(('.\\"', "'\\\"")):
            continue
        if request := re.match(r"\.\s*(\w*)\s*(.*)", line):
            name, rest = request.groups()
            literal = name in ("nf", "EX", "Bd", "Vb") or (literal and name not in ("fi", "EE", "Ed", "Ve"))
            line = _roff_request(name, rest)
        line = re.sub(r"\\f(\[\w*\]|\(..|.)|\\[&|^,/%:c]|\\s[-+]?\d", "", line)
        line = re.sub(r"\\(?:\((..)|\[(\w+)\]|(.))", _roff_character, line)
        lines.append("    " * literal + line)
    return "\n".join(lines)


def _roff_request(name: str, rest: str) -> str:
    """The text that a macro of `man` or `mdoc` prints."""
    is_mdoc = bool(re.fullmatch(_MDOC, name))
    if is_mdoc:
        rest = re.sub(rf"\b(?:{_MDOC})\b ?", "", re.sub(r"\bFl ", "-", f"{name} {rest}").replace(" , ", ", "))
    words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|((?:\\.|\S)+)', rest)]
    if name in ("BR", "RB", "BI", "IB", "IR", "RI"):
        return "".join(words)
    if name == "Dl":
        return f"    {rest}"
    return " ".join(words[:1] if name == "IP" else words if is_mdoc or name in ("B", "I", "SH", "SS") else ())


def _roff_character(escape: re.Match[str]) -> str:
    if name := escape[1] or escape[2]:
        return _ROFF.get(name, "")
    return "\\" if escape[3] == "e" else escape[3]


def blocks(document: str) -> Iterator[str]:
    """Fenced and indented blocks."""
    fence, held = "", list[str]()
    for line in [*document.splitlines(), "end"]:
        mark = re.match(r"\s*(`{3,}|~{3,})", line)
        if (fence and not (mark and mark[1].startswith(fence))) or (
            not mark and (line.startswith(("  ", "\t")) or (held and not line.strip()))
        ):
            held.append(line)
        else:
            if block := textwrap.dedent("\n".join(held)).strip("\n"):
                yield block
            fence, held = "" if fence or not mark or not (mark[1][0] == "`" or len(mark[1]) < 5) else mark[1], []


def spans(document: str) -> list[str]:
    """Inline code."""
    return [double or single for double, single in re.findall(r"``([^`\n]{1,300})``|`([^`\n]{1,300})`", document)]
