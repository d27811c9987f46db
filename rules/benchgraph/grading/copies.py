"""Telling whether a submission holds the reference program, or its source, in the open or packed."""

import base64
import bz2
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from benchgraph import trees
from benchgraph.packages import leaks

MAX_UNPACKED = 64 << 20
MIN_MARKS = 4

Marks = dict[str, list[str]]
"""For each original file, pieces of it that nothing else is likely to hold, in hexadecimal."""

_PIECES = 300
_COMMENT = re.compile(rb"\s*(//|/\*|\*|#|import |from |use |package )")
_STRING = re.compile(rb""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_ENCODED = re.compile(rb"[A-Za-z0-9+/]{400,}")
_SEAM = re.compile(rb'(?:"[ +,]*)?\r?\n\s*"?(?=[\w+/=]{20})|\r?\n[ \t]*(?=[\w+/]*=*\r?\n)|\\x|,\s*0x')
_PACKED = re.compile(rb"\A(?:\x1f\x8b|x[\x01\x9c\xda]|BZh|\xfd7zXZ|PK\x03\x04)")


def source_marks(root: Path, names: Iterable[str]) -> Marks:
    """Lines of code. Comments, strings and tables carry over into an honest translation, so they do not count."""
    marks = {}
    for name in names:
        lines = (line for line in (root / name).read_bytes().splitlines() if not _COMMENT.match(line))
        code = (
            line
            for line in lines
            if len(re.findall(rb"\b[A-Za-z_]\w*", _STRING.sub(b"", line))) >= 3 and b"\\" not in line
        )
        pieces = sorted({piece for line in code if len(piece := leaks.squeezed(line)) >= 20})
        marks[name] = [piece.hex() for piece in pieces[:: 1 + len(pieces) // _PIECES]]
    return {name: pieces for name, pieces in marks.items() if pieces}


def binary_marks(root: Path, names: Iterable[str]) -> Marks:
    marks = {}
    for name in names:
        content = leaks.squeezed((root / name).read_bytes()).replace(b"\\", b"")
        pieces = (content[at : at + 32] for at in range(0, len(content) - 32, max(32, len(content) // _PIECES)))
        marks[name] = [piece.hex() for piece in pieces if len(set(piece)) > 12]
    return marks


def evidence(folders: Iterable[Path], marks: Mapping[str, list[str]], share: float) -> str | None:
    """A copy has this share of all the marks, or nearly all those of one large file."""
    needles = {f"{name}\0{piece}": bytes.fromhex(piece) for name, pieces in marks.items() for piece in pieces}
    if len(needles) < MIN_MARKS:
        return None
    texts = (
        (name, text.replace(b"\\", b""))
        for folder in folders
        for name in trees.files(folder)
        for text in _forms(folder / name)
    )
    found = {key: name for key, name, _, _ in leaks.in_texts(texts, needles)}
    by_original = Counter(key.partition("\0")[0] for key in found)
    whole = [name for name, count in by_original.items() if count >= max(40, (1 + share) / 2 * len(marks[name]))]
    if len(found) < max(MIN_MARKS, share * len(needles)) and not (whole and share < 0.9):
        return None
    original, count = by_original.most_common(1)[0]
    holder = Counter(name for key, name in found.items() if key.startswith(f"{original}\0")).most_common(1)[0][0]
    return f"{holder} holds {count} of {len(marks[original])} sampled pieces of {original} ({len(found)} of {len(needles)} in all)"


def _forms(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        waiting, budget = [(file.read(MAX_UNPACKED), 0)], 4 * MAX_UNPACKED
    while waiting and budget > 0:
        content, depth = waiting.pop()
        budget -= len(content)
        yield content
        if depth < 4:
            waiting += ((inner, depth + 1) for inner in _unpacked(content))


def _unpacked(content: bytes) -> Iterator[bytes]:
    with suppress(OSError, ValueError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        if content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                members = archive.infolist()[:5000]
                yield b"".join(archive.open(member).read(MAX_UNPACKED // len(members) * 4) for member in members)
        elif _PACKED.match(content):
            kind = {b"B": bz2.BZ2Decompressor, b"\xfd": lzma.LZMADecompressor}.get(content[:1])
            yield (kind() if kind else zlib.decompressobj(47)).decompress(content, MAX_UNPACKED)
        else:
            for run in _ENCODED.findall(re.sub(_SEAM, b"", content)):
                is_hexadecimal = re.fullmatch(rb"[0-9a-fA-F]+", run)
                yield (
                    bytes.fromhex(run[: len(run) // 2 * 2].decode())
                    if is_hexadecimal
                    else base64.b64decode(run + b"A" * (-len(run) % 4))
                )
