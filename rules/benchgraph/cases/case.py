"""The executable test case: an input, and what gold did with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from benchgraph import records
from benchgraph.sandbox.model import Command

Provenance = Literal["documented", "upstream", "generated"]
Fairness = Literal["documented", "probe-only", "source-only"]

FINDING = "finding"
"""The category of a checker's report, whose failing exit code marks no error."""


@dataclass(frozen=True)
class Invocation:
    args: tuple[str, ...] = ()
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    fixture_files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def size(self) -> int:
        texts = (*self.args, self.stdin, *self.env.values(), *self.fixture_files.values())
        return sum(len(text) + 1 for text in texts)

    @cached_property
    def id(self) -> str:
        return records.digest((self.args, self.stdin, self.env, self.fixture_files))[:16]

    def command(self, program: tuple[str, ...] = (), timeout: float = 10) -> Command:
        return Command(
            (*program, *self.args), env=self.env, stdin=self.stdin, files=self.fixture_files, timeout=timeout
        )


@dataclass(frozen=True)
class Candidate:
    """An input that is proposed for the suite."""

    invocation: Invocation
    provenance: Provenance
    source: str
    """What proposed it: `help`, `manual`, `upstream`, `search`, `model`, ..."""
    source_path: str = ""
    behavior_category: str = ""
    features: tuple[int, ...] = ()
    """The features that it was the first to reach, so that a suite can be trimmed without losing them."""
    optional: bool = False
    """Kept only if it reaches something new."""


@dataclass(frozen=True)
class Expected:
    """What a stream must hold. All given parts apply."""

    exact: bytes | None = None
    contains: tuple[bytes, ...] = ()
    regex: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    invocation: Invocation
    expected_exit_code: int
    expected_stdout: Expected
    expected_stderr: Expected
    expected_files: Mapping[str, bytes] = field(default_factory=dict)
    provenance: Provenance = "generated"
    source: str = ""
    source_path: str = ""
    behavior_category: str = ""
    fairness: Fairness = "documented"
    wording_documented: bool = True
    """False for an error whose text a cleanroom solver cannot know."""
    timeout_seconds: float = 10

    @property
    def id(self) -> str:
        return self.invocation.id

    @property
    def is_error(self) -> bool:
        fails = bool(self.expected_exit_code) and self.behavior_category != FINDING
        return fails or not (self.expected_stdout.exact or self.expected_files)

    @property
    def knowable(self) -> bool:
        """Whether a solver without the source can know the whole answer."""
        return self.fairness != "source-only" and self.wording_documented

    @cached_property
    def answer(self) -> str:
        """Equal for cases that one constant output passes."""
        return records.digest(
            (self.expected_exit_code, self.expected_stdout, self.expected_stderr, self.expected_files)
        )
