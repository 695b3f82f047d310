"""/healthz, /livez, /readyz and /metrics."""

import json
import socket
import threading
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import CollectorRegistry, MetricsHandler

from reviewlens.consumer.health import Health
from reviewlens.schemas.errors import ReviewlensError

_CHECKS = {"/healthz": "healthy", "/livez": "live", "/readyz": "ready"}


class Endpoints(ThreadingHTTPServer):
    """Served from a thread, so that a stuck event loop is reported instead of timing out."""

    def __init__(self, host: str, port: int, health: Health, registry: CollectorRegistry) -> None:
        self.health = health
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler.factory(registry))
        except OSError as error:
            raise ReviewlensError(
                f"cannot listen on {host}:{port}: {error.strerror}; "
                "change --http-host or --http-port"
            ) from error
        threading.Thread(
            target=self.serve_forever, args=[0.1], name="reviewlens-http", daemon=True
        ).start()

    def close(self) -> None:
        """Stop answering and free the port."""
        self.shutdown()
        self.server_close()


class _Handler(MetricsHandler):
    server: Endpoints
    timeout = 10

    def do_GET(self) -> None:  # noqa: N802
        path = self.path.partition("?")[0]
        if path == "/metrics":
            super().do_GET()
        elif path in _CHECKS:
            self._answer(getattr(self.server.health, _CHECKS[path]))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _answer(self, passes: bool) -> None:
        body = json.dumps({"ok": passes, "reasons": self.server.health.reasons}).encode()
        self.send_response(HTTPStatus.OK if passes else HTTPStatus.SERVICE_UNAVAILABLE)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)
