"""One application without a framework for each of WSGI and ASGI."""

import asyncio
import email.utils
import itertools
import json
import threading
import time
import uuid
from pathlib import Path

notes = {}


def wsgi(environ, start):
    path, headers = environ["PATH_INFO"], [("Content-Type", "application/json; charset=utf-8")]
    status, body = "200 OK", {}
    if path == "/endless":
        start(status, [])
        return itertools.repeat(b"y" * 999)
    if path == "/login":
        headers.append(("Set-Cookie", "session=a; HttpOnly"))
    elif path == "/remember":
        end = email.utils.formatdate(time.time() + 3600, usegmt=True)
        headers.append(("Set-Cookie", f"session=a; HttpOnly; Expires={end}"))
    elif path == "/later":
        threading.Timer(2, Path("later").write_text, ["a"]).start()
    elif path == "/fails":
        raise KeyError(path)
    elif "HTTP_COOKIE" not in environ:
        status = "401 Unauthorized"
    elif path == "/notes":
        status, body = "201 Created", {"id": str(uuid.uuid4()), "size": 1.0}
        notes[body["id"]] = json.load(environ["wsgi.input"])
    else:
        body = notes[path.rpartition("/")[2]]
    start(status, headers)
    return [json.dumps(body).encode()]


def configured():
    if Path("notes.json").exists():
        notes.update(json.loads(Path("notes.json").read_text()))
    return wsgi


def greeting():
    if Path("motto").exists():
        notes["motto"] = Path("motto").read_text()
    return wsgi


async def saving(scope, receive, send):
    if scope["type"] == "lifespan":
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await asyncio.sleep(1)
        Path("saved").write_text("a")
        await send({"type": "lifespan.shutdown.complete"})
    else:
        await asgi(scope, receive, send)


async def asgi(scope, receive, send):
    assert scope["type"] == "http"
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": b"{}"})
    await asyncio.sleep(2)
    Path("later").write_text("a")
