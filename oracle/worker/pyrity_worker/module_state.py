"""Tells which of the project's globals the calls in this process have changed."""

from __future__ import annotations

import enum
import sys
from collections import deque
from contextlib import suppress
from functools import partial
from types import FunctionType, ModuleType

from . import imports
from .encode import class_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ATOMS = frozenset({type(None), bool, int, float, str, bytes})
CONTAINERS = (dict, list, set, deque, bytearray)
DEPTH = 5
# How to read the state of standard classes that keep it in C.
READERS: dict[str, Callable[[Any], object]] = {
    "_contextvars.ContextVar": lambda variable: id(variable.get(None)),
    "_queue.SimpleQueue": lambda queue: queue.qsize(),
    "_io.StringIO": lambda file: file.getvalue(),
    "_io.BytesIO": lambda file: file.getvalue(),
    "array.array": lambda array: array.tobytes(),
    "cell": lambda cell: id(cell.cell_contents),
    "itertools.count": repr,
    "generator": lambda generator: (generator.gi_frame.f_lasti, repr(generator.gi_frame.f_locals)),
    "list_iterator": lambda iterator: iterator.__length_hint__(),
    "random.Random": lambda generator: generator.getstate(),
    "sqlite3.Connection": lambda connection: connection.total_changes,
}


class Snapshot:
    """Every namespace and container that the project's modules lead to, each with a copy.

    A change belongs to the global through which its container was reached: `module.name`, or
    `module.Class.name`. A function's defaults and closure belong to the function's name.
    """

    def __init__(self) -> None:
        self.met: set[int] = set()
        self.namespaces: list[tuple[str, Any, dict[str, Any]]] = []
        self.containers: list[tuple[str, Any, Any]] = []
        self.readings: list[tuple[str, Callable[[], object], object]] = []
        _resolve_lazy_imports()
        for name, module in list(sys.modules.items()):
            if imports.is_project(name):
                self.add_namespace(name, vars(module), name)

    def add_namespace(self, name: str, namespace: Any, module: str) -> None:
        self.namespaces.append((name, namespace, _data(namespace)))
        for key, value in _data(namespace).items():
            if not issubclass(type(value), type):
                self.add(f"{name}.{key}", value, DEPTH)
            elif value.__module__ == module and self.is_new(value) and not _is_enum(value):
                self.add_namespace(f"{name}.{key}", vars(value), module)

    def is_new(self, value: object) -> bool:
        is_new = id(value) not in self.met
        self.met.add(id(value))
        return is_new

    def add(self, name: str, value: Any, depth: int) -> None:
        cls = type(value)
        is_constant = cls in ATOMS or issubclass(cls, (type, ModuleType, enum.Enum))
        if is_constant or not depth or cls.__module__ == "logging" or not self.is_new(value):
            return
        for part in self.parts(name, value):
            if type(part) not in ATOMS:
                self.add(name, part, depth - 1)

    def parts(self, name: str, value: Any) -> list[Any]:
        """Watches what a value holds itself, and gives the values inside it."""
        cls: Any = type(value)
        if plain := next((plain for plain in CONTAINERS if issubclass(cls, plain)), None):
            self.containers.append((name, value, plain(value)))
            return list(dict.values(value) if plain is dict else value)
        if issubclass(cls, tuple):
            return list(value)
        if cls in (staticmethod, classmethod):
            return [value.__func__]
        if cls is FunctionType:
            is_own = value.__code__.co_filename.startswith(imports.root)
            held = [value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value)]
            return held if is_own else []
        if read := READERS.get(class_name(cls)):
            self.readings.append((name, partial(read, value), _attempt(partial(read, value))))
            return [_attempt(lambda: value.cell_contents)] if class_name(cls) == "cell" else []
        # Not `getattr`, which would ask a proxy such as `flask.request` for its absent object.
        return [_attempt(lambda: cls.__getattribute__(value, "__dict__"))]

    def changed(self) -> list[str]:
        names = {name for name, live, copy in self.containers if not _is_same(live, copy)}
        names.update(name for name, read, then in self.readings if _attempt(read) != then)
        for name, namespace, then in self.namespaces:
            now = _data(namespace)
            keys = (key for key in now.keys() | then.keys() if now.get(key) is not then.get(key))
            names.update(f"{name}.{key}" for key in keys)
        return sorted(names)


def _resolve_lazy_imports() -> None:
    """The first use of a lazy import replaces its global, and brings a module with more state."""
    done: set[str] = set()
    while names := set(filter(imports.is_project, list(sys.modules))) - done:
        done.update(names)
        for module in map(sys.modules.__getitem__, sorted(names)):
            for key, value in list(vars(module).items()):
                if type(value).__name__ == "lazy_import":
                    _attempt(partial(getattr, module, key))


def _data(namespace: Any) -> dict[str, Any]:
    """Imports and warnings leave their traces in namespaces, which are no change."""
    pairs = list(namespace.items())
    return {key: value for key, value in pairs if not _is_trace(key, value)}


def _is_trace(key: str, value: object) -> bool:
    is_special = key.startswith("__") and key.endswith("__")
    return type(value) is ModuleType or (is_special and type(value) is not FunctionType)


def _is_enum(cls: type) -> bool:
    return issubclass(cls, enum.Enum)


def _attempt(read: Callable[[], Any]) -> Any:
    with suppress(Exception):
        return read()
    return None


def _is_same(live: Any, copy: Any) -> bool:
    """One operation in C, in which identical members cost next to nothing."""
    return bool(_attempt(lambda: copy.__eq__(live)))


_snapshot: Snapshot | None = None


def changed_globals(_task: dict[str, Any]) -> list[str]:
    """The globals that differ from when this process was first asked."""
    global _snapshot
    _snapshot = _snapshot or Snapshot()
    return _snapshot.changed()
