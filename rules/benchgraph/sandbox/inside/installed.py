"""Finds a system's own copies of a program, by name and by content. The host imports it; a container runs it."""

import filecmp
import os
import re
import sys

PROGRAMS = ("/usr/bin", "/usr/sbin", "/usr/games", "/usr/local/bin", "/usr/local/sbin", "/usr/libexec")
OTHERS = (
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share",
    "/usr/local/share",
    "/usr/include",
    "/usr/local/include",
)
NEEDED = re.compile(r"(lib)?(c|m|z|dl|rt|pthread|gcc\w*|stdc\+\+|python[\d.]*|perl\d*|java|go|jvm)\b.*")


def entries(folder: str) -> "list[os.DirEntry[str]]":
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def find(names: "list[str]", originals: "list[str]") -> "list[str]":
    """`originals` are the reference's own files."""
    stems = "|".join(re.escape(name).replace(r"\-", "[-_]") for name in names if name)
    named = re.compile(rf"(?i)(lib)?({stems})(-?[\d.]+)?(\.(so[\d.]*|a|h|py|jar)|-[\d.]+\.(dist|egg)-info)?")
    nested = [
        e.path for folder in OTHERS[:3] for e in entries(folder) if re.match(r"\w+-linux-|python3|node_modules", e.name)
    ]
    nested += [f"{folder}/{kind}-packages" for folder in nested for kind in ("dist", "site") if "python" in folder]
    programs = [entry for folder in PROGRAMS for entry in entries(folder)]
    others = [entry for folder in (*OTHERS, "/usr/share/java") for entry in entries(folder)]
    others += [entry for folder in nested if not re.search(r"python[\d.]+$", folder) for entry in entries(folder)]
    found = {
        os.path.realpath(e.path)
        for e in (*programs, *others)
        if named.fullmatch(e.name) and not NEEDED.fullmatch(e.name)
    }
    by_size: dict[int, list[str]] = {}
    for path in filter(os.path.isfile, (*originals, *found)):
        by_size.setdefault(os.path.getsize(path), []).append(path)
    for entry in (*programs, *others):
        twins = (
            by_size.get(entry.stat(follow_symlinks=False).st_size or -1, ())
            if entry.is_file(follow_symlinks=False)
            else ()
        )
        if any(os.access(entry.path, os.R_OK) and filecmp.cmp(entry.path, twin, shallow=False) for twin in twins):
            found.add(entry.path)
    return sorted(filter(os.path.exists, found))


if __name__ == "__main__":
    cut = sys.argv.index("--")
    for copy in find(sys.argv[1:cut], sys.argv[cut + 1 :]):
        print(copy + "/*" * os.path.isdir(copy))
