"""The first process of every sandbox: it starts commands, bounds them and cleans up after them.

As process 1 it cannot be signalled from inside, and its end is the sandbox's. It reads requests from stdin and ends
when that closes. It never learns what a command is expected to print. It imports little, since it starts often.
"""

from __future__ import annotations

import marshal
import os
import resource
import select
import stat
import struct
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

FIRST = os.getpid() == 1
KILL, BROKEN_PIPE, FILE_TOO_LARGE = 9, 13, 25
WATCH_SECONDS = 0.02
WAIT_FACTOR = 4
MAX_FILES = 1000
MAX_COLLECTED = 256 << 20
FIXTURE_TIME = (1_000_000_000, 1_000_000_000)
LEFTOVERS = ("/proc/sysvipc/shm", "/proc/sysvipc/msg", "/proc/sysvipc/sem")


def receive() -> Any:
    def exactly(size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (chunk := os.read(0, size - len(data))):
                raise SystemExit
            data += chunk
        return bytes(data)

    return marshal.loads(exactly(struct.unpack("<I", exactly(4))[0]))


def send(parts: list[bytes]) -> None:
    body = struct.pack(f"<{len(parts)}I", *map(len, parts)) + b"".join(parts)
    view = memoryview(struct.pack("<2I", len(parts), len(body)) + body)
    while view:
        view = view[os.write(1, view) :]


def read(path: str, limit: int = 1 << 16) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError:
        return b""


def below(folder: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    try:
        entries = list(os.scandir(folder)) if prefix.count("/") < 100 else []
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from below(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False):
            yield prefix + entry.name, entry


def gather(folder: str, given: dict[str, bytes], limit: int) -> tuple[list[bytes], bool]:
    """Names and contents of the files that differ from the given ones, and whether there were too many."""
    parts: list[bytes] = []
    for name, entry in below(folder) if not os.path.islink(folder) else ():
        content = read(entry.path, min(limit + len(given.get(name, b"")), entry.stat().st_size) + 1)
        if content != given.get(name):
            limit -= len(content)
            if limit < 0 or len(parts) > 2 * MAX_FILES:
                return [], True
            parts += (os.fsencode(name), content)
    return parts, False


def wipe(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry.path, 0o700)
            wipe(entry.path)
            os.rmdir(entry.path)
        else:
            os.unlink(entry.path)


class Worker:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.memory, self.processes, self.output, self.disk = settings["limits"]
        self.scratch: list[str] = settings["scratch"]
        self.writable: list[str] = settings["writable"]
        self.starter: Callable[[list[str]], int] | None = None
        if FIRST:
            import ctypes

            ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # Not dumpable: no command can trace us or open our pipes.
            if not settings["variation"]:
                # Without address randomization, a read of uninitialized memory gives the same in every grading.
                ctypes.CDLL(None).personality(0x0040000)
            __import__("_signal").signal(2, 0)  # Process 1 is spared only the signals that it has no handler for.
        os.umask(0o022)
        self.env = {**os.environ, **settings["env"]}
        self.env["PATH"] = self.env["PATH"].replace("$PATH", os.environ["PATH"])
        self.env.pop("PWD", None)
        for kind, limit in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, self.disk)):
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (limit if hard < 0 else min(limit, hard),) * 2)
        for _ in range(3 * settings["variation"]):
            os.waitpid(os.fork() or os._exit(0), 0)
        if settings["starter"]:
            import runpy

            os.environ.update(self.env)
            self.starter = runpy.run_path(settings["starter"][0])["prepare"](settings["starter"][1:])
        self.pristine = self.state()

    def state(self) -> object:
        """What a command could leave behind, other than files and processes."""
        folders = [(os.stat(folder).st_mode, os.listxattr(folder)) for folder in self.scratch]
        limits = [resource.getrlimit(kind) for kind in range(10)]
        queues = os.listdir("/dev/mqueue") if FIRST and os.path.isdir("/dev/mqueue") else []
        return folders, limits, os.sched_getaffinity(0), queues, [read(path) for path in LEFTOVERS if FIRST]

    def reset(self) -> bool:
        """False if only a new sandbox would be clean."""
        try:
            os.chdir("/")
            for folder in self.scratch:
                wipe(folder)
                os.utime(folder, FIXTURE_TIME)
            return self.state() == self.pristine
        except (OSError, RecursionError):
            return False

    def run(self, fresh: bool, command: tuple[Any, ...]) -> list[bytes]:
        argv, cwd, env, stdin, files, timeout, collect = command
        out, err = bytearray(), bytearray()
        started = time.monotonic()
        try:
            for folder in filter(None, (cwd, collect)):
                if not os.path.isdir(folder):
                    os.makedirs(folder)
            os.chdir(cwd)
            for name in sorted(files):
                if "/" in name:
                    os.makedirs(os.path.dirname(name), exist_ok=True)
                with open(name, "wb") as file:
                    file.write(files[name])
                os.utime(name, FIXTURE_TIME)
            code, timed_out, over = self.supervise(argv, {**self.env, **env}, stdin, timeout, fresh, out, err)
        except (OSError, ValueError) as error:
            code, timed_out, over, err = (
                127,
                False,
                False,
                bytearray(f"cannot start: {error}\n".encode(errors="replace")),
            )
        seconds = time.monotonic() - started
        written, too_many = gather(cwd, files, self.output) if fresh else ([], False)
        collected = gather(collect, {}, MAX_COLLECTED)[0] if collect else []
        clean = self.reset() if fresh else True
        head = struct.pack("<id???I", code, seconds, timed_out, over or too_many, clean, len(written))
        return [head, bytes(out), bytes(err), *written, *collected]

    def spawn(self, argv: list[str], env: dict[str, str], streams: tuple[int, int, int]) -> int:
        if self.starter is None:
            found = (f"{folder}/{argv[0]}" for folder in env["PATH"].split(":") if "/" not in argv[0])
            path = next((path for path in found if os.access(path, os.X_OK) and os.path.isfile(path)), argv[0])
            actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
            return os.posix_spawn(
                path, argv, env, file_actions=actions, setsid=True, setsigdef=(BROKEN_PIPE, FILE_TOO_LARGE)
            )
        if pid := os.fork():
            return pid
        code = 1
        try:
            os.setsid()
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.closerange(3, max(streams) + 2)
            os.environ.update({name: value for name, value in env.items() if self.env.get(name) != value})
            code = self.starter(list(argv))
        finally:
            os._exit(code)

    def supervise(
        self, argv: list[str], env: dict[str, str], stdin: bytes, timeout: float, fresh: bool, *outputs: bytearray
    ) -> tuple[int, bool, bool]:
        (in_read, in_write), (out_read, out_write), (err_read, err_write) = os.pipe(), os.pipe(), os.pipe()
        readers, opened = {out_read: outputs[0], err_read: outputs[1]}, {in_write, out_read, err_read}
        pid, timed_out, over = 0, False, False
        try:
            try:
                pid = self.spawn(argv, env, (in_read, out_write, err_write))
            finally:
                for stream in (in_read, out_write, err_write):
                    os.close(stream)
            opened.add(ended := os.pidfd_open(pid))
            os.set_blocking(in_write, False)
            poll, pending = select.poll(), memoryview(stdin)
            for stream in (0, ended, *readers):
                poll.register(stream, select.POLLIN)
            poll.register(in_write, select.POLLOUT)
            started, free, running = time.monotonic(), self.free(), True
            watched = started
            while running:
                for stream, _ in poll.poll(WATCH_SECONDS * 1000):
                    if stream in readers:
                        chunk = os.read(stream, 1 << 16)
                        over |= self.keep(readers[stream], chunk) and fresh
                        if not chunk:
                            poll.unregister(stream)
                    elif stream == in_write:
                        try:
                            pending = pending[os.write(in_write, pending[: 1 << 16]) :]
                        except BrokenPipeError:
                            pending = pending[:0]
                        if not pending:
                            poll.unregister(in_write)
                            os.close(in_write)
                            opened.remove(in_write)
                    else:
                        running = False  # It ended, or the host asks for that.
                now = time.monotonic()
                if running and now - watched >= WATCH_SECONDS * min(10, 1 + now - started):
                    cpu, exceeded = self.usage()
                    # A case is timed by the processor, so that a busy machine does not fail it.
                    timed_out = max(cpu, (now - started) / WAIT_FACTOR) > timeout if fresh else now - started > timeout
                    watched, over = now, over or exceeded or self.fills_disk(free)
                running &= not (over or timed_out)
        finally:
            code = self.end(pid) if pid else 127
            for stream, output in readers.items():
                os.set_blocking(stream, False)
                try:
                    while chunk := os.read(stream, 1 << 16):
                        over |= self.keep(output, chunk) and fresh
                except BlockingIOError:
                    pass
            for stream in opened:
                os.close(stream)
        return code, timed_out, over

    def keep(self, output: bytearray, chunk: bytes) -> bool:
        """Long output loses its middle. True if it did."""
        output += chunk
        if (excess := len(output) - self.output) > 0:
            del output[self.output // 2 : self.output // 2 + excess]
        return bool(excess > 0)

    def end(self, pid: int) -> int:
        """End the command and all that it started, and give its exit code."""
        try:
            os.kill(-1 if FIRST else -pid, KILL)
        except OSError:
            pass
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        try:
            while FIRST:
                os.waitpid(-1, 0x40000000)  # __WALL
        except ChildProcessError:
            pass
        return code

    def free(self) -> list[int]:
        return [(status := os.statvfs(folder)).f_bavail * status.f_frsize for folder in self.writable]

    def usage(self) -> tuple[float, bool]:
        """CPU seconds, and whether processes or memory are past their caps. Limits do not bind root, so we count."""
        pids = [name for name in os.listdir("/proc") if name.isdigit()] if FIRST else []
        if len(pids) > self.processes:
            return 0, True
        pages = threads = ticks = 0
        for pid in pids:
            if pid != "1" and (fields := read(f"/proc/{pid}/stat").rpartition(b")")[2].split()):
                threads, pages = threads + int(fields[17]), pages + int(fields[21])
                ticks += sum(map(int, fields[11:15]))
        over = threads > 8 * self.processes or pages * resource.getpagesize() > self.memory
        return ticks / os.sysconf("SC_CLK_TCK"), over

    def fills_disk(self, free: list[int]) -> bool:
        for index, now in enumerate(self.free()):
            if free[index] - now > self.disk:  # The file system is shared, so measure before blaming the command.
                free[index] = now + self.disk // 2
                try:
                    sizes = (entry.stat(follow_symlinks=False) for _, entry in below(self.writable[index]))
                    if sum(size.st_blocks * 512 for size in sizes if stat.S_ISREG(size.st_mode)) > self.disk:
                        return True
                except OSError:
                    pass
        return False


def main() -> None:
    worker = Worker(receive())
    send([b"ready"])
    while True:
        fresh, commands = receive()
        for command in commands:
            send(worker.run(fresh, command))


if __name__ == "__main__":
    main()
