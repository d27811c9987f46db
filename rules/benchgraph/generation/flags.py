"""Options and subcommands, as help text and manuals list them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

_NAME = r"--?[A-Za-z0-9?][\w-]*"
_VALUE = r"(?:<[^>\n]{1,60}>|\{[^}\n]{1,200}\}|[A-Za-z][\w:|=/.-]*(?:,[\w]+)*)"
_ONE = rf"({_NAME})((?:(?:\[?=| \[?){_VALUE}\]?(?:\.\.\.)?){{0,2}})"
_ENTRY = re.compile(
    rf"[\s*`|]{{0,12}}((?:{_ONE}`?(?:, ?| ?/ ?| or | ?\| ?| (?=-))`?){{0,3}}{_ONE})(?=$|\s\s|\t|`|:|\s[^a-z]|,)"
)
_CHOICES = re.compile(r"[(\[{<:]\s*((?:[\"'`]?[\w.-]+[\"'`]?(?:, (?:or )?|,|\s?\|\s?| or )){1,40}[\"'`]?[\w.-]+)")


@dataclass(frozen=True)
class Flag:
    names: tuple[str, ...]
    values: tuple[str, ...] = ()
    """The placeholders of the values that follow it."""
    choices: tuple[str, ...] = ()

    def takes_file(self, at: int = 0) -> bool:
        return bool(re.search(r"(?i)file|path|input|config|script", "".join(self.values[at : at + 1])))

    @property
    def reads_file(self) -> bool:
        return self.takes_file() and not self.writes_file

    @property
    def writes_file(self) -> bool:
        return "out" in "".join((*self.names, *self.values)).lower()


def parse(texts: Iterable[str]) -> list[Flag]:
    """The first text to list a flag describes it. One that is only mentioned is taken to have no value."""
    flags: list[Flag] = []
    known: set[str] = set()
    mentioned: dict[str, str] = {}
    in_usage: dict[str, str] = {}
    for text in texts:
        lines = [line[:400] for line in text.splitlines()]
        for at, line in enumerate(lines):
            if not (entry := _ENTRY.match(line)):
                continue
            forms = re.findall(_ONE, entry[1])
            if names := tuple(name for name, _ in forms if name not in known):
                values = tuple(re.findall(_VALUE, max((value for _, value in forms), key=len)))
                following = "".join(next_line for next_line in _until_flag(lines[at + 1 : at + 8]))
                flags.append(Flag(tuple(dict.fromkeys(names)), values, _choices(line + following) if values else ()))
                known.update(names)
        for name, value in re.findall(
            r"(?:(?<=[\s`\[|])|^)(--[a-z][\w-]+|(?<=[`\[])-[A-Za-z])\b(=\w+| <?[A-Z]+\b)?", text
        ):
            mentioned.setdefault(name, value.strip("= <"))
        in_usage = dict(re.findall(rf"\[ ?({_NAME})[ =]<?([A-Za-z][\w-]*)>? ?\]", text)) | in_usage
    flags += [
        Flag((name,), (value,) * bool(value)) for name, value in (mentioned | in_usage).items() if name not in known
    ]
    return [replace(f, values=f.values or tuple(in_usage[n] for n in f.names if n in in_usage)[:1]) for f in flags]


def described(flag: Flag, text: str) -> list[str]:
    """The words that follow the flag wherever a line starts with it, up to the next line that starts with another."""
    names = "|".join(map(re.escape, flag.names))
    starts = re.finditer(rf"(?m)^[ \t*`]{{0,12}}(?:-\S{{1,40}} ){{0,2}}(?:{names})(?![\w-])", text)
    passages = (re.split(r"\n\s*--?\w[\w-]*[ =,]", text[at.end() : at.end() + 600])[0] for at in islice(starts, 40))
    return [word for passage in passages for word in re.findall(r"\w[\w-]*", passage)]


def subcommands(help_text: str) -> list[str]:
    found = [word for group in re.findall(r"(?m)^  \{([\w,-]+)\}", help_text) for word in group.split(",")]
    for section in re.findall(r"(?im)^[^\n]{0,60}commands?\b[^\n]{0,30}\n\n?((?:[ \t]+[^\n]*\n)+)", help_text + "\n"):
        found += re.findall(r"(?m)^(?: {1,6}|\t)([a-z][\w-]*)(?=$|,|\s)", section)
    for name, word in re.findall(r"(?im)^(?:usage:|or:)? *(\S+) ([a-z][a-z-]+)\b", help_text):
        found += [word] * bool(re.search(rf"(?i)usage:\s+{re.escape(name)}\s", help_text) and word != "is")
    return list(dict.fromkeys(found))[:60]


def _until_flag(lines: list[str]) -> Iterable[str]:
    for line in lines:
        if line.lstrip().startswith("-") and not line.lstrip().startswith("- "):
            return
        yield " " + line.strip()


def _choices(description: str) -> tuple[str, ...]:
    listed = [word for group in _CHOICES.findall(description) for word in re.findall(r"\w[\w.-]*", group)]
    quoted = re.findall(r"""(?:["'`]|default[s:]*(?: to| is)? | - )(\w[\w.-]*)(?=["'`\]):,]|$)""", description)
    return tuple(dict.fromkeys(word.rstrip(".") for word in listed + quoted if word != "or"))[:60]
