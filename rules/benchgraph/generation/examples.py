"""Command lines in documentation, as inputs. They are read, never run by a shell."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from benchgraph import trees
from benchgraph.cases.case import Invocation
from benchgraph.generation import docs
from benchgraph.generation.subject import MAX_INPUT_BYTES
from benchgraph.specs.profile import is_inside

_PROMPT = re.compile(r"\s*(?:[$%>#▶❯➜]\s+)?")
_SYNOPSIS = re.compile(r"(?:^|\s)(?:\[[-A-Za-z][^\]]*\]|<[\w -]+>|\.\.\.)(?:\s|$|\.)")
_OPERATOR = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(\|\||&&|[|;]|<<<|<<-?|<|\d?>>?&?|\s#.*)""", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\\": "\\"}


def in_document(document: str, program: str, source: Path) -> Iterator[Invocation]:
    prompted = re.findall(r"(?m)^\s*\$ .*", document)
    for block in (*docs.blocks(document), *docs.spans(document), *prompted):
        lines = block.replace("\\\n", " ").splitlines()
        for at, line in enumerate(lines):
            if program in line and len(line) < 2000:
                command = _PROMPT.sub("", line, count=1)
                if found := from_command(command, lines[at + 1 : at + 200], program, source):
                    yield found


def from_command(line: str, following: list[str], program: str, source: Path) -> Invocation | None:
    """The first call of the program in a line. What `echo`, `printf` or `cat` pipes into it becomes its stdin."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "''", line)
    if _SYNOPSIS.search(unquoted) or "$(" in unquoted:
        return None
    piped = b""
    try:
        for words, redirects, operator in _stages(line):
            settings = [
                word for at, word in enumerate(words) if all(re.match(r"[A-Z_]\w*=", w) for w in words[: at + 1])
            ]
            words = words[len(settings) :]
            while words[:1] in (["python"], ["python3"], ["-m"], ["java"], ["-jar"]):
                words = words[1:]
            stdin = _redirected(redirects, following, source) or piped
            if words and program in (PurePosixPath(words[0]).name, PurePosixPath(words[0]).stem):
                env = dict(setting.split("=", 1) for setting in settings)
                return with_files(Invocation(tuple(words[1:]), stdin, env), source)
            piped = _printed(words, stdin, source) if operator == "|" else b""
    except ValueError:
        pass
    return None


def with_files(invocation: Invocation, source: Path) -> Invocation:
    """A file or folder of the source that an argument names becomes a fixture."""
    files = dict(invocation.fixture_files)
    for word in {part for arg in invocation.args for part in (arg, arg.partition("=")[2])}:
        if len(word.encode(errors="replace")) < 200 and is_inside(word) and (source / word).exists():
            names = [f"{word}/{name}" for name in trees.files(source / word)] if (source / word).is_dir() else [word]
            if sum((source / name).stat().st_size for name in names) < MAX_INPUT_BYTES // 2:
                files = {PurePosixPath(name).as_posix(): (source / name).read_bytes() for name in names} | files
    return replace(invocation, fixture_files=dict(sorted(files.items())))


def _stages(line: str) -> Iterator[tuple[list[str], dict[str, str], str]]:
    words: list[str] = []
    redirects: dict[str, str] = {}
    start, pending = 0, ""
    cuts = [(found.start(), found.end(), found[1].strip()) for found in _OPERATOR.finditer(line) if found[1]]
    for begin, end, operator in (*cuts, (len(line), len(line), ";")):
        part = shlex.split(line[start:begin])
        if pending and part:
            redirects[pending] = part.pop(0)
        words, start, pending = words + part, end, operator if operator[0] in "<>0123456789" else ""
        if not pending:
            yield words, redirects, operator
            words, redirects = [], {}


def _redirected(redirects: dict[str, str], following: list[str], source: Path) -> bytes:
    if "<<<" in redirects:
        return f"{redirects['<<<']}\n".encode()
    if (end := redirects.get("<<") or redirects.get("<<-")) and end in (lines := [line.strip() for line in following]):
        return "".join(f"{line}\n" for line in following[: lines.index(end)]).encode()
    return _printed(["cat", redirects["<"]], b"", source) if "<" in redirects else b""


def _printed(words: list[str], stdin: bytes, source: Path) -> bytes:
    command, *rest = words or [""]
    if command == "cat":
        return b"".join(with_files(Invocation(tuple(rest)), source).fixture_files.values()) or stdin
    if command not in ("echo", "printf"):
        return b""
    options = rest.pop(0) if rest and re.fullmatch(r"-[neE]+", rest[0]) else ""
    text = " ".join(rest) if command == "echo" or len(rest) < 2 else "".join(rest[0].replace("%s", w) for w in rest[1:])
    if command == "printf" or "e" in options:
        text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)
    return (text + "\n" * (command == "echo" and "n" not in options)).encode()
