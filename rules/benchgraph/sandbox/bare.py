"""`trusted-local`: no isolation. The sandbox's fixed paths are spelled as the folders that stand in for them."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from benchgraph import processes, trees
from benchgraph.sandbox import toolchains
from benchgraph.sandbox.bubblewrap import python
from benchgraph.sandbox.model import HELPERS, SCRATCH, Box, Channel, Isolation
from benchgraph.sandbox.pipes import Pipes

__all__ = ["launch", "loopback", "python"]


def launch(box: Box, argv: tuple[str, ...]) -> Channel:
    tools, stack = toolchains.combined(box), contextlib.ExitStack()
    scratch = stack.enter_context(trees.scratch())
    places = {folder: scratch / Path(folder).name for folder in SCRATCH}
    for folder in places.values():
        folder.mkdir()
    places |= {mount.inside: mount.host.absolute() for mount in (*tools.mounts, *box.mounts)}
    places[HELPERS] = Path(__file__).with_name("inside")
    names = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w./-])({names})(?![\w.-])")

    def place(text: str) -> str:
        return pattern.sub(lambda found: str(places[found[1]]), text)

    env = {name: place(value) for name, value in tools.env.items()}
    return Pipes(processes.start([place(word) for word in argv], scratch, env), place, stack.close)


@contextlib.contextmanager
def loopback(isolation: Isolation) -> Iterator[str]:
    yield ""
