"""A hash of the modules that implement a step."""

import hashlib
import re
from functools import cache
from pathlib import Path

from benchgraph import trees

_PACKAGE = Path(__file__).parents[1]
_NAMED = re.compile(rb"benchgraph((?:\.\w+)*)(?: import (\([^)]*\)|[^\n]*))?")
_RESOURCE = re.compile(rb'__file__\)\.with_name\("([\w.]+)"\)')


@cache
def digest(module: str) -> str:
    """Covers the module, what it imports or names from this package, and the files that each keeps beside it."""
    found, waiting = {}, [module.removeprefix("benchgraph")]
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name], named = _scan(name)
            waiting += named
    return hashlib.sha256("".join(sorted(found.values())).encode()).hexdigest()


@cache
def _scan(dotted: str) -> tuple[str, frozenset[str]]:
    base = f"{_PACKAGE}{dotted.replace('.', '/')}"
    for path in (f"{base}.py", f"{base}/__init__.py") if dotted else ():
        try:
            with open(path, "rb") as file:  # noqa: PTH123
                source = file.read()
        except OSError:
            continue
        named = {
            (parent + suffix).decode()
            for parent, imported in _NAMED.findall(source)
            for suffix in (b"", *(b"." + word for word in re.findall(rb"\b[a-z]\w*", imported)))
        }
        resources = (trees.digest(Path(path).with_name(name.decode())) for name in _RESOURCE.findall(source))
        return hashlib.sha256(source).hexdigest() + "".join(resources), frozenset(named)
    return "", frozenset()
