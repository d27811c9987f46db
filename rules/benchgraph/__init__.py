"""Turns real repositories into trustworthy benchmarks for coding agents."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchgraph.grading.api import grade

__all__ = ["grade"]


def __getattr__(name: str) -> object:
    if name != "grade":
        raise AttributeError(name)
    from benchgraph.grading.api import grade

    return grade
