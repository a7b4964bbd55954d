"""The `[type]` tables: Python that says once how a class is built, observed and limited."""

from __future__ import annotations

import builtins
import functools
import math
import re
import sys
from collections import deque
from datetime import datetime

from . import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any


class BadExpression(Exception):
    """An expression of the config that does not parse, or a `[type]` that names no class."""


class Adapter:
    def __init__(self, name: str, given: dict[str, Any]) -> None:
        self.name = name
        self.module = name.rpartition(".")[0] or "builtins"
        self.is_built: bool = given["is_built"]
        keys = ("build", "observe", "requires")
        self.codes = {key: self.parse(key, given[key]) for key in keys if given[key]}

    def parse(self, key: str, source: str) -> CodeType:
        try:
            return compile(f"({source}\n)", "<config>", "eval", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            why = getattr(error, "msg", error)
            place = f'`{key}` of [type."{self.name}"]'
            raise BadExpression(f"{place} is not a Python expression ({why}): {source}") from None

    def find(self) -> Any:
        """Nothing is imported for its sake, as a class that is not loaded has no instances."""
        return getattr(sys.modules.get(self.module), self.name.rpartition(".")[2], None)

    @functools.cached_property
    def names(self) -> dict[str, Any]:
        loaded = {name: it for name, it in sys.modules.items() if "." not in name}
        known = {**loaded, **vars(sys.modules[self.module]), "math": math, "re": re}
        return {name: it for name, it in known.items() if name not in vars(builtins)}

    def evaluate(self, key: str, value: Any) -> Any:
        return eval(self.codes[key], {**self.names, "value": value})

    def keeps(self, instance: Any, observed: Any) -> bool:
        """Whether the plain value makes an equal instance, as far as its class can tell."""
        cls: Any = self.find()
        try:
            again = self.evaluate("build", observed) if "build" in self.codes else cls(observed)
            return cls.__eq__ is object.__eq__ or again == instance or repr(again) == repr(instance)
        except Exception:
            return False


@functools.lru_cache(None)
def by_name() -> dict[str, Adapter]:
    return {name: Adapter(name, given) for name, given in imports.setup.get("types", {}).items()}


def check() -> None:
    for adapter in by_name().values():
        if adapter.module in sys.modules and not isinstance(adapter.find(), type):
            raise BadExpression(f'[type."{adapter.name}"] names no class; correct or remove it')


@functools.lru_cache(None)
def of(cls: type) -> Adapter | None:
    """That of the nearest base. As in hints, a `datetime` is no `date`, and a `bool` no `int`."""
    for base in cls.__mro__ if by_name() else ():
        found = next((it for it in by_name().values() if it.find() is base), None)
        if found or base in (datetime, bool):
            return found
    return None


def observer_of(cls: type) -> Adapter | None:
    adapter = of(cls)
    return adapter if adapter and "observe" in adapter.codes else None


@functools.lru_cache(None)
def any_requires() -> bool:
    return any("requires" in adapter.codes for adapter in by_name().values())


def admit(value: Any) -> bool:
    """Whether the value, and each item in it, meets the `requires` of its class."""
    adapter = of(type(value))  # type: ignore[arg-type]
    try:
        if adapter and "requires" in adapter.codes and not adapter.evaluate("requires", value):
            return False
    except Exception:
        return False
    if isinstance(value, dict):
        return all(map(admit, (*value, *value.values())))
    if type(value).__name__ == "list_iterator":
        return admit(value.__reduce__()[1][0])
    return not isinstance(value, (list, tuple, set, frozenset, deque)) or all(map(admit, value))
