"""Python: a script, a package with `__main__`, or an installed entry point."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchgraph import records, trees
from benchgraph.dependencies import pip
from benchgraph.languages import TEST_CODE
from benchgraph.languages.gold import script_for
from benchgraph.languages.model import (
    DATA,
    PROGRAM_FOLDER,
    ROOT,
    TRACE_FOLDER,
    FileCoverage,
    Flavor,
    Launch,
    Program,
    Tracer,
)
from benchgraph.languages.site import PYTHON_ENV, Site
from benchgraph.sandbox.model import Command, Completed, Isolation
from benchgraph.sandbox.session import Session

SUFFIXES = (".py",)
DEBRIS = ("/tree/build/", "*.egg-info/")
RUNS = 2_500

_PROBE = "probe/sitecustomize.py"
_FILES = "probe/files.json"
_NOT_THE_PROGRAM = (*TEST_CODE, "/setup.py", "/doc/", "/docs/", "/examples/")


def detect(source: Path) -> str | None:
    described = pip.pyproject(source).keys() & {"project", "build-system"} or (source / "setup.py").is_file()
    if described and trees.select(source, ["*.py"]):
        return "entrypoint"
    if trees.select(source, ["__main__.py"]):
        return "package"
    return "script" if _scripts(source, trees.files(source)) else None


def toolchains(source: Path) -> tuple[str, ...]:
    from packaging.specifiers import SpecifierSet

    from benchgraph.sandbox.toolchains import OWN_PYTHON

    allowed = SpecifierSet(pip.pyproject(source).get("project", {}).get("requires-python", ""))
    versions = (OWN_PYTHON, *(f"3.{minor}" for minor in range(9, 20)))
    return ("python" + next((version for version in versions if f"{version}.99" in allowed), ""),)


def build(site: Site, flavor: Flavor) -> Launch | None:
    if flavor == "twin":
        return None
    if site.built is None or flavor == "gold":
        install = "rm -rf build && pip install --no-deps --force-reinstall ."
        site.sh(script_for(site, {"entrypoint": install, "package": "true", "script": "true"}))
    installed = _own_distribution(site)
    if site.built is None:
        _add_requirements(site, installed)
        site.attempt("python3 -m compileall -q -f --invalidation-mode checked-hash /program >/dev/null")
    entries = _entries(site, installed)
    wanted = (site.recipe.primary_binary or "").removeprefix("./")
    # One name can be an entry point and a package. They are the same program, and the first is what users run.
    best = {Path(name).stem: name for name in reversed(entries)}
    name = site.choose([wanted] if wanted in entries else list(best.values()) if wanted else _preferred(entries))
    argv, path = entries[name]
    env = {**PYTHON_ENV, "PYTHONDONTWRITEBYTECODE": "1"}
    if flavor == "coverage":
        trees.copy(Path(__file__).with_name("inside") / "python_probe.py", site.root / _PROBE)
        records.write(site.root / _FILES, _first_party(site, installed if name not in site.sources else []))
        path, env["BENCHGRAPH_DATA"] = [f"{ROOT}/probe", *path], DATA
    env |= {"PYTHONPATH": ":".join(path)} if path else {}
    return Launch(Path(name).stem, ("python3", *argv), env, site.toolchains)


def _scripts(tree: Path, names: Sequence[str]) -> list[str]:
    def is_script(name: str) -> bool:
        with (tree / name).open("rb") as file:
            first = file.readline(200)
        return name.endswith(".py") or (first.startswith(b"#!") and b"python" in first)

    is_other = trees.matcher((*_NOT_THE_PROGRAM, "__*__.py"))
    return [name for name in sorted(names) if not is_other(name) and (tree / name).is_file() and is_script(name)]


def _own_distribution(site: Site) -> list[Path]:
    """The files that installing the project itself gave, its metadata first."""
    for origin in site.root.glob(f"{pip.USER_BASE}/lib/*/site-packages/*.dist-info/direct_url.json"):
        names = (line.rsplit(",", 2)[0] for line in origin.with_name("RECORD").read_text().splitlines())
        paths = ((origin.parents[1] / name).resolve() for name in names)
        return [origin.with_name("METADATA"), *(path for path in paths if path.is_relative_to(site.root.resolve()))]
    return []


def _add_requirements(site: Site, installed: list[Path]) -> None:
    """`setup.py` can compute its requirements, so they are known only now."""
    lines = installed[0].read_text(errors="replace").partition("\n\n")[0].splitlines() if installed else []
    wanted = [line.partition(": ")[2] for line in lines if line.startswith("Requires-Dist:") and "extra ==" not in line]
    if wanted and not pip.declared(site.tree):
        folder = pip.packages(wanted, site.toolchains[0], site.recipe.isolation, trusted=True)
        trees.copy(folder, installed[0].parents[1])


def _entries(site: Site, installed: list[Path]) -> dict[str, tuple[tuple[str, ...], list[str]]]:
    """Each way to start the project: the interpreter's arguments, and what must be on the module path."""
    root = site.root.resolve()
    found: dict[str, tuple[tuple[str, ...], list[str]]] = {}
    for path in installed:
        if path.parent == root / pip.USER_BASE / "bin":
            found[path.name] = ((f"{ROOT}/{path.relative_to(root)}",), [])
    for name in sorted(name for name in site.sources if name.endswith("/__main__.py")):
        if not trees.matcher(TEST_CODE)(name):
            module = name.removeprefix("src/").removesuffix("/__main__.py").replace("/", ".")
            folder = [] if installed else [f"{ROOT}/tree" + "/src" * name.startswith("src/")]
            found.setdefault(module, (("-P", "-m", module) if _has_safe_path(site) else ("-m", module), folder))
    for name in [*_scripts(site.tree, list(site.sources)), *({"__main__.py"} & site.sources)]:
        found.setdefault(name, ((f"{ROOT}/tree/{name}",), [f"{ROOT}/tree"] * ("/" in name and not installed)))
    return found


def _has_safe_path(site: Site) -> bool:
    return int(pip.version(site.toolchains[0], site.recipe.isolation).split(".")[1]) >= 11


def _preferred(entries: Mapping[str, tuple[tuple[str, ...], list[str]]]) -> list[str]:
    """Entry points if there are any, else packages, else the scripts at the top."""
    tiers = (
        [name for name, (argv, _) in entries.items() if pip.USER_BASE in argv[0]],
        [name for name, (argv, _) in entries.items() if "-m" in argv],
        [name for name in entries if "/" not in name],
    )
    return next((tier for tier in tiers if tier), list(entries))


def _first_party(site: Site, installed: list[Path]) -> dict[str, str]:
    """From where each file runs to its name in the source."""
    sources = [*_scripts(site.tree, list(site.sources)), *(n for n in sorted(site.sources) if n.endswith("__.py"))]
    by_content = {(trees.file_digest(site.tree / name), Path(name).name): name for name in sources}
    copies = {
        f"{PROGRAM_FOLDER}/{path.relative_to(site.root.resolve())}": name
        for path in installed
        if path.is_file() and (name := by_content.get((trees.file_digest(path), path.name)))
    }
    return {f"{PROGRAM_FOLDER}/tree/{name}": name for name in copies.values() or sources} | copies


def tracer(program: Program, isolation: Isolation, counts: Callable[[str], bool]) -> Tracer:
    """Each command is a fork of one interpreter that has already imported all but the program's own modules."""

    @cache
    def feature(line: bytes) -> int:
        return zlib.crc32(line) << 2 if counts(line.rsplit(b" ", 2)[0].decode()) else 0

    def run(session: Session, commands: Sequence[Command]) -> list[Completed]:
        return session.run_fresh([command._replace(collect=TRACE_FOLDER) for command in commands])

    def features(collected: Mapping[str, bytes]) -> frozenset[int]:
        return frozenset(feature(line) for content in collected.values() for line in content.splitlines())

    box = program.box(isolation).plus(PYTHONHASHSEED="0", BENCHGRAPH_WARM="1")
    return Tracer(replace(box, starter=(f"{PROGRAM_FOLDER}/{_PROBE}", *program.argv()[1:])), run, features, True)


def report(program: Program, isolation: Isolation, data: Path) -> Mapping[str, FileCoverage]:
    import coverage

    arcs: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for line in {line for name in trees.files(data) for line in (data / name).read_text().splitlines()}:
        name, start, end = line.rsplit(" ", 2)
        arcs[name].add((int(start), int(end)))
    tree = (program.root / "tree").resolve()
    names = sorted(set(records.read(program.root / _FILES, dict[str, str]).values()))
    measured = coverage.Coverage(data_file=None, branch=True, config_file=False)
    measured.set_option("report:exclude_lines", [])
    measured.get_data().add_arcs({str(tree / name): arcs[name] for name in names})
    measured.json_report([str(tree / name) for name in names], outfile=str(data / "report.json"), ignore_errors=True)
    return {
        str(Path(path).resolve().relative_to(tree)): FileCoverage(
            frozenset(file["executed_lines"] + file["missing_lines"]),
            frozenset(file["executed_lines"]),
            file["summary"]["num_branches"],
            file["summary"]["covered_branches"],
        )
        for path, file in json.loads((data / "report.json").read_bytes())["files"].items()
    }
