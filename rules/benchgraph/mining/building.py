"""Making a repository ready for its tests, once.

No installed copy of the project is kept, so the tree holds the only version of each function.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchgraph import records, trees
from benchgraph.errors import BuildFailed
from benchgraph.mining.bench import Benches, Request
from benchgraph.mining.environment import Environment
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Mount

log = logging.getLogger(__name__)

_COPIES = (
    "/build/",
    "/dist/",
    "*.egg-info/",
    "*.pyc",
    "/*.whl",
    "/.eggs/",
    "/.nox/",
    "/htmlcov/",
    "*.py.orig",
    "*.py~",
)
_BUILD = "python3 -m pip install --quiet --no-deps --no-compile --target /work/installed ."
_OLDER_PYTESTS = ("pytest<9", "pytest<8")


def build(source: Path, asked: Environment, commands: Sequence[str], out: Path) -> None:
    from benchgraph.dependencies import pip
    from benchgraph.mining import requirements

    named = [*asked.requirements, *(line for each in commands for line in requirements.pip_installs(each) or ())]
    scripts = [each for each in commands if each.strip() and requirements.pip_installs(each) is None]
    tree, is_copy = out / "tree", trees.matcher(_COPIES)
    venvs = tuple(name.removesuffix("pyvenv.cfg") for name in trees.select(source, ["pyvenv.cfg"]))
    trees.copy(source, tree, lambda name: not (is_copy(name) or is_copy(name + "/") or f"{name}/".startswith(venvs)))
    with trees.scratch() as work:
        _install(tree, work, replace(asked, requirements=tuple(named)), scripts)
        if scripts:
            trees.copy(work / "prepared", tree, lambda name: not (is_copy(name) or is_copy(name + "/")))
        roots = _adopt(work / "installed", tree, out / "meta")
    project, built = next(_distributions(out / "meta"), ("", "", []))[::2]
    given = set(map(requirements.name_of, named))

    def resolved(declared: Sequence[str]) -> Path:
        lines = [line for line in declared if requirements.name_of(line) not in (*given, project, "")]
        lines += [line for line in named if not project or requirements.name_of(line) != project]
        return pip.packages(["pytest", *lines], asked.toolchain, asked.isolation, trusted=True)

    def settle(declared: Sequence[str]) -> bool:
        records.write(
            out / "environment.json", replace(asked, requirements=pins(resolved(declared), project), roots=roots)
        )
        return _pytest_starts(out)

    running = requirements.for_running(tree, built)
    try:
        starts = settle(needed := [*running, *requirements.for_testing(tree, project, built)])
    except BuildFailed as error:
        log.warning("The declared test dependencies are left out; name those needed as requirements. %s", error)
        starts = settle(needed := running)
    for older in () if "pytest" in given else _OLDER_PYTESTS:
        with suppress(BuildFailed):
            starts = starts or settle([*needed, older])


def _pytest_starts(environment: Path) -> bool:
    """False if a conftest.py uses what this version of pytest has dropped."""
    if not (conftests := trees.select(environment / "tree", ["conftest.py"])):
        return True
    with Benches(environment) as benches:
        fault = benches.run({}, Request(tuple(f"{path}::" for path in conftests))).broken
    return not fault or not re.search(r"hookimpl|PytestRemovedIn|(from|module) '_?pytest", f"{fault.error} {fault.log}")


def pins(site: Path, without: str = "") -> tuple[str, ...]:
    return tuple(f"{name}=={version}" for name, version, _ in _distributions(site) if name != without)


def _distributions(site: Path) -> Iterator[tuple[str, str, list[str]]]:
    from importlib.metadata import Distribution

    from packaging.utils import canonicalize_name

    for each in map(Distribution.at, sorted(site.glob("*.dist-info"))):
        yield canonicalize_name(each.name), each.version, each.requires or []


def _install(tree: Path, work: Path, asked: Environment, scripts: Sequence[str]) -> None:
    """Run the user's commands and the project's own build, offline, on a copy."""
    from benchgraph.dependencies import pip
    from benchgraph.sandbox.session import Session, shell

    is_project = (tree / "setup.py").exists() or {"project", "build-system"} & pip.pyproject(tree).keys()
    if not (is_project or scripts):
        return
    trees.copy(tree, work / "tree")
    for name in ("pyproject.toml", "setup.py", *("setup.cfg", "requirements.txt") * bool(scripts)):
        if (tree / name).is_file():
            trees.copy(tree / name, work / "declared" / name)
    needs = pip.prefetch(work / "declared", asked.toolchain, asked.isolation, True)
    site = pip.packages(asked.requirements if scripts else (), asked.toolchain, asked.isolation, trusted=True)
    env = {**needs.env, "PIP_USER": "0", "SOURCE_DATE_EPOCH": str(trees.EPOCH), "PATH": "/deps/named/bin:$PATH"}
    env["PYTHONPATH"] = f"{env['PYTHONPATH']}:/deps/named:/deps/python"
    if not (tree / "PKG-INFO").exists():
        env["SETUPTOOLS_SCM_PRETEND_VERSION"] = env["PDM_BUILD_SCM_VERSION"] = "9999"
    mounts = (Mount(work, "/work", True), Mount(site, "/deps/named"), *needs.mounts)
    with Session(Box(asked.isolation, mounts, (asked.toolchain,), env, limits=BUILD_LIMITS)) as session:
        for script in scripts:
            if not (done := session.run(shell(script, "/work/tree")._replace(env={"PIP_USER": "1"}))).ok:
                remedy = "It runs offline: name the packages that it needs as requirements."
                raise BuildFailed(f"install_command `{script}` failed:\n{done.tail()}", remedy)
        if scripts:
            trees.copy(work / "tree", work / "prepared")
        if is_project and not (done := session.run(shell(_BUILD, "/work/tree"))).ok:
            log.warning("The project does not build, so its tests import it as it is.\n%s", done.tail(600))


def _adopt(installed: Path, tree: Path, meta: Path) -> tuple[str, ...]:
    """Take from an installed project what its tree lacks, such as extensions. Gives the folders to import from."""
    from benchgraph.dependencies import pip

    made, own = trees.files(installed), trees.files(tree)
    modules = {name for name in made if name.endswith(".py")}
    splits = ((name, at.end()) for name in own for at in re.finditer(r"^|/", name))
    votes = Counter(name[:at] for name, at in splits if name[at:] in modules)
    guess = "src/" if any(name.startswith("src/") and name.endswith(".py") for name in own) else ""
    root = min(votes, key=lambda folder: (-votes[folder], len(folder)), default=guess)
    meta.mkdir()
    for name in made:
        top = name.partition("/")[0]
        if name.endswith((".dist-info/METADATA", ".dist-info/entry_points.txt")):
            trees.copy(installed / name, meta / name)
        elif top == "bin":
            trees.write(meta, name, pip.portable((installed / name).read_bytes()), executable=True)
        elif ((tree / root / top).is_dir() or top.endswith(".so")) and not (tree / root / name).exists():
            trees.copy(installed / name, tree / root / name)
    return tuple(dict.fromkeys((root, "")))
