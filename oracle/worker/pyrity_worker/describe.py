"""Holds the API that was read against the imported module, which has the last word."""

from __future__ import annotations

import dis
import enum
import functools
import inspect
import os
import re
import sys
from contextlib import suppress
from types import FunctionType
from typing import Any

from . import imports, order, packages, subclasses
from .annotations import Types, better, union
from .arguments import is_opaque, record_fields, stored
from .encode import class_name
from .function import lookup
from .results import properties
from .signatures import annotations_of, signature_of

KINDS = {
    inspect.Parameter.POSITIONAL_ONLY: "positional_only",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "positional",
    inspect.Parameter.VAR_POSITIONAL: "rest",
    inspect.Parameter.KEYWORD_ONLY: "keyword_only",
    inspect.Parameter.VAR_KEYWORD: "keywords",
}
ABSENT = object()

Json = dict[str, Any]


def describe(task: Json) -> Json:
    imported = packages.imported()
    describer = Describer(task)
    for signature in task["functions"]:
        # A proxy for something absent raises whatever is asked of it; what was read then stands.
        with suppress(Exception):
            describer.check_function(signature)
    for described in list(task["classes"]):
        describer.check_class(described)
        describer.add_comparisons(described)
    unlisted = describer.unlisted(task["module"])
    for described in list(task["classes"]):
        unlisted += describer.unlisted_members(described)
    while describer.types.mentioned:
        describer.add_class(describer.types.mentioned.pop())
    return {
        "packages": imported,
        "functions": list(describer.functions.values()),
        "classes": describer.classes,
        "missing": describer.missing,
        "unlisted": unlisted,
    }


def _find(described: Json, name: str) -> Any:
    try:
        return lookup(described, name)
    except Exception:
        return ABSENT


def _home(function: Any, otherwise: str) -> str:
    return str(getattr(function, "__module__", None) or otherwise)


def _factory_default(cls: Any, name: str) -> Any:
    """What a record's field gets from its factory, which its signature only hints at."""
    fields = {
        **{field.name: field for field in getattr(cls, "__attrs_attrs__", ())},
        **getattr(cls, "model_fields", {}),
        **getattr(cls, "__dataclass_fields__", {}),
    }
    field = fields.get((record_fields(cls) or {}).get(name))
    factory = getattr(field, "default_factory", None)
    factory = factory or getattr(getattr(field, "default", None), "factory", None)
    try:
        return factory()  # type: ignore[misc]
    except Exception:
        return ABSENT


class Describer:
    def __init__(self, task: Json) -> None:
        self.types = Types()
        self.known = set(task["known"])
        self.functions: dict[str, Json] = {it["name"]: it for it in task["functions"]}
        self.classes: list[Json] = task["classes"]
        self.missing: list[str] = []

    def unlisted(self, name: str) -> list[Json]:
        """The public functions that a module makes as it runs, with no `def` of their name."""
        module = sys.modules[name]
        found: list[Json] = []
        for short, member in sorted(vars(module).items()):
            is_public = short in getattr(module, "__all__", [short]) and not short.startswith("_")
            if not is_public or type(member) is not FunctionType or member.__module__ != name:
                continue
            code = getattr(inspect.unwrap(member), "__code__", member.__code__)
            is_written = vars(module).get(code.co_name) is member
            if not is_written and f"{name}.{short}" not in self.functions:
                path = os.path.relpath(str(module.__file__), imports.root)
                line = code.co_firstlineno if code.co_filename == module.__file__ else 1
                signature = {"name": f"{name}.{short}", "module": name, "kind": "function"}
                found.append({**signature, "params": [], "path": path, "line": line})
                found[-1]["in_scope"] = True
                self.check_parameters(found[-1], member, skip=0)
        return found

    def unlisted_members(self, described: Json) -> list[Json]:
        """The public members that project code gives a class outside its body."""
        name, cls = described["name"], _find(described, described["name"])
        own = (it for it in self.functions.values() if it.get("class") == name and it["in_scope"])
        sibling = next(own, None)
        if sibling is None or not isinstance(cls, type):
            return []
        owners = {short: base for base in reversed(cls.__mro__) for short in vars(base)}
        found: list[Json] = []
        for short, base in sorted(owners.items()):
            is_new = not short.startswith("_") and f"{name}.{short}" not in self.functions
            is_constant = is_new and _is_assigned(cls, short)
            if is_constant or (is_new and _is_attached(vars(base)[short], base)):
                signature = {**sibling, "name": f"{name}.{short}", "line": described["line"]}
                kind = "constant" if is_constant else "method"
                signature.update(kind=kind, params=[], fixed={}, returns="any", if_ported=False)
                self.check_function(signature)
                found.append(signature)
        return found

    def check_function(self, signature: Json) -> None:
        name, kind = signature["name"], signature["kind"]
        owner = _find(signature, signature["class"]) if "class" in signature else None
        target = owner if kind == "constructor" else _find(signature, name)
        if owner is ABSENT or (target is ABSENT and kind != "attribute"):
            self.missing.append(name)
            return
        if kind == "constructor":
            if not subclasses.takes_parts(owner):
                self.check_parameters(signature, owner, skip=0)
            return
        member = inspect.getattr_static(owner, name.rpartition(".")[2], None) if owner else None
        signature["kind"] = _kind(kind, target, member, has_owner=owner is not None)
        if signature["kind"] in ("function", "method"):
            binds = signature["kind"] == "method"
            self.check_parameters(signature, target, skip=int(binds))
            self.add_overloads(signature, getattr(member, "dispatcher", target))
            self.add_order(signature, target)
        else:
            signature["params"] = []
            getter = getattr(member, "fget", None) or getattr(member, "func", None)
            hint = annotations_of(getter).get("return", Any)
            self.refine(signature, "returns", hint, _home(getter, signature["module"]))
            self.add_order(signature, getter)
            if signature["kind"] == "attribute" and getattr(member, "fset", None):
                self.add_setter(signature, member.fset)  # type: ignore[union-attr]

    def add_setter(self, signature: Json, setter: Any) -> None:
        param = {"name": "value", "kind": "assigned", "type": "any"}
        with suppress(TypeError, ValueError, IndexError):
            real = list(signature_of(setter).parameters.values())[1]
            self.refine(param, "type", real.annotation, _home(setter, signature["module"]))
        param["type"] = better(param["type"], signature.get("returns", "any"))
        signature["params"] = [param]

    def add_overloads(self, signature: Json, dispatcher: Any) -> None:
        """The first parameter of a `singledispatch` function takes the type of every overload."""
        registry = vars(dispatcher).get("registry") if type(dispatcher) is FunctionType else None
        if registry and signature["params"]:
            first = signature["params"][0]
            overloads = [(cls, it) for cls, it in registry.items() if cls is not object]
            parts = [self.types.of(_first_hint(it, cls), it.__module__) for cls, it in overloads]
            first["type"] = union([part for part in (first["type"], *parts) if part != "any"])

    def add_order(self, signature: Json, function: Any) -> None:
        with suppress(Exception):  # Such as a source that is nested too deeply.
            if rules := order.rules(function, signature["params"]):
                signature["order"] = rules

    def add_comparisons(self, described: Json) -> None:
        """The `==` and `<` that a record generates or inherits count if the port has them."""
        name, cls = described["name"], _find(described, described["name"])
        constructor = self.functions.get(f"{name}.__init__")
        if described["kind"] != "record" or not (constructor and constructor["in_scope"]):
            return
        for short in ("__eq__", "__lt__"):
            if getattr(cls, short) is not getattr(object, short):
                other = {"name": "other", "kind": "positional", "type": {"class": name}}
                own = {"name": f"{name}.{short}", "kind": "method", "params": [other], "fixed": {}}
                generated = {**constructor, **own, "returns": "bool", "if_ported": True}
                self.functions.setdefault(f"{name}.{short}", generated)

    def refine(self, described: Json, key: str, hint: Any, module: str) -> None:
        if hint is not inspect.Parameter.empty:
            known = len(self.types.mentioned)
            seen = self.types.of(hint, module)
            described[key] = better(described.get(key, "any"), seen)
            if described[key] is not seen:
                del self.types.mentioned[known:]

    def check_parameters(self, signature: Json, target: Any, skip: int) -> None:
        try:
            real = signature_of(target)
        except Exception:
            return
        module = _home(target, signature["module"])
        params = list(real.parameters.values())
        if params and params[0].kind is not inspect.Parameter.VAR_POSITIONAL:
            del params[:skip]
        read = {param["name"]: param for param in signature["params"]}
        is_forwarding = [KINDS[param.kind] for param in params][-2:] == ["rest", "keywords"]
        if is_forwarding and read and not read.keys() >= {param.name for param in params}:
            return  # A decorator hides the parameters that the source shows.
        signature["params"] = []
        for param in params:
            if param.name not in signature.get("fixed", {}):
                described = {"name": param.name, "kind": KINDS[param.kind]}
                described["type"] = read.get(param.name, {}).get("type", "any")
                self.refine(described, "type", param.annotation, module)
                if param.default is not param.empty:
                    described["default"] = _default(target, param)
                signature["params"].append(described)
        if signature["kind"] != "constructor":
            self.refine(signature, "returns", real.return_annotation, module)

    def check_class(self, described: Json) -> None:
        cls = _find(described, described["name"])
        if not isinstance(cls, type):
            return
        described["kind"] = _class_kind(cls)
        if issubclass(cls, enum.Enum):
            members = map(stored, dict.fromkeys(cls.__members__.values()))
            described["members"] = [member for member in members if not is_opaque(member)]
            names = {name: member.name for name, member in cls.__members__.items()}
            described["aliases"] = {alias: name for alias, name in names.items() if alias != name}
            return
        described["private_state"] = described["kind"] != "exception" and _has_private_state(cls)
        described["is_its_argument"] = subclasses.is_its_argument(cls)
        fields = {field["name"]: field for field in described.setdefault("fields", [])}
        for name, (hint, module) in _declared(cls, described["kind"]).items():
            if name not in fields:
                fields[name] = {"name": name}
                described["fields"].append(fields[name])
                self.refine(fields[name], "type", hint, module)
                self.add_attribute(described, fields[name])
            else:
                self.refine(fields[name], "type", hint, module)

    def add_attribute(self, described: Json, field: Json) -> None:
        constructor = self.functions.get(f"{described['name']}.__init__")
        name = f"{described['name']}.{field['name']}"
        if constructor and constructor["in_scope"] and name not in self.functions:
            own = {"name": name, "kind": "attribute", "params": [], "fixed": {}}
            self.functions[name] = {**constructor, **own, "returns": field.get("type", "any")}

    def add_class(self, cls: type) -> None:
        """Adds a class that only the evaluated hints mention, with its constructor."""
        name, module = class_name(cls), cls.__module__
        if name in self.known:
            return
        self.known.add(name)
        try:
            line = inspect.getsourcelines(cls)[1]
        except Exception:
            line = 1
        bases = [class_name(base) for base in cls.__bases__ if base is not object]
        described = {"name": name, "module": module, "kind": "plain", "bases": bases, "line": line}
        self.classes.append(described)
        self.check_class(described)
        if described["kind"] in ("plain", "record"):
            path = os.path.relpath(str(sys.modules[module].__file__), imports.root)
            self.functions[f"{name}.__init__"] = constructor = {
                **{"name": f"{name}.__init__", "module": module, "class": name, "path": path},
                **{"kind": "constructor", "params": [], "line": line, "in_scope": False},
            }
            self.check_parameters(constructor, cls, skip=0)


def _first_hint(overload: Any, registered: type) -> Any:
    """An overload's own hint may say more than its class does, as `list[int]` does."""
    hints = (hint for name, hint in annotations_of(overload).items() if name != "return")
    hint = next(hints, registered)
    return hint if registered.__name__ in str(hint) else registered


def _has_private_state(cls: type) -> bool:
    """Whether its instances get an attribute `_x` that no property `x` shows."""
    names = {*getattr(cls, "__dataclass_fields__", ()), *getattr(cls, "__private_attributes__", ())}
    names.update(field.name for field in getattr(cls, "__attrs_attrs__", ()))
    for base in cls.__mro__:
        for member in vars(base).values() if imports.is_project(base.__module__) else ():
            function = member.fset if type(member) is property else member
            if type(function) is FunctionType:
                steps = dis.get_instructions(inspect.unwrap(function))
                names.update(step.argval for step in steps if step.opname == "STORE_ATTR")
    shown = properties(cls)
    private = (name for name in names if name.startswith("_") and not name.endswith("__"))
    return any(name.rpartition("__")[2].lstrip("_") not in shown for name in private)


def _is_attached(member: Any, owner: type) -> bool:
    """Whether a member is a function of the project with no `def` in the body of its class."""
    inner = member.fget if isinstance(member, property) else member
    if isinstance(inner, (staticmethod, classmethod)):
        inner = inner.__func__
    elif isinstance(inner, functools.partialmethod):
        inner = inner.func
    function = inspect.unwrap(inner) if inspect.isfunction(inner) else None
    if not inspect.isfunction(function):
        return False
    home = getattr(sys.modules.get(function.__module__), "__file__", None) or ""
    is_written = vars(owner).get(function.__code__.co_name) is member and (
        function.__qualname__ == f"{owner.__qualname__}.{function.__code__.co_name}"
    )
    return home.startswith(imports.root) and not is_written


def _is_assigned(cls: type, name: str) -> bool:
    """Whether its module gives a class this data after the body, as it must for an instance."""
    member = vars(cls).get(name, ABSENT)
    if member is ABSENT or callable(member) or hasattr(type(member), "__get__"):
        return False
    with suppress(OSError, TypeError):
        source = inspect.getsource(sys.modules[cls.__module__])
        return bool(re.search(rf"(?m)^{cls.__name__}\.{name}\s*[:=](?!=)", source))
    return False


def _kind(read: str, target: Any, member: Any, has_owner: bool) -> str:
    if target is ABSENT or isinstance(target, enum.Enum):
        return read
    if hasattr(type(member), "__set__") or isinstance(member, functools.cached_property):
        return "attribute"
    if not callable(target) or read == "attribute":
        return "attribute" if read in ("method", "attribute") else "constant"
    if read == "constant" and (isinstance(target, type) or type(target).__module__ == "typing"):
        return read
    is_unbound = inspect.ismethod(target) or isinstance(member, staticmethod)
    return "method" if has_owner and hasattr(member, "__get__") and not is_unbound else "function"


def _default(target: Any, param: inspect.Parameter) -> Any:
    form = stored(param.default)
    is_marker = is_opaque(form) or type(param.default).__module__.startswith("attr")
    if is_marker and isinstance(target, type):
        made = _factory_default(target, param.name)
        return {"$opaque": type(param.default).__name__} if made is ABSENT else stored(made)
    return form


def _class_kind(cls: type) -> str:
    if issubclass(cls, enum.Enum):
        return "enum"
    if issubclass(cls, BaseException):
        return "exception"
    if issubclass(cls, dict) and hasattr(cls, "__total__"):
        return "typed_dict"
    if inspect.isabstract(cls) or vars(cls).get("_is_protocol"):
        return "abstract"
    return "plain" if record_fields(cls) is None else "record"


def _declared(cls: Any, kind: str) -> dict[str, tuple[Any, str]]:
    """The public attributes that a class declares, each with its hint and the hint's module."""
    hints = {
        name: (hint, base.__module__)
        for base in reversed(cls.__mro__)
        for name, hint in annotations_of(base).items()
    }
    if kind == "typed_dict":
        return hints
    names = [*(record_fields(cls) or {}).values(), *properties(cls)]
    is_held = {name: "InitVar" not in str(hints.get(name)) for name in names}
    public = (name for name in names if is_held[name] and not name.startswith("_"))
    return {name: hints.get(name, (Any, cls.__module__)) for name in public}
