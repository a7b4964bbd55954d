"""Containers that the port gets as plainer ones: those of a hint, and those of a test."""

from __future__ import annotations

import re
from collections import Counter, OrderedDict, defaultdict, deque
from types import MappingProxyType

from .signatures import annotations_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable
    from typing import Any

    Restore = Callable[[Any], Any]

# Each with the class that it is stored as.
SPECIAL: dict[type, type] = {
    **{bytearray: bytes, frozenset: set, deque: list},
    **dict.fromkeys((Counter, OrderedDict, defaultdict, MappingProxyType), dict),
}
# By their names in lower case, as `typing` has them too.
BY_WORD = {cls.__name__.lower(): cls for cls in SPECIAL} | {"mappingproxytype": MappingProxyType}
PLAIN: dict[str, type] = {
    **dict.fromkeys(("list", "sequence", "mutablesequence", "iterable", "collection"), list),
    **dict.fromkeys(("dict", "mapping", "mutablemapping"), dict),
    **dict.fromkeys(("set", "abstractset", "mutableset"), set),
    **dict.fromkeys(("iterator", "generator"), type(iter([]))),
    **{"tuple": tuple, "bytes": bytes},
}
SHOWN_CLASS = re.compile(r"<\w+ '([\w.]+)'>|~")
FACTORIES = {cls.__name__: cls for cls in (bool, int, float, str, list, set, dict, deque, Counter)}


def name_of(value: Any) -> str | None:
    """What `build` makes such a container by, unless it holds more than its items."""
    cls = type(value)
    if cls not in SPECIAL or getattr(value, "maxlen", None) is not None:
        return None
    if cls is not defaultdict:
        return cls.__name__
    factory = getattr(value.default_factory, "__name__", "None")
    return f"defaultdict[{factory}]" if FACTORIES.get(factory) is value.default_factory else None


def builder(name: str) -> Restore | None:
    word, _, factory = name.rstrip("]").partition("[")
    if word == "defaultdict":
        made = FACTORIES.get(factory) or FACTORIES.get(factory.lower())
        return lambda plain: defaultdict(made, plain)
    return BY_WORD.get(word.lower())


def restorers(function: object, params: list[dict[str, Any]]) -> dict[str, Restore]:
    """For each parameter whose hint has such a container, what makes one of its argument.

    It goes by the text of the hint, which spares evaluating it.
    """
    hints, found = annotations_of(function), {}
    for param in params:
        text = SHOWN_CLASS.sub(lambda it: it[1] or "", str(hints.get(param["name"])))
        if any(word in text.lower() for word in BY_WORD):
            outer = {"rest": "tuple[{}, ...]", "keywords": "dict[str, {}]"}.get(param["kind"], "{}")
            found[param["name"]] = _restorer(_parsed(outer.format(text)))
    return found


def _parsed(text: str) -> ast.expr:
    import ast

    try:
        return ast.parse(text, mode="eval").body
    except SyntaxError:
        # Such as `Annotated[deque[int], <object>]`, of which the start still tells the class.
        return ast.Name(re.sub(r"^(\w+\.)*(Annotated\[(\w+\.)*)?(\w+).*", r"\4", text, flags=re.S))


def _options(hint: Any) -> list[tuple[str, list[Any]]]:
    """The members of a union, each as the name of its class and its arguments."""
    if type(getattr(hint, "value", None)) is str:
        return _options(_parsed(hint.value))
    if hasattr(hint, "left"):
        return _options(hint.left) + _options(hint.right)
    inner = getattr(hint, "slice", None)
    head = hint.value if inner else hint
    word = getattr(head, "attr", None) or getattr(head, "id", "")
    arguments = list(getattr(inner, "elts", [inner])) if inner else []
    if word in ("Optional", "Union", "Annotated", "Final"):
        members = arguments if word == "Union" else arguments[:1]
        return [option for member in members for option in _options(member)]
    return [(word, arguments)]


def _restorer(hint: Any) -> Restore:
    """Of several members of a union that are stored alike, the first is made."""
    ways: dict[type, Restore] = {}
    for word, arguments in _options(hint):
        special = BY_WORD.get(word.lower())
        if plain := SPECIAL[special] if special else PLAIN.get(word.lower()):
            ways.setdefault(plain, _of_container(plain, special, arguments))
    return lambda value: ways[type(value)](value) if type(value) in ways else value


def _of_container(plain: type, special: type | None, arguments: list[Any]) -> Restore:
    parts = [_restorer(it) for it in arguments if getattr(it, "value", None) is not Ellipsis]
    first, second = [*parts, _same, _same][:2]
    factory = _options(arguments[1])[0][0] if len(arguments) > 1 else ""
    make = special and builder(f"{special.__name__}[{factory}]")

    def restore(value: Any) -> Any:
        if plain is dict:
            value = {first(key): second(item) for key, item in value.items()}
        elif plain is tuple and len(parts) == len(value):
            value = tuple(part(item) for part, item in zip(parts, value))
        elif plain is not bytes:
            items = list(map(first, value))
            value = plain(items) if plain in (list, set, tuple) else iter(items)
        return make(value) if make else value

    return restore


def _same(value: Any) -> Any:
    return value
