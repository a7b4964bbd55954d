"""Tells whether a call changed its arguments or its instance."""

from __future__ import annotations

import enum
import io
from _pickle import Pickler
from collections import deque
from collections.abc import Hashable
from types import FunctionType, MemberDescriptorType, ModuleType

from . import arrays, imports
from .function import LIST_ITERATOR
from .stand_ins import StandIn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ATOMS = frozenset({type(None), bool, int, str, bytes})
CONSTANT = ATOMS | {float, LIST_ITERATOR}
MAX_DEPTH = 60


def is_project_object(value: object) -> bool:
    return imports.is_project(type(value).__module__)


def attributes(instance: object) -> dict[str, Any]:
    """What an instance holds, private or not."""
    found = dict(getattr(instance, "__dict__", ()))
    for cls in type(instance).__mro__[:-1]:
        if "__slots__" in vars(cls):
            for name, slot in vars(cls).items():
                if isinstance(slot, MemberDescriptorType) and hasattr(instance, name):
                    found[name] = slot.__get__(instance)
    return found


class Imager(Pickler):
    """Pickles the project's objects by all that they hold, whatever they would choose to show."""

    def reducer_override(self, value: Any) -> Any:
        cls = type(value)
        if cls not in _ways:
            _ways[cls] = _way_to_image(cls)
        way = _ways[cls]
        return (tuple, (), way(value)) if way else NotImplemented


_ways: dict[type, Callable[[Any], object] | None] = {}


def _way_to_image(cls: type) -> Callable[[Any], object] | None:
    if issubclass(cls, enum.Enum):
        return id
    if not all(imports.is_project(base.__module__) for base in cls.__mro__[:-1]):
        return None
    return attributes if any("__slots__" in vars(base) for base in cls.__mro__) else vars


def image(value: object) -> bytes | None:
    """Bytes, made at the speed of C, that differ once the value has changed."""
    file = io.BytesIO()
    try:
        Imager(file, 4).dump(value)
    except Exception:
        return None
    return file.getvalue()


def images(args: dict[str, Any]) -> dict[str, bytes | None]:
    """Of the arguments that a call can change. To use up an iterator is not to change it."""
    return {name: image(value) for name, value in args.items() if _can_change(value)}


def _can_change(value: object) -> bool:
    return type(value) not in CONSTANT and not issubclass(type(value), StandIn)


def fingerprint(value: Any, met: dict[int, int], depth: int = 0) -> object:
    """Equal to a later one only if nothing in the value has changed."""
    cls = type(value)
    if cls in ATOMS:
        return value
    if cls is float:
        return repr(value)
    if id(value) in met:
        return [met[id(value)]]
    if depth > MAX_DEPTH:
        return object()
    met[id(value)] = len(met)
    depth += 1
    parts: list[Any] = []
    if isinstance(value, dict):
        parts = [*dict.keys(value), *dict.values(value)]
    elif isinstance(value, (list, tuple, set, frozenset, deque, bytearray)):
        parts = list(value)
    elif isinstance(value, (type, ModuleType, FunctionType, enum.Enum, StandIn)):
        return id(value)
    elif isinstance(value, (io.StringIO, io.BytesIO)) and not value.closed:
        parts = [value.getvalue(), value.tell()]
    elif arrays.is_array(cls) and not value.dtype.hasobject:
        return [value.dtype.str, value.shape, value.tobytes()]
    elif not imports.is_project(cls.__module__) and not hasattr(value, "__dict__"):
        # Of what C code keeps to itself, only a value that can be hashed is taken to be constant.
        return (
            id(value) if isinstance(value, Hashable) and not hasattr(cls, "__next__") else object()
        )
    if cls.__module__ == "random":
        parts = [hash(value.getstate())]
    elif cls.__module__ not in ("builtins", "logging"):
        held = attributes(value)
        parts += (*held, *held.values())
    return [part if type(part) in ATOMS else fingerprint(part, met, depth) for part in parts]
