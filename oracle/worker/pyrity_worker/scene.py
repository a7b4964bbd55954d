"""The world of a call that a test makes: its folder, variables, clock, stdin and replies."""

from __future__ import annotations

import functools
import io
import json
import os
import re
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from . import imports, scratch, stand_ins, world

TEMPORARY_PATH = re.compile(r"/tmp/(?:pytest-of-[^/]+/[^/]+/)?[^/\"\\:]+")
OWN_PATHS = ("/tmp/pyrity-", scratch.WORKDIR, scratch.HOME)
MAX_WORLD = 1 << 20
# The clients whose replies are taken, whatever mock or server has given them.
CLIENTS = {
    "requests.sessions": ["Session"],
    "httpx._client": ["Client", "AsyncClient"],
}

# The scenes of the calls that are under way.
_open: list[Scene] = []
_variables: dict[str, str] = {}


class Scene:
    """Made before a call. `args` are its arguments, and `known` what its object has seen so far."""

    def __init__(
        self,
        args: str,
        known: Scene | None = None,
        variables: Mapping[str, str] | None = None,
        folder: str | None = None,
    ) -> None:
        """A child process may have `variables` and a working `folder` of its own."""
        now = variables or (dict(os.environ) if _is_changed() else _variables)
        names = (now.keys() | _variables.keys()) if now is not _variables else ()
        changed = {name: now.get(name) for name in names if now.get(name) != _variables.get(name)}
        self.changed = {name: it for name, it in changed.items() if not name.startswith("PYTEST_")}
        folder = folder or os.readlink("/proc/self/cwd")
        mentioned = [folder, args, *filter(None, self.changed.values())]
        paths = [path for text in mentioned for path in TEMPORARY_PATH.findall(text)]
        self.roots: dict[str, str] = known.roots if known else {}
        self.seen: set[str] = known.seen if known else set()
        for path in filter(_is_a_tests, paths):
            self.roots.setdefault(path, _name_for(path, len(self.roots)))
        self.args = self.relative(args)
        self.is_plain = self.args == args and not self.roots
        self.read: set[str] = set()
        self.replies: list[Any] = []
        self.given: dict[str, Any] = {
            "files": self.new_files(),
            "stdin": _stdin(),
            "clock": _frozen(),
        }
        self.given["files"].update(databases)
        databases.clear()

    def relative(self, text: str) -> str:
        """A text of JSON in which the test's folders are the world's."""
        for root, name in self.roots.items():
            text = text.replace(f'"{root}/', f'"{name}/' if name else '"')
            text = text.replace(f'"{root}"', f'"{name or "."}"')
            text = text.replace(root, f"{scratch.WORKDIR}/{name}".rstrip("/"))
        return text.replace(f'"{imports.setup["base"]}/', '"')

    def new_files(self) -> dict[str, Any]:
        """What the object's own calls have made is no part of the world that it started in."""
        files = {}
        for root, name in self.roots.items():
            files.update(world.snapshot(root, name))
        files = {name: node for name, node in files.items() if name not in self.seen}
        self.seen.update(files)
        return files

    def is_known_before(self) -> bool:
        """Whether nothing that the call does can add to its world."""
        return not self.changed and not CLIENTS.keys() & sys.modules.keys()

    def __enter__(self) -> None:
        _open.append(self)

    def __exit__(self, *_: object) -> None:
        _open.remove(self)

    def text(self) -> str | None:
        """The world as JSON; None if it is too large."""
        # Compiled code reads these unseen. A home that is only gone is an earlier test's leftover.
        wanted = self.read | ({"TZ", "HOME"} if self.changed.get("HOME") else {"TZ"})
        variables = {name: value for name, value in self.changed.items() if name in wanted}
        parts = {**self.given, "env": variables, "replies": self.replies}
        text = json.dumps({name: part for name, part in parts.items() if part})
        for root, name in self.roots.items():
            text = text.replace(root, f"{scratch.WORKDIR}/{name}".rstrip("/"))
        return text if len(text) < MAX_WORLD else None


# The databases behind the connections among the arguments that were last encoded.
databases: dict[str, Any] = {}


def copy_database(connection: Any) -> str:
    """Makes what a connection sees, committed or not, a file of the next scene. Gives its name."""
    import sqlite3

    name, path = f"database{len(databases) or ''}.sqlite", f"/tmp/copy-{os.getpid()}.sqlite"
    factory, connection.row_factory = connection.row_factory, None
    copy = sqlite3.connect(path)
    try:
        copy.executescript("\n".join(connection.iterdump()))
        databases.update(world.snapshot(path, name))
    finally:
        connection.row_factory = factory
        copy.close()
        os.unlink(path)
    return name


def _is_changed() -> bool:
    data = os.environ._data  # type: ignore[attr-defined]
    return bool(
        {name for name, _ in data.items() ^ _raw.items()}
        - {b"PYTEST_CURRENT_TEST", b"PYTEST_VERSION"}
    )


def _is_a_tests(path: str) -> bool:
    is_shown = any(
        f"{tree}/".startswith(f"{path}/") for tree in (sys.prefix, *imports.setup["trees"])
    )
    return not is_shown and not path.startswith(OWN_PATHS) and os.path.exists(path)


def _name_for(path: str, number: int) -> str:
    """The first folder is the working folder. No name is kept, as it is random."""
    if os.path.isdir(path):
        return f"folder{number}" if number else ""
    return f"file{number or ''}{os.path.splitext(path)[1]}"


def remainder(file: Any) -> Any:
    """What is left to read in a file object, which stays as it is."""
    if not file.readable():
        return "" if isinstance(file, io.TextIOBase) else b""
    place = file.tell()
    try:
        return file.read(MAX_WORLD)
    finally:
        file.seek(place)


def _stdin() -> Any:
    if isinstance(sys.stdin, io.StringIO) or type(getattr(sys.stdin, "buffer", None)) is io.BytesIO:
        with suppress(OSError, ValueError):
            return remainder(sys.stdin)
    return None


def _frozen() -> str | None:
    """The time that a test has set, if it has."""
    with suppress(Exception):
        if (
            type(time.time).__name__ != "builtin_function_or_method"
            or "time_machine" in sys.modules
        ):
            now = float(time.time())
            if abs(now - world.record.clock[0] / 1e9) > 1 and 1 < now < 2**33:
                return time.strftime("%Y-%m-%dT%H:%M:%S", _gmtime(now)) + f"{now % 1:.3f}"[1:] + "Z"
    return None


_gmtime = time.gmtime
_raw: dict[bytes, bytes] = {}


def start() -> None:
    _variables.update(os.environ)
    _raw.update(os.environ._data)  # type: ignore[attr-defined]
    environ: Any = type(os.environ)
    get = environ.__getitem__

    def get_watched(self: Any, name: Any) -> Any:
        if _open:
            for scene in _open:
                scene.read.add(name)
        return get(self, name)

    environ.__getitem__ = get_watched


def watch(module: ModuleType) -> None:
    for name in CLIENTS.get(module.__name__, ()):
        cls = getattr(module, name)
        cls.send = (_noting_async if name.startswith("Async") else _noting)(cls.send)


def _note(response: Any) -> None:
    with suppress(Exception):  # A reply that is streamed has no content yet.
        reply = {
            "to": f"{response.request.method} {response.request.url}",
            "status": response.status_code,
            "headers": dict(response.headers),
            "text": stand_ins.content(response._content or b""),
        }
        for scene in _open:
            if reply not in scene.replies[-1:] or response.history == []:
                scene.replies.append(reply)


def _noting(send: Any) -> Any:
    @functools.wraps(send)
    def noted(*args: Any, **keywords: Any) -> Any:
        response = send(*args, **keywords)
        _note(response)
        return response

    return noted


def _noting_async(send: Any) -> Any:
    @functools.wraps(send)
    async def noted(*args: Any, **keywords: Any) -> Any:
        response = await send(*args, **keywords)
        _note(response)
        return response

    return noted
