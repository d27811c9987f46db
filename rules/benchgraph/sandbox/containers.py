"""`docker-no-network`: the same worker as the first process of a container."""

import contextlib
import io
import logging
import os
import re
import socket
import struct
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import docker
import docker.errors
from docker.types import Mount as Bind

from benchgraph import machine, processes, records
from benchgraph.errors import InfrastructureError
from benchgraph.sandbox import toolchains
from benchgraph.sandbox.model import HELPERS, SCRATCH, Box, Channel, Isolation, Mount

log = logging.getLogger(__name__)

LABEL = "benchgraph"

_RUNTIME = "/.benchgraph/runtime"
_NO_DAEMON = "Start Docker, or set DOCKER_HOST. Nothing runs outside the sandbox instead."
_EXTENSIONS = ("_ctypes", "_struct", "select", "resource", "_socket", "array", "math", "fcntl", "_posixsubprocess")


def python() -> tuple[str, ...]:
    """Our own Python with its libraries, so that an image need not have one."""
    libraries = f"{_RUNTIME}/libraries"
    return (f"{libraries}/loader", "--library-path", libraries, f"{_RUNTIME}/bin/python3", "-I", "-S", "-B")


def image_identity(name: str) -> str:
    try:
        with _client() as client:
            return str(client.inspect_image(name)["Id"])
    except InfrastructureError:
        return "absent"


def image_of(isolation: Isolation) -> str:
    """The image's id. One that a Dockerfile describes is built when the engine does not have it."""
    if not (isolation.docker_image or isolation.dockerfile):
        raise InfrastructureError("docker-no-network needs an image", "Set docker_image, or add Dockerfile.dev.")
    name = isolation.docker_image or f"{LABEL}:{records.digest(isolation.dockerfile)[:16]}"
    if not isolation.docker_image:
        with machine.locked(machine.cache("images") / name):
            if image_identity(name) == "absent":
                _build(isolation.dockerfile or "", name)
    with _client() as client:
        found = str(client.inspect_image(name)["Id"])
    machine.observe(image_identity, name)
    return found


def _build(dockerfile: str, tag: str) -> None:
    """From the Dockerfile alone: the benchmark's other files, hidden tests among them, stay out."""
    said = []
    with _client() as client:
        log.info("building the image %s", tag)
        recipe = io.BytesIO(dockerfile.encode())
        for event in client.build(fileobj=recipe, tag=tag, rm=True, forcerm=True, decode=True, network_mode="host"):
            said.append(event.get("stream", ""))
            if "error" in event:
                cause = f"the image did not build:\n{''.join(said)[-2000:]}{event['error']}"
                raise InfrastructureError(
                    cause, "Correct Dockerfile.dev. It is built without other files, so it cannot COPY."
                )


def launch(box: Box, argv: tuple[str, ...]) -> Channel:
    return _Container(box, argv)


@contextlib.contextmanager
def loopback(isolation: Isolation) -> Iterator[str]:
    holder = _Container(Box(isolation), (*python(), "-c", "open(0).read()"))
    try:
        yield holder.id
    finally:
        holder.close()


@contextlib.contextmanager
def _client() -> Iterator[Any]:
    try:
        with contextlib.closing(docker.from_env(timeout=600)) as client:
            yield client.api
    except docker.errors.ImageNotFound as error:
        raise InfrastructureError(f"Docker has no such image: {error.explanation}", "Pull or build it.") from None
    except docker.errors.APIError as error:
        raise InfrastructureError(f"Docker refused: {error.explanation}", "See the daemon's log.") from None
    except (docker.errors.DockerException, OSError) as error:
        raise InfrastructureError(f"Docker does not answer: {str(error)[:200]}", _NO_DAEMON) from None


class _Container:
    """It ends, and Docker removes it, once its stdin closes: also when we are killed."""

    def __init__(self, box: Box, argv: tuple[str, ...]) -> None:
        self._out, self._said = bytearray(), bytearray()
        image = image_of(box.isolation)
        with _client() as client:
            created = client.create_container(
                image,
                entrypoint=list(argv),
                command=[],
                stdin_open=True,
                user=f"{os.getuid()}:{os.getgid()}",
                environment={"PYTHONDONTWRITEBYTECODE": "1", "GOTOOLCHAIN": "local", **toolchains.first_env(box)},
                hostname=None if box.loopback or box.network else box.hostname,
                working_dir="/",
                labels={LABEL: "sandbox"},
                host_config=_host_config(client, box),
            )
            self.id: str = created["Id"]
            try:
                self._stream = client.attach_socket(self.id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                self._socket: socket.socket = getattr(self._stream, "_sock", self._stream)
                self._socket.settimeout(None)
                client.start(self.id)
            except BaseException:
                with contextlib.suppress(docker.errors.APIError):
                    client.remove_container(self.id, force=True)
                raise
        self._reader = self._socket.makefile("rb")

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def read(self, size: int) -> bytes:
        while len(self._out) < size and len(head := self._reader.read(8)) == 8:
            stream, length = struct.unpack(">BxxxI", head)
            (self._out if stream == 1 else self._said).extend(self._reader.read(length))
            del self._said[: -(1 << 16)]
        data = bytes(self._out[:size])
        del self._out[:size]
        return data

    def place(self, text: str) -> str:
        return text

    def close(self) -> str:
        with _client() as client, contextlib.suppress(docker.errors.APIError):
            with contextlib.suppress(docker.errors.APIError):
                client.kill(self.id)
            client.wait(self.id, condition="removed")
        for stream in (self._reader, self._stream, self._socket):
            stream.close()
        return self._said.decode(errors="replace").strip()


def _host_config(client: Any, box: Box) -> Any:
    limits, mounted = box.limits, {mount.inside for mount in box.mounts}
    scratch = f"rw,exec,mode=755,uid={os.getuid()},gid={os.getgid()},size={limits.scratch_bytes}"
    mounts = [Bind(m.inside, str(m.host.absolute()), "bind", not m.writable) for m in (*_runtime(), *box.mounts)]
    # In a container, the hidden paths are the image's own: a trailing `*` marks a folder.
    folders = [str(path.parent) for path in box.hidden if path.name == "*"]
    mounts += [Bind(str(path), "/dev/null", "bind", True) for path in box.hidden if path.name != "*"]
    return client.create_host_config(
        auto_remove=True,
        read_only=True,
        init=False,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        network_mode="host" if box.network else f"container:{box.loopback}" if box.loopback else "none",
        mem_limit=limits.memory_bytes + limits.scratch_bytes,
        pids_limit=8 * limits.processes,
        tmpfs={folder: scratch for folder in SCRATCH if folder not in mounted} | dict.fromkeys(folders, "ro"),
        mounts=mounts,
        log_config={"type": "none"},
    )


@cache
def _runtime() -> tuple[Mount, ...]:
    executable, library = toolchains.own_python(), Path(sysconfig.get_path("stdlib"))
    extensions = [path for name in _EXTENSIONS for path in library.glob(f"lib-dynload/{name}.*.so")]
    listing = processes.run([machine.require("ldd", "libc-bin"), executable, *extensions]).stdout.decode()
    found = {name or "loader": Path(path) for name, path in re.findall(r"\t(?:(\S+) => )?(/.+) \(0x", listing)}
    installed = [library / "site-packages"] if (library / "site-packages").is_dir() else []
    return (
        Mount(Path(__file__).with_name("inside"), HELPERS),
        Mount(executable, f"{_RUNTIME}/bin/python3"),
        Mount(library, f"{_RUNTIME}/lib/{library.name}"),
        *(Mount(machine.cache("empty"), f"{_RUNTIME}/lib/{library.name}/{folder.name}") for folder in installed),
        *(Mount(path.resolve(), f"{_RUNTIME}/libraries/{Path(name).name}") for name, path in found.items()),
    )
