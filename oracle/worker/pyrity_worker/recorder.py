"""Wraps the API as it is imported, and writes down the arguments of each call into it."""

from __future__ import annotations

import enum
import functools
import inspect
import json
import os
import threading
from collections import Counter
from collections.abc import Callable
from importlib import machinery
from json.encoder import encode_basestring as quote
from types import FunctionType, ModuleType
from typing import Any

from . import imports, world
from .arguments import Arguments, Unstorable, record_fields
from .containers import RICHER
from .describe import KINDS
from .encode import TooLarge
from .function import lookup

FOLDER = "/tmp/pyrity-recording"
TASK = f"{FOLDER}/task.json"
EVENTS = f"{FOLDER}/events"

MAX_ARGUMENT = 64 << 10
# For each function. pyrity keeps fewer, but chooses among these.
MAX_CALLS = 20_000
MAX_BYTES = 400 << 10
MAX_SEQUENCE = 16

Json = dict[str, Any]


def emit(event: str) -> None:
    """One write to a file that is opened anew, so that no crash, fork or `close` can lose it."""
    try:
        descriptor = os.open(EVENTS, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(descriptor, f"{event}\n".encode(errors="replace"))
        os.close(descriptor)
    except OSError:
        pass


class Instance:
    """An object whose making was seen. It is kept alive, so that its id stays its own."""

    def __init__(self, value: object, maker: str, args: str) -> None:
        self.value, self.maker, self.args = value, maker, args
        self.sequence = ""
        self.calls: list[str] = []
        # Calls that its own methods make are no steps of its sequence.
        self.depth = 0


class Constructed(Arguments):
    """Also knows how to write a plain object: as it was constructed."""

    def __init__(self, instances: dict[int, Instance]) -> None:
        super().__init__(MAX_ARGUMENT)
        self.instances = instances
        self.is_hinted = False

    def write(self, value: Any) -> str:
        if type(value) in RICHER and not self.is_hinted:
            raise Unstorable(f"a {type(value).__name__}, and has no type hint")
        return super().write(value)

    def instance(self, value: Any, plain: Any) -> str:
        known = self.instances.get(id(value))
        if known is None or record_fields(type(value)) is not None:
            return super().instance(value, plain)
        self.spend(len(known.args))
        if known.args.count('"$new"') > 8:
            raise TooLarge("made of too many objects")
        return self.new(type(value), known.args)


class Recorder:
    def __init__(self, functions: list[Json]) -> None:
        self.functions = {function["name"]: function for function in functions}
        self.instances: dict[int, Instance] = {}
        self.calls: Counter[str] = Counter()
        self.bytes: Counter[str] = Counter()
        self.written: set[str] = set()
        self.sequences = 0
        self.local = threading.local()

    def wrap_module(self, module: ModuleType) -> None:
        for function in self.functions.values():
            if function["module"] == module.__name__:
                try:
                    self.wrap(module, function)
                except (AttributeError, TypeError, ValueError):
                    continue

    def wrap(self, module: ModuleType, function: Json) -> None:
        kind, short = function["kind"], function["name"].rpartition(".")[2]
        owner = lookup(function, function["class"]) if "class" in function else module
        if kind == "function" and function["in_scope"]:
            setattr(owner, short, self.wrap_function(function, owner, short))
        elif kind == "method" or (kind == "constructor" and not isinstance(owner, enum.EnumMeta)):
            setattr(owner, short, self.wrap_method(function, owner, short))

    def wrap_function(self, function: Json, owner: Any, short: str) -> object:
        member = inspect.getattr_static(owner, short)
        is_bound = isinstance(member, classmethod)
        original: Any = member.__func__ if is_bound else getattr(owner, short)
        bind = _binder(function, getattr(owner, short))

        @functools.wraps(original)
        def wrapper(*args: Any, **keywords: Any) -> Any:
            if not is_bound or args[0] is owner:
                self.note_call(function["name"], bind, args[is_bound:], keywords)
            return original(*args, **keywords)

        for name in dir(original) if not isinstance(original, FunctionType) else ():
            if not name.startswith("_"):  # Such as `cache_clear`.
                setattr(wrapper, name, getattr(original, name))
        if isinstance(owner, type):
            return classmethod(wrapper) if is_bound else staticmethod(wrapper)
        return wrapper

    def wrap_method(self, function: Json, cls: Any, short: str) -> object:
        own, inherited = vars(cls).get(short), getattr(cls, short)
        is_constructor = function["kind"] == "constructor"
        bind = _binder(function, cls if is_constructor else functools.partial(inherited, None))
        note = self.note_construction if is_constructor else self.note_step

        @functools.wraps(inherited)
        def wrapper(value: Any, /, *args: Any, **keywords: Any) -> Any:
            known = note(function, value, bind, args, keywords) if type(value) is cls else None
            original = own.__get__(value, type(value)) if own else getattr(super(cls, value), short)
            if is_constructor and getattr(original, "__objclass__", None) is object:
                return None  # It takes the arguments of `__new__` only while it is not overridden.
            if known is None:
                return original(*args, **keywords)
            known.depth += 1
            try:
                return original(*args, **keywords)
            finally:
                known.depth -= 1

        return wrapper

    def encode(self, name: str, bind: Callable[..., Json], args: Any, keywords: Json) -> str | None:
        self.calls[name] += 1
        is_spent = self.calls[name] > MAX_CALLS or self.bytes[name] > MAX_BYTES
        if is_spent or getattr(self.local, "is_busy", False):
            return None
        self.local.is_busy = True
        encoder, fields, param = Constructed(self.instances), [], ""
        hinted = {own["name"] for own in self.functions[name]["params"] if "type" in own}
        try:
            for param, value in bind(*args, **keywords).items():
                encoder.is_hinted = param in hinted
                fields.append(f"{quote(param)}:{encoder.encode(value)}")
            return f"{{{','.join(fields)}}}"
        except Unstorable as error:
            self.note_unstorable(name, f"`{param}` is or holds {error}")
        except TooLarge:
            self.note_unstorable(name, f"`{param}` is too large")
        except Exception:  # The call does not fit the signature, which is what some tests test.
            pass
        finally:
            self.local.is_busy = False
        return None

    def note_unstorable(self, name: str, reason: str) -> None:
        if self.functions[name]["in_scope"]:
            emit(json.dumps({"unstorable": [name, reason]}))

    def note_call(self, name: str, bind: Any, args: Any, keywords: Json) -> None:
        if (encoded := self.encode(name, bind, args, keywords)) is not None:
            self.emit_call(name, encoded)

    def emit_call(self, name: str, args: str) -> None:
        call = _call(name, args)
        if call not in self.written:
            self.written.add(call)
            self.bytes[name] += len(call)
            emit(f'{{"call":{call}}}')

    def note_construction(self, function: Json, value: Any, *call: Any) -> Instance | None:
        if id(value) in self.instances or (args := self.encode(function["name"], *call)) is None:
            return None
        self.emit_call(function["name"], args)
        self.instances[id(value)] = Instance(value, function["name"], args)
        return self.instances[id(value)]

    def note_step(self, function: Json, value: Any, *call: Any) -> Instance | None:
        name = function["name"]
        known = self.instances.get(id(value)) or self.adopt(function["class"], value)
        if known is None:
            if self.encode(name, *call) is not None:
                self.note_unstorable(
                    name, "its instance was not constructed from what can be stored"
                )
        elif not known.depth and (args := self.encode(name, *call)) is not None:
            self.emit_step(known, name, _call(name, args))
        return known

    def adopt(self, cls: str, value: Any) -> Instance | None:
        """An enum member needs no constructing."""
        maker = f"{cls}.{value.name}" if isinstance(value, enum.Enum) else ""
        if maker in self.functions:
            return self.instances.setdefault(id(value), Instance(value, maker, "{}"))
        return None

    def emit_step(self, known: Instance, name: str, call: str) -> None:
        if known.calls[-2:] == [call, call]:
            return
        calls = [call]
        if not known.calls or len(known.calls) > MAX_SEQUENCE:
            self.sequences += 1
            known.sequence, known.calls = f"{os.getpid()}.{self.sequences}", []
            calls.insert(0, _call(known.maker, known.args))
        known.calls += calls
        self.bytes[name] += sum(map(len, calls))
        emit("\n".join(f'{{"step":["{known.sequence}",{call}]}}' for call in calls))


def _call(name: str, args: str) -> str:
    return f'{{"function":{quote(name)},"args":{args}}}'


def _binder(function: Json, target: Any) -> Callable[..., Json]:
    """Names the arguments of a call as the API does."""
    kinds = {name: kind for kind, name in KINDS.items()}
    params = [
        inspect.Parameter(
            param["name"],
            kinds[param["kind"]],
            default=param.get("default", inspect.Parameter.empty),
        )
        for param in function["params"]
    ]
    # The API leaves out what is fixed, which would shift the positions.
    signature = inspect.signature(target) if "fixed" in function else inspect.Signature(params)
    names = [param.name for param in params]

    def bind(*args: Any, **keywords: Any) -> Json:
        bound = signature.bind(*args, **keywords).arguments
        return {name: bound[name] for name in names if name in bound}

    return bind


def start(add_packages: bool) -> Json:
    """Makes this process record. Returns its task."""
    with open(TASK, encoding="utf-8") as file:
        task: Json = json.load(file)
    imports.configure(task["setup"])
    world.enter(0, None)
    recorder = Recorder(task["functions"])
    execute = machinery.SourceFileLoader.exec_module

    def exec_module(loader: Any, module: ModuleType) -> None:
        execute(loader, module)
        if str(loader.path).startswith(imports.root):
            recorder.wrap_module(module)

    machinery.SourceFileLoader.exec_module = exec_module  # type: ignore[assignment,method-assign]
    if add_packages:
        imports.add_packages()
    else:
        imports.add_root()
    return task
