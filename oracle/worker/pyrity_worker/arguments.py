"""Writes values so that they can be built again: as defaults, constants and recorded inputs."""

from __future__ import annotations

import json
from json.encoder import encode_basestring as quote

from . import adapters, arrays, imports
from .encode import Encoder, class_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .encode import Writer


# Standard classes that take any attributes as keywords.
NAMESPACES = ("argparse.Namespace", "types.SimpleNamespace")


class Unstorable(Exception):
    """What the value is, such as `a function`."""


def record_fields(cls: Any) -> dict[str, str] | None:
    """For a class that is constructed from its fields, the attribute behind each parameter."""
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return {name: name for name in cls._fields}
    if hasattr(cls, "__dataclass_fields__") and cls.__dataclass_params__.init:
        fields = cls.__dataclass_fields__.values()
        own = (field for field in fields if field._field_type.name != "_FIELD_CLASSVAR")
        return {field.name: field.name for field in own if field.init}
    if hasattr(cls, "__attrs_attrs__"):
        fields = (field for field in cls.__attrs_attrs__ if field.init)
        return {getattr(f, "alias", None) or f.name.lstrip("_"): f.name for f in fields}
    if any(base.__module__.startswith("pydantic") for base in cls.__mro__):
        fields = getattr(cls, "model_fields", None) or getattr(cls, "__fields__", {})
        return {field.alias or name: name for name, field in fields.items()}
    return None


class Arguments(Encoder):
    def unknown(self, value: Any, what: str) -> str:
        raise Unstorable(what)

    def write_object(self, value: Any) -> str:
        if arrays.dtype_class(value):
            return self.dtype(value)
        adapter = adapters.of(type(value))  # type: ignore[arg-type]
        if not adapter or not adapter.is_built:
            return super().write_object(value)
        if "observe" not in adapter.codes:
            raise Unstorable(f"an instance of {adapter.name}, whose [type] has no `observe`")
        return self.built(adapter.name, self.write(adapter.evaluate("observe", value)))

    def numpy_number(self, number: Any) -> str:
        return self.write(number.tolist())

    def ordered_mapping(self, mapping: Any) -> str:
        """The order of an argument's keys is always kept."""
        return self.mapping(mapping)

    def array(self, array: Any, layout: str = "rows") -> str:
        if not arrays.is_storable(array):
            raise Unstorable(f"a {class_name(type(array))} of the dtype {array.dtype}")
        return super().array(array, arrays.layout_of(array))

    def member(self, member: Any) -> str:
        if "<locals>" in type(member).__qualname__:
            raise Unstorable("a member of a local enum")
        return super().member(member)

    def instance(self, value: Any, plain: Writer | None) -> str:
        cls = type(value)
        is_own = imports.is_project(cls.__module__) and "<locals>" not in cls.__qualname__
        fields = record_fields(cls) if is_own else None
        if fields is not None and all(hasattr(value, name) for name in fields.values()):
            args = (f"{quote(key)}:{self.write(getattr(value, fields[key]))}" for key in fields)
            return self.new(cls, f"{{{','.join(args)}}}")
        if class_name(cls) in NAMESPACES:
            args = (f"{quote(key)}:{self.write(item)}" for key, item in vars(value).items())
            return self.new(cls, f"{{{','.join(args)}}}")
        if plain and not is_own:
            return plain(self, value)
        raise Unstorable("a function" if callable(value) else f"an instance of {class_name(cls)}")

    def new(self, cls: type, args: str) -> str:
        return f'{{"$new":{{"class":{quote(class_name(cls))},"args":{args}}}}}'


def stored(value: object, budget: int = 1 << 16) -> Any:
    """The JSON form as Python data, or that of an opaque value."""
    try:
        return json.loads(Arguments(budget).encode(value))
    except Exception:  # Besides Unstorable and TooLarge, whatever a proxy raises when it is read.
        return {"$opaque": type(value).__name__}


def is_opaque(form: Any) -> bool:
    return isinstance(form, dict) and "$opaque" in form
