"""HTTP: metrics, health, and the latest seed sets."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client.exposition import choose_encoder

from swaywatch.consumers.errors import SwaywatchError
from swaywatch.daemon.metrics import registry_for
from swaywatch.daemon.status import Status

log = logging.getLogger(__name__)

_ROUTES = "/metrics\n/healthz\n/readyz\n/api/seeds"


@contextmanager
def serving(listen: str, status: Status) -> Iterator[str]:
    """Serve in the background, and give the base URL. Port 0 takes any free port."""
    host, _, port = listen.rpartition(":")
    try:
        server = _Server(host.strip("[]"), int(port), status)
    except OSError as error:
        message = f"Cannot listen on {listen} ({error.strerror}): choose another with --listen."
        raise SwaywatchError(message) from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], name="http", daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    def __init__(self, host: str, port: int, status: Status) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.status = status
        self.registry = registry_for(status)
        super().__init__((host, port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        status = self.server.status
        match self.path.partition("?")[0]:
            case "/metrics":
                encode, content_type = choose_encoder(self.headers.get("Accept", ""))
                self._send(HTTPStatus.OK, encode(self.server.registry), content_type)
            case "/healthz":
                self._send_text(HTTPStatus.OK, "ok")
            case "/readyz":
                cause = status.why_not_ready()
                code = HTTPStatus.SERVICE_UNAVAILABLE if cause else HTTPStatus.OK
                self._send_text(code, cause or "ready")
            case "/api/seeds":
                sets = ",".join(each.model_dump_json() for each in status.latest.values())
                self._send(HTTPStatus.OK, f"[{sets}]".encode(), "application/json")
            case path:
                self._send_text(HTTPStatus.OK if path == "/" else HTTPStatus.NOT_FOUND, _ROUTES)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        log.debug(format, *args)

    def _send_text(self, code: HTTPStatus, text: str) -> None:
        self._send(code, f"{text}\n".encode(), "text/plain; charset=utf-8")

    def _send(self, code: HTTPStatus, body: bytes, content_type: str) -> None:
        with suppress(ConnectionError):  # A client may hang up at any moment.
            self.send_response(code)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Content-Type-Options", "nosniff")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)
