"""An agent's only way out of its sandbox: its model endpoint, the listed hosts, and the oracle."""

import http.client
import selectors
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

from benchgraph.experiments.agents import STAND_IN_KEY

MAX_BODY = 64 << 20

_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")
_OWN_HEADERS = (
    "host",
    "connection",
    "proxy-connection",
    "accept-encoding",
    "transfer-encoding",
    "content-length",
    "upgrade",
)


@dataclass
class Gateway:
    endpoint: str
    key: str
    hosts: tuple[str, ...]
    oracle: Callable[[bytes], bytes] | None = None
    answers: int = 0
    outage: str = ""
    """Why the latest request to the model failed, if the agent was not to blame."""

    def allows(self, host: str | None, port: int) -> bool:
        listed = {each.lower() for each in self.hosts}
        return f"{host}:{port}" in listed or (host in listed and port in (80, 443))


@contextmanager
def serving(gateway: Gateway, path: Path) -> Iterator[None]:
    """Listen on a Unix socket."""

    class Handler(_Handler):
        state = gateway

    class Server(socketserver.ThreadingUnixStreamServer):
        daemon_threads, block_on_close = True, False

        def handle_error(self, *_: object, **__: object) -> None:
            """An agent that hangs up is no fault of ours."""

    with Server(str(path), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    state: Gateway

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_CONNECT(self) -> None:
        target = urlsplit(f"//{self.path}")
        if not self.state.allows(target.hostname, target.port or 443):
            return self.send_error(403, "The experiment does not list this host")
        with (
            socket.create_connection((target.hostname, target.port or 443), 30) as remote,
            selectors.DefaultSelector() as ready,
        ):
            self.send_response(200)
            self.end_headers()
            ready.register(remote, selectors.EVENT_READ, self.connection)
            ready.register(self.connection, selectors.EVENT_READ, remote)
            while events := ready.select(900):
                for key, _ in events:
                    if not (data := key.fileobj.recv(1 << 16)):  # type: ignore[union-attr]
                        return None
                    key.data.sendall(data)
        return None

    def do_POST(self) -> None:
        body, state = self._body(), self.state
        if self.path == "/.oracle" and state.oracle:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(state.oracle(body))
        elif self.path.startswith("/") and state.endpoint and ".." not in self.path:
            self._forward(state.endpoint.rstrip("/") + self.path, body, to_model=True)
        elif state.allows((target := urlsplit(self.path)).hostname, target.port or 80) and target.scheme == "http":
            self._forward(self.path, body, to_model=False)
        else:
            self.send_error(403, "The experiment does not list this host")

    do_GET = do_HEAD = do_PUT = do_DELETE = do_POST

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(max(0, min(MAX_BODY, int(self.headers.get("Content-Length", 0)))))
        body = bytearray()
        while 0 < (size := int(self.rfile.readline(100).partition(b";")[0], 16)) < MAX_BODY - len(body):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline(100)
        return bytes(body)

    def _forward(self, url: str, body: bytes, *, to_model: bool) -> None:
        state, target = self.state, urlsplit(url)
        key, counts = (state.key if to_model else ""), to_model and self.command == "POST"
        headers = {
            name: value.replace(STAND_IN_KEY, key) if key and name.lower() in _KEY_HEADERS else value
            for name, value in self.headers.items()
            if name.lower() not in _OWN_HEADERS
        }
        kind = http.client.HTTPSConnection if target.scheme == "https" else http.client.HTTPConnection
        connection = kind(target.netloc, timeout=900)
        try:
            connection.request(
                self.command, target.path + f"?{target.query}" * bool(target.query), body or None, headers
            )
            response = connection.getresponse()
        except (OSError, http.client.HTTPException) as error:
            state.outage = f"{target.netloc} does not answer: {error}" if counts else state.outage
            connection.close()
            return self.send_error(502)
        if counts:
            refused = response.status in (401, 402, 403, 408, 429) or response.status >= 500
            state.outage = f"{target.netloc} answered {response.status}" if refused else ""
            state.answers += response.status < 300
        with suppress(OSError):
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in _OWN_HEADERS and not (key and key in value):
                    self.send_header(name, value)
            self.end_headers()
            try:
                # By lines, so that an endpoint which quotes the key cannot pass it on in two halves.
                while line := response.readline(MAX_BODY):
                    self.wfile.write(line.replace(key.encode(), STAND_IN_KEY.encode()) if len(key) > 7 else line)
            except (http.client.HTTPException, TimeoutError) as error:
                state.outage = f"{target.netloc} broke off: {error!r}" if counts else state.outage
        return connection.close()
