"""Showing a program another time, with libfaketime."""

from pathlib import Path

from benchgraph import machine
from benchgraph.sandbox.model import Box, Mount

FROZEN = "2020-06-15 12:34:56"

_INSIDE = "/.benchgraph/libfaketime.so"


def at(box: Box, time: str) -> Box:
    """`time` is `+SECONDS` for a clock that runs ahead, or a date and time for one that stands still."""
    found = (
        path for glob in ("lib*/faketime", "lib/*/faketime") for path in Path("/usr").glob(f"{glob}/libfaketimeMT.so.1")
    )
    library = machine.require(str(next(found, "libfaketime")), "libfaketime")
    settings = {"FAKETIME": time, "FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
    return box.plus(Mount(library, _INSIDE), LD_PRELOAD=_INSIDE, FAKETIME_DISABLE_SHM="1", NO_FAKE_STAT="1", **settings)
