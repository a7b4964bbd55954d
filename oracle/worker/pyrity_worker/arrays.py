"""numpy's arrays of numbers, to and from their JSON form. numpy is imported only to build one."""

from __future__ import annotations

import json
import sys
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
# What a dtype is stored under, beside its name: as `np.dtype("int8")`, and as `np.int8`.
DTYPE, SCALAR_CLASS = "numpy.dtype", "numpy.generic"
MAX_DIMENSIONS = 32
MAX_EMPTY_ROWS = 1 << 20


def is_array(cls: type) -> bool:
    """A subclass, such as a matrix or a masked array, means something else by its elements."""
    return cls.__name__ == "ndarray" and cls.__module__ == "numpy"


def is_scalar(cls: type) -> bool:
    return cls.__module__ == "numpy" and cls.__name__.rstrip("_") in DTYPES


def dtype_class(value: Any) -> tuple[str, str] | None:
    """For a dtype or a class of numpy's numbers: which of the two it is, and its name."""
    if type(value) is type and is_scalar(value):
        return SCALAR_CLASS, value.__name__.rstrip("_")
    is_dtype = any((it.__module__, it.__name__) == ("numpy", "dtype") for it in type(value).__mro__)
    return (DTYPE, value.name) if is_dtype and value.name in DTYPES and value.isnative else None


def build_dtype(cls: str, name: str) -> Any:
    import numpy  # type: ignore[import-not-found,unused-ignore]

    if name not in DTYPES:
        raise ValueError("it names no dtype")
    return numpy.dtype(name) if cls == DTYPE else numpy.dtype(name).type


def type_name(array: Any) -> str:
    """The nearest class of numpy's own, and the dtype: `numpy.MaskedArray[int64]`."""
    cls = next(it for it in type(array).__mro__ if it.__module__.partition(".")[0] == "numpy")
    # The width of texts follows from how they were made, and a class's module from the version.
    dtype = array.dtype.name.rstrip("0123456789") if array.dtype.kind in "SU" else array.dtype
    return f"numpy.{cls.__name__}[{dtype}]"


def content(array: Any) -> Any:
    """Its elements, with `None` for a masked one. Lists could not tell an empty shape."""
    return array.tolist() if array.size else sys.modules["numpy"].zeros(array.shape)


def own_fill_value(array: Any) -> Any:
    """That of a masked array, if it is not the default."""
    if not hasattr(type(array), "fill_value") or not array.ndim:
        return None
    default = sys.modules["numpy.ma"].masked_all(0, array.dtype).fill_value
    return None if repr(array.fill_value) == repr(default) else array.fill_value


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
    if array.strides[-1] < 0:
        return "reversed"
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
    if layout == "reversed":
        return array[..., ::-1].copy()[..., ::-1]
    return array.repeat(2, -1)[..., ::2] if layout == "strided" else array
