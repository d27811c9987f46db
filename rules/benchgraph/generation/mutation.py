"""New inputs from old ones: flags, arguments, stdin, files and environment."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from benchgraph.cases.case import Invocation
from benchgraph.generation import edits
from benchgraph.generation.flags import Flag
from benchgraph.generation.vocabulary import Vocabulary

Place = tuple[str, int | str]
"""`("args", index)`, `("stdin", "")`, `("files", name)` or `("env", name)`."""

_STARTERS = {
    "args": (b"1", b"2", b"10", b"a", b"hello world", b"."),
    "data": (b"hello world\nsecond line\n", b"3\n1\n2\n", b'{"a":[1,2],"b":"x"}\n', b"a,b,c\n1,2,3\n4,5,6\n"),
}


class Mutator:
    def __init__(self, vocabulary: Vocabulary, random: Random) -> None:
        self.vocabulary, self.random = vocabulary, random
        self._inputs: list[Invocation] = []
        self._texts: dict[str, list[bytes]] = defaultdict(
            list, {kind: list(texts) for kind, texts in _STARTERS.items()}
        )
        self._flags = {name: flag for flag in vocabulary.flags for name in flag.names}
        self._scripts: dict[str, None] = {}
        """The kinds of the files that flags name."""
        self._known: set[tuple[str, bytes]] = set()
        self.starters = _STARTERS["data"]
        self.changes: dict[str, tuple[int, Callable[[Invocation], Invocation]]] = {
            "flag": (14, lambda given: self.with_flag(given, self.random.choice(vocabulary.flags or [Flag(("-x",))]))),
            "arguments": (6, self._arguments),
            "other data": (8, self._other_data),
            "other flags": (4, self._other_flags),
            "file": (3, self._to_file),
            "environment": (2, self._environment),
            **{edit.__name__: (weight, self._editor(edit)) for edit, weight in edits.EDITS.items()},
        }

    def learn(self, invocation: Invocation) -> None:
        """Take an input that the program accepted as a donor."""
        self._inputs.append(invocation)
        for place in self.places(invocation):
            entry = (self._kind(invocation, place), text := get(invocation, place))
            if text and len(text) < 4000 and entry not in self._known:
                self._known.add(entry)
                self._texts[entry[0]].append(text)
                if entry[0].endswith(" file"):
                    self._scripts[entry[0]] = None

    def places(self, invocation: Invocation) -> list[Place]:
        plain = (at for at, arg in enumerate(invocation.args) if arg not in self._flags and arg not in ("-", "--"))
        free = [
            at for at in plain if invocation.args[at] not in (*invocation.fixture_files, *self.vocabulary.subcommands)
        ]
        found: list[Place] = [("args", at) for at in free if not re.fullmatch(r"-[a-zA-Z]+", invocation.args[at])]
        found += [("files", name) for name in list(invocation.fixture_files)[:20]]
        found += [("env", name) for name in invocation.env]
        return [*found, ("stdin", "")] if invocation.stdin or not found else found

    def with_flag(self, given: Invocation, flag: Flag, choice: str | None = None) -> Invocation:
        name, files = self.random.choice(flag.names), dict(given.fixture_files)
        count = len(flag.values) or (self.random.random() < 0.05)
        values = [self._value(flag, at, files) for at in range(count)] if choice is None else [choice]
        words = [f"{name}={values[0]}"] if len(values) == 1 and self.random.random() < 0.15 else [name, *values]
        first = sum(arg in self.vocabulary.subcommands for arg in given.args[:1])
        at = len(given.args) if self.random.random() < 0.15 else first
        following = "".join(given.args[at : at + 1])
        if not values and re.fullmatch(r"-\w -\w+", f"{name} {following}") and self.random.random() < 0.2:
            return replace(given, args=(*given.args[:at], name + following[1:], *given.args[at + 1 :]))
        return replace(given, args=(*given.args[:at], *words, *given.args[at:]), fixture_files=files)

    def with_word(self, given: Invocation, word: bytes) -> Invocation:
        places = self.places(given)
        place = self.random.choice([place for place in places if edits.kind(get(given, place)[:1]) == "word"] or places)
        return put(given, place, edits.put_word(get(given, place), word, self.random))

    def systematic(self, bases: list[Invocation]) -> Iterator[Invocation]:
        """Every flag with each of its choices, and every subcommand, on a few inputs that work."""
        for flag in self.vocabulary.flags:
            yield self.with_flag(Invocation(), flag)
            for choice in (None, None, None, *flag.choices, *flag.choices):
                yield self.with_flag(self.random.choice(bases), flag, choice)
        for command in self.vocabulary.subcommands:
            for count in (0, 1, 1, 2, 2, 3):
                values = tuple(self._text("args").decode(errors="replace") for _ in range(count))
                yield Invocation((command, *values), self._text("data") * (count < 2))

    def _kind(self, invocation: Invocation, place: Place) -> str:
        """Texts of one kind can stand in for each other."""
        part, key = place
        at = invocation.args.index(key) if part == "files" and key in invocation.args else key
        flag = self._flags.get(invocation.args[at - 1]) if isinstance(at, int) and at else None
        if flag and flag.values:
            return flag.names[0] + " file" * (part == "files")
        return {"args": "args", "env": str(key)}.get(part, "data")

    def _text(self, kind: str) -> bytes:
        texts = self._texts[kind] if self._texts.get(kind) and self.random.random() < 0.95 else self._texts["args"]
        return min(self.random.choices(texts, k=self.random.randint(1, 2)), key=len)

    def _editor(self, edit: edits.Edit) -> Callable[[Invocation], Invocation]:
        def change(given: Invocation) -> Invocation:
            places = self.places(given)
            place = self.random.choices(places, [1 + min(len(get(given, p)), 40) ** 0.5 for p in places])[0]
            kind = self._kind(given, place)
            context = edits.Context(
                self.random,
                self.vocabulary,
                lambda: self._text(kind),
                lambda: self._text(self.random.choice(("args", "data", *self._scripts))),
            )
            return put(given, place, edit(get(given, place), context))

        return change

    def _value(self, flag: Flag, at: int, files: dict[str, bytes]) -> str:
        hint, roll = (flag.values[at] if at < len(flag.values) else "").lower(), self.random.random()
        if flag.choices and roll < 0.6:
            return self.random.choice(flag.choices)
        if flag.takes_file(at) and roll < 0.9:
            if flag.writes_file:
                return "out.txt"
            kind = self.random.choice(("data", "data", "args", *[f"{flag.names[0]} file"] * 2))
            files[name := f"file{len(files)}"] = self._text(kind)
            return name
        if re.search(r"^<?[n#]>?$|num|int|width|size|count|len|level|depth|col|byte", hint) and roll < 0.9:
            return self.random.choice(edits.NUMBERS[:18]).decode()
        sources = (self._text(flag.names[0]), self._text("data").strip()[:100], self.random.choice(edits.NUMBERS[:12]))
        words = (self.random.choice(self.vocabulary.words or edits.VALUES), self.random.choice(edits.ODD_TEXT))
        return _argument(self.random.choice((*sources, *words, b"a", b"x")))

    def _arguments(self, given: Invocation) -> Invocation:
        args, at = list(given.args), self.random.randint(0, len(given.args))
        new = self.random.choice((
            *([], [], [], ["-"], ["--"], [""], ["missing"], ["."], args[at : at + 1] * 2, args[at : at + 1] * 2),
            *([_argument(self._text("args"))],) * 4,
            *([name] for name in self.random.choices(self.vocabulary.subcommands or ["-"], k=2)),
        ))  # fmt: skip
        args[at : at + (not new or self.random.random() < 0.4)] = new
        return replace(given, args=tuple(args))

    def _other_data(self, given: Invocation) -> Invocation:
        place = self.random.choice([place for place in self.places(given) if place[0] == "files"] or [("stdin", "")])
        return put(
            given, place, self._text("data") if self.random.random() < 0.75 else self.random.choice(edits.VALUES)
        )

    def _other_flags(self, given: Invocation) -> Invocation:
        """Another input's command line, with this one's data or its last argument."""
        other = self.random.choice(self._inputs or [given])
        if self.random.random() < 0.5 and given.args:
            other = replace(other, args=(*other.args[:-1], given.args[-1]))
        return put(other, data_place(other), get(given, data_place(given)))

    def _to_file(self, given: Invocation) -> Invocation:
        name, roll = f"file{len(given.fixture_files)}", self.random.random()
        movable = [key for _, key in self.places(given) if isinstance(key, int)]
        if roll < 0.2 and movable:
            at = self.random.choice(movable)
            return put(put(given, ("files", name), given.args[at].encode()), ("args", at), name.encode())
        moved = put(given, ("files", name), given.stdin if given.stdin and roll < 0.8 else self._text("data"))
        return replace(moved, args=(*given.args, name), stdin=given.stdin * (roll >= 0.8))

    def _environment(self, given: Invocation) -> Invocation:
        name = self.random.choice(self.vocabulary.variables or ("NO_COLOR",))
        return put(given, ("env", name), self.random.choice((b"1", b"", b".", self._text(name), self._text(name))))


def data_place(invocation: Invocation) -> Place:
    """Stdin, or failing that the last file that an argument names."""
    named = [arg for arg in invocation.args if arg in invocation.fixture_files]
    return ("files", named[-1]) if named and not invocation.stdin else ("stdin", "")


def get(invocation: Invocation, place: Place) -> bytes:
    part, key = place
    if isinstance(key, int):
        return invocation.args[key].encode()
    if part == "env":
        return invocation.env[key].encode()
    return invocation.fixture_files[key] if part == "files" else invocation.stdin


def put(invocation: Invocation, place: Place, text: bytes) -> Invocation:
    part, key = place
    if isinstance(key, int):
        return replace(invocation, args=(*invocation.args[:key], _argument(text), *invocation.args[key + 1 :]))
    if part == "env":
        return replace(invocation, env={**invocation.env, key: _argument(text)})
    if part == "files":
        return replace(invocation, fixture_files={**invocation.fixture_files, key: text})
    return replace(invocation, stdin=text)


def _argument(text: bytes) -> str:
    return text.replace(b"\0", b"").decode(errors="ignore")
