"""The usual way to compare two servers: a proxy sends each request to both, and compares replies.

It carries ids across, masks times, and passes over the frameworks' own refusals. It is also the
upstream service of both.
"""

from __future__ import annotations

import http.client
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+Z")
REFUSALS = {400, 404, 405, 415, 422}
UPSTREAM = "/upstream"
UPSTREAM_REPLY = b'{"approved": true, "reference": "gw_1001"}'


class Proxy(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.ports: list[int] = []
        # The port's id for each of the Python's.
        self.ids: dict[str, str] = {}
        self.requests = 0
        self.differing: set[tuple[str, str]] = set()
        self.lock = threading.Lock()

    def translate(self, text: str) -> str:
        return UUID.sub(lambda found: self.ids.get(found[0], found[0]), text)

    def compare(
        self, method: str, path: str, headers: dict[str, str], body: str
    ) -> tuple[int, str]:
        self.requests += 1
        status, text = send(self.ports[0], method, path, headers, body)
        other, others = send(
            self.ports[1], method, self.translate(path), headers, self.translate(body)
        )
        if status == other == 201:
            self.ids.update(zip(UUID.findall(text)[:1], [json.loads(others)["id"]]))
        is_same = status == other and masked(self.translate(text)) == masked(others)
        if not is_same and not {status, other} <= REFUSALS and status < 500:
            self.differing.add((method, path.partition("?")[0]))
        return status, text


def send(port: int, method: str, path: str, headers: dict[str, str], body: str) -> tuple[int, str]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request(method, path, body.encode("latin-1"), headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode("latin-1")
    except (OSError, ValueError, http.client.HTTPException):
        return 502, ""
    finally:
        connection.close()


def masked(text: str) -> object:
    with suppress(ValueError):
        return json.loads(TIME.sub("", text).encode("latin-1"))
    return text


class Handler(BaseHTTPRequestHandler):
    server: Proxy

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("latin-1")
        status, reply = 200, UPSTREAM_REPLY
        if not self.path.startswith(UPSTREAM):
            with self.server.lock:
                status, text = self.server.compare(
                    self.command, self.path, dict(self.headers), body
                )
            reply = text.encode("latin-1")
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def log_message(self, format: str, *args: object) -> None:
        """Says nothing."""
