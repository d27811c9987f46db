"""Runs a command beside a relay from a loopback port to the gateway's Unix socket."""

import os
import socket
import sys
import threading


def pump(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        pass


def main() -> None:
    port, path, *command = sys.argv[1:]
    server = socket.create_server(("127.0.0.1", int(port)))
    if os.fork():
        try:
            os.execvp(command[0], command)
        except OSError as error:
            print(f"cannot start: {command[0]}: {error.strerror}", file=sys.stderr)
            sys.exit(127)
    os.close(0)
    while True:
        client, gateway = server.accept()[0], socket.socket(socket.AF_UNIX)
        gateway.connect(path)
        for ends in ((client, gateway), (gateway, client)):
            threading.Thread(target=pump, args=ends, daemon=True).start()


if __name__ == "__main__":
    main()
