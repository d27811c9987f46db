"""Whether gold gives the same answer elsewhere: in another folder, on another day, and built another way."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchgraph.cases.case import Case
from benchgraph.cases.compare import differences
from benchgraph.gates.dummies import crash
from benchgraph.gates.rejection import Rejection
from benchgraph.languages.model import TRACE_FOLDER, Program
from benchgraph.sandbox import clock, session
from benchgraph.sandbox.model import Isolation

_RUNS = {"java": 0, "python": 300}
_FAST_RUNS = 1500
"""A small suite gets more rounds, up to this many runs in all."""
_MIN_ROUNDS, _MAX_ROUNDS, _SUSPECT_ROUNDS = 2, 12, 30
_SANITIZED = re.compile(r"\S+: runtime error|AddressSanitizer: [\w-]+")
_YEAR = 366 * 86400


def failed(gold: Program, isolation: Isolation, cases: Sequence[Case]) -> set[str]:
    """The cases that gold fails in one run, as grading does it."""
    commands = (case.invocation.command(gold.argv(), case.timeout_seconds) for case in cases)
    runs = session.run_fresh(gold.box(isolation), commands)
    return {case.id for case, run in zip(cases, runs, strict=True) if differences(case, run)}


def unstable(gold: Program, twin: Path, isolation: Isolation, cases: Sequence[Case]) -> dict[str, Rejection]:
    found: dict[str, Rejection] = {}

    def attempt(program: Program, variation: int, chosen: Sequence[Case], gate: str) -> None:
        chosen = [case for case in chosen if case.id not in found]
        at, home = f"/elsewhere/{'x' * variation}/copy", f"/tmp/home{variation}"
        box = replace(program.box(isolation, at), variation=variation).plus(HOME=home, USER=f"user{variation}")
        shift = f"+{variation * _YEAR + variation**2 * 333_331}"
        # Sanitizers deadlock under libfaketime, and a twin that needs a shifted clock reads the variable itself.
        box = clock.at(box, shift) if program is gold else box.plus(FAKETIME=shift)
        commands = (
            case.invocation.command(program.argv(at), case.timeout_seconds)._replace(cwd=f"/tmp/{variation}/folder")
            for case in chosen
        )
        runs = session.run_fresh(box, (command._replace(collect=TRACE_FOLDER) for command in commands))
        faults = {}
        for case, run in zip(chosen, runs, strict=True):
            faults[case.id] = set(_SANITIZED.findall(b"\n".join(run.collected.values()).decode(errors="replace")))
            if wrong := differences(case, run):
                reason = f"{' and '.join(wrong)} changed with the folder, clock, process id or {gate}"
                fault = crash(run)
                found[case.id] = Rejection.of(case.invocation, "crash" if fault else "determinism", fault or reason)
        # Undefined behaviour that most runs have, as at the start, says nothing about a case whose answer holds.
        places = Counter(place for each in faults.values() for place in each)
        usual = {place for place, count in places.items() if count > max(10, len(chosen) / 2) and "runtime" in place}
        for case in chosen:
            if own := faults[case.id] - usual:
                found[case.id] = Rejection.of(case.invocation, "crash", min(own))

    budget = _RUNS.get(gold.launch.language, _FAST_RUNS)
    rounds = max(_MIN_ROUNDS, min(_MAX_ROUNDS, budget // max(1, len(cases))))
    for variation in range(1, rounds + 1):
        attempt(gold, variation, cases, "run")
    if twin.exists():
        attempt(Program.open(twin), rounds + 1, cases, "build")
    suspects = _suspects(cases, {key for key, rejection in found.items() if rejection.gate == "determinism"})
    for variation in range(rounds + 2, _SUSPECT_ROUNDS + 2) if suspects else ():
        attempt(gold, variation, suspects, "run")
    return found


def _suspects(cases: Sequence[Case], flaky: set[str]) -> list[Case]:
    """A coin can fall the same way a few times. Cases that share a word with many flaky ones are tried more often."""
    words = {
        case.id: set(re.findall(r"[\w-]+", " ".join((*case.invocation.args, *case.invocation.env)))) for case in cases
    }
    everywhere = Counter(word for each in words.values() for word in each)
    among_flaky = Counter(word for key in flaky for word in words[key])
    telling = {word for word, count in among_flaky.items() if count * 4 >= everywhere[word]}
    return [case for case in cases if case.id not in flaky and words[case.id] & telling]
