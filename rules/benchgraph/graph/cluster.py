"""Running steps on Dask's workers. doit still decides what is stale: its action submits a step and waits."""

import logging
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from benchgraph import records, trees
from benchgraph.errors import BenchgraphError, InfrastructureError, InputError
from benchgraph.graph import code, journal

log = logging.getLogger(__name__)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self.slots = max(2, sum(client.nthreads().values()))

    def submit(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Dask runs the call again if its worker is lost; a step's lock and receipt make that safe."""
        try:
            result, warnings = self._client.submit(_call, _Opaque(function, arguments), pure=False).result()
        except BenchgraphError:
            raise
        except Exception as error:
            raise InfrastructureError(
                f"the cluster failed: {error!r}", "Check the workers, then run it again."
            ) from None
        for warning in warnings:
            log.warning("%s", warning)
        return result


class _Opaque:
    """Keeps Dask from looking into the arguments, and rebuilding them."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> None:
        self.function, self.arguments = function, arguments


def _call(call: _Opaque) -> tuple[Any, list[str]]:
    heard: list[logging.LogRecord] = []
    with journal.listening(lambda record: heard.append(record) if record.levelno >= logging.WARNING else None):
        return call.function(*call.arguments), [record.getMessage() for record in heard]


def _view(probe: Path) -> tuple[str, str]:
    with suppress(OSError):
        os.listdir(probe.parent)  # noqa: PTH208  A network file system learns of new names this way.
        return probe.read_text(), code.digest("benchgraph.cli")
    return "", ""


@contextmanager
def connect(address: str, workspace: Path) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("scheduler= needs Dask", "Install benchgraph with its extra: pip install '.[dask]'") from None
    try:
        client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InfrastructureError(
            f"no Dask scheduler answers at {address}: {error}", "Start one: dask scheduler"
        ) from None
    with client:
        token = uuid.uuid4().hex
        records.replace(probe := workspace / "artifacts" / f".probe-{token}", token.encode())
        try:
            client.wait_for_workers(1, timeout=30)
            views = client.run(_view, probe)
        except Exception as error:
            raise InfrastructureError(
                f"the cluster has no worker that runs benchgraph: {error!r}", "Start one: dask worker ADDRESS"
            ) from None
        finally:
            trees.remove(probe)
        for worker, (seen, version) in views.items():
            if seen != token:
                raise InfrastructureError(
                    f"the worker {worker} does not share {workspace}",
                    "Mount the workspace at the same path on every worker.",
                )
            if version != code.digest("benchgraph.cli"):
                raise InfrastructureError(
                    f"the worker {worker} runs another version of benchgraph", "Install the same one everywhere."
                )
        yield Cluster(client)
