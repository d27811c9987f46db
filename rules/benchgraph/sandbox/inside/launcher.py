"""In the program's sandbox: starts the program, whose command is this script's arguments, for each call of `shim.py`."""

import _signal  # type: ignore[import-not-found]
import _socket
import fcntl
import marshal
import os
import select
import sys

ADDRESS = "\0benchgraph-launcher"
TAKE_TERMINAL = 0x540E
MAX_STREAMS = 64
IGNORED = (_signal.SIGHUP, _signal.SIGQUIT, _signal.SIGPIPE, _signal.SIGXFSZ)
"""Python, or a background job, ignores these, and a program would inherit that."""

Variables = dict[bytes, bytes]


def translated(env: Variables, theirs: Variables, ours: Variables) -> Variables:
    """What a test changed in its own sandbox's variables, applied to this sandbox's."""
    result = {name: value for name, value in env.items() if name in ours or value != theirs.get(name)}
    for name, value in ours.items():
        if name not in env:
            result.update({name: value} if value != theirs.get(name) else {})
        elif theirs.get(name):
            result[name] = env[name].replace(theirs[name], value) if value != theirs[name] else env[name]
        elif name.endswith(b"PATH"):
            result[name] = env[name] + b":" + value
    return result


def start(link: _socket.socket, command: list[bytes]) -> int:
    head, rights, _, _ = link.recvmsg(4, _socket.CMSG_SPACE(4 * MAX_STREAMS), _socket.MSG_CMSG_CLOEXEC)
    received = [stream for _, _, data in rights for stream in memoryview(data).cast("i")]
    try:
        request = link.recv(int.from_bytes(head, "little"), _socket.MSG_WAITALL)
        arguments, cwd, base, env, streams, umask, terminal = marshal.loads(request)
        env = translated(env, base, dict(os.environb))
        if pid := os.fork():
            return pid
        try:
            os.setsid()
            moved = [fcntl.fcntl(stream, fcntl.F_DUPFD_CLOEXEC, max(streams) + 1) for stream in received]
            for stream, number in zip(moved, streams, strict=True):
                os.dup2(stream, number)
            if terminal:
                fcntl.ioctl(0, TAKE_TERMINAL, 0)
            for number in IGNORED:
                _signal.signal(number, _signal.SIG_DFL)
            os.umask(umask)
            os.chdir(cwd)
            os.execve(command[0], [*command, *arguments], env)
        except OSError as error:
            os.write(2, f"cannot start: {error}\n".encode(errors="replace"))
        finally:
            os._exit(127)
    finally:
        for stream in received:
            os.close(stream)


def relay(link: _socket.socket, pid: int) -> bool:
    """Pass on a signal. False once the shim is gone: the program and its children are then ended."""
    try:
        number = link.recv(1)
    except OSError:
        number = b""
    for target in (pid,) if number else (-pid, pid):
        try:
            os.kill(target, number[0] if number else 9)
        except OSError:
            pass
    return bool(number)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [os.fsencode(word) for word in sys.argv[1:]]
    found = (os.path.join(os.fsencode(folder), command[0]) for folder in os.get_exec_path())
    command[0] = next((path for path in found if os.path.isfile(path)), command[0])
    server = _socket.socket(_socket.AF_UNIX)
    server.bind(ADDRESS)
    server.listen(256)
    print("ready", flush=True)
    calls: dict[int, tuple[_socket.socket, int, int]] = {}
    while True:
        poll = select.poll()
        for stream in (*calls, server.fileno()):
            poll.register(stream, select.POLLIN)
        stream = poll.poll()[0][0]
        if stream == server.fileno():
            link = _socket.socket(fileno=server._accept()[0])  # type: ignore[attr-defined]
            try:
                pid = start(link, command)
            except (OSError, EOFError, ValueError, TypeError):
                link.close()
                continue
            ended = os.pidfd_open(pid)
            calls[ended] = calls[link.fileno()] = (link, pid, ended)
            continue
        link, pid, ended = calls[stream]
        if stream == ended:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            try:
                link.send(code.to_bytes(2, "little", signed=True))
            except OSError:
                pass
            del calls[ended]
            calls.pop(link.fileno(), None)
            link.close()
            os.close(ended)
        elif not relay(link, pid):
            del calls[stream]


if __name__ == "__main__":
    main()
