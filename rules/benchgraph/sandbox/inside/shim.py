"""Stands in for the program in the tests' sandbox: hands its streams, folder, variables and signals to `launcher.py`.

`suite.py` installs a copy with `BASE` filled in. It imports little, since every call of the program starts it.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys

BASE: "dict[bytes, bytes]" = {}
"""The variables that the tests started with."""
ADDRESS = "\0benchgraph-launcher"
FORWARDED = [
    getattr(_signal, f"SIG{name}") for name in ("HUP", "INT", "QUIT", "USR1", "USR2", "ALRM", "TERM", "CONT", "WINCH")
]
GIVE_UP_TERMINAL = 0x5422


def arguments(argv: "list[str]") -> "list[bytes]":
    words = argv[1:]
    if os.path.basename(argv[0]) == "uv":  # `uv run [OPTIONS] SCRIPT`, as checkpoint suites spell it.
        words = words[1:]
        while words and words[0].startswith("--"):
            words = words[2 if words[0] in ("--project", "--with", "--python") else 1 :]
        words = words[1:] if words[:1] in (["python"], ["python3"]) else words
    return [os.fsencode(word) for word in words]


def gives_up_terminal() -> bool:
    if not (os.isatty(0) and os.getsid(0) == os.getpid()):
        return False
    import fcntl

    _signal.signal(_signal.SIGHUP, _signal.SIG_IGN)
    try:
        fcntl.ioctl(0, GIVE_UP_TERMINAL)
    except OSError:
        return False
    return True


def connect() -> _socket.socket:
    for _ in range(6000):  # The launcher may be starting again, after a program that passed a limit.
        link = _socket.socket(_socket.AF_UNIX)
        if not link.connect_ex(ADDRESS):
            return link
        link.close()
        __import__("time").sleep(0.01)
    sys.exit("the program's sandbox does not answer")


def call(
    argv: "list[str]", cwd: bytes, env: "dict[bytes, bytes]", streams: "dict[int, int]", umask: int, terminal: bool
) -> _socket.socket:
    """Start the program. `streams` has our descriptor for each of its own. Closing the link kills it."""
    env = {name: value for name, value in env.items() if not name.startswith(b"PYTEST_")}
    request = marshal.dumps((arguments(argv), cwd, BASE, env, list(streams), umask, terminal), 2)
    link = connect()
    rights = b"".join(stream.to_bytes(4, sys.byteorder) for stream in streams.values())
    link.sendmsg([len(request).to_bytes(4, "little")], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
    link.sendall(request)
    return link


def exit_code(link: _socket.socket) -> int:
    try:
        answer = link.recv(2)
    except OSError:
        answer = b""
    return int.from_bytes(answer, "little", signed=True) if len(answer) == 2 else -9


def main() -> None:
    streams = {int(name): int(name) for name in os.listdir("/proc/self/fd") if os.path.lexists(f"/proc/self/fd/{name}")}
    with open("/proc/self/environ", "rb") as file:  # Python changes its own copy.
        env = dict(pair.partition(b"=")[::2] for pair in file.read().split(b"\0") if pair)
    terminal = gives_up_terminal()
    _signal.pthread_sigmask(_signal.SIG_BLOCK, FORWARDED)  # The program may be answering before our handlers are set.
    link = call(sys.argv, os.getcwdb(), env, streams, os.umask(0), terminal)
    for number in FORWARDED:
        _signal.signal(number, lambda number, _: link.send(bytes([number])))
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, FORWARDED)
    for stream in streams:
        os.close(stream)
    code = exit_code(link)
    if code < 0:
        if code != -9:
            _signal.signal(-code, _signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


if __name__ == "__main__":
    main()
