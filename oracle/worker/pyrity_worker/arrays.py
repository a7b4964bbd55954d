"""numpy's arrays of numbers, to and from their JSON form. numpy is imported only to build one."""

from __future__ import annotations

import json
from binascii import a2b_base64, b2a_base64
from math import prod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

DTYPES = frozenset(
    {
        *("bool", "float32", "float64", "complex64", "complex128"),
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    }
)
MAX_DIMENSIONS = 32
MAX_EMPTY_ROWS = 1 << 20


def is_array(cls: type) -> bool:
    """A subclass, such as a matrix or a masked array, means something else by its elements."""
    return cls.__name__ == "ndarray" and cls.__module__ == "numpy"


def is_scalar(cls: type) -> bool:
    return cls.__module__ == "numpy" and cls.__name__.rstrip("_") in DTYPES


def is_storable(array: Any) -> bool:
    return (
        is_array(type(array))
        and array.dtype.name in DTYPES
        and array.dtype.isnative
        and array.ndim <= MAX_DIMENSIONS
        and (array.size or prod(filter(None, array.shape)) <= MAX_EMPTY_ROWS)
    )


def layout_of(array: Any) -> str:
    if array.flags.c_contiguous:
        return "rows"
    return "columns" if array.flags.f_contiguous else "strided"


def write(array: Any, layout: str) -> str:
    if array.dtype.kind == "f" and (is_nan := array != array).any():
        # Every NaN is one value, whatever its sign and payload.
        array = array.copy()
        array[is_nan] = float("nan")
    data = b2a_base64(array.tobytes(), newline=False).decode()
    form = {"dtype": array.dtype.name, "shape": array.shape, "layout": layout, "data": data}
    return json.dumps({"$array": form}, separators=(",", ":"))


def build(form: dict[str, Any], build_item: Callable[[Any], Any]) -> Any:
    import numpy  # type: ignore[import-not-found,unused-ignore]

    if "data" in form:
        flat = numpy.frombuffer(a2b_base64(form["data"]), form.get("packed", form["dtype"]))
    else:
        flat = numpy.array(list(map(build_item, form.get("items", ()))), form["dtype"])
    layout = form.get("layout")
    array = flat.reshape(form["shape"]).astype(form["dtype"], "F" if layout == "columns" else "C")
    return array.repeat(2, -1)[..., ::2] if layout == "strided" else array
