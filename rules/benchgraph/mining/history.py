"""The old versions of functions, read from git objects without a checkout."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from benchgraph import machine, processes, records
from benchgraph.errors import InfrastructureError, InputError
from benchgraph.mining import syntax
from benchgraph.mining.repository import Repository
from benchgraph.mining.survey import Survey
from benchgraph.origins import git
from benchgraph.specs.origin import Origin

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Version:
    path: str
    """At the head."""
    name: str
    text: str
    commits: tuple[str, ...]
    """Those that changed the file and have this version, oldest first."""


class Change(NamedTuple):
    commit: str
    path: str
    blob: str


def head_of(folder: str) -> str:
    """What a folder's history depends on. Empty if git tracks nothing in it."""
    if not Path(folder).is_dir() or not git.git(Path(folder), "ls-tree", "HEAD"):
        return ""
    return (git.git(Path(folder), "rev-parse", "HEAD", "--is-shallow-repository") or b"").decode()


def revision(origin: Origin) -> str:
    """The commit or, for an archive, what pins it."""
    if head := _local_head(origin):
        return head
    if origin.git and origin.commit and not (origin.path or origin.pypi or origin.url or origin.debian):
        return git.commit_id(git.clone(origin.git, origin.commit), origin.commit) or origin.commit
    return origin.commit or origin.pypi or origin.sha256 or ""


def _local_head(origin: Origin) -> str:
    return machine.observe(head_of, origin.path).partition("\n")[0] if origin.path else ""


def read(origin: Origin, environment: Path, survey: Path, dataset: str, out: Path) -> None:
    """Versions are in order of age, and equal syntax trees are one version."""
    clone, head = _located(origin)
    repository, wanted = Repository(environment), defaultdict(list)
    for function in records.read(survey, Survey).functions:
        if dataset in ("both", "caller" if function.in_tests else "callee"):
            wanted[function.path].append(function.name)
    changes = list(_changes(clone, head, wanted))[::-1]
    found: dict[tuple[str, str, str], Version] = {}
    fingerprints: dict[str, str] = {}
    for change, content in _contents(clone, changes):
        old = module.definitions if (module := syntax.parse(content)) else {}
        for each in (old[name] for name in wanted[change.path] if name in old):
            if each.text not in fingerprints:
                fingerprints[each.text] = "" if syntax.too_deep(each.node) else each.fingerprint
            if fingerprints[each.text] not in ("", repository.definition(change.path, each.name).fingerprint):
                key = change.path, each.name, fingerprints[each.text]
                known = found.get(key, Version(change.path, each.name, each.text, ()))
                found[key] = replace(known, commits=(*known.commits, change.commit))
    records.write(out, list(found.values()))
    log.info("%d old versions in %d versions of files", len(found), len(changes))


def _located(origin: Origin) -> tuple[Path, str]:
    if origin.path and (head := _local_head(origin)):
        clone = Path(origin.path)
    elif origin.git and origin.commit:
        clone, head = git.clone(origin.git, origin.commit), origin.commit
    else:
        remedy = "Point origin at a git clone, or give git and commit. Or remove out_of_sync."
        raise InputError("has no git history, which out_of_sync needs", remedy, origin.path)
    if git.git(clone, "rev-parse", "--is-shallow-repository") == b"true\n":
        remedy = "Get the whole history: git fetch --unshallow"
        raise InputError("is a shallow clone, so old versions are missing", remedy, origin.path or origin.git)
    return clone, head


def _changes(clone: Path, head: str, paths: Iterable[str]) -> Iterator[Change]:
    """Each content that the files have had, under any earlier name, newest first."""
    options = (
        "--raw",
        "-z",
        "--no-abbrev",
        "-M",
        "-l0",
        "-m",
        "--root",
        "--full-history",
        "--date-order",
        "--relative",
    )
    quiet = ("--no-show-signature", "--no-color", "--no-ext-diff", "--format=%H")
    listing = git.git(
        clone,
        "-c",
        "log.follow=false",
        "-c",
        "log.diffMerges=separate",
        "log",
        *options,
        *quiet,
        "--end-of-options",
        head,
        "--",
        "*.py",
    )
    if listing is None:
        raise InfrastructureError("git cannot read the history", "Check the clone with git fsck.", clone)
    became, oldest = {path: path for path in paths}, dict[tuple[str, str], str]()
    words, commit = (os.fsdecode(word) for word in listing.split(b"\0")), ""
    for word in words:
        if not word.lstrip().startswith(":"):
            commit = word.strip()
            continue
        *_, blob, status = word.split()
        was = now = next(words)
        if status[0] in "RC":
            now = next(words)
        if now in became and status != "D":
            became[was] = became[now]
            oldest.pop((became[now], blob), None)
            oldest[became[now], blob] = commit
    return (Change(commit, path, blob) for (path, blob), commit in oldest.items())


def _contents(clone: Path, changes: Iterable[Change]) -> Iterator[tuple[Change, bytes]]:
    for batch in processes.batches(changes, 200):
        asked = "".join(f"{change.blob}\n" for change in batch).encode()
        output, at = git.git(clone, "cat-file", "--batch", stdin=asked) or b"", 0
        for change in batch:
            header = output[at : (start := output.find(b"\n", at) + 1)].split()
            if len(header) != 3:
                raise InputError(f"lacks the object {change.blob}", "Clone it again, without a filter.", clone)
            yield change, output[start : start + int(header[2])]
            at = start + int(header[2]) + 1
