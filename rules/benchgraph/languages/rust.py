"""Rust, with `-C instrument-coverage` on the workspace's own crates."""

import re
import shutil
from collections.abc import Callable, Mapping
from itertools import compress
from pathlib import Path

from benchgraph import trees
from benchgraph.errors import InfrastructureError, MissingTool
from benchgraph.languages.gold import script_for
from benchgraph.languages.model import (
    DATA,
    ROOT,
    TREE,
    FileCoverage,
    Flavor,
    Launch,
    Program,
    Tracer,
    feature,
    plain_tracer,
)
from benchgraph.languages.site import SHIMS, Site
from benchgraph.sandbox import session
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Isolation, Mount

SUFFIXES = (".rs",)
DEBRIS = (
    "*.rs",
    "/tree/target/*/*/**",
    "/tree/target/.*",
    "/tree/target/*/.*",
    "/tree/target/*/*.d",
    "*.rlib",
    "*.profraw",
)
RUNS = 8_000

_FIND_TOOLS = """major=$(rustc -vV | sed -n 's/^LLVM version: \\([0-9]*\\).*/\\1/p')
for tools in $(rustc --print sysroot)/lib/rustlib/*/bin /usr/lib/llvm-$major/bin; do [ -x $tools/llvm-cov ] && break; done
[ -x $tools/llvm-cov ] || { echo $major; exit 1; }
"""


def detect(source: Path) -> str | None:
    return "cargo" if (source / "Cargo.toml").is_file() else None


def toolchains(source: Path) -> tuple[str, ...]:
    return ("rust",)


def build(site: Site, flavor: Flavor) -> Launch | None:
    if flavor == "twin":
        return None
    # Link-time and full optimization cost minutes and change no behaviour.
    env = {
        "CARGO_PROFILE_RELEASE_LTO": "off",
        "CARGO_PROFILE_RELEASE_OPT_LEVEL": "1",
        "CARGO_PROFILE_RELEASE_STRIP": "debuginfo",
    }
    if flavor == "coverage":
        if not (found := site.attempt(_FIND_TOOLS)).ok:
            remedy = f"Install it: apt-get install llvm-{found.tail()}, or rustup component add llvm-tools"
            raise MissingTool("the llvm-cov that matches rustc is not installed", remedy)
        trees.write(site.shims, "cover", '#!/bin/sh\nexec "$@" -C instrument-coverage\n', executable=True)
        env |= {"RUSTC_WORKSPACE_WRAPPER": f"{SHIMS}/cover", "LLVM_PROFILE_FILE": "/tmp/build.profraw"}
    site.sh(script_for(site, {"cargo": "cargo build --release --bins"}), 3600, **env)
    binary = site.choose([name for name in site.executables() if not re.match(r"target/\w+/(deps|build)/", name)])
    if flavor == "coverage":
        shutil.copyfile(site.tree / binary, site.root / "instrumented")
    run_env = {"LLVM_PROFILE_FILE": f"{DATA}/%m.profraw"} if flavor == "coverage" else {}
    return Launch(Path(binary).name, (f"{ROOT}/tree/{binary}",), run_env)


def tracer(program: Program, isolation: Isolation, counts: Callable[[str], bool]) -> Tracer:
    return plain_tracer(program, isolation, features)


def features(collected: Mapping[str, bytes]) -> frozenset[int]:
    """A raw profile has the same layout in every run, so a counter is known by its place. Large words are hashes."""
    found: list[int] = []
    for content in collected.values():
        words = memoryview(content)[: len(content) // 8 * 8].cast("Q").tolist()
        start = 16 + words[2] // 8 + 8 * words[3] if len(words) > 16 and words[1] & 0xFF >= 9 else 16
        counters = words[start : start + words[5]] if start > 16 else words[16:]
        found += (
            feature(at, counters[at]) for at in compress(range(len(counters)), counters) if counters[at] >> 32 == 0
        )
    return frozenset(found)


def report(program: Program, isolation: Isolation, data: Path) -> Mapping[str, FileCoverage]:
    """Stable Rust has no branch coverage, so functions stand in for branches."""
    mounts = (*program.box(isolation).mounts, Mount(data, "/data", True))
    script = _FIND_TOOLS + (
        "$tools/llvm-profdata merge -sparse *.profraw -o merged && "
        "$tools/llvm-cov export -format=lcov -instr-profile=merged /program/instrumented > lcov.txt"
    )
    done = session.run(Box(isolation, mounts, ("rust",), limits=BUILD_LIMITS), session.shell(script, "/data"))
    if not done.ok:
        raise InfrastructureError(f"llvm-cov failed: {done.tail()}", "Install the LLVM tools that match rustc.")
    result = {}
    for record in (data / "lcov.txt").read_text(errors="replace").split("SF:")[1:]:
        hits = {int(line): count != "0" for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", record)}
        functions = (sum(map(int, re.findall(rf"(?m)^{key}:(\d+)", record))) for key in ("FNF", "FNH"))
        name = record.partition("\n")[0].removeprefix(f"{TREE}/")
        result[name] = FileCoverage(frozenset(hits), frozenset(filter(hits.get, hits)), *functions)
    return result
