"""C and C++, built with GCC through wrappers that add each flavor's flags to whatever the build system passes."""

import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from benchgraph import trees
from benchgraph.errors import BuildFailed, InfrastructureError
from benchgraph.languages import TEST_CODE, c_systems, gcov_arcs
from benchgraph.languages.gold import script_for
from benchgraph.languages.model import DATA, ROOT, TREE, FileCoverage, Flavor, Launch, Program, Tracer, plain_tracer
from benchgraph.languages.site import SHIMS, Site, build_failure, is_native
from benchgraph.sandbox import session
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Isolation, Mount

SUFFIXES = (*c_systems.UNITS, ".h", ".hh", ".hpp")
DEBRIS = (
    *(f"*{suffix}" for suffix in (*SUFFIXES, ".o", ".lo", ".a", ".la", ".lai", ".d", ".Po", ".Plo", ".gcno", ".gcda")),
    *(
        "*~",
        "*.log",
        "config.status",
        "configure",
        "libtool",
        "Makefile",
        "Makefile.in",
        "*.m4",
        "**/autom4te.cache/**",
    ),
    *("**/CMakeFiles/**", "CMakeCache.txt", "*.cmake", ".ninja_*", "**/meson-*/**"),
)
RUNS = 8_000

_COMPILED = ("*.o", "*.lo", "*.a", "*.la", "*.so", "*.so.*", "*.gch", "*.gcno", "*.gcda")
_TWIN_DATE = str(trees.EPOCH + 777 * 86400 + 12345)
_FLAGS: dict[Flavor, str] = {
    "gold": "-g0",
    "coverage": "-g0 -O0 -U_FORTIFY_SOURCE --coverage -frandom-seed=0x1234 -fprofile-abs-path -fno-lto -w",
    "twin": "-g0 -O0 -U_FORTIFY_SOURCE -fsanitize=address,undefined,float-cast-overflow "
    "-fno-sanitize=nonnull-attribute -fno-lto -static-libasan -static-libubsan -w",
}
_SANITIZERS = {
    "ASAN_OPTIONS": "detect_leaks=0:exitcode=97:symbolize=0:verify_asan_link_order=0:allocator_may_return_null=1",
    "UBSAN_OPTIONS": f"symbolize=0:log_path={DATA}/sanitizer",
}


detect = c_systems.detect


def toolchains(source: Path) -> tuple[str, ...]:
    return ("c",)


def build(site: Site, flavor: Flavor) -> Launch:
    env = {"BENCHGRAPH_CFLAGS": _FLAGS[flavor], "ASAN_OPTIONS": "detect_leaks=0"}
    env |= {"SOURCE_DATE_EPOCH": _TWIN_DATE} if flavor == "twin" else {}
    script, site.build_env = script_for(site, c_systems.scripts(site)), env
    if site.built is None:
        _prepare(site)
        _run(site, script)
    else:
        if site.built != flavor:
            for name in {*site.executables(), *trees.select(site.tree, _COMPILED)} - site.sources:
                (site.tree / name).unlink()
        # Configuring again would cost more than compiling, so the whole command is the last resort.
        shortcut = c_systems.remake(site)
        try:
            _run(site, shortcut or script)
        except BuildFailed:
            if not shortcut:
                raise
            _run(site, script)
    binary = site.choose(site.executables())
    if flavor == "coverage" and not trees.select(site.tree, ["*.gcno"]):
        raise BuildFailed("the build gave no coverage notes", "Let it call the compiler as cc, gcc, c++ or g++.")
    libraries = {
        str(Path(name).parent) for name in trees.select(site.tree, ["*.so", "*.so.*"]) if is_native(site.tree / name)
    }
    run_env = (
        {"LD_LIBRARY_PATH": ":".join(f"{ROOT}/tree/{folder}" for folder in sorted(libraries))} if libraries else {}
    )
    run_env |= {"coverage": {"GCOV_PREFIX": DATA, "GCOV_PREFIX_STRIP": "2"}, "twin": _SANITIZERS}.get(flavor, {})
    return Launch(Path(binary).name, (f"{ROOT}/tree/{binary}",), run_env)


def _run(site: Site, script: str) -> None:
    """A make that we chose goes on past a failure, as of a manual whose tools are missing: the program may not need it."""
    done, wanted = site.attempt(script, **site.build_env), Path(site.recipe.primary_binary or "").name
    made = {Path(name).name for name in site.executables()}
    compiled = not re.search(rb"\berror:|undefined reference", done.stderr)
    if not (made and (done.ok or (compiled and wanted in made and site.recipe.build_system in ("autotools", "make")))):
        raise build_failure(script, done) if not done.ok else BuildFailed(f"`{script}` made no program")


def _prepare(site: Site) -> None:
    c_systems.require_tools(site)
    path = site.sh(f"echo ${{PATH#{SHIMS}:}}").stdout.decode().strip()
    for name, real in {"cc": "gcc", "gcc": "gcc", "c++": "g++", "g++": "g++"}.items():
        wrapper = f'#!/bin/sh\nPATH={shlex.quote(path)} exec {real} "$@" $BENCHGRAPH_CFLAGS\n'
        trees.write(site.shims, name, wrapper, executable=True)
    for name in trees.select(site.tree, ["*.o"]) + [n for n in site.sources if (site.tree / n).stat().st_mode & 0o100]:
        if (site.tree / name).exists() and is_native(site.tree / name) and not trees.matcher(TEST_CODE)(name):
            (site.tree / name).unlink()  # Left from a build on the user's machine.
            site.sources -= {name}


def tracer(program: Program, isolation: Isolation, counts: Callable[[str], bool]) -> Tracer:
    tree = program.root / "tree"
    notes = {name: (tree / name).read_bytes() for name in trees.select(tree, ["*.gcno"])}
    return plain_tracer(program, isolation, gcov_arcs.Reader(notes, lambda path: counts(_relative(path))).features)


def report(program: Program, isolation: Isolation, data: Path) -> Mapping[str, FileCoverage]:
    """Counts the files that are linked into the program."""
    for name in trees.select(data, ["*.gcda"]):
        if (note := program.root / "tree" / Path(name).with_suffix(".gcno")).is_file():
            trees.copy(note, data / Path(name).with_suffix(".gcno"))
    box = Box(isolation, (Mount(data, "/data", True),), ("c",), limits=BUILD_LIMITS)
    script = "find . -name '*.gcda' -print0 | xargs -0r gcov --json-format --branch-probabilities --stdout > gcov.jsonl"
    if not (done := session.run(box, session.shell(script, "/data"))).ok:
        raise InfrastructureError(f"gcov failed: {done.tail()}", "Install the gcov that belongs to gcc.")
    lines: dict[str, dict[int, bool]] = defaultdict(dict)
    branches: dict[str, dict[tuple[int, int], bool]] = defaultdict(dict)
    with (data / "gcov.jsonl").open(errors="replace") as units:
        for file in (file for unit in units for file in json.loads(unit)["files"]):
            name = _relative(file["file"])
            for line in file["lines"]:
                number = line["line_number"]
                lines[name][number] = lines[name].get(number, False) or line["count"] > 0
                for index, branch in enumerate(b for b in line["branches"] if not b["throw"]):
                    branches[name][number, index] = branches[name].get((number, index), False) or branch["count"] > 0
    return {
        name: FileCoverage(
            frozenset(hits), frozenset(filter(hits.get, hits)), len(branches[name]), sum(branches[name].values())
        )
        for name, hits in lines.items()
    }


def _relative(path: str) -> str:
    return os.path.normpath(path).removeprefix(f"{TREE}/")
