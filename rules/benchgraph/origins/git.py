"""Git repositories: a cached clone, and the files of one commit."""

import os
import re
from pathlib import Path

from benchgraph import machine, processes, records, trees
from benchgraph.errors import InfrastructureError, InputError


def git(repository: Path, *words: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes | None:
    """The output of a git command, or None if it failed."""
    argv: list[str | Path] = [
        machine.require("git", "git"),
        "-c",
        "core.fsmonitor=",
        "-c",
        "core.quotePath=false",
        "-C",
        repository,
    ]
    clean = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    done = processes.run([*argv, *words], env=clean | {"GIT_TERMINAL_PROMPT": "0"} | (env or {}), stdin=stdin)
    return None if done.returncode else done.stdout


def commit_id(repository: Path, name: str) -> str | None:
    found = git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return found.decode().strip() if found else None


def clone(address: str, commit: str) -> Path:
    """A bare clone, with history, that holds the commit."""
    if address.startswith("-"):
        raise InputError(f"'{address}' is not a repository's address", "Give a URL or a path.")
    folder = machine.cache("git") / records.digest(address)[:24]
    with machine.locked(folder.with_suffix(".lock")):
        folder.mkdir(exist_ok=True)
        git(folder, "init", "--quiet", "--bare")
        if re.fullmatch(r"[0-9a-fA-F]{7,64}", commit) and commit_id(folder, commit):
            return folder
        refs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/heads/fetched-head")
        if git(folder, "fetch", "--quiet", "--update-shallow", "--update-head-ok", "--", address, *refs) is None:
            raise InfrastructureError(f"cannot fetch {address}", "Check the address and the network.")
        git(folder, "symbolic-ref", "HEAD", "refs/heads/fetched-head")
        if not commit_id(folder, commit):
            git(folder, "fetch", "--quiet", "--", address, commit)
        if not commit_id(folder, commit):
            raise InputError(f"{address} has no commit {commit}", "Check the commit's id.")
    return folder


def export(repository: Path, commit: str, out: Path) -> None:
    """The commit's files, as a checkout has them."""
    with trees.scratch() as scratch:
        (scratch / "tree").mkdir()
        env = {"GIT_INDEX_FILE": str(scratch / "index")}
        words = ("-c", "core.autocrlf=false", f"--work-tree={scratch / 'tree'}", "read-tree", "--reset", "-u", commit)
        if git(repository, *words, env=env) is None:
            raise InfrastructureError(
                f"cannot check out {commit}", "Delete the cached clone and try again.", repository
            )
        trees.copy(scratch / "tree", out)
