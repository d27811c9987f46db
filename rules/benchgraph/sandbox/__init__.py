"""Running untrusted programs."""

from contextlib import AbstractContextManager
from typing import cast

from benchgraph.machine import resolve
from benchgraph.sandbox.model import HELPERS, Backend, Isolation, Policy

BACKENDS: dict[Policy, str] = {
    "sandboxed-local": "benchgraph.sandbox.bubblewrap",
    "docker-no-network": "benchgraph.sandbox.containers",
    "trusted-local": "benchgraph.sandbox.bare",
}


def backend(isolation: Isolation) -> Backend:
    return cast(Backend, resolve(BACKENDS[isolation.policy]))


def helper(isolation: Isolation, script: str) -> tuple[str, ...]:
    """The command that runs a script of `inside/`."""
    return (*backend(isolation).python(), f"{HELPERS}/{script}")


def loopback(isolation: Isolation) -> AbstractContextManager[str]:
    """A private loopback for several sandboxes to share, through `Box.loopback`."""
    return backend(isolation).loopback(isolation)
