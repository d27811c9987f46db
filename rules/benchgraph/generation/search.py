"""The coverage-guided search. Inputs run in rounds of a fixed size and are judged in order, so that the seed alone
decides the result, whatever the number of jobs."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple

from benchgraph import processes
from benchgraph.cases.case import Candidate, Invocation
from benchgraph.gates.dummies import crash, is_error, passing_dummy
from benchgraph.generation import shrinking
from benchgraph.generation.mutation import Mutator
from benchgraph.generation.subject import Rules
from benchgraph.generation.surface import Surface
from benchgraph.languages.model import COSTLY, Tracer
from benchgraph.sandbox.session import Pool, Session

ROUND = 192
MAX_ANSWER_BYTES = 16 << 10

Status = Literal["ok", "error", "dummy", "crash", "costly"]
_RANKS: tuple[Status, ...] = ("ok", "error", "dummy", "crash")
"""A feature is new to a run unless a run of the same or an earlier status reached it."""


class Run(NamedTuple):
    status: Status
    features: frozenset[int]
    answer: bytes
    """A hash of all that it printed and wrote."""
    is_finding: bool


@dataclass
class _Parent:
    invocation: Invocation
    cost: float
    """Grows each time that it is picked in vain."""


class Search:
    def __init__(self, surface: Surface, tracer: Tracer, pool: Pool, rules: Rules, mutator: Mutator) -> None:
        self.name, self.surface, self.tracer, self.pool = surface.program, surface, tracer, pool
        self.rules, self.mutator, self.timeout = rules, mutator, 1 if tracer.warm else 0.25
        self.random: Random = mutator.random
        self.kept: list[Candidate] = []
        self.spare: list[Candidate] = []
        """Inputs that work and give an answer of their own, but reach nothing new."""
        self.findings: list[Candidate] = []
        """The same, among a checker's reports."""
        self.counts = Counter[str]()
        self.refused = Counter[str]()
        self.working: list[Invocation] = []
        self.novelty: dict[str, int] = {}
        """How many features each input was the first to reach."""
        self._seen: dict[Status, set[int]] = {status: set() for status in _RANKS}
        self._tried: set[str] = set()
        self._answers: set[bytes] = set()
        self._parents: list[_Parent] = []
        self._uses, self._wins = Counter[str](), Counter[str]()

    def inherit(self, candidate: Candidate, status: Status) -> None:
        """Start from what an earlier iteration kept."""
        self._tried.add(candidate.invocation.id)
        self._mark(status, candidate.features)
        if status != "crash":
            self._adopt(candidate.invocation, status, len(candidate.features))

    def exclude(self, test_id: str) -> None:
        self._tried.add(test_id)

    def offer(self, candidates: Iterable[Candidate]) -> None:
        for batch in processes.batches(filter(None, map(self._allowed, candidates)), ROUND):
            self._judge(batch)

    def mutate(self, runs: int) -> None:
        """Changes that found something are tried more often, and parents that found nothing less."""
        changes = self.mutator.changes
        for start in range(0, runs, ROUND):
            weights = [changes[name][0] * ((self._wins[name] + 5) / (self._uses[name] + 50)) ** 0.7 for name in changes]
            made: list[tuple[Candidate, _Parent, list[str]]] = []
            for _ in range(3 * ROUND):
                parent = min(
                    self.random.choices(self._parents or [_Parent(Invocation(), 0)], k=3), key=lambda p: p.cost
                )
                names = self.random.choices(list(changes), weights, k=self.random.choice((1, 1, 1, 2, 2, 3)))
                child = parent.invocation
                for name in names:
                    child = changes[name][1](child)
                parent.cost += 1 + parent.invocation.size // 1000  # A large input is slow to run.
                if allowed := self._allowed(Candidate(child, "generated", "search", optional=True)):
                    made.append((allowed, parent, names))
                if len(made) == min(ROUND, runs - start):
                    break
            for (_, parent, names), (run, won) in zip(made, self._judge([each[0] for each in made]), strict=True):
                parent.cost += 20 if run.status == "costly" else -4 * won
                self._uses.update(names)
                self._wins.update(names * won)

    def run(self, invocations: Sequence[Invocation]) -> Iterator[Run]:
        for runs in self.pool.map(self._trace, processes.batches(invocations, 48 if self.batched else 8)):
            yield from runs

    @property
    def batched(self) -> bool:
        """Whether a runtime starts for each batch, which makes small batches dear."""
        return self.tracer.warm and not self.tracer.box.starter

    def _trace(self, session: Session, invocations: Sequence[Invocation]) -> list[Run]:
        runs = []
        for given, done in zip(
            invocations, self.tracer.run(session, [i.command((), self.timeout) for i in invocations]), strict=True
        ):
            features = self.tracer.features(done.collected)
            status: Status = "error" if is_error(done) else "ok"
            if (
                done.timed_out
                or done.truncated
                or COSTLY in features
                or len(done.stdout) > MAX_ANSWER_BYTES + 4 * given.size
            ):
                status = "costly"
            elif crash(done) or passing_dummy(given, done):
                status = "crash" if crash(done) else "dummy"
            said = repr((done.exit_code, done.stdout, done.stderr, sorted(done.files.items()))).encode()
            runs.append(Run(status, features, hashlib.sha256(said).digest()[:8], self.surface.is_finding(done)))
        return runs

    def _allowed(self, candidate: Candidate) -> Candidate | None:
        given = self.rules.complete(candidate.invocation)
        if given.id in self._tried:
            return None
        self._tried.add(given.id)
        if refusal := self.rules.refusal(self.name, given):
            self.refused[refusal] += 1
            return None
        return replace(candidate, invocation=given)

    def _judge(self, batch: list[Candidate]) -> list[tuple[Run, bool]]:
        outcomes, finds = [], []
        for candidate, run in zip(batch, self.run([each.invocation for each in batch]), strict=True):
            self.counts[run.status] += 1
            new = frozenset() if run.status == "costly" else run.features - self._seen[run.status]
            if run.status in ("dummy", "crash"):
                new = frozenset(new if candidate.source != "search" or self._is_new_branch(run.status, new) else ())
            if new or not candidate.optional or (run.status == "costly" and self.counts["costly"] <= 3):
                finds.append((replace(candidate, features=tuple(sorted(new))), run))
                self._mark(run.status, new)
            elif run.answer not in self._answers and candidate.invocation.size < 8000:
                self.spare += [candidate] * (run.status == "ok")
                self.findings += [candidate] * (run.status == "error" and run.is_finding)
            self._answers.add(run.answer)
            outcomes.append((run, bool(new) and run.status != "crash"))
        for (candidate, run), small in zip(finds, self._shrunk(finds), strict=True):
            if small.id == candidate.invocation.id or small.id not in self._tried:
                self._tried.add(small.id)
                self.kept.append(replace(candidate, invocation=small, behavior_category=run.status))
                if run.status not in ("crash", "costly"):
                    self._adopt(small, run.status, len(candidate.features))
        return outcomes

    def _shrunk(self, finds: list[tuple[Candidate, Run]]) -> Iterator[Invocation]:
        def shrink(session: Session, find: tuple[Candidate, Run]) -> Invocation:
            candidate, original = find
            needed = frozenset(candidate.features)

            def first_that_holds(options: list[Invocation]) -> Invocation | None:
                options = [
                    each for each in map(self.rules.complete, options) if not self.rules.refusal(self.name, each)
                ]
                runs = zip(options, self._trace(session, options) if options else (), strict=True)
                return next(
                    (each for each, run in runs if run.status == original.status and needed <= run.features), None
                )

            if (
                candidate.source != "search"
                or original.status == "costly"
                or (self.batched and candidate.invocation.size < 300)
            ):
                return candidate.invocation
            return shrinking.shrink(candidate.invocation, first_that_holds, 8 if self.batched else 1)

        return self.pool.map(shrink, finds)

    def _is_new_branch(self, status: Status, new: frozenset[int]) -> bool:
        seen = self._seen[status]
        return any(seen.isdisjoint(range(feature & ~3, (feature | 3) + 1)) for feature in new)

    def _mark(self, status: Status, features: Iterable[int]) -> None:
        for later in _RANKS[_RANKS.index(status) :] if status in _RANKS else ():
            self._seen[later].update(features)

    def _adopt(self, invocation: Invocation, status: Status, novelty: int) -> None:
        handicap = 3 * (status != "ok") + 3 * (not novelty) + invocation.size.bit_length()
        self._parents.append(_Parent(invocation, handicap - min(novelty, 6)))
        self.novelty[invocation.id] = novelty
        if status == "ok":
            self.working.append(invocation)
        if status in ("ok", "dummy"):
            self.mutator.learn(invocation)
