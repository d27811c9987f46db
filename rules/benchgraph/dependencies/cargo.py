"""Rust crates."""

import re
from pathlib import Path

from benchgraph import trees
from benchgraph.dependencies.model import Dependencies, declarations, fetched, online, refusal
from benchgraph.sandbox.model import Isolation, Mount


def prefetch(project: Path, toolchain: str, isolation: Isolation, trusted: bool) -> Dependencies:
    files = declarations(project, ["Cargo.toml", "/Cargo.lock", "!target/"])
    if "Cargo.toml" not in files:
        return Dependencies()
    for name, content in files.items():
        if not trusted and re.search(rb"""\b(git|registry-index)["']?\s*=|"git\+""", content):
            raise refusal(f"a dependency in {name}")
    # Cargo wants its targets to exist, but does not read them.
    files |= dict.fromkeys(trees.select(project, ["*.rs", "!target/"]), b"")
    script = "mkdir /deps/home; CARGO_HOME=/deps/home cargo fetch"
    folder = fetched("cargo", files, lambda folder: online(script, files, folder, toolchain, isolation))
    lock = (folder / "project/Cargo.lock").read_text(errors="replace")
    return Dependencies(
        (Mount(folder, "/deps/cargo"),),
        {"CARGO_HOME": "/deps/cargo/home", "CARGO_NET_OFFLINE": "true"},
        "cp /deps/cargo/project/Cargo.lock .",
        tuple(re.findall(r'^name = "(.+)"\nversion = .*\nsource = ', lock, re.MULTILINE)),
        (folder / "home/registry/src",),
    )
