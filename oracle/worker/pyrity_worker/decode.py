"""Builds arguments from the JSON form of values."""

from __future__ import annotations

import datetime
import sys

from . import adapters, arrays, containers, imports, stand_ins, subclasses, zones

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Construct = Callable[[str, dict[str, Any]], Any]


class Unbuildable(Exception):
    """The value names something that this process does not have."""


class Same(str):
    """Stands for the object that the parameter of this name gets, or `self` for the instance."""


def without_digit_limit(convert: Callable[[Any], Any], number: Any) -> Any:
    """Python refuses to convert long ints. The legacy must still meet that limit."""
    if not hasattr(sys, "get_int_max_str_digits"):
        return convert(number)
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        return convert(number)
    finally:
        sys.set_int_max_str_digits(limit)


def _decimal(text: str) -> object:
    import decimal

    return decimal.Decimal(text)


def _fraction(text: str) -> object:
    import fractions

    return without_digit_limit(fractions.Fraction, text)


def _uuid(text: str) -> object:
    import uuid

    return uuid.UUID(text)


def _path(text: str) -> object:
    import pathlib

    return pathlib.Path(text)


LEAVES: dict[str, Callable[[Any], object]] = {
    "$int": lambda text: without_digit_limit(int, text),
    "$float": float,
    "$str": lambda points: "".join(map(chr, points)),
    "$bytes": bytes.fromhex,
    "$decimal": _decimal,
    "$fraction": _fraction,
    "$complex": complex,
    "$date": datetime.date.fromisoformat,
    "$time": datetime.time.fromisoformat,
    "$datetime": zones.moment,
    "$offset": zones.offset,
    "$zone": zones.named,
    "$timedelta": lambda text: datetime.timedelta(microseconds=int(text)),
    "$uuid": _uuid,
    "$path": _path,
}
COLLECTIONS: dict[str, Callable[[list[Any]], object]] = {
    "$tuple": tuple,
    "$set": set,
    "$iter": iter,
    "$cut": iter,
}


class Decoder:
    def __init__(self, construct: Construct) -> None:
        self.construct = construct
        self.enums: dict[str, Any] = {}

    def find_class(self, name: str) -> Any:
        try:
            return imports.resolve(name)
        except (ImportError, AttributeError):
            raise Unbuildable(f"the class {name} is not there") from None

    def member(self, cls: Any, name: str, value: Any) -> Any:
        found = cls._member_map_.get(name)
        return cls(value) if found is None else found

    def built(self, form: dict[str, Any], hashable: bool) -> Any:
        name, plain = form["class"], self.build(form["value"], hashable)
        if name == "pyrity.same":
            return Same(plain)
        if zone := form.get("zone"):
            found = self.find_class(zone) if type(zone) is str else self.build(zone)
            return zones.in_zone(plain, found)
        if name in (arrays.DTYPE, arrays.SCALAR_CLASS):
            return arrays.build_dtype(name, plain)
        if name not in adapters.by_name() and (make := containers.builder(name)):
            return make(plain)
        cls, adapter = self.find_class(name), adapters.by_name().get(name)
        if adapter and adapter.is_built:
            has_build = "build" in adapter.codes
            try:
                made = adapter.evaluate("build", plain) if has_build else cls(plain)
                again = adapter.evaluate("observe", made) if "observe" in adapter.codes else plain
            except (NameError, AttributeError) as error:
                raise Unbuildable(f'[type."{name}"] cannot build it: {error}') from None
        else:
            made = subclasses.call(cls, plain)
            again = plain if plain.__eq__(made) is True else None
        # The port gets the plain value, so the Python must not get what a constructor has tidied.
        if again != plain and repr(again) != repr(plain):
            raise ValueError("it stands for another value")
        return made

    def fields(self, named: dict[str, Any]) -> dict[str, Any]:
        build = self.build
        built = {k: build(v) if type(v) in (list, dict) else v for k, v in named.items()}
        for name, value in built.items() if stand_ins.made else ():
            if issubclass(type(value), stand_ins.StandIn):
                value.label = name
        return built

    def build(self, value: Any, hashable: bool = False) -> Any:
        cls = type(value)
        if cls is list:
            return [self.build(item) for item in value]
        if cls is not dict:
            return value
        tag = next(iter(value), "")
        if not tag.startswith("$"):
            return self.fields(value)
        content = value[tag]
        if tag in LEAVES:
            try:
                return LEAVES[tag](content)
            except KeyError:
                raise Unbuildable("it is given a zone that Python lacks; install tzdata") from None
        if tag == "$built":
            return self.built(content, hashable)
        if tag in COLLECTIONS:
            items = [self.build(item, hashable or tag == "$set") for item in content]
            return frozenset(items) if hashable and tag == "$set" else COLLECTIONS[tag](items)
        if tag == "$array":
            try:
                return arrays.build(content, self.build)
            except ImportError:
                raise Unbuildable("it is given an array, and numpy cannot be imported") from None
        if tag == "$dict":
            return {self.build(key, True): self.build(item) for key, item in content}
        if tag == "$enum":
            name = content["class"]
            if name not in self.enums:
                self.enums[name] = self.find_class(name)
            return self.member(self.enums[name], content["name"], self.build(content.get("value")))
        if tag == "$new" and content["class"] in stand_ins.MAKERS:
            return stand_ins.make(content["class"], self.fields(content["args"]))
        if tag == "$new":
            return self.construct(content["class"], self.fields(content["args"]))
        if tag == "$opaque":
            raise Unbuildable(f"a test gives it {content}, which cannot be stored")
        raise Unbuildable("one of its arguments cannot be built from what is stored")
