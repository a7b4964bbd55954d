"""Builds an instance of a subclass of a standard class from the value that it also is."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo")
# The classes that take their parts, and no value of their own kind.
PARTS: dict[type, tuple[str, ...]] = {
    timedelta: ("days", "seconds", "microseconds"),
    date: ("year", "month", "day"),
    time: CLOCK,
    datetime: ("year", "month", "day", *CLOCK),
}


def takes_parts(cls: Any) -> bool:
    """Whether it leaves its construction to such a class."""
    bases = getattr(cls, "__mro__", (object,))
    makers = (base for base in bases if {"__new__", "__init__"} & vars(base).keys())
    return next(makers) in PARTS


def call(cls: Any, plain: Any) -> Any:
    if type(plain) in PARTS and issubclass(cls, type(plain)):
        return cls(*(getattr(plain, part) for part in PARTS[type(plain)]))
    return cls(str(plain) if type(plain).__module__ == "uuid" else plain)


def is_its_argument(cls: Any) -> bool:
    """Whether it extends `str`, `bytes` or a number, and passes its one argument on unchanged."""
    import ast
    import inspect
    import textwrap

    if not issubclass(cls, (str, bytes, int, float)):
        return False
    for base in cls.__mro__:
        if "__new__" not in vars(base):
            continue
        if base in (str, bytes, int, float):
            return True
        try:
            tree: Any = ast.parse(textwrap.dedent(inspect.getsource(base.__new__))).body[0]
            _, name = inspect.signature(base.__new__).parameters
        except (OSError, TypeError, ValueError, SyntaxError):
            return False
        nodes: list[Any] = list(ast.walk(tree))
        calls = [it for it in nodes if getattr(getattr(it, "func", None), "attr", "") == "__new__"]
        passed = {tuple(map(ast.unparse, it.args[1:] + it.keywords)) for it in calls}
        stored = (it.id for it in nodes if type(it) is ast.Name and type(it.ctx) is ast.Store)
        if passed != {(name,)} or name in stored:
            return False
    return False
