"""Rust crates."""

import re
import shlex
import tomllib
from contextlib import suppress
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
    absent = _absent_targets(project, files["Cargo.toml"])
    files |= dict.fromkeys((*trees.select(project, ["*.rs", "!target/"]), *absent), b"")
    script = "mkdir /deps/home; CARGO_HOME=/deps/home cargo fetch"
    folder = fetched("cargo", files, lambda folder: online(script, files, folder, toolchain, isolation))
    lock = (folder / "project/Cargo.lock").read_text(errors="replace")
    return Dependencies(
        (Mount(folder, "/deps/cargo"),),
        {"CARGO_HOME": "/deps/cargo/home", "CARGO_NET_OFFLINE": "true"},
        f'cd /deps/cargo/project && cp --parents {shlex.join(("Cargo.lock", *absent))} "$OLDPWD"',
        tuple(re.findall(r'^name = "(.+)"\nversion = .*\nsource = ', lock, re.MULTILINE)),
        (folder / "home/registry/src",),
    )


def _absent_targets(project: Path, manifest: bytes) -> list[str]:
    """A published crate may declare benches, tests or examples that it does not ship."""
    absent = []
    with suppress(ValueError, TypeError, KeyError):  # Cargo says what is wrong with the manifest.
        declared = tomllib.loads(manifest.decode())
        for kind, folder in {"bench": "benches", "test": "tests", "example": "examples"}.items():
            stems = (f"{folder}/{target['name']}" for target in declared.get(kind, ()) if "path" not in target)
            absent += [
                f"{stem}.rs" for stem in stems if re.fullmatch(r"\w+/[\w-]+", stem) and not (project / stem).exists()
            ]
    return [name for name in absent if not (project / name).exists()]
