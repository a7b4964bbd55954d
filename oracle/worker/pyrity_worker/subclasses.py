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
