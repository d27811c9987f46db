"""Unpacking tar and zip archives that nobody vouches for."""

import errno
import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from benchgraph import trees
from benchgraph.errors import InputError

MAX_BYTES = 4 << 30
MAX_MEMBERS = 200_000

_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    KeyError,
    ValueError,
)
_BAD_DATA = (None, errno.EINVAL, errno.ENAMETOOLONG)
"""Any other `OSError`, such as a full disk, is the machine's fault."""
_WINDOWS = 0


class _Member(NamedTuple):
    name: str
    size: int
    mode: int
    open: Callable[[], IO[bytes] | None] | None = None
    link: str = ""


def is_archive(path: Path) -> bool:
    return path.is_file() and bool(re.search(r"\.(zip|tar|t?gz|t?xz|t?bz2)$", path.name.lower()))


def unpack(
    archive: Path, out: Path, max_bytes: int = MAX_BYTES, is_content: Callable[[Path], bool] = lambda top: False
) -> None:
    """A single top folder is left out, unless it `is_content`. Archives inside the archive stay packed."""
    with trees.scratch() as scratch:
        try:
            _extract(archive, scratch, max_bytes)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise InputError("gives one name to a file and a folder", "Pack it again.", archive) from None
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno not in _BAD_DATA:
                raise
            cause = f"is not a whole tar or zip archive: {str(error)[:200]}"
            raise InputError(cause, "Pack it again.", archive) from None
        tops = [path for path in scratch.iterdir() if path.name != "__MACOSX" and not path.name.startswith("._")]
        wrapped = len(tops) == 1 and tops[0].is_dir() and not tops[0].is_symlink() and not is_content(tops[0])
        trees.copy(tops[0] if wrapped else scratch, out)


def _within_limits(archive: Path, members: Iterable[_Member], max_bytes: int) -> Iterator[_Member]:
    total = 0
    for count, member in enumerate(members, 1):
        parts = PurePosixPath(member.name).parts
        total += member.size
        if member.name.startswith("/") or ".." in parts:
            raise InputError(f"'{member.name}' would land outside the folder", "Pack it with relative paths.", archive)
        if total > max_bytes or count > MAX_MEMBERS or len(parts) > trees.MAX_DEPTH:
            limits = f"{max_bytes >> 30} GiB, {MAX_MEMBERS:,} members or {trees.MAX_DEPTH} levels"
            raise InputError(f"unpacks to more than {limits}", "Leave out what is not source.", archive)
        yield member


def _extract(archive: Path, root: Path, max_bytes: int) -> None:
    links = {}
    for member in _members(archive, max_bytes):
        path = root / member.name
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


def _members(archive: Path, max_bytes: int) -> Iterator[_Member]:
    """A zip archive has an index, so it is refused before a byte is written. A tar archive is read only once."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            yield from _within_limits(archive, _in_tar(tar), max_bytes)
    else:
        with zipfile.ZipFile(archive) as zipped:
            yield from list(_within_limits(archive, _in_zip(zipped), max_bytes))


def _in_tar(tar: tarfile.TarFile) -> Iterator[_Member]:
    files: dict[PurePosixPath, tarfile.TarInfo] = {}
    for entry in tar:
        stored = files[PurePosixPath(entry.linkname)] if entry.islnk() else entry
        files[PurePosixPath(entry.name)] = stored
        content = partial(tar.extractfile, stored) if stored.isfile() else None
        mode = entry.mode & 0o777 | stat.S_IFDIR * entry.isdir()
        yield _Member(entry.name, stored.size, mode, content, stored.linkname * stored.issym())


def _in_zip(zipped: zipfile.ZipFile) -> Iterator[_Member]:
    for info in zipped.infolist():
        name = info.filename.replace("\\", "/") if info.create_system == _WINDOWS else info.filename
        mode = stat.S_IFDIR if name.endswith("/") else info.external_attr >> 16
        link = zipped.read(info).decode(errors="replace") if stat.S_ISLNK(mode) and info.file_size < 4096 else ""
        yield _Member(name, info.file_size, mode, partial(zipped.open, info), link)
