"""Folders that untrusted code may have written: walking, copying and hashing them without following links."""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from benchgraph import processes
from benchgraph.errors import InputError

EPOCH = 1_111_000_000
"""The modification time of every copied file, and the date of every build."""
MAX_DEPTH = 100
WORKSPACE_MARK = "artifacts/.workspace"

_NOT_CONTENT = frozenset({".git", ".hg", ".svn", "__pycache__", ".pytest_cache", ".DS_Store"})
_WORKSPACE = frozenset({"artifacts", "dataset", "experiments"})
_scratch: set[Path] = set()


def walk(root: Path | str, prefix: str = "", bytecode: bool = False) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All that is below a folder, sorted, without version control, caches or a benchgraph workspace's own folders."""
    if prefix.count("/") > MAX_DEPTH:
        raise InputError(f"folders are nested more than {MAX_DEPTH} deep", "Flatten them.", str(root)[:200])
    with os.scandir(root) as listing:
        entries = {entry.name: entry for entry in listing}
    skipped = _NOT_CONTENT - {"__pycache__"} if bytecode else _NOT_CONTENT
    if "artifacts" in entries and os.path.lexists(f"{root}/{WORKSPACE_MARK}"):
        skipped |= _WORKSPACE
    for name in sorted(entries.keys() - skipped):
        entry = entries[name]
        yield prefix + name, entry
        if entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path, f"{prefix}{name}/", bytecode)


def files(root: Path) -> list[str]:
    """The relative paths of the regular files below a folder, which may be absent."""
    return [name for name, entry in walk(root) if entry.is_file(follow_symlinks=False)] if root.is_dir() else []


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Globs follow the rules of `.gitignore`: a name without a slash matches at any depth, and a folder its files."""
    import pathspec

    return cache(pathspec.GitIgnoreSpec.from_lines(glob.removeprefix("./") for glob in globs).match_file)


def select(root: Path, globs: Iterable[str]) -> list[str]:
    return list(filter(matcher(globs), files(root)))


def copy(source: Path, target: Path, keep: Callable[[str], bool] | None = None, *, bytecode: bool = False) -> None:
    """Copy a file or merge a folder, with plain modes and one time. Links that lead out and devices are left out."""
    if not source.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
        return _copy_file(source, target)
    target.mkdir(parents=True, exist_ok=True)
    root = source.resolve()
    for name, entry in walk(source, "", bytecode):
        if keep and not keep(name):
            continue
        out = target / name
        if entry.is_dir(follow_symlinks=False):
            if not out.is_dir() or out.is_symlink():
                remove(out)
                out.mkdir(parents=True)
            continue
        out.parent.mkdir(parents=True, exist_ok=True)
        if entry.is_file(follow_symlinks=False):
            remove(out)
            _copy_file(Path(entry.path), out)
        elif entry.is_symlink() and _stays_inside(root, name):
            remove(out)
            out.symlink_to(Path(entry.path).readlink())
    return None


def _stays_inside(root: Path, link: str) -> bool:
    written = os.path.normpath(Path(link).parent / (root / link).readlink())
    return not written.startswith(("/", "..")) and Path(os.path.realpath(root / link)).is_relative_to(root)


def _copy_file(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    target.chmod(0o755 if source.stat().st_mode & stat.S_IXUSR else 0o644)
    os.utime(target, (EPOCH, EPOCH))


def write(root: Path, name: str, content: bytes | str, *, executable: bool = False) -> Path:
    """Write a new file, in place of whatever had its name."""
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(path)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(0o755 if executable else 0o644)
    return path


def file_digest(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(path: Path) -> str:
    """Covers names, bytes, link targets and whether a file is executable."""
    if not path.is_dir():
        return file_digest(path) + "x" * bool(path.stat().st_mode & stat.S_IXUSR) if path.is_file() else "absent"
    total = hashlib.sha256()
    for name, entry in walk(path):
        if entry.is_symlink():
            content = f"link {Path(entry.path).readlink()}"
        else:
            content = digest(Path(entry.path)) if entry.is_file() else "folder"
        total.update(os.fsencode(f"{name}\0{content}\0"))
    return total.hexdigest()


def remove(path: Path) -> None:
    """Delete a file or folder, whatever its modes and depth."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        open_up(path)
        processes.run(["/bin/rm", "-rf", "--", path])


def open_up(path: Path) -> None:
    """Let the owner read and delete all of a folder."""
    processes.run(["/bin/chmod", "-R", "u+rwX", "--", path])


@contextmanager
def scratch() -> Iterator[Path]:
    """A private temporary folder."""
    import tempfile

    folder = Path(tempfile.mkdtemp(prefix="benchgraph-"))
    _scratch.add(folder)
    try:
        yield folder
    finally:
        remove(folder)
        _scratch.discard(folder)


def remove_scratch() -> None:
    """For an exit that unwinds nothing."""
    for folder in list(_scratch):
        shutil.rmtree(folder, ignore_errors=True)
