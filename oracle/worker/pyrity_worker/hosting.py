"""Hosts a WSGI or an ASGI application in this process, with no socket between."""

from __future__ import annotations

import asyncio
import atexit
import inspect
import io
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Any
from urllib.parse import unquote

from . import changes, imports
from .aftermath import Aftermath
from .shared_memory import MAX_STDOUT

Json = dict[str, Any]
SERVER, CLIENT = ("localhost", 80), ("127.0.0.1", 50000)


class TooLong(BaseException):
    """A reply has passed the limit of size. No handler of the application catches this."""


class Reply:
    def __init__(self) -> None:
        self.status = 0
        self.headers: list[tuple[str, str]] = []
        self.body = bytearray()
        self.is_whole = False
        # An exception that the application did not catch before its reply was whole.
        self.error: BaseException | None = None

    def add(self, part: bytes) -> None:
        self.body += part
        if len(self.body) > MAX_STDOUT:
            raise TooLong

    def message(self) -> Json:
        return {"status": self.status, "headers": self.headers, "body": self.body.hex()}


def load(program: Json) -> Any:
    module, expression = program["launch"]["application"]
    sys.argv[:] = [program["name"]]
    application = eval(expression, vars(import_module(module)))
    if not callable(application):
        raise TypeError(f"`{expression}` is no WSGI or ASGI application")
    if urls := sys.modules.get("django.urls"):
        with suppress(Exception):  # Its first request would import the views.
            len(urls.get_resolver().reverse_dict)
    return application


def fill_caches(application: Any) -> None:
    """Does now what FastAPI and Flask would do on the first request to each route."""
    with suppress(Exception):
        application.url_map.update()
    with suppress(Exception):
        routing = sys.modules["fastapi.routing"]
        for route in getattr(routing, "iter_route_contexts", iter)(application.routes):
            routing._extract_endpoint_context(getattr(route, "endpoint", None))


def start(application: Any, background: float) -> Wsgi | Asgi:
    """What happens within `background` seconds after a reply is waited for."""
    is_async = any(map(inspect.iscoroutinefunction, (application, type(application).__call__)))
    return (Asgi if is_async else Wsgi)(application, background)


def shut_down(server: Wsgi | Asgi, grace: float) -> None:
    """Does what a server and then Python do on SIGTERM. A failure ends only its own step."""
    handler = signal.getsignal(signal.SIGTERM)
    with suppress(Exception, SystemExit):
        if callable(handler) and imports.is_project(handler.__module__):
            handler(signal.SIGTERM, None)
    with suppress(Exception, SystemExit):
        if isinstance(server, Asgi):
            server.loop.run_until_complete(server.end_lifespan(grace))
    atexit._run_exitfuncs()
    for file in changes.open_files():
        with suppress(OSError, ValueError):
            file.flush()


class Wsgi:
    def __init__(self, application: Any, background: float) -> None:
        self.application, self.background = application, background

    def is_at_rest(self) -> bool:
        return True

    def send(self, request: Json) -> Reply:
        reply, aftermath = Reply(), Aftermath(self.background, set)

        def start_response(status: str, headers: list[tuple[str, str]], *_: object) -> Any:
            reply.status, reply.headers = int(status[:3]), list(headers)
            return reply.add

        try:
            parts = self.application(_environ(request), start_response)
            try:
                for part in parts:
                    reply.add(part)
                reply.is_whole = True
                aftermath.begin()
            finally:
                getattr(parts, "close", tuple)()
        except Exception as error:
            reply.error = None if reply.is_whole else error
        for seconds in aftermath.waits():
            time.sleep(seconds)
        return reply


def _environ(request: Json) -> Json:
    path, _, query = request["target"].partition("?")
    environ = {
        "REQUEST_METHOD": request["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "RAW_URI": request["target"],
        "SERVER_NAME": SERVER[0],
        "SERVER_PORT": str(SERVER[1]),
        "SERVER_PROTOCOL": "HTTP/1.1",
        "REMOTE_ADDR": CLIENT[0],
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(bytes.fromhex(request["body"])),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": False,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
    for name, value in request["headers"]:
        key = name.upper().replace("-", "_")
        environ[key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"] = value
    return environ


class Asgi:
    def __init__(self, application: Any, background: float) -> None:
        self.application, self.background = application, background
        self.state: Json = {}
        self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        self.loop.run_until_complete(self.begin_lifespan())

    async def begin_lifespan(self) -> None:
        self.told: asyncio.Queue[Json] = asyncio.Queue()
        self.told.put_nowait({"type": "lifespan.startup"})
        answers: asyncio.Queue[Json] = asyncio.Queue()
        scope = {"type": "lifespan", "asgi": {"version": "3.0"}, "state": self.state}
        self.lifespan = asyncio.ensure_future(self.application(scope, self.told.get, answers.put))
        # An application that knows no lifespan ends at once, in one way or another.
        self.lifespan.add_done_callback(lambda _: answers.put_nowait({"type": "none"}))
        answer = await answers.get()
        if answer["type"] == "lifespan.startup.failed":
            raise RuntimeError(answer.get("message", "").strip().rpartition("\n")[2])

    def is_at_rest(self) -> bool:
        """Whether its loop waits for nothing, so that forks can take turns with it."""
        loop: Any = self.loop
        is_plain = isinstance(loop, asyncio.SelectorEventLoop)
        # The one descriptor is the loop's own, through which other threads wake it.
        is_idle = is_plain and not loop._scheduled and len(loop._selector.get_map()) == 1
        return is_idle and asyncio.all_tasks(loop) <= {self.lifespan}

    async def end_lifespan(self, grace: float) -> None:
        """Then the other tasks are cancelled, which runs their `finally` blocks."""
        self.told.put_nowait({"type": "lifespan.shutdown"})
        await asyncio.wait([self.lifespan], timeout=grace)
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=grace)

    def send(self, request: Json) -> Reply:
        asyncio.set_event_loop(self.loop)  # A fork forgets it.
        return self.loop.run_until_complete(self.exchange(request))

    async def exchange(self, request: Json) -> Reply:
        reply, done = Reply(), asyncio.Event()
        own = {self.lifespan, asyncio.current_task()}
        aftermath = Aftermath(self.background, lambda: asyncio.all_tasks() - own)
        pending = [{"type": "http.request", "body": bytes.fromhex(request["body"])}]

        async def receive() -> Json:
            if pending:
                return pending.pop()
            await done.wait()
            return {"type": "http.disconnect"}

        async def send(message: Json) -> None:
            if message["type"] == "http.response.start":
                reply.status = message["status"]
                pairs = message.get("headers", ())
                reply.headers = [(a.decode("latin-1"), b.decode("latin-1")) for a, b in pairs]
            elif message["type"] == "http.response.body":
                reply.add(message.get("body", b""))
                if not message.get("more_body"):
                    reply.is_whole = True
                    aftermath.begin()
                    done.set()

        try:
            await self.application(self.scope(request), receive, send)
        except Exception as error:
            reply.error = None if reply.is_whole and reply.status < 500 else error
        for seconds in aftermath.waits():
            await asyncio.sleep(seconds)
        return reply

    def scope(self, request: Json) -> Json:
        path, _, query = request["target"].partition("?")
        return {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "scheme": "http",
            "method": request["method"],
            "root_path": "",
            "path": unquote(path),
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in request["headers"]],
            "client": CLIENT,
            "server": SERVER,
            "state": dict(self.state),
        }
