"""A folder of Python with a requirements.txt, as a subject for a suite."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchgraph.grading.authored.model import Setup, Subject
from benchgraph.languages import project
from benchgraph.languages.model import Commands, Recipe
from benchgraph.languages.site import open_site
from benchgraph.sandbox.model import Isolation


@contextmanager
def built(
    folder: Path, setup: Setup, isolation: Isolation, *, trusted: bool, hidden: tuple[Path, ...] = ()
) -> Iterator[Subject]:
    """Its command is the interpreter: the tests name the script."""
    commands = Commands((setup.toolchain,), "python3")
    recipe = Recipe(isolation=isolation.strict)
    with open_site(folder, recipe, commands.toolchains, trusted=trusted, hidden=hidden) as site:
        yield Subject(project.build(site, commands), isolation, hidden=hidden)
