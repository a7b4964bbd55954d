"""What can be seen of an object that a call produced."""

from __future__ import annotations

import functools
import io
from json.encoder import encode_basestring as quote
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

from . import imports
from .encode import FIRST_ITEMS, Drained, Encoder, Reach, TooLarge, class_name, is_iterator, opaque
from .stand_ins import StandIn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .encode import Writer

NOT_DATA = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType, io.IOBase, StandIn)
# A property often makes another object that has properties, without end.
PROPERTY_DEPTH = 3
HEAP_TYPE = 1 << 9


def run_async(awaitable: Any) -> Any:
    import asyncio

    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(awaitable)
    finally:
        loop.close()


def settle(result: Any, reach: Reach | None) -> Any:
    """Does the work that a coroutine or an iterator has put off."""
    if hasattr(type(result), "__await__"):
        result = run_async(result)
    if hasattr(type(result), "__anext__"):
        return Drained(run_async(_gather(result, reach)), reach)
    return Drained(result, reach) if _is_lazy(type(result)) else result  # type: ignore[arg-type]


@functools.lru_cache(None)
def _is_lazy(cls: type) -> bool:
    return cls is range or is_iterator(cls)


async def _gather(iterator: Any, reach: Reach | None) -> list[Any]:
    items = []
    async for item in iterator:
        items.append(item)
        if len(items) > (reach.items if reach else FIRST_ITEMS):
            break
    return items


def _declares(cls: type, base: type) -> bool:
    """Whether a base's members are part of the class's design rather than of a framework."""
    if base is object or base.__module__.startswith("pydantic"):
        return False
    if imports.is_project(cls.__module__):
        return imports.is_project(base.__module__)
    return not hasattr(cls, "_fields")


@functools.lru_cache(None)
def properties(cls: type) -> tuple[str, ...]:
    """The public names that a class computes or keeps in slots."""
    names = dict.fromkeys(getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ())
    for base in reversed(cls.__mro__):
        for name, member in vars(base).items() if _declares(cls, base) else ():
            if hasattr(type(member), "__set__") or isinstance(member, functools.cached_property):
                names[name] = None
            elif name not in getattr(cls, "_fields", ()):
                names.pop(name, None)
    return tuple(name for name in names if not name.startswith("_"))


@functools.lru_cache(None)
def _has_text(cls: type) -> bool:
    owner = next(base for base in cls.__mro__ if "__str__" in vars(base))
    # PyO3 puts its classes into `builtins`, whose own are not on the heap.
    is_builtin = owner.__module__ == "builtins" and not owner.__flags__ & HEAP_TYPE
    return _declares(cls, owner) and not is_builtin


def _variant_name(value: Any) -> str | None:
    """PyO3 makes of an enum a compiled class that holds an instance for each variant."""
    cls = type(value)
    if type(vars(cls).get("__repr__")) is not type(int.__repr__):
        return None
    variants = [name for name, it in vars(cls).items() if type(it) is cls]
    return next((name for name in variants if repr(value) == f"{cls.__name__}.{name}"), None)


class Results(Encoder):
    def __init__(self, budget: int) -> None:
        super().__init__(budget)
        self.reading: list[tuple[type, str]] = []
        self.objects = 0
        # Whether code of the legacy ran for the sake of a value, and may have printed.
        self.ran_code = False

    def iterator(self, iterator: Any) -> str:
        if self.objects and not type(iterator).__name__.startswith(("range", "dict_", "odict_")):
            return opaque("an iterator that an object holds")
        return self.drained(Drained(iterator))

    def instance(self, value: Any, plain: Writer | None) -> str:
        cls: Any = type(value)
        if issubclass(cls, NOT_DATA) or cls.__module__ == "logging":
            return opaque(cls.__name__)
        if name := _variant_name(value):
            number = f',"value":{int(value)}' if hasattr(cls, "__int__") else ""
            return f'{{"$enum":{{"class":{quote(cls.__name__)},"name":{quote(name)}{number}}}}}'
        self.ran_code = True
        self.objects += 1
        try:
            parts = {"fields": self._fields(value), "plain": plain and plain(self, value)}
        finally:
            self.objects -= 1
        parts["text"] = self._text(value) if _has_text(cls) else None
        if parts["plain"] and not parts["fields"] and not parts["text"]:
            return parts["plain"]
        if not any(parts.values()) and not imports.is_project(cls.__module__):
            return opaque(class_name(cls))
        content = "".join(f',"{key}":{text}' for key, text in parts.items() if text)
        return f'{{"$object":{{"class":{quote(class_name(cls))}{content}}}}}'

    def _fields(self, value: Any) -> str:
        cls: Any = type(value)
        held = getattr(value, "__dict__", {})
        public = (name for name in held if isinstance(name, str) and not name.startswith("_"))
        computed = properties(cls)
        fields = {name: self.write(held[name]) for name in list(public) if name not in computed}
        for name in computed:
            if text := self._property(value, name):
                fields[name] = text
        self.spend(sum(map(len, fields)) + 40)
        pairs = ",".join(f"{quote(name)}:{text}" for name, text in fields.items())
        return pairs and f"{{{pairs}}}"

    def _property(self, value: Any, name: str) -> str | None:
        """None if it raises: then it has no value to compare."""
        try:
            member = getattr(value, name)
        except (MemoryError, RecursionError):
            raise
        except Exception:
            return None
        cls = type(value)
        is_computed = isinstance(getattr(cls, name, None), (property, functools.cached_property))
        if not is_computed and imports.is_project(cls.__module__):
            return self.write(member)
        is_endless = (cls, name) in self.reading or len(self.reading) >= PROPERTY_DEPTH
        if is_endless and properties(type(member)) and type(member).__module__ != "builtins":  # type: ignore[arg-type]
            return opaque(type(member).__name__)
        self.reading.append((cls, name))
        try:
            return self.write(member)
        finally:
            self.reading.pop()

    def _text(self, value: Any) -> str | None:
        try:
            text = self.write(str(value))
        except (MemoryError, RecursionError, TooLarge):
            raise
        except Exception:
            return None
        return text if text[0] == '"' else None
