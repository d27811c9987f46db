"""Stands in for a program while its own tests run: notes each call, then lets the real program answer it."""

import json
import os
import select
import stat
import sys
import time

LIMIT = 128 << 10


def read_stdin() -> bytes:
    data = b""
    while len(data) <= LIMIT and select.select([0], [], [], 2)[0] and (chunk := os.read(0, 1 << 16)):
        data += chunk
    return data


def files_at(path: str) -> dict[str, bytes]:
    """The content of a file, or of a small folder."""
    found: dict[str, bytes] = {}
    tree = os.walk(path) if os.path.isdir(path) else [(os.path.dirname(path), [], [os.path.basename(path)])]
    for folder, _, names in tree:
        for name in (os.path.join(folder, name) for name in names):
            if os.path.isfile(name) and not name.startswith(("/dev/", "/proc/")):
                with open(name, "rb") as file:
                    found[name] = file.read(LIMIT + 1)
                if os.fsencode(__file__) in found[name]:
                    del found[name]  # The stand-in itself is no input.
            if len(found) > 50 or sum(map(len, found.values())) > LIMIT:
                return {}
    return found


def main() -> None:
    records, real, *arguments = sys.argv[1:]
    from_file = stat.S_ISREG(os.fstat(0).st_mode)
    stdin = os.pread(0, LIMIT + 1, os.lseek(0, 0, os.SEEK_CUR)) if from_file else read_stdin()
    words = {part for word in (*arguments, *os.environ.values()) for part in (word, word.partition("=")[2])}
    named = {word: files_at(word) for word in words if word.strip("./") and len(word) < 500 and os.path.exists(word)}
    with open(f"{records}/{time.monotonic_ns():020}", "w") as file:
        json.dump((arguments, stdin, dict(os.environ), named), file, default=bytes.hex)
    if not from_file:
        reader, writer = os.pipe()
        if os.fork() == 0:
            for stream in (reader, 1, 2):
                os.close(stream)
            try:
                while stdin:
                    stdin = stdin[os.write(writer, stdin) :] or (read_stdin() if len(stdin) > LIMIT else b"")
            finally:
                os._exit(0)
        os.dup2(reader, 0)
    os.execv(real, [real, *arguments])


if __name__ == "__main__":
    main()
