"""Unpacking tar and zip archives that nobody vouches for."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from benchgraph import trees
from benchgraph.errors import InputError

MAX_BYTES = 4 << 30
MAX_MEMBERS = 200_000


class _Member(NamedTuple):
    name: str
    size: int
    mode: int
    open: Callable[[], IO[bytes] | None] | None = None
    link: str = ""


def unpack(archive: Path, out: Path, *, strip: bool = True) -> None:
    """With `strip`, a single top folder is left out. Archives inside the archive stay packed."""
    with trees.scratch() as scratch:
        try:
            _extract(archive, scratch)
        except (
            tarfile.TarError,
            zipfile.BadZipFile,
            EOFError,
            zlib.error,
            lzma.LZMAError,
            RuntimeError,
            KeyError,
        ) as error:
            raise InputError(
                f"is not a whole tar or zip archive: {str(error)[:200]}", "Pack it again.", archive
            ) from None
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise InputError("gives one name to a file and a folder", "Pack it again.", archive) from None
        tops = [path for path in scratch.iterdir() if path.name != "__MACOSX" and not path.name.startswith("._")]
        single = strip and len(tops) == 1 and tops[0].is_dir() and not tops[0].is_symlink()
        trees.copy(tops[0] if single else scratch, out)


def _extract(archive: Path, root: Path) -> None:
    total, links = 0, {}
    for count, member in enumerate(_members(archive), 1):
        parts = PurePosixPath(member.name).parts
        total += member.size
        if member.name.startswith("/") or ".." in parts:
            raise InputError(f"'{member.name}' would land outside the folder", "Pack it with relative paths.", archive)
        if total > MAX_BYTES or count > MAX_MEMBERS or len(parts) > trees.MAX_DEPTH:
            limits = f"{MAX_BYTES >> 30} GiB, {MAX_MEMBERS:,} members or {trees.MAX_DEPTH} levels"
            raise InputError(f"unpacks to more than {limits}", "Leave out what is not source.", archive)
        path = root.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        if member.link:
            links[path] = member.link
        elif stat.S_ISDIR(member.mode):
            path.mkdir(exist_ok=True)
        elif member.open and (content := member.open()):
            with content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
    # Links come last, when all their parents are real folders, so that nothing is written through one.
    for path, target in links.items():
        if not path.exists():
            path.symlink_to(target)


def _members(archive: Path) -> Iterator[_Member]:
    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                mode = stat.S_IFDIR if info.is_dir() else info.external_attr >> 16
                link = (
                    zipped.read(info).decode(errors="replace") if stat.S_ISLNK(mode) and info.file_size < 4096 else ""
                )
                yield _Member(info.filename, info.file_size, mode, partial(zipped.open, info), link)
        return
    with tarfile.open(archive) as tar:
        for entry in tar:
            content = partial(tar.extractfile, entry) if entry.isfile() or entry.islnk() else None
            size = tar.getmember(entry.linkname).size if entry.islnk() else entry.size
            mode = entry.mode & 0o777 | stat.S_IFDIR * entry.isdir()
            yield _Member(entry.name, size, mode, content, entry.linkname * entry.issym())
