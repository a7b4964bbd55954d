"""Turns a function that a test passes as an argument into a table."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from . import stand_ins
from .arguments import Arguments
from .encode import opaque

MAX_TABLE = 1 << 20


class Spy:
    """Stands between a call and a function that a test has passed to it, and notes its table."""

    ATOMS = (type(None), bool, int, float, str, bytes)

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function, self.placeholder = function, f'"\0{id(self)}"'
        self.table: dict[str, Any] = {}
        self.is_storable = True

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        was_storable, self.is_storable = self.is_storable, False
        result = self.function(*args, **keywords)
        given = (*args, *keywords.values())
        is_plain = all(type(it) in self.ATOMS for it in (*given, result))
        is_pure = (
            self.table.setdefault(stand_ins.key_of(given), result) == result if is_plain else False
        )
        self.is_storable = was_storable and (is_pure or result is None)
        return result

    def text(self, args: str) -> str | None:
        """The arguments with its table in place. None if it was never called."""
        if not self.is_storable:
            return args.replace(
                self.placeholder, opaque("a function that is no table of plain values")
            )
        results = list(dict.fromkeys(self.table.values()))
        table = {
            "results": results or [None],
            "table": self.table if any(it is not None for it in results) else {},
        }
        new = (
            f'{{"$new":{{"class":"pyrity.function","args":{Arguments(MAX_TABLE).encode(table)}}}}}'
        )
        return args.replace(self.placeholder, new) if self.table else None
