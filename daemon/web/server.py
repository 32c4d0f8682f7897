"""HTTP: the page, metrics, health, and the latest results."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import parse_qsl

from prometheus_client.exposition import choose_encoder
from pydantic_core import to_json

from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.explanation import explain
from swaywatch.daemon.shifts.recent_results import TOP
from swaywatch.daemon.web.metrics import registry_for
from swaywatch.daemon.web.view import view_of

logger = logging.getLogger(__name__)

_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "charts", "dom")},
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


@contextmanager
def serving(listen: str, results: Results, status: Status) -> Iterator[str]:
    """Serve in the background, and give the base URL. Port 0 takes any free port."""
    host, _, port = listen.rpartition(":")
    try:
        server = _Server(host.strip("[]"), int(port), results, status)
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
    def __init__(self, host: str, port: int, results: Results, status: Status) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.results = results
        self.status = status
        self.explaining = threading.Lock()
        """An explanation reads the whole window, so they take turns."""
        self.registry = registry_for(results, status)
        super().__init__((host, port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        results, status = self.server.results, self.server.status
        path, _, query = self.path.partition("?")
        asked = dict(parse_qsl(query))
        match path:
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
                self._send_json(list(results.latest.values()))
            case "/api/shifts":
                self._send_json(results.recent.newest_shifts())
            case "/api/view":
                self._send_json(view_of(results, asked.get("key", ""), status.why_not_ready()))
            case "/api/explain":
                campaign = asked.get("campaign", results.campaigns[0])
                self._explain(campaign, asked.get("user", ""))
            case _ if path in _FILES:
                name, media_type = _FILES[path]
                content = files(__package__).joinpath(name).read_bytes()
                self._send(HTTPStatus.OK, content, f"{media_type}; charset=utf-8")
            case _:
                self._send_text(HTTPStatus.NOT_FOUND, "There is no such page.")

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        logger.debug(format, *args)

    def _explain(self, campaign: str, user: str) -> None:
        results = self.server.results
        if not user:
            return self._send_text(HTTPStatus.BAD_REQUEST, "Name an account with ?user=.")
        if campaign not in results.campaigns:
            return self._send_text(HTTPStatus.NOT_FOUND, "There is no such campaign.")
        with self.server.explaining:
            snapshot = results.snapshots.get(campaign)
            found = snapshot and explain(user, snapshot, results.latest.values(), TOP)
        if found:
            return self._send_json(found)
        absent = "No account with that id or handle has a link or an opinion in the window."
        return self._send_text(HTTPStatus.NOT_FOUND, absent)

    def _send_json(self, value: object) -> None:
        self._send(HTTPStatus.OK, to_json(value), "application/json")

    def _send_text(self, code: HTTPStatus, text: str) -> None:
        self._send(code, f"{text}\n".encode(), "text/plain; charset=utf-8")

    def _send(self, code: HTTPStatus, body: bytes, content_type: str) -> None:
        with suppress(ConnectionError):  # A client may hang up at any moment.
            self.send_response(code)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)
