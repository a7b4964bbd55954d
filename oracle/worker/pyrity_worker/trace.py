"""What instrumented code calls: it leaves marks, shows its operands and asks before it grows.

A mark is four bytes written to a buffer of fixed size. The write is one call into C, and it raises
once the buffer is full, so the buffer is the budget of steps as well as their record.
"""

from __future__ import annotations

import builtins
import mmap
from collections.abc import KeysView
from functools import partial
from itertools import islice
from types import BuiltinFunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

    # A mark for each of: much less, one less, equal, one more, much more.
    Site = tuple[bytes, ...]

MAX_BITS = 1 << 15
MAX_LENGTH = 1 << 16
MAX_COUNT = 5000
MAX_MEMBERS = 32
MAX_PER_SITE = 48

NUMBERS = (int, float)
ORDERED = (str, bytes, float, int)
SEQUENCES = (str, bytes, bytearray, list, tuple)
COLLECTIONS: tuple[type[Collection[Any]], ...] = (list, tuple, set, frozenset, dict, KeysView)

buffer = mmap.mmap(-1, 4, flags=mmap.MAP_PRIVATE)
step: Callable[[bytes], int] = len
counting = False
# By site, when they are wanted.
operands: dict[object, list[tuple[Any, Any]]] | None = None
_held: Any = None
# The marks that libraries have passed, in the order of their first time.
reached: dict[int, int] = {}


def runtime_name(name: str) -> str:
    """The built-in under which instrumented code finds one of this module's names."""
    return f"__pyrity_{name}__"


def _publish(name: str, value: object) -> None:
    setattr(builtins, runtime_name(name), value)


def set_budget(steps: int) -> None:
    global buffer
    if len(buffer) != 4 * steps:
        buffer = mmap.mmap(-1, 4 * steps, flags=mmap.MAP_PRIVATE)


def count(on: bool) -> None:
    """Imports are not counted."""
    global counting, step
    counting, step = on, buffer.write if on else len
    _publish("step", step)


def want_operands(wanted: bool) -> None:
    global operands
    operands = {} if wanted else None
    _publish("wanted", wanted)


def overrun() -> None:
    if counting:
        buffer.seek(0, 2)
        raise MemoryError


def hold(value: Any) -> Any:
    """Keeps a left operand for `held`, which is the very next thing to be evaluated."""
    global _held
    _held = value
    return value


def held() -> Any:
    return _held


# Each function below is given a site and both operands, and passes the right one on.


def pair(site: object, left: Any, right: Any) -> Any:
    if operands is not None and counting:
        seen = operands.setdefault(site, [])
        if len(seen) < MAX_PER_SITE:
            seen.append((left, right))
    return right


def compare(site: Site, left: Any, right: Any) -> Any:
    cls = type(left)
    if cls is int and type(right) is int:
        gap = left - right
        step(site[0 if gap < -1 else 4 if gap > 1 else gap + 2])
    elif cls in ORDERED and (cls is type(right) or (cls in NUMBERS and type(right) in NUMBERS)):
        step(site[2 if left == right else 0 if left < right else 4])
    return right if operands is None else pair(site, left, right)


def members(site: object, left: Any, right: Any) -> Any:
    if operands is not None:
        if isinstance(right, COLLECTIONS):
            for member in islice(right, MAX_MEMBERS):
                pair(site, left, member)
        elif type(right) is range and right:
            members(site, left, (right[0], right[-1]))
        elif type(right) in (str, bytes) and type(left) is type(right):
            pair(site, right, left)
            if len(left) == 1:
                members(site, left, [right[at : at + 1] for at in range(len(right[:MAX_MEMBERS]))])
    return right


def lookup(site: object, left: Any, right: Any) -> Any:
    if operands is not None and isinstance(left, dict):
        members(site, right, left)
    return right


def argument(site: object, left: Any, right: Any) -> Any:
    if operands is not None and type(left) in (str, bytes):
        members(site, left, right if type(right) is tuple else (right,))
    return right


def divide(site: object, left: Any, right: Any) -> Any:
    return pair(site, left, right) if type(left) in NUMBERS else right


def multiply(_site: object, left: Any, right: Any) -> Any:
    items, times = (right, left) if type(left) is int else (left, right)
    if type(times) is int:
        if type(items) is int:
            if items.bit_length() + times.bit_length() > MAX_BITS:
                overrun()
        elif type(items) in SEQUENCES and len(items) * times > MAX_LENGTH:
            overrun()
    return right


def power(_site: object, left: Any, right: Any) -> Any:
    if type(right) is int and type(left) is int:
        if abs(left) > 1 and left.bit_length() * right > MAX_BITS:
            overrun()
    elif type(right) is int and type(left).__name__ == "Fraction" and abs(right) > MAX_COUNT:
        overrun()
    return right


def shift(_site: object, left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int and left and right > MAX_BITS:
        overrun()
    return right


def found(site: Site, result: Any) -> Any:
    """Marks a hit or a miss."""
    step(site[result is None or result is False or (type(result) is int and result < 0)])
    return result


def answer(site: Site, result: Any) -> Any:
    step(site[result is not True])
    return result


def width(value: Any) -> Any:
    if type(value) is int and value > MAX_COUNT:
        overrun()
    return value


def sized(function: Any) -> Any:
    """A C function whose work grows with an argument takes no steps, so it is checked before."""
    is_c = type(function) is BuiltinFunctionType or function in (range, bytes, bytearray)
    return partial(_call_sized, function) if is_c else function


def _call_sized(function: Any, /, *args: Any, **keywords: Any) -> Any:
    if function is range:
        made = range(*args, **keywords)
        if made[MAX_LENGTH:]:
            overrun()
        return made
    if function is pow:
        if len(args) == 2 and not keywords:
            power(None, *args)
    elif function is round:
        if len(args) == 2 and type(args[0]) is not float and type(args[1]) is int:
            width(-args[1] if type(args[0]) is int else abs(args[1]))
    elif function.__name__ != "pow":
        for value in (*args, *keywords.values()):
            width(value)
    return function(*args, **keywords)


def install() -> None:
    helpers = (hold, held, compare, members, lookup, argument, divide, multiply, power, shift)
    for helper in (*helpers, pair, found, answer, width, sized):
        _publish(helper.__name__, helper)
    _publish("reach", reached.setdefault)
    count(False)
    want_operands(False)
