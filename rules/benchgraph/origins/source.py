"""The step that puts a benchmark's source into `artifacts/NAME/source`."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchgraph import trees
from benchgraph.errors import BenchgraphError, InputError
from benchgraph.graph.step import Step, reads, step, writes
from benchgraph.specs.benchmark import Benchmark
from benchgraph.specs.origin import Origin

log = logging.getLogger(__name__)

_ENVIRONMENTS = (".venv/", ".tox/", "node_modules/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/")


def source_step(benchmark: Benchmark, origin: Origin) -> Step:
    local = reads(Path(origin.path)) if origin.path else None
    out = writes(benchmark.artifacts / "source")
    return step(benchmark.step_name("source"), fetch, replace(origin, path=None), local, out)


def fetch(origin: Origin, local: Path | None, out: Path) -> None:
    """Mirrors hold the same bytes, so the first that answers is used."""
    failures = []
    for mirror in _mirrors(origin, local):
        try:
            mirror(out)
        except BenchgraphError as error:
            log.debug("%s", error)
            failures.append(error)
            trees.remove(out)
        else:
            if not trees.files(out):
                raise InputError("the source holds no files", "Put the program's source there.", local)
            return
    raise type(failures[0])("\n".join(error.cause for error in failures), failures[0].remedy, failures[0].file)


def _mirrors(origin: Origin, local: Path | None) -> Iterator[Callable[[Path], None]]:
    from benchgraph.origins import archives, downloads, git

    def archive(key: str, get: Callable[[str, Path], list[Path]], out: Path) -> None:
        archives.unpack(downloads.cached(key, origin.sha256, partial(get, key)), out)

    if local and local.is_dir():
        is_environment = trees.matcher(_ENVIRONMENTS)
        yield lambda out: trees.copy(local, out, lambda name: not is_environment(name + "/"))
    elif local and archives.is_archive(local):
        yield partial(archives.unpack, local)
    elif local:
        yield lambda out: trees.copy(local, out / local.name)
    getters = (
        (origin.debian, downloads.from_debian),
        (origin.pypi, downloads.from_pypi),
        (origin.url, downloads.from_url),
    )
    yield from (partial(archive, key, get) for key, get in getters if key)
    if (address := origin.git) and (commit := origin.commit):
        yield lambda out: git.export(git.clone(address, commit), commit, out)
