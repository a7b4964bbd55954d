"""Writes values in their JSON form, exactly and within a budget."""

from __future__ import annotations

import datetime
import enum
import io
import sys
from collections import abc
from itertools import count, islice
from json.encoder import encode_basestring as quote
from math import isfinite

from . import arrays, imports, variant, zones
from .decode import without_digit_limit
from .shared_memory import IMPORTING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    Writer = Callable[["Encoder", Any], str]

MAX_DEPTH = 40
# How many items of an iterator are taken at first, and kept of one that goes on.
FIRST_ITEMS = 1000
# Writing an int in decimal takes quadratic time.
MAX_INT_BITS = 1 << 19
SMALL_INT = 1 << 63


class TooLarge(Exception):
    """What makes a value impossible to store."""


def opaque(name: str) -> str:
    return f'{{"$opaque":{quote(name)}}}'


def class_name(cls: type) -> str:
    own = cls.__qualname__
    return own if cls.__module__ == "builtins" else f"{cls.__module__}.{own}"


def _int(number: int) -> str:
    if -SMALL_INT <= number < SMALL_INT:
        return repr(number)
    if number.bit_length() > MAX_INT_BITS:
        raise TooLarge("an int of more than 524,288 bits")
    return f'{{"$int":"{without_digit_limit(repr, number)}"}}'


def _float(number: float) -> str:
    return repr(number) if isfinite(number) else f'{{"$float":"{number}"}}'


def _str(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return f'{{"$str":{list(map(ord, text))}}}'
    return quote(text)


ATOMS: dict[type, Callable[[Any], str]] = {
    type(None): lambda _: "null",
    bool: ("false", "true").__getitem__,
    int: _int,
    float: _float,
    str: _str,
}


class Reach:
    """How far an iterator is followed: in items, and in traced lines after the first items."""

    def __init__(self, items: int, lines: int) -> None:
        self.items, self.lines = items, lines


class IteratorFailed(Exception):
    """An iterator raised after these items."""

    def __init__(self, error: BaseException, items: list[Any]) -> None:
        self.error, self.items = error, items


class _OutOfReach(BaseException):
    """Raised inside an iterator that is not followed any further."""


class Drained:
    """The items of an iterator: all of them, or the first of one that goes on."""

    def __init__(self, iterable: Iterable[Any], reach: Reach | None = None) -> None:
        self.items: list[Any] = []
        iterator = iter(iterable)
        try:
            self.items.extend(islice(iterator, FIRST_ITEMS + 1))
            self.goes_on = len(self.items) > FIRST_ITEMS
            if self.goes_on and reach:
                self.follow(iterator, reach)
        except Exception as error:
            raise IteratorFailed(error, self.items) from None

    def follow(self, iterator: Iterable[Any], reach: Reach) -> None:
        lines = count()

        def on_line(*_: object) -> Any:
            if next(lines) > reach.lines:
                raise _OutOfReach
            return on_line

        # Counting lines is slow, and that time is not the call's.
        head: Any = variant.current.shared.head if variant.current.shared else {}
        head[IMPORTING] = 1
        sys.settrace(on_line)
        try:
            self.items.extend(islice(iterator, reach.items + 1 - len(self.items)))
            self.goes_on = len(self.items) > reach.items
        except (_OutOfReach, MemoryError, OverflowError):
            pass
        finally:
            sys.settrace(None)
            head[IMPORTING] = 0


class Encoder:
    """The built-in and standard classes. A subclass decides what becomes of other objects."""

    def __init__(self, budget: int) -> None:
        self.budget = self.left = budget
        self.path: list[int] = []

    def encode(self, value: Any) -> str:
        self.left = self.budget
        self.path.clear()
        return self.write(value)

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise TooLarge(f"larger than {self.budget >> 20} MiB")

    def write(self, value: Any) -> str:
        cls = type(value)
        atom = ATOMS.get(cls)
        if atom:
            text = atom(value)
            self.spend(len(text))
            return text
        if id(value) in self.path:
            return self.unknown(value, f"a cyclic {cls.__name__}")
        if len(self.path) >= MAX_DEPTH - 1:
            raise TooLarge(f"nested more than {MAX_DEPTH} deep")
        self.path.append(id(value))
        try:
            return self.write_object(value)
        finally:
            self.path.pop()

    def write_object(self, value: Any) -> str:
        cls = type(value)
        return (_writers.get(cls) or writer_of(cls))(self, value)

    def items(self, items: Any) -> list[str]:
        self.spend(len(items) + 2)
        kinds = set(map(type, items))
        atom = ATOMS.get(kinds.pop()) if len(kinds) == 1 else None
        if atom is _str:
            self.spend(sum(map(len, items)))
        elif atom is None or (atom is _int and max(map(abs, items)) >= SMALL_INT):
            return [self.write(item) for item in items]
        return list(map(atom, items))

    def sequence(self, items: Any) -> str:
        return f"[{','.join(self.items(items))}]"

    def mapping(self, mapping: Any) -> str:
        keys = self.items(list(mapping.keys()))
        pairs = zip(keys, self.items(list(mapping.values())))
        if all(key[0] == '"' and key[1] != "$" for key in keys):
            return f"{{{','.join(map(':'.join, pairs))}}}"
        return '{"$dict":[' + ",".join(f"[{key},{item}]" for key, item in pairs) + "]}"

    def drained(self, drained: Drained) -> str:
        left = self.left
        try:
            if not drained.goes_on:
                text = f'{{"$iter":{self.sequence(drained.items)}}}'
                if len(text) < left or len(drained.items) <= FIRST_ITEMS:
                    return text
        except TooLarge:
            if len(drained.items) <= FIRST_ITEMS:
                raise
        self.left = left
        return f'{{"$cut":{self.sequence(drained.items[:FIRST_ITEMS])}}}'

    def ordered_mapping(self, mapping: Any) -> str:
        pairs = zip(self.items(list(mapping.keys())), self.items(list(mapping.values())))
        return '{"$ordered":[' + ",".join(f"[{key},{item}]" for key, item in pairs) + "]}"

    def member(self, member: Any) -> str:
        cls = type(member)
        name = member.name or "|".join(n for n, m in cls.__members__.items() if m and m in member)
        is_value = isinstance(member, (int, str, enum.Flag))
        value = f',"value":{self.write(member.value)}' if is_value else ""
        return f'{{"$enum":{{"class":{quote(class_name(cls))},"name":{quote(name)}{value}}}}}'

    def array(self, array: Any, layout: str = "rows") -> str:
        if arrays.is_storable(array):
            self.spend(array.nbytes * 4 // 3 + 80)
            return arrays.write(array, layout)
        module = type(array).__module__
        is_foreign = module.partition(".")[0] != "numpy" and not imports.is_project(module)
        if is_foreign and getattr(array, "__dict__", None):  # Such as the unit of a quantity.
            return self.unknown(array, class_name(type(array)))
        self.spend(array.size)
        name = arrays.type_name(array)
        if name.startswith("numpy.ndarray[") and not arrays.is_array(type(array)):
            return self.array(array.view(sys.modules["numpy"].ndarray))
        text = self.built(name, self.write(arrays.content(array)))
        if (fill := arrays.own_fill_value(array)) is None:
            return text
        parts = f'"fields":{{"fill_value":{self.write(fill)}}},"plain":{text}'
        return f'{{"$object":{{"class":"numpy.MaskedArray",{parts}}}}}'

    def numpy_number(self, number: Any) -> str:
        """The Python number of its value, under its class if it has fewer digits than that."""
        text, name = self.write(number.tolist()), type(number).__name__
        return self.built(f"numpy.{name}", text) if name in ("float32", "complex64") else text

    def dtype(self, value: Any) -> str:
        named = arrays.dtype_class(value)
        return self.built(named[0], quote(named[1])) if named else self.unknown(value, "a dtype")

    def built(self, name: str, plain: str, zone: str = "null") -> str:
        return f'{{"$built":{{"class":{quote(name)},"value":{plain},"zone":{zone}}}}}'

    def iterator(self, iterator: Any) -> str:
        return self.unknown(iterator, "an iterator")

    def instance(self, value: Any, plain: Writer | None) -> str:
        """`plain` writes the built-in value that it also is."""
        raise NotImplementedError

    def unknown(self, value: Any, what: str) -> str:
        return opaque(what)


def _text(tag: str, show: Callable[[Any], str]) -> Writer:
    def write(encoder: Encoder, value: Any) -> str:
        text = show(value)
        encoder.spend(len(text))
        shown = _str(text)
        return f'{{"{tag}":{shown}}}' if shown[0] == '"' else encoder.unknown(value, "such a path")

    return write


def _fraction(value: Any) -> str:
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_INT_BITS:
        raise TooLarge("a fraction of more than 524,288 bits")
    return "/".join(without_digit_limit(str, part) for part in (value.numerator, value.denominator))


def _standard_text(value: Any) -> str:
    """What `str` would give, had no subclass its own way."""
    base: Any = next(base for base in type(value).__mro__ if class_name(base) in STANDARD)
    text: str = base.__str__(value)
    return text


def _microseconds(value: Any) -> str:
    return str(datetime.timedelta.__floordiv__(value, _MICROSECOND))


def _zone(encoder: Encoder, zone: Any) -> str:
    name = zones.name_of(zone)
    return f'{{"$zone":{quote(name)}}}' if name else encoder.unknown(zone, "a zone without a name")


def _set(encoder: Encoder, items: Any) -> str:
    return f'{{"$set":[{",".join(sorted(encoder.items(items)))}]}}'


def _listed(encoder: Encoder, value: Any) -> str:
    return encoder.write(value.tolist())


def _view(encoder: Encoder, view: Any) -> str:
    return encoder.iterator(iter(view))


def _dict_view(encoder: Encoder, view: Any) -> str:
    """Its order is that of its dict, which is not compared."""
    return f'{{"$unordered":{encoder.sequence(list(view))}}}'


_BYTES = _text("$bytes", lambda value: memoryview(value).hex())
_PATH = _text("$path", _standard_text)
_MICROSECOND = datetime.timedelta(microseconds=1)

# By name, so that no module is imported for the sake of a class that never occurs.
STANDARD: dict[str, Writer] = {
    "int": lambda encoder, value: encoder.write(int.__index__(value)),
    "float": lambda encoder, value: encoder.write(float.__float__(value)),
    "str": lambda encoder, value: encoder.write(str.__str__(value)),
    "bytes": _BYTES,
    "bytearray": _BYTES,
    "memoryview": _BYTES,
    "complex": _text("$complex", complex.__repr__),
    "list": Encoder.sequence,
    "tuple": lambda encoder, value: f'{{"$tuple":{encoder.sequence(value)}}}',
    "set": _set,
    "frozenset": _set,
    "dict": Encoder.mapping,
    "mappingproxy": Encoder.mapping,
    "range": _view,
    **{f"dict_{part}": _dict_view for part in ("keys", "values", "items")},
    **{f"odict_{part}": _view for part in ("keys", "values", "items")},
    "collections.OrderedDict": lambda encoder, value: encoder.ordered_mapping(value),
    "array.array": _listed,
    "numpy.ndarray": lambda encoder, value: encoder.array(value),
    "numpy.generic": lambda encoder, value: encoder.numpy_number(value),
    "numpy.dtype": Encoder.dtype,
    "collections.deque": Encoder.sequence,
    "collections.UserList": Encoder.sequence,
    "collections.abc.Mapping": Encoder.mapping,
    "decimal.Decimal": _text("$decimal", _standard_text),
    "fractions.Fraction": _text("$fraction", _fraction),
    "datetime.datetime": _text("$datetime", zones.moment_text),
    "datetime.timezone": _text("$offset", zones.offset_text),
    "zoneinfo.ZoneInfo": _zone,
    "pytz.tzinfo.BaseTzInfo": _zone,
    "datetime.date": _text("$date", datetime.date.isoformat),
    "datetime.time": _text("$time", datetime.time.isoformat),
    "datetime.timedelta": _text("$timedelta", _microseconds),
    "uuid.UUID": _text("$uuid", _standard_text),
    "pathlib.PurePath": _PATH,
    "pathlib._local.PurePath": _PATH,
    "collections.UserString": lambda encoder, value: encoder.write(value.data),
}
_writers: dict[type, Writer] = {Drained: Encoder.drained}


def is_iterator(cls: type) -> bool:
    """A file is one too, but reading it is not a way to look at it."""
    return issubclass(cls, abc.Iterator) and not issubclass(cls, io.IOBase)


def _is_own_copy(cls: type) -> bool:
    """Whether it is the project's class of a standard name, such as a copy of `Fraction`."""
    code = getattr(vars(cls).get("__repr__"), "__code__", None)
    path: str = getattr(code, "co_filename", "")
    return path.startswith(imports.root)


def standard_base(cls: type) -> type | None:
    bases = (base for base in cls.__mro__ if class_name(base) in STANDARD)
    return next((base for base in bases if not _is_own_copy(base)), None)


def writer_of(cls: type) -> Writer:
    base = standard_base(cls)
    plain = base and STANDARD[class_name(base)]
    is_own = imports.is_project(cls.__module__) and cls is not base
    writer: Writer
    if issubclass(cls, enum.Enum):
        writer = Encoder.member
    elif plain and not is_own and not hasattr(cls, "_fields"):
        writer = plain
    elif is_iterator(cls) and not is_own:
        writer = lambda encoder, value: encoder.iterator(value)  # noqa: E731
    else:
        writer = lambda encoder, value: encoder.instance(value, plain)  # noqa: E731
    _writers[cls] = writer
    return writer
