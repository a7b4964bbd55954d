"""Writes down the requests that tests make of an application through a test client."""

from __future__ import annotations

import functools
import io
import json
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any
from urllib.parse import quote

Json = dict[str, Any]
MAX_REQUESTS = 5000
MAX_BODY = 256 << 10
IN_A_PATH = "/!$&'()*+,;=:@"


class RequestRecorder:
    def __init__(self, emit: Callable[[str], None]) -> None:
        self.emit, self.is_wanted = emit, False
        # Those of the present test, each with its reply.
        self.exchanges: list[tuple[Json, Json]] = []
        self.count = 0

    def watch(self, module: ModuleType) -> None:
        """Is shown each module once it is imported."""
        name = module.__name__ if self.is_wanted else ""
        if name == "flask.app":
            module.Flask.full_dispatch_request = self.of_flask(
                module, module.Flask.full_dispatch_request
            )
        elif name == "django.test.client":
            module.ClientHandler.__call__ = self.of_django(module.ClientHandler.__call__)
        elif name == "starlette.applications":
            module.Starlette.__call__ = self.of_asgi(module.Starlette.__call__)

    def flush(self) -> None:
        exchanges, self.exchanges = self.exchanges, []
        if exchanges:
            self.emit(json.dumps({"requests": exchanges}))

    def note(self, request: Json, body: bytes, status: int, headers: Any, content: bytes) -> None:
        self.count += 1
        if self.count <= MAX_REQUESTS and len(body) <= MAX_BODY:
            reply = {"status": status, "headers": list(headers), "body": content[:MAX_BODY].hex()}
            self.exchanges.append(({**request, "body": body.hex()}, reply))

    def of_flask(self, module: ModuleType, dispatch: Any) -> Any:
        @functools.wraps(dispatch)
        def noted(*args: Any) -> Any:
            request, body = _of_environ(module.request.environ)
            response = dispatch(*args)
            with suppress(Exception):
                content = b"" if response.is_streamed else response.get_data()
                self.note(request, body, response.status_code, response.headers.items(), content)
            return response

        return noted

    def of_django(self, handle: Any) -> Any:
        @functools.wraps(handle)
        def noted(handler: Any, environ: Json) -> Any:
            request, body = _of_environ(environ)
            response = handle(handler, environ)
            cookies = [("set-cookie", it.OutputString()) for it in response.cookies.values()]
            content = getattr(response, "content", b"")
            self.note(request, body, response.status_code, [*response.items(), *cookies], content)
            return response

        return noted

    def of_asgi(self, call: Any) -> Any:
        @functools.wraps(call)
        async def noted(application: Any, scope: Json, receive: Any, send: Any) -> None:
            if scope["type"] != "http" or "app_root_path" in scope:  # The last: it is mounted.
                return await call(application, scope, receive, send)  # type: ignore[no-any-return]
            received: list[Json] = []
            while not received or received[-1].get("more_body"):
                received.append(await receive())
            body, sent = _joined(received), [{"status": 500}]
            target = _target(scope["path"].encode(), scope["query_string"].decode("latin-1"))
            request = {"method": scope["method"], "target": target, "headers": _decoded(scope)}

            async def receive_again() -> Any:
                return received.pop(0) if received else await receive()

            async def send_noted(message: Json) -> None:
                sent.append(message)
                await send(message)

            try:
                await call(application, scope, receive_again, send_noted)
            finally:
                head = [it for it in sent if "status" in it][-1]
                self.note(request, body, head["status"], _decoded(head), _joined(sent))
            return None

        return noted


def _joined(messages: list[Json]) -> bytes:
    return b"".join(message.get("body", b"") for message in messages)


def _decoded(message: Json) -> list[list[str]]:
    return [[part.decode("latin-1") for part in pair] for pair in message.get("headers", ())]


def _target(path: bytes, query: str) -> str:
    return quote(path, IN_A_PATH) + (f"?{query}" if query else "")


def _of_environ(environ: Json) -> tuple[Json, bytes]:
    """It reads the body, and puts it back."""
    stream, length = environ["wsgi.input"], int(environ.get("CONTENT_LENGTH") or 0)
    if hasattr(stream, "getvalue"):
        body = stream.getvalue()
    else:
        environ["wsgi.input"] = io.BytesIO(body := stream.read(length))
    names = [key for key in environ if key.startswith("HTTP_") or key == "CONTENT_TYPE"]
    headers = [(key.removeprefix("HTTP_").replace("_", "-"), str(environ[key])) for key in names]
    target = _target(environ["PATH_INFO"].encode("latin-1"), environ.get("QUERY_STRING", ""))
    return {"method": environ["REQUEST_METHOD"], "target": target, "headers": headers}, body
