"""Runs an extension module as the port, and answers in a port's terms."""

from __future__ import annotations

import hashlib
import inspect
import json
import re
import sys
from importlib import import_module, machinery
from types import ModuleType
from typing import Any

from . import failures, imports
from .calls import Calls
from .decode import Decoder, Unbuildable
from .describe import KINDS
from .function import Function
from .modes import Stop

# How PyO3 refuses an argument before the Rust function is entered.
OUT_OF_RANGE = re.compile("out of range integral|convert negative|too (large|big) to convert")
WRONG_TYPE = re.compile(r"argument '(\w+)': ")
# Python answers these for any object, so a caller gets something even where the class has none.
UNIVERSAL = ("__str__", "__bool__", "__eq__", "__ne__")

Json = dict[str, Any]


class LegacyReached(BaseException):
    """The port called into the module that it replaces."""


class Unreachable:
    def __new__(cls, *_: object, **__: object) -> Any:
        raise LegacyReached


class StandInFinder:
    """Lets a package import the legacy module as it always has, but gives it nothing that works."""

    @classmethod
    def find_spec(cls, name: str, *_: object) -> machinery.ModuleSpec | None:
        if name not in imports.setup["extensions"]:
            return None
        folder = imports.root + name.replace(".", "/")
        spec = machinery.ModuleSpec(name, cls)  # type: ignore[arg-type]
        spec.submodule_search_locations = [folder]
        return spec

    @staticmethod
    def create_module(_spec: object) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        def missing(name: str) -> object:
            is_submodule = machinery.PathFinder.find_spec(name, module.__path__)
            if name.startswith("__") or is_submodule:
                raise AttributeError(name)
            return Unreachable

        vars(module)["__getattr__"] = missing


def _fold(name: str) -> str:
    return name if name.startswith("__") else name.replace("_", "").lower()


def _exported(dotted: str) -> list[str]:
    """The attributes that lead to a name's counterpart in a library that pyrity has built."""
    targets: dict[str, list[str]] = imports.setup["library"]["targets"]
    if dotted in targets:
        return targets[dotted]
    owner, _, name = dotted.rpartition(".")
    if owner not in targets:
        raise AttributeError(dotted)
    return [*targets[owner], name]


def _counterpart(dotted: str) -> Any:
    """What stands in for a name of the legacy. Names in other modules stand for themselves."""
    extensions = imports.setup["extensions"]
    module = max((name for name in extensions if dotted.startswith(name + ".")), default=None)
    if module is None:
        return imports.resolve(dotted)
    found, path = import_module(extensions[module]), dotted[len(module) + 1 :].split(".")
    if imports.setup["library"]:
        path = _exported(dotted)
    for part in path:
        found = getattr(found, part)
    return found


def _answer(kind: str, content: object) -> str:
    return json.dumps({kind: content})


def _stop(kind: str, content: object) -> Stop:
    return Stop(f'{{"end":{_answer(kind, content)}}}')


class Inexpressible(Exception):
    """A parameter that the port lacks was set."""


class PortFunction(Function):
    def __init__(self, signature: Json, decoder: Decoder) -> None:
        super().__init__({**signature, "fixed": {}}, decoder)
        self.reason = "unbound"
        self.legacy_params = self.params
        self.renames = {param["name"]: param["name"] for param in self.params}
        self.direct = set()
        self.keeps_message = True
        self.leading = sys.maxsize
        self.required: set[str] = set()
        # By position, the name under which it takes each parameter.
        self.keywords = [param["name"] for param in self.params]
        # Under another name, or with arguments that the config fixes, it has no callers of its own.
        own_name = getattr(self.target, "__name__", self.short)
        is_renamed = self.kind == "function" and own_name != self.short
        self.is_wrapped = is_renamed or bool(signature.get("fixed"))
        if self.missing:
            self.missing = f"the extension has no `{self.short}`"
        elif self.kind not in ("constant", "attribute") and self.short not in UNIVERSAL:
            self.match_parameters()

    def find(self) -> None:
        if "class" in self.signature:
            self.owner = _counterpart(self.signature["class"])
        if self.short in UNIVERSAL and self.needs_instance and not self.signature.get("if_ported"):
            return
        if self.needs_instance:
            renamed = (imports.setup["library"] or {}).get("targets", {}).get(self.name)
            self.short = renamed[-1] if renamed else self.short
            if getattr(self.owner, self.short) is getattr(object, self.short, self):
                raise AttributeError(self.short)
        else:
            self.target = self.owner if self.kind == "constructor" else _counterpart(self.name)

    def match_parameters(self) -> None:
        """By name where the names agree, else by position. C code may not tell its parameters."""
        try:
            real = inspect.signature(self.target or getattr(self.owner, self.short))
        except (TypeError, ValueError):
            return
        theirs = list(real.parameters.values())[self.needs_instance :]
        if [KINDS[param.kind] for param in theirs] == ["rest", "keywords"]:
            return
        unmatched = {_fold(param.name): param for param in theirs}
        matched = {p["name"]: unmatched.pop(_fold(p["name"]), None) for p in self.legacy_params}
        for param in self.legacy_params:
            is_rest = param["kind"] in ("rest", "keywords")
            if not matched[param["name"]] and unmatched:
                matched[param["name"]] = unmatched.pop(next(iter(unmatched)))
            elif not matched[param["name"]] and "default" not in param and not is_rest:
                self.reason = "signature"
                self.missing = f"the extension has no parameter for `{param['name']}`"
        for extra in unmatched.values():
            if extra.default is extra.empty and KINDS[extra.kind] not in ("rest", "keywords"):
                self.reason = "signature"
                self.missing = f"the extension's `{extra.name}` has no counterpart in the Python"
        self.renames = {name: param.name for name, param in matched.items() if param}
        self.keywords = [it.name if it.kind != it.POSITIONAL_ONLY else "" for it in theirs]
        if self.is_wrapped:
            self.params = [{"name": param.name, "kind": KINDS[param.kind]} for param in theirs]
            self.required = {param.name for param in theirs if param.default is param.empty}

    def lost_names(self) -> list[str]:
        """Those that the Python's callers may pass by a name that means no such thing here."""
        if self.is_wrapped or (self.short.startswith("__") and self.kind != "constructor"):
            return []
        pairs = zip(self.legacy_params, self.keywords)
        return [it["name"] for it, own in pairs if it["kind"] == "positional" and own != it["name"]]

    def lay_out(self, args: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """As the Python's callers do. Only a parameter with a position may have another name."""
        positional, keywords = super().lay_out(args)
        if self.is_wrapped:
            return positional, keywords
        placed = (param["name"] for param in self.params if param["kind"] == "positional")
        renames = {name: self.renames.get(name, name) for name in placed}
        return positional, {renames.get(name, name): value for name, value in keywords.items()}

    def invoke(self, instance: Any, args: dict[str, Any]) -> Any:
        """An omitted argument is left to the extension's default, as it is for its callers."""
        renamed = {}
        for param in self.legacy_params:
            name = param["name"]
            if name not in self.renames:
                if name in args and args[name] != self.default(param):
                    raise Inexpressible(name)
            elif name in args:
                renamed[self.renames[name] if self.is_wrapped else name] = args[name]
            elif self.renames[name] in self.required:
                renamed[self.renames[name]] = self.default(param)
        return super().invoke(instance, renamed)


class PortDecoder(Decoder):
    def find_class(self, name: str) -> Any:
        try:
            return _counterpart(name)
        except (ImportError, AttributeError):
            raise Unbuildable(f"the extension has no class for {name}") from None

    def member(self, cls: Any, name: str, value: Any) -> Any:
        try:
            return getattr(cls, name)
        except AttributeError:
            raise Unbuildable(f"the extension's {cls.__name__} has no member {name}") from None


class ExtensionCalls(Calls):
    """The subject whose functions are those of an extension module."""

    def make_decoder(self) -> Decoder:
        return PortDecoder(self.construct)

    def make_function(self, signature: Json) -> Function:
        return PortFunction(signature, self.decoder)

    def call(self, function: Any, args: dict[str, Any], is_tagged: bool, flags: int) -> str:
        self.made = (None, {})
        is_replaced = function.signature["module"] in imports.setup["extensions"]
        if not is_replaced and not function.needs_instance:
            # Here it is still the legacy's own, which would match whatever the port is.
            function.missing = "no extension stands in for its module"
        if function.missing:
            end = _answer("skipped", {"reason": function.reason, "detail": function.missing})
            return f'{{"end":{end}}}'
        return super().call(function, args, is_tagged, flags)

    def can_follow_up(self, function: Function) -> bool:
        return bool(function.missing) or super().can_follow_up(function)

    def is_inside(self, function: Function, args: dict[str, Any]) -> bool:
        """That is for the legacy to say."""
        return True

    def check_world(self, done: dict[str, Any], flags: int) -> None:
        """Whatever only the port does is for the verdict to judge."""

    def no_follow_up(self) -> str:
        skipped = {"reason": "unobserved", "detail": "the extension gives no such object"}
        return f'{{"end":{_answer("skipped", skipped)}}}'

    def build(self, args: dict[str, Any]) -> dict[str, Any]:
        built = {}
        for name, value in args.items():
            try:
                built[name] = self.decoder.build(value)
            except BaseException as error:
                detail = str(error) if isinstance(error, Unbuildable) else "it cannot be built"
                content = {"param": name, "detail": detail, "range": False}
                raise _stop("inexpressible", content) from None
        self.discard_side_effects()
        return self.with_shared(built)

    def error_end(self, function: Any, error: BaseException) -> str:
        name, message = type(error).__name__, str(error)[:500]
        if refusal := _refusal(function, self.made[1], error, message):
            return _answer("inexpressible", dict(zip(("param", "detail", "range"), refusal)))
        if name == "PanicException":
            return _answer("panic", {"message": message})
        if isinstance(error, LegacyReached):
            return _answer("crash", "it calls the legacy module that it replaces")
        self.check_limits(function.name, error)
        names = [dotted.rpartition(".")[2] for dotted in failures.lineage(type(error))]
        return _answer("error", {"names": names, "shown": f"raises {name}"})

    def failed(self, why: str) -> Stop:
        return _stop("crash", why)


def _refusal(
    function: PortFunction, args: Json, error: BaseException, message: str
) -> tuple[Any, ...] | None:
    if isinstance(error, Inexpressible):
        return message, "the port has no such parameter", False
    # Newer versions of PyO3 name the argument in a note.
    notes = " ".join(getattr(error, "__notes__", ()))
    named = WRONG_TYPE.match(message) or re.search(r"while processing '(\w+)'", notes)
    owners = (own for own, port in function.renames.items() if named and port == named[1])
    param = next(owners, next(iter(function.renames)) if len(function.renames) == 1 else "")
    if isinstance(error, OverflowError) and OUT_OF_RANGE.search(message):
        return param, "the port's integer type cannot hold it", True
    if isinstance(error, UnicodeEncodeError) and "surrogates not allowed" in message:
        return param, "a Rust string cannot hold a lone surrogate", False
    if isinstance(error, TypeError) and named:
        if type(array := args.get(param)).__name__ == "ndarray" and array is not None:
            return (
                param,
                f"the port takes no {array.ndim}-dimensional array of {array.dtype}",
                False,
            )
        return param, "the port's parameter has another type", False
    return None


def bind(task: Json) -> Json:
    extension = task["extension"]
    decoder = PortDecoder(lambda _name, _args: None)
    bindings: Json = {}
    lost_names: Json = {}
    for signature in task["functions"]:
        function = PortFunction(signature, decoder)
        if function.missing:
            refused = {"reason": function.reason, "detail": function.missing, "candidates": []}
            bindings[function.name] = {"not_run": refused}
        else:
            target = extension + function.name[len(signature["module"]) :]
            bindings[function.name] = {"bound": {"target": target, "location": None}}
            lost_names[function.name] = function.lost_names()
    # A package may only pass on the names of the compiled module inside it.
    digest = hashlib.sha256()
    for name, module in sorted(sys.modules.items()):
        path = getattr(module, "__file__", None)
        if path and f"{name}.".startswith(f"{extension}."):
            with open(path, "rb") as file:
                digest.update(file.read())
    return {"bindings": bindings, "lost_names": lost_names, "digest": digest.hexdigest()}
