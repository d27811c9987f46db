"""Erosion and verbosity, as SCBench's authors measure them with their `scb-check`."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchgraph import trees
from benchgraph.dependencies import pip
from benchgraph.errors import BenchgraphError
from benchgraph.sandbox import session
from benchgraph.sandbox.model import Box, Command, Isolation, Mount

TOOL = "scb-check==0.2.0"
_PYTHON = "python3.12"
_NOT_WRITTEN = (".*", "venv/", "node_modules/", "scb-check.toml", "pyproject.toml")
"""Environments, and the settings with which a submission could leave its own code out."""


@dataclass(frozen=True)
class _Report:
    erosion: float
    verbosity: float
    total_loc: int


def measure(submission: Path) -> tuple[dict[str, float], str]:
    """The metrics, or why there are none. They are no part of the score, so their failure is not the grading's."""
    left_out = trees.matcher(_NOT_WRITTEN)
    try:
        site = pip.packages([TOOL], _PYTHON, Isolation(), trusted=True)
        with trees.scratch() as code:
            trees.copy(submission, code, lambda name: not left_out(name))
            env = {"PYTHONPATH": "/tool", "PATH": "/tool/bin:$PATH"}
            box = Box(mounts=(Mount(site, "/tool"), Mount(code, "/code")), toolchains=(_PYTHON,), env=env)
            done = session.run(box, Command(("scb-check", "check", "--report", "/code")))
        report = msgspec.json.decode(done.stdout, type=_Report)
    except BenchgraphError as error:
        return {}, f"erosion and verbosity are not measured: {error}"
    except msgspec.DecodeError:
        return {}, f"erosion and verbosity are not measured: {done.tail(500)}"
    return {"erosion": report.erosion, "verbosity": report.verbosity, "lines_of_code": report.total_loc}, ""
