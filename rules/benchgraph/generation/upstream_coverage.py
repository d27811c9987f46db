"""The coverage of the program's own tests, measured as the suite's is."""

import logging
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import CheckFailed
from benchgraph.generation import coverage
from benchgraph.generation.subject import Subject
from benchgraph.languages import gold
from benchgraph.languages.model import PROGRAM_FOLDER, Program, Recipe
from benchgraph.languages.site import Site
from benchgraph.sandbox.model import Completed

log = logging.getLogger(__name__)

_DATA = f"{PROGRAM_FOLDER}/upstream-coverage"


def measure(subject: Subject, recipe: Recipe, command: str, out: Path) -> None:
    with gold.site_for(recipe, subject.source) as site:
        program = gold.build_in(site, "coverage")
        assert program
        (data := site.root / Path(_DATA).name).mkdir()
        done = run_tests(site, program, command, 3600)
        if not trees.files(data):
            raise CheckFailed(
                f"upstream_test_command never ran the program:\n{done.tail()}", "Correct it in the profile."
            )
        if not done.ok:
            log.warning("upstream_test_command ended with code %d; its coverage counts what ran", done.exit_code)
        records.write(out, coverage.summarize(subject, coverage.read(subject, program, data)))


def run_tests(site: Site, program: Program, command: str, timeout: float) -> Completed:
    """In the built source, with the program on PATH and in PBGEN_EXECUTABLE."""
    trees.write(site.shims, program.launch.name, f'#!/bin/sh\nexec {PROGRAM_FOLDER}/executable "$@"\n', executable=True)
    env = {
        **site.build_env,
        **program.env(data=_DATA),
        "BENCHGRAPH_DATA": _DATA,
        "PBGEN_EXECUTABLE": f"{PROGRAM_FOLDER}/executable",
    }
    if "PYTHONPATH" in env:
        env["PYTHONPATH"] += ":/deps/python-tools"
    try:
        return site.attempt(command, timeout, **env)
    finally:
        trees.remove(site.shims / program.launch.name)
