"""One function of the API: how to call it, and the config's expressions on it."""

from __future__ import annotations

import builtins
import functools
import math
import operator
import re
import sys
from importlib import import_module

from . import subclasses
from .adapters import BadExpression as BadExpression
from .containers import restorers
from .decode import Decoder, Unbuildable
from .signatures import signature_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

_BINARY = [
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "xor",
    "or",
]
_THROUGH_OPERATOR = [
    *["eq", "ne", "lt", "le", "gt", "ge"],
    *_BINARY,
    *(f"i{name}" for name in _BINARY),
]


def _reflected(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda instance, other: operation(other, instance)


# As Python's syntax calls them: NotImplemented becomes the other side's answer, or an error.
OPERATORS: dict[str, Callable[..., Any]] = {
    **{f"__{name}__": getattr(operator, f"__{name}__") for name in _THROUGH_OPERATOR},
    **{f"__r{name}__": _reflected(getattr(operator, f"__{name}__")) for name in _BINARY},
    "__str__": str,
    "__len__": len,
    "__bool__": bool,
    "__iter__": iter,
    "__contains__": operator.contains,
}
LIST_ITERATOR: type = type(iter([]))


def compile_plainly(source: str) -> CodeType:
    return compile(source, "<config>", "eval", dont_inherit=True)


def lookup(signature: dict[str, Any], name: str) -> Any:
    """The thing of a dotted name that lies in the signature's module."""
    module = signature["module"]
    found = sys.modules.get(module) or import_module(module)
    for part in name[len(module) + 1 :].split("."):
        found = getattr(found, part)
    return found


class Function:
    def __init__(self, signature: dict[str, Any], decoder: Decoder) -> None:
        self.signature = signature
        self.decoder = decoder
        self.name: str = signature["name"]
        self.short = self.name.rpartition(".")[2]
        self.kind: str = signature["kind"]
        self.needs_instance = self.kind in ("method", "attribute")
        self.params: list[dict[str, Any]] = signature["params"]
        self.fixed: dict[str, Any] = signature.get("fixed", {})
        self.has_chosen_order = {"path": [], "order": "chosen"} in signature.get("order", ())
        self.missing: str | None = None
        self.owner: Any = None
        self.target: Any = None
        self.restorers: dict[str, Callable[[Any], Any]] = {}
        try:
            self.find()
        except (AttributeError, ImportError):
            self.missing = "is not there once its module is imported"
        # The ways to name the arguments under which they can simply be passed in order.
        names = [p["name"] for p in self.params if p["kind"].startswith("positional")]
        is_direct = self.kind in ("function", "constructor") and not self.fixed
        self.direct = {tuple(names[:count]) for count in range(len(names) + 1) if is_direct}
        self.requires: Any = None
        self.observe: Any = None
        self.when: list[tuple[str, Any]] = []
        self.keeps_message = False
        # The variables that it rests on, although they were read at import.
        self.import_variables: list[str] = []
        # How many parameters come before the first that is fixed, and so may go by position.
        self.leading = self._count_leading() if self.fixed and not self.missing else len(names)

    def _count_leading(self) -> int:
        try:
            names = list(signature_of(self.target or getattr(self.owner, self.short)).parameters)
        except (AttributeError, TypeError, ValueError):
            return 0
        first = min((names.index(name) for name in self.fixed if name in names), default=0)
        return sum(param["name"] in names[:first] for param in self.params)

    def is_instance(self, value: Any) -> bool:
        """Whether a value is of this function's class. No code of the value runs for that."""
        return isinstance(self.owner, type) and issubclass(type(value), self.owner)

    def find(self) -> None:
        if "class" in self.signature:
            self.owner = lookup(self.signature, self.signature["class"])
        if self.kind == "constructor":
            self.target = self.owner
            if self.params and subclasses.takes_parts(self.owner):
                self.target = functools.partial(subclasses.call, self.owner)
        elif not self.needs_instance:
            self.target = lookup(self.signature, self.name)
        if self.params and self.kind != "attribute":
            hinted = self.target if self.owner is None else getattr(self.owner, self.short, None)
            self.restorers = restorers(hinted, self.params)

    def restore(self, args: dict[str, Any]) -> dict[str, Any]:
        restored = {name: make(args[name]) for name, make in self.restorers.items() if name in args}
        return {**args, **restored}

    def invoke(self, instance: Any, args: dict[str, Any]) -> Any:
        if self.kind == "constant":
            return self.target
        if self.kind == "attribute" and args:
            return setattr(instance, self.short, *args.values())
        if self.kind == "attribute":
            return getattr(instance, self.short)
        positional, keywords = self.lay_out(args)
        if self.kind != "method":
            return self.target(*positional, **keywords)
        if self.short in OPERATORS and not keywords and len(positional) <= 1:
            return OPERATORS[self.short](instance, *positional)
        return getattr(instance, self.short)(*positional, **keywords)

    def lay_out(self, args: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """By position as far as that goes, since a decorator or C code may know no names."""
        keywords = {**args, **self.decoder.fields(self.fixed)} if self.fixed else dict(args)
        positional: list[Any] = []
        omitted: list[dict[str, Any]] = []
        for param in self.params:
            name, kind = param["name"], param["kind"]
            if name not in args:
                omitted += [param] if kind.startswith("positional") else []
            elif kind == "keywords":
                keywords.update(keywords.pop(name))
            elif kind == "rest" and not args[name]:
                del keywords[name]
            elif kind in ("rest", "positional_only"):
                earlier = self.params[len(positional) : self.params.index(param)]
                positional += [self._take(keywords, other) for other in earlier]
                positional += keywords.pop(name) if kind == "rest" else [keywords.pop(name)]
            elif kind == "positional" and not omitted and len(positional) < self.leading:
                positional.append(keywords.pop(name))
        return positional, keywords

    def _take(self, keywords: dict[str, Any], param: dict[str, Any]) -> Any:
        return keywords.pop(param["name"]) if param["name"] in keywords else self.default(param)

    def default(self, param: dict[str, Any]) -> Any:
        if param["kind"] in ("rest", "keywords"):
            return () if param["kind"] == "rest" else {}
        try:
            return self.decoder.build(param.get("default"))
        except Unbuildable:
            target = self.target or getattr(self.owner, self.short)
            return signature_of(target).parameters[param["name"]].default

    def set_expressions(self, given: dict[str, Any], compiler: Callable[[str], CodeType]) -> None:
        def parse(key: str, source: str | None) -> CodeType | None:
            try:
                return None if source is None else compiler(f"({source}\n)")
            except (SyntaxError, ValueError) as error:
                why = getattr(error, "msg", error)
                message = f"`{key}` of {self.name} is not a Python expression ({why}): {source}"
                raise BadExpression(message) from None

        self.keeps_message = given["message"]
        self.requires = parse("requires", given["requires"])
        self.observe = parse("observe", given["observe"])
        self.when = [(source, parse("when", source)) for source in given["when"]]
        module = vars(sys.modules[self.signature["module"]])
        self.names = {name: value for name, value in module.items() if name not in vars(builtins)}
        self.names.update(math=math, re=re)

    def scope(self, instance: Any, args: dict[str, Any]) -> dict[str, Any]:
        """The names that an expression sees."""
        scope = {**self.names, "self": instance, **self.decoder.fields(self.fixed)}
        for param in self.params:
            value = args[param["name"]] if param["name"] in args else self.default(param)
            if type(value) is LIST_ITERATOR:  # An expression must not use it up.
                value = list(value.__reduce__()[1][0])
            scope[param["name"]] = value
        return scope
