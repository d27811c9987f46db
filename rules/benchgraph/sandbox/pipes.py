"""A channel to a sandbox that is a child process."""

import contextlib
import subprocess
import threading
from collections.abc import Callable

from benchgraph import processes


class Pipes:
    def __init__(
        self,
        child: "subprocess.Popen[bytes]",
        place: Callable[[str], str] = str,
        closed: Callable[[], None] = lambda: None,
    ) -> None:
        assert child.stdin and child.stdout and child.stderr
        self._child, self._stdin, self._stdout, self._stderr = child, child.stdin, child.stdout, child.stderr
        self._place, self._closed = place, closed

    def write(self, data: bytes) -> None:
        self._stdin.write(data)
        self._stdin.flush()

    def read(self, size: int) -> bytes:
        return self._stdout.read(size)

    def place(self, text: str) -> str:
        return self._place(text)

    def close(self) -> str:
        with contextlib.suppress(OSError):
            self._stdin.close()
        self._stdout.close()
        watchdog = threading.Timer(10, processes.kill, [self._child])
        watchdog.daemon = True
        watchdog.start()
        with self._stderr:
            said = self._stderr.read(1 << 16)
        self._child.wait()
        watchdog.cancel()
        self._closed()
        return said.decode(errors="replace").strip()
