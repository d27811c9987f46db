"""Archives from an address, from Debian's source packages or from a Python project's sdist, cached by hash."""

import http.client
import logging
import os
import re
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from benchgraph import machine, processes, records, trees
from benchgraph.errors import InfrastructureError, InputError, MissingTool
from benchgraph.origins.archives import MAX_BYTES

log = logging.getLogger(__name__)


def cached(key: str, sha256: str | None, fetch: Callable[[Path], Iterable[Path]]) -> Path:
    """`fetch` puts one or more files into a folder; the one with the right hash is kept."""
    path = machine.cache("downloads") / (sha256 or records.digest(key))
    with machine.locked(path.with_suffix(".lock")), trees.scratch() as scratch:
        if path.exists() and sha256 in (None, trees.file_digest(path)):
            return path
        log.info("fetching %s", key)
        found = {trees.file_digest(file): file for file in fetch(scratch)}
        if not found or (sha256 and sha256 not in found):
            cause = f"{key} has the sha256 {' or '.join(found)}, not {sha256}"
            raise InputError(cause, "Check that it is the version you mean, then correct sha256.")
        trees.copy(found[sha256 or next(iter(found))], path.with_suffix(".part"))
        return path.with_suffix(".part").replace(path)


def from_url(url: str, folder: Path, accept: str = "*/*") -> list[Path]:
    try:
        request = urllib.request.Request(url, headers={"Accept": accept})
        with urllib.request.urlopen(request, timeout=60) as response, (folder / "download").open("wb") as file:
            while chunk := response.read(1 << 20):
                if file.write(chunk) and file.tell() > MAX_BYTES:
                    raise InputError(f"{url} is larger than {MAX_BYTES >> 30} GiB", "Use a smaller archive.")
            if missing := getattr(response, "length", 0):
                raise OSError(f"the last {missing} bytes did not come")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InfrastructureError(f"cannot fetch {url}: {error}", "Check the address and the network.") from None
    return [folder / "download"]


def from_pypi(requirement: str, folder: Path) -> list[Path]:
    from packaging.utils import canonicalize_name, canonicalize_version

    name, _, version = requirement.partition("==")
    index = os.environ.get("PIP_INDEX_URL") or os.environ.get("UV_DEFAULT_INDEX") or _default_index()
    page = f"{index.rstrip('/')}/{canonicalize_name(name)}/"
    listing = from_url(page, folder, "application/vnd.pypi.simple.v1+json, text/html;q=0.5")[0].read_text()
    links = (
        [file["url"] for file in msgspec.json.decode(listing)["files"]]
        if listing.startswith("{")
        else re.findall(r'href="([^"]+)"', listing)
    )
    for link in links:
        sdist = re.search(r"-([^-/]+)\.(tar\.gz|zip)(#.*)?$", link)
        if sdist and canonicalize_version(sdist[1]) == canonicalize_version(version):
            return from_url(urllib.parse.urljoin(page, link), folder)
    raise InputError(f"the package index has no sdist of {requirement}", "Check the name and the version.")


def _default_index() -> str:
    """The index that pip would use."""
    import ensurepip
    import sys

    wheels = (
        *Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"),
        *Path("/usr/share/python-wheels").glob("pip-*.whl"),
    )
    script = "from pip._internal.commands import create_command as c; print(c('download').parse_args([])[0].index_url)"
    answer = processes.run([sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": ":".join(map(str, wheels))})
    if answer.returncode:
        raise MissingTool("pip's package index is not known here", "Set PIP_INDEX_URL.")
    return answer.stdout.decode().strip()


def from_debian(package: str, folder: Path) -> list[Path]:
    """`NAME/SUITE`, from the machine's own Debian mirror, with the source lists in a state folder of ours."""
    name, _, suite = package.partition("/")
    apt, state = machine.require("apt-get", "apt"), machine.cache("apt") / suite
    with machine.locked(state / "lock"):
        for part in ("lists/partial", "cache/archives/partial"):
            (state / part).mkdir(parents=True, exist_ok=True)
        # The pinned sha256 vouches for the archive, so a suite newer than the machine's keyring works too.
        trees.write(state, "sources.list", f"deb-src [trusted=yes] {_debian_mirror(apt)} {suite} main\n")
        settings = {"Etc::SourceList": state / "sources.list", "Etc::SourceParts": "/dev/null"}
        settings |= {"State::Lists": state / "lists", "Cache": state / "cache"}
        options = [f"-oDir::{key}={value}" for key, value in settings.items()]
        for words in (["update"], ["source", "--download-only", "--tar-only", "--only-source", name]):
            done = processes.run([apt, *options, "-oAcquire::Retries=3", *words], cwd=folder)
            if done.returncode:
                cause = f"apt cannot fetch {package}: {done.stderr.decode(errors='replace').strip()[-500:]}"
                raise InfrastructureError(cause, "Check the package, the suite and the network.")
    return sorted(folder.iterdir())


def _debian_mirror(apt: Path) -> str:
    if mirror := os.environ.get("BENCHGRAPH_DEBIAN_MIRROR"):
        return mirror
    listing = processes.run([apt, "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]).stdout.decode()
    if found := re.search(r"^\S+/debian(\.list)?/?$", listing, re.MULTILINE):
        return found[0]
    raise InfrastructureError("apt knows no Debian mirror here", "Set BENCHGRAPH_DEBIAN_MIRROR to the address of one.")
