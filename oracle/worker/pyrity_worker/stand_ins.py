"""The arguments that pyrity makes itself: file objects, database connections and callables."""

from __future__ import annotations

import io
import json
import struct
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Those of the present input.
made: list[Any] = []
# The connections that the present call was given.
_connections: list[Any] = []
# Each call of a callable since they were last taken.
_calls: list[tuple[Function, tuple[Any, ...]]] = []


class Overwritten(Exception):
    """A text was written over, which no Rust type does by characters."""


class StandIn:
    # The parameter that it was passed as.
    label = ""


class File(StandIn):
    """What was written can still be read once it is closed."""

    reported: Any = None
    final: Any = None

    def held(self: Any) -> Any:
        return self.final if self.closed else self.getvalue()

    def close(self: Any) -> None:
        self.final = self.held()
        super().close()  # type: ignore[misc]


class TextFile(File, io.StringIO):
    pass


class BinaryFile(File, io.BytesIO):
    pass


class Function(StandIn):
    def __init__(self, results: list[Any], table: dict[str, Any] | None = None) -> None:
        self.results, self.table = results, table or {}
        self.is_silent = results[0] is None and not any(it is not None for it in results)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        args = (*args, *keywords.values())
        _calls.append((self, args))
        text, number = key_of(args), 0xCBF29CE484222325
        if text in self.table:
            return self.table[text]
        for byte in text.encode(errors="replace"):  # FNV-1a, as in the harness.
            number = (number ^ byte) * 0x100000001B3 % 2**64
        return self.results[(number >> 32) % len(self.results)]


def key_of(value: Any) -> str:
    """The arguments of a callable as a text that the harness makes too."""
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < 2**53
        return str(int(value)) if is_whole else struct.pack(">d", value).hex()
    if isinstance(value, (list, tuple, bytes, bytearray)):
        return ", ".join(map(key_of, value))
    return str(value) if value is None or type(value) in (bool, int, str) else ""


def _file(cls: Any, content: Any) -> Any:
    file = cls(content)
    file.reported = content
    file.had_text = cls is TextFile and bool(content)
    return file


def _connection(database: str, foreign_keys: bool = False, named_rows: bool = False) -> Any:
    import sqlite3

    class Connection(StandIn, sqlite3.Connection):
        pass

    connection = Connection(database)
    connection.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")
    connection.row_factory = sqlite3.Row if named_rows else None
    _connections.append(connection)
    return connection


MAKERS: dict[str, Callable[..., Any]] = {
    "io.StringIO": lambda content: _file(TextFile, content),
    "io.BytesIO": lambda content: _file(BinaryFile, content),
    "sqlite3.Connection": _connection,
    "pyrity.function": Function,
}


def make(name: str, args: dict[str, Any]) -> Any:
    made.append(MAKERS[name](**args))
    return made[-1]


def reset() -> None:
    for stand_in in made:
        with suppress(Exception):
            stand_in.close()
    made.clear()
    _calls.clear()
    _connections.clear()


def commit() -> None:
    """A function that is given a connection may leave it to its caller to commit."""
    while _connections:
        with suppress(Exception):
            _connections.pop().commit()


def content(data: bytes) -> Any:
    """The stored form of some bytes: text, where they are UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"$bytes": data.hex()}


def take_changes(encode: Callable[[Any], str]) -> dict[str, Any]:
    """What the files now hold, where that has changed, and the calls of the callables."""
    parts: dict[str, Any] = {"written": [], "calls": [], "queries": []}
    for file in made:
        if isinstance(file, File) and (held := file.held()) != file.reported:
            if file.had_text:  # type: ignore[attr-defined]
                raise Overwritten
            file.reported = held
            data = held if isinstance(held, bytes) else held.encode(errors="surrogatepass")
            parts["written"].append({"$tuple": [file.label, content(data)]})
    parts["written"].sort(key=lambda pair: pair["$tuple"][0])
    calls, _calls[:] = list(_calls), []
    for function, args in calls:
        call = json.loads(encode((function.label, *args)))
        parts["calls" if function.is_silent else "queries"].append(call)
    return parts
