"""An open sandbox: the host's side of the conversation with `inside/worker.py`."""

import contextlib
import marshal
import re
import struct
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Self, TypeVar

from benchgraph import processes, sandbox
from benchgraph.errors import InfrastructureError
from benchgraph.sandbox.model import HELPERS, HOME, SCRATCH, Box, Channel, Command, Completed

T = TypeVar("T")
R = TypeVar("R")

ENVIRONMENT = {
    "HOME": HOME,
    "USER": "user",
    "LOGNAME": "user",
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "TMPDIR": "/tmp",
}

_MAX_REPLY = 1 << 30
_ENDED_SANDBOX = Completed(-9, b"", b"it brought its sandbox down\n", truncated=True)


class Session:
    """For one thread at a time. Closing it ends every process in it."""

    def __init__(self, box: Box) -> None:
        self.box = box
        self._channel: Channel | None = None

    def __enter__(self) -> Self:
        self._open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> str:
        channel, self._channel = self._channel, None
        return channel.close() if channel else ""

    def run(self, command: Command) -> Completed:
        """Run to the end. Its files stay for the next command; its processes do not. Long output loses its middle."""
        self.start(command)
        return self.wait()

    def start(self, command: Command) -> None:
        self._request(False, [command])

    def wait(self) -> Completed:
        completed = self._reply()[0]
        if completed is None:
            self.close()
        return completed or _ENDED_SANDBOX

    def stop(self) -> None:
        """End the started command. Another thread may be in `wait`."""
        if channel := self._channel:
            _send(channel, (False, []))

    def run_fresh(self, commands: Sequence[Command]) -> list[Completed]:
        """Run each as if it were the first: survivors are ended and scratch folders wiped between commands."""
        results: list[Completed] = []
        crashed_at = -1
        while len(results) < len(commands):
            self._request(True, commands[len(results) :])
            while len(results) < len(commands):
                completed, clean = self._reply()
                if completed or crashed_at == len(results):
                    results.append(self._aliased(completed) if completed else _ENDED_SANDBOX)
                else:
                    crashed_at = len(results)
                if not clean:
                    self.close()
                    break
        return results

    def _aliased(self, run: Completed) -> Completed:
        path, name = (self._open().place(text).encode() for text in self.box.alias)
        if not path or (path not in run.stdout and path not in run.stderr):
            return run
        whole = re.compile(re.escape(path) + rb"(?![\w/-]|\.\w)")
        return run._replace(stdout=name.join(whole.split(run.stdout)), stderr=name.join(whole.split(run.stderr)))

    def _open(self) -> Channel:
        if self._channel is None:
            box = self.box
            warm = ("python3", "-B", f"{HELPERS}/worker.py")
            argv = warm if box.starter else sandbox.helper(box.isolation, "worker.py")
            self._channel = channel = sandbox.backend(box.isolation).launch(box, argv)
            mounted = {mount.inside for mount in box.mounts}
            settings = {
                "limits": tuple(box.limits),
                "scratch": [channel.place(folder) for folder in SCRATCH if folder not in mounted],
                "writable": [channel.place(mount.inside) for mount in box.mounts if mount.writable],
                "env": {name: channel.place(value) for name, value in {**ENVIRONMENT, **box.env}.items()},
                "variation": box.variation,
                "starter": [channel.place(word) for word in box.starter],
            }
            _send(channel, settings)
            if _receive(channel) != [b"ready"]:
                raise InfrastructureError(f"the sandbox did not start: {self.close()[-2000:]}", "See docs/security.md.")
        return self._channel

    def _request(self, fresh: bool, commands: Sequence[Command]) -> None:
        channel = self._open()
        place = channel.place
        plain = [
            (
                [place(word) for word in command.argv],
                place(command.cwd),
                {name: place(value) for name, value in command.env.items()},
                command.stdin,
                dict(command.files),
                command.timeout,
                place(command.collect),
            )
            for command in commands
        ]
        _send(channel, (fresh, plain))

    def _reply(self) -> tuple[Completed | None, bool]:
        parts = _receive(self._channel) if self._channel else None
        if parts is None:
            return None, False
        code, seconds, timed_out, over, clean, count = struct.unpack("<id???I", parts[0])
        files, collected = (_named(pairs) for pairs in (parts[3 : 3 + count], parts[3 + count :]))
        return Completed(code, parts[1], parts[2], seconds, timed_out, over, files, collected), clean


class Pool:
    """Sandboxes of one kind, opened as threads need them."""

    def __init__(self, box: Box) -> None:
        self.box = box
        self._idle: list[Session] = []
        self._all: list[Session] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for session in self._all:
            session.close()

    @contextlib.contextmanager
    def session(self) -> Iterator[Session]:
        with self._lock:
            if not self._idle:
                self._all.append(Session(self.box))
                self._idle.append(self._all[-1])
            session = self._idle.pop()
        yield session
        self._idle.append(session)

    def map(self, work: Callable[[Session, T], R], items: Iterable[T]) -> Iterator[R]:
        def borrowing(item: T) -> R:
            with self.session() as session:
                return work(session, item)

        return processes.parallel(borrowing, items)

    def run_fresh(self, commands: Iterable[Command], batch: int = 8) -> Generator[Completed, None, None]:
        """In order, on all cores, with memory flat in the number of commands."""
        for results in self.map(Session.run_fresh, processes.batches(commands, batch)):
            yield from results


def run(box: Box, command: Command) -> Completed:
    with Session(box) as session:
        return session.run(command)


def run_fresh(box: Box, commands: Iterable[Command]) -> Iterator[Completed]:
    with Pool(box) as pool:
        yield from pool.run_fresh(commands)


def shell(script: str, cwd: str, timeout: float = 3600) -> Command:
    return Command(("bash", "-c", script), cwd, timeout=timeout)


def _send(channel: Channel, message: object) -> None:
    data = marshal.dumps(message, 3)  # type: ignore[arg-type]
    with contextlib.suppress(OSError, ValueError):  # The next read shows that the sandbox has ended.
        channel.write(struct.pack("<I", len(data)) + data)


def _receive(channel: Channel) -> list[bytes] | None:
    if len(head := channel.read(8)) < 8:
        return None
    count, size = struct.unpack("<2I", head)
    if not 0 < 4 * count <= size <= _MAX_REPLY or len(body := channel.read(size)) < size:
        return None
    parts, at = [], 4 * count
    for length in struct.unpack_from(f"<{count}I", body):
        parts.append(body[at : at + length])
        at += length
    return parts


def _named(pairs: list[bytes]) -> dict[str, bytes]:
    return {pairs[at].decode(errors="backslashreplace"): pairs[at + 1] for at in range(0, len(pairs), 2)}
