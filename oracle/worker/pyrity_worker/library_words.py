"""The words that the libraries behind some functions know, such as the `NaN` of `json.loads`."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from itertools import islice
from types import CodeType, FunctionType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_WORDS = 200
MAX_VISITS = 2500
MAX_MEMBERS = 100
MAX_DEPTH = 7
LONGEST = 24
# They read no text of a caller's, or hold caches whose content depends on what has run.
TOOLS = {
    *("abc", "builtins", "collections", "contextlib", "dataclasses", "enum", "functools", "os"),
    *("importlib", "inspect", "logging", "re", "sre_compile", "sys", "typing", "warnings"),
    *("threading", "pyrity_worker"),
}


def collect(used: list[Any]) -> list[str]:
    """`used` holds what the project's code names of its libraries. The nearest words come first."""
    queue = deque((value, 0) for value in used)
    met: dict[int, Any] = {}
    words: dict[str, None] = {}
    while queue and len(met) < MAX_VISITS and len(words) < MAX_WORDS:
        value, depth = queue.popleft()
        if type(value) is str:
            if 1 < len(value) <= LONGEST and value.isascii() and not {" ", "_"} & set(value):
                words[value] = None
        elif id(value) not in met and depth < MAX_DEPTH:
            met[id(value)] = value
            with suppress(Exception):  # A proxy for something absent raises when it is read.
                queue.extend((part, depth + 1) for part in _parts(value))
    return list(words)


def _parts(value: Any) -> list[Any]:
    cls = type(value)
    if cls is dict:
        return [part for pair in islice(value.items(), MAX_MEMBERS) for part in pair]
    if cls in (set, frozenset):
        return sorted(it for it in value if type(it) is str)[:MAX_MEMBERS]
    if cls in (list, tuple):
        return list(value[:MAX_MEMBERS])
    if hasattr(cls, "__self__") or hasattr(cls, "__func__") or hasattr(cls, "cache_clear"):
        return [getattr(value, name, None) for name in ("__self__", "__func__", "__wrapped__")]
    home = value.__module__ if cls is FunctionType or issubclass(cls, type) else cls.__module__
    if home.partition(".")[0] in TOOLS:
        return []
    if cls is FunctionType:
        return _named(value.__code__, value.__globals__)
    members = getattr(value, "__dict__", {}).items()
    own = [it for name, it in members if name[:2] != "__" or callable(it)]
    if issubclass(cls, type):
        return [*own, *value.__bases__]
    # A library may keep a word only as what it has parsed from it, as `ipaddress` does.
    return [*own, cls, *([str(value)] if type(cls.__str__) is FunctionType else [])]


def _named(code: CodeType, names: dict[str, Any]) -> list[Any]:
    """Its constants and globals, and what it names of the modules among those."""
    found = [names[it] for it in code.co_names if it in names and "cache" not in it]
    for module in [vars(it) for it in found if type(it) is ModuleType]:
        found += [module[name] for name in code.co_names if name in module]
    for constant in code.co_consts:
        found += _named(constant, names) if type(constant) is CodeType else [constant]
    return found
