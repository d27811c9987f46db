"""The program that cases are made for, and the rules that every case of it must obey."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from benchgraph import languages, trees
from benchgraph.cases.case import Invocation
from benchgraph.languages import borrowed
from benchgraph.sandbox.model import Isolation
from benchgraph.specs.profile import is_inside

MAX_INPUT_BYTES = 256 << 10

_REMOTE = re.compile(r"(?:^|=)(?:https?|ftp|ssh|git)://\w")
_MACHINE = re.compile(
    r"(?<![\w.<-])(?:\.\.)?/(?:etc|usr|proc|sys|var|root|bin|lib|opt|program|\.benchgraph|dev/(?!null|std|fd/))(?!\w)"
)
_DESTRUCTIVE = re.compile(
    r"(?:^|[;&|]\s*)(?:sudo |rm\s+-\w*[rf]|mkfs|dd\s+\w+=|curl\s|wget\s|(?:apt(?:-get)?|pip3?|npm|brew|cargo)\s+install)"
)
_RESERVED = re.compile(
    r"LD_\w+|PATH|PYTHON\w+|GCOV_\w+|GOCOVERDIR|\w+SAN_OPTIONS|LLVM_\w+|FAKETIME\w*|BENCHGRAPH_\w+|\w*JAVA\w*_OPTIONS"
)


@dataclass(frozen=True)
class Subject:
    name: str
    source: Path
    coverage: Path
    """The program folder of the coverage flavor."""
    isolation: Isolation
    exclude: tuple[str, ...]

    @cached_property
    def exclusions(self) -> tuple[str, ...]:
        return (*languages.NOT_FIRST_PARTY, *borrowed.globs(self.source), *self.exclude)

    def counts(self) -> Callable[[str], bool]:
        """Whether a file is first-party: in the source, so not made by the build, and not excluded."""
        excluded, present = trees.matcher(self.exclusions), frozenset(trees.files(self.source))
        return lambda name: name in present and not excluded(name)


@dataclass(frozen=True)
class Rules:
    runtime_env: Mapping[str, str]
    fixture_files: Mapping[str, str]
    allow: tuple[str, ...]
    deny: tuple[str, ...]

    def complete(self, invocation: Invocation) -> Invocation:
        """With the variables and files that every case has."""
        if not (self.runtime_env or self.fixture_files):
            return invocation
        files = {name: text.encode() for name, text in self.fixture_files.items()}
        env = {**invocation.env, **self.runtime_env}
        return replace(invocation, env=env, fixture_files={**invocation.fixture_files, **files})

    def refusal(self, program: str, invocation: Invocation) -> str | None:
        """The rule by which an input may not run."""
        if self.deny or self.allow:
            lines = (
                shlex.join((program, *invocation.args)),
                " ".join((program, *invocation.args)),
                " ".join(invocation.args),
            )
            for pattern in self.deny:
                if any(re.search(pattern, line) for line in lines):
                    return f"deny: {pattern}"
            if self.allow and not any(re.search(pattern, line) for pattern in self.allow for line in lines):
                return "no allow pattern matches"
        own = {name: value for name, value in invocation.env.items() if name not in self.runtime_env}
        texts = (*invocation.args, *own.values())
        if any(_REMOTE.search(text) or _DESTRUCTIVE.search(text) for text in texts):
            return "destructive, network or package-install command"
        if any(_MACHINE.search(text) or text == "/" for text in texts):
            return "names a path of the machine"
        names = invocation.fixture_files
        if (
            invocation.size > MAX_INPUT_BYTES
            or any("\0" in text or len(text) > 30_000 for text in texts)
            or any(not re.fullmatch(r"\w+", name) or _RESERVED.fullmatch(name) for name in own)
            or any(not is_inside(name) or len(name) > 200 or name != Path(name).as_posix() for name in names)
            or any(str(parent) in names for name in names if "/" in name for parent in Path(name).parents)
        ):
            return "malformed or too large"
        return None
