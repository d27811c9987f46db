"""The command `oracle`: has gold run on these arguments, this stdin and the files that the arguments name."""

import json
import os
import socket
import sys


def main() -> int:
    path, *arguments = sys.argv[1:]
    files = {}
    for name in {part for word in arguments for part in (word, word.partition("=")[2])}:
        if os.path.isfile(name) and not name.startswith(("/", "..")):
            with open(name, "rb") as file:
                files[os.path.normpath(name)] = file.read().hex()
    stdin = b"" if os.isatty(0) else sys.stdin.buffer.read()
    body = json.dumps([arguments, stdin.hex(), files]).encode()
    with socket.socket(socket.AF_UNIX) as gateway:
        gateway.connect(path)
        gateway.sendall(b"POST /.oracle HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        code, stdout, stderr, written = json.loads(gateway.makefile("rb").read().partition(b"\r\n\r\n")[2])
    sys.stdout.buffer.write(bytes.fromhex(stdout))
    sys.stderr.buffer.write(bytes.fromhex(stderr))
    for name, content in written.items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as output:
            output.write(bytes.fromhex(content))
    return int(code)


if __name__ == "__main__":
    sys.exit(main())
