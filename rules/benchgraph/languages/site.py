"""A building site: a writable copy of a project, at a fixed path, in an offline sandbox with its dependencies."""

import logging
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchgraph import dependencies, machine, trees
from benchgraph.dependencies.model import Dependencies
from benchgraph.dependencies.pip import USER_BASE
from benchgraph.errors import BuildFailed, InputError, suggestion
from benchgraph.languages.model import PROGRAM_FOLDER, ROOT, TREE, Flavor, Recipe
from benchgraph.sandbox.model import BUILD_LIMITS, HOME, Box, Completed, Mount
from benchgraph.sandbox.session import Session, shell

log = logging.getLogger(__name__)

SHIMS = "/.benchgraph/shims"
PYTHON_ENV = {"PYTHONUSERBASE": f"{ROOT}/{USER_BASE}"}

_DATE = '#!/bin/sh\ncase " $*" in *" -"[dr]*|*" --date"*|*" --ref"*) ;; *) set -- -d "@$SOURCE_DATE_EPOCH" "$@";; esac\nexec /bin/date "$@"\n'


@dataclass
class Site:
    root: Path
    recipe: Recipe
    toolchains: tuple[str, ...]
    session: Session
    shims: Path
    """A folder that comes first on PATH."""
    dependencies: list[Dependencies]
    sources: frozenset[str]
    """The files that the project came with."""
    built: Flavor | None = None
    build_env: dict[str, str] = field(default_factory=dict)
    """What a command needs in order to go on building the same flavor."""

    @property
    def tree(self) -> Path:
        return self.root / "tree"

    def attempt(self, script: str, timeout: float = 3600, /, **env: str) -> Completed:
        done = self.session.run(shell(script, TREE, timeout)._replace(env=env))
        log.debug("$ %s\n%s", script, done.tail(20_000))
        return done

    def sh(self, script: str, timeout: float = 3600, /, **env: str) -> Completed:
        done = self.attempt(script, timeout, **env)
        if not done.ok:
            raise build_failure(script, done)
        return done

    def choose(self, outputs: Sequence[str]) -> str:
        """The output that `primary_binary` names, or the only one. Never a guess."""
        wanted = (self.recipe.primary_binary or "").removeprefix("./")
        named = [name for name in outputs if wanted in (name, Path(name).name, Path(name).stem)] if wanted else outputs
        if wanted in named or len(named) == 1:
            return wanted if wanted in named else named[0]
        listing = ", ".join(sorted(named or outputs)[:20]) or "none"
        if wanted and not named:
            remedy = suggestion(wanted, [Path(name).name for name in outputs]) or "Check the build command."
            raise InputError(f"primary_binary '{wanted}' is not among the build's outputs ({listing})", remedy)
        raise InputError(f"the build does not give exactly one program ({listing})", "Name its path as primary_binary.")

    def executables(self) -> list[str]:
        """The native programs that the build made."""
        made = (name for name in trees.files(self.tree) if name not in self.sources and "CMakeFiles/" not in name)
        runnable = (
            name for name in made if (self.tree / name).stat().st_mode & 0o100 and ".so" not in Path(name).suffixes
        )
        return [name for name in runnable if is_native(self.tree / name)]


def build_failure(script: str, done: Completed) -> BuildFailed:
    return BuildFailed(f"`{textwrap.shorten(script, 300)}` failed:\n{done.tail()}")


def is_native(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


@contextmanager
def open_site(
    source: Path, recipe: Recipe, toolchains: tuple[str, ...], *, trusted: bool = True, hidden: tuple[Path, ...] = ()
) -> Iterator[Site]:
    with trees.scratch() as scratch:
        root, shims = scratch / "program", scratch / "shims"
        trees.copy(source, root / "tree")
        trees.write(shims, "date", _DATE, executable=True)
        needs = dependencies.prefetch(root / "tree", toolchains, recipe.isolation, trusted=trusted)
        jobs = str(machine.jobs())
        env = {"SOURCE_DATE_EPOCH": str(trees.EPOCH), "PYTHONHASHSEED": "0", "CMAKE_BUILD_PARALLEL_LEVEL": jobs}
        env |= {"PATH": f"{SHIMS}:{PROGRAM_FOLDER}/{USER_BASE}/bin:$PATH", "MAVEN_OPTS": f"-Duser.home={HOME}"}
        env |= {name: value.replace(ROOT, PROGRAM_FOLDER) for name, value in PYTHON_ENV.items()}
        mounts = [Mount(root, PROGRAM_FOLDER, True), Mount(shims, SHIMS)]
        for each in needs:
            env |= each.env
            mounts += each.mounts
        if recipe.allow_network:
            env = {
                name: value
                for name, value in env.items()
                if name not in ("PIP_NO_INDEX", "GOPROXY", "CARGO_NET_OFFLINE")
            }
        box = Box(recipe.isolation, tuple(mounts), toolchains, env, recipe.allow_network, None, hidden, BUILD_LIMITS)
        with Session(box) as session:
            site = Site(root, recipe, toolchains, session, shims, needs, frozenset(trees.files(root / "tree")))
            for each in needs:
                if each.setup:
                    site.sh(each.setup)
            if recipe.allow_network:
                site.sh("rm -f ~/.m2/settings.xml ~/.gradle/init.gradle")
            yield site
