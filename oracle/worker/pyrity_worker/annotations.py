"""Turns evaluated type hints into the JSON form of types."""

from __future__ import annotations

import collections
import sys
import types
import typing
from collections import abc
from contextlib import suppress
from typing import Any

from . import arrays, imports
from .arguments import is_opaque, stored
from .encode import class_name

SIMPLE = {
    "NoneType": "none",
    "bool": "bool",
    "int": "int",
    "float": "float",
    "str": "str",
    "bytes": "bytes",
    "bytearray": "bytes",
    "object": "any",
    "numbers.Integral": "int",
    "numbers.Real": "float",
}
SCALARS = {
    "complex": "complex",
    "decimal.Decimal": "decimal",
    "fractions.Fraction": "fraction",
    "datetime.date": "date",
    "datetime.time": "time",
    "datetime.datetime": "datetime",
    "datetime.timedelta": "timedelta",
    "datetime.timezone": "offset",
    "zoneinfo.ZoneInfo": "zone",
    "uuid.UUID": "uuid",
    "os.PathLike": "path",
}
CONTAINERS = {
    "list": (
        *(list, collections.deque, abc.Sequence, abc.MutableSequence),
        *(abc.Collection, abc.Iterable, abc.Reversible),
    ),
    "set": (set, frozenset, abc.Set, abc.MutableSet),
    "iter": (abc.Iterator, abc.Generator, abc.AsyncIterator, abc.AsyncGenerator),
}
MAPPINGS = (
    *(dict, abc.Mapping, abc.MutableMapping, types.MappingProxyType),
    *(collections.OrderedDict, collections.defaultdict),
)
WRAPPERS = ("Annotated", "Final", "ClassVar", "Required", "NotRequired", "ReadOnly")
UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
# The classes for which pyrity makes an argument, and the class of what it makes.
STAND_INS = {
    **dict.fromkeys(("TextIO", "StringIO", "TextIOBase", "TextIOWrapper"), "io.StringIO"),
    **dict.fromkeys(("BinaryIO", "BytesIO", "BufferedIOBase", "BufferedReader"), "io.BytesIO"),
    **dict.fromkeys(("BufferedWriter", "RawIOBase"), "io.BytesIO"),
}
ABSTRACT_DTYPES = {
    **dict.fromkeys(("integer", "signedinteger"), "int64"),
    "unsignedinteger": "uint64",
    "floating": "float64",
    "complexfloating": "complex128",
}
# What a callable may be given, if its result is to follow from its arguments on both sides alike.
ATOMIC = ("bool", "int", "float", "str", "bytes", "none")
# An alias may refer to itself.
MAX_DEPTH = 6


class Types:
    """Converts hints, and collects the project's classes that they mention."""

    def __init__(self) -> None:
        self.mentioned: list[type] = []

    def of(self, hint: Any, module: str, depth: int = 0) -> Any:
        """`module` is where the names in a string are looked up."""
        if depth > MAX_DEPTH:
            return "any"
        inner = _unwrapped(hint, module)
        if inner is not hint:
            return self.of(inner, module, depth + 1)
        origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
        if getattr(origin, "_name", None) == "Literal":
            return {"literal": [form for form in map(stored, args) if not is_opaque(form)]}
        if origin is abc.Callable and args and isinstance(args[0], list):
            *takes, gives = (self.of(arg, module, depth + 1) for arg in (*args[0], args[1]))
            if gives == "none" or (all(it in ATOMIC for it in takes) and gives in ATOMIC):
                return {"callable": gives}
            return {"unsupported": "Callable"}
        if isinstance(origin, type) and arrays.is_array(origin):
            return {"array": _array(*args)}
        if origin is typing.IO and args:
            return {"class": "io.BytesIO" if args[0] is bytes else "io.StringIO"}
        parts = [self.of(arg, module, depth + 1) for arg in args if arg is not Ellipsis]
        first, second = [*parts, "any", "any"][:2]
        if origin in UNIONS:
            return union(parts)
        if origin is tuple:
            return {"tuple": parts} if args and Ellipsis not in args else {"tuple_of": first}
        if origin in MAPPINGS:
            return {"dict": [first, second]}
        if origin is collections.Counter:
            return {"dict": [first, "int"]}
        for kind, origins in CONTAINERS.items():
            if origin in origins:
                return {kind: first}
        return self._of_class(origin) if isinstance(origin, type) and origin is not Any else "any"

    def _of_class(self, cls: type) -> Any:
        name = class_name(cls)
        if imports.is_project(cls.__module__) and "<locals>" not in name:
            self.mentioned.append(cls)
            return {"class": name}
        if cls.__module__ in ("typing", "io", "_io") and cls.__name__ in STAND_INS:
            return {"class": STAND_INS[cls.__name__]}
        if dtype := _dtype(cls):
            kind = dtype.lstrip("u").rstrip("0123456789")
            return {"scalar": kind} if kind == "complex" else kind
        if name == "datetime.tzinfo":
            return {"union": [{"scalar": "offset"}, {"scalar": "zone"}]}
        if name == "sqlite3.Connection":
            return {"class": name}
        if name in SCALARS or name.startswith("pathlib."):
            return {"scalar": SCALARS.get(name, "path")}
        return SIMPLE.get(name) or {"unsupported": cls.__name__}


def _dtype(hint: Any) -> str | None:
    """Of one of numpy's classes of numbers. An abstract one takes its commonest form."""
    cls = typing.get_origin(hint) or hint
    if not isinstance(cls, type) or cls.__module__ != "numpy":
        return None
    return cls.__name__.rstrip("_") if arrays.is_scalar(cls) else ABSTRACT_DTYPES.get(cls.__name__)


def _array(shape: Any = Any, dtype: Any = Any) -> dict[str, Any]:
    axes = typing.get_args(shape) if typing.get_origin(shape) is tuple else ()
    known = {
        "dtype": next(map(_dtype, typing.get_args(dtype)), None),
        "dimensions": Ellipsis not in axes and len(axes),
    }
    return {key: value for key, value in known.items() if value}


def _unwrapped(hint: Any, module: str) -> Any:
    if hint is None:
        return type(None)
    if isinstance(hint, (str, typing.ForwardRef)):
        scope = vars(sys.modules[module]) if module in sys.modules else {}
        try:
            return eval(str(getattr(hint, "__forward_arg__", hint)), {**vars(typing), **scope})
        except Exception:  # Such as a name that is imported under TYPE_CHECKING.
            return Any
    if isinstance(hint, typing.TypeVar):
        options = hint.__constraints__
        return hint.__bound__ or (typing.Union[options] if options else Any)  # noqa: UP007
    origin = typing.get_origin(hint)
    if getattr(origin, "_name", getattr(origin, "__name__", None)) in WRAPPERS:
        return typing.get_args(hint)[0]
    if type(hint).__name__ == "InitVar":
        return hint.type
    if type(origin).__name__ == "TypeAliasType":
        with suppress(TypeError):
            return hint.__value__[typing.get_args(hint)]
    if type(hint).__name__ == "TypeAliasType":
        return hint.__value__
    return getattr(hint, "__supertype__", hint)


def union(parts: list[Any]) -> Any:
    options: list[Any] = []
    for part in parts:
        for option in part["union"] if isinstance(part, dict) and "union" in part else [part]:
            if option != "any" and option not in options:
                options.append(option)
    if "any" in parts or not options:
        return "any"
    return options[0] if len(options) == 1 else {"union": options}


def vagueness(form: Any) -> int:
    """How many parts of a type say nothing that an input could be made from."""
    if isinstance(form, list):
        return sum(map(vagueness, form))
    if isinstance(form, dict) and "literal" not in form and "array" not in form:
        return 1 if "unsupported" in form else vagueness(list(form.values()))
    return int(form == "any")


def better(read: Any, seen: Any) -> Any:
    """What was read wins, since it includes the config, unless the running code knows more."""
    return seen if read == "any" or vagueness(seen) < vagueness(read) else read
