"""A case that a gate kept out of the suite."""

from dataclasses import dataclass

from benchgraph.cases.case import Invocation


@dataclass(frozen=True)
class Rejection:
    test_id: str
    gate: str
    reason: str
    command: str

    @staticmethod
    def of(invocation: Invocation, gate: str, reason: str) -> "Rejection":
        from benchgraph.cases.render import command_line

        return Rejection(invocation.id, gate, reason, command_line(invocation, "PROGRAM")[:2000])
