"""Wraps the API as it is imported, and writes down the arguments of each call into it."""

from __future__ import annotations

import atexit
import datetime
import enum
import functools
import inspect
import io
import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from importlib import machinery
from json.encoder import encode_basestring as quote
from types import FunctionType, ModuleType
from typing import Any

from . import adapters, arrays, containers, failures, imports, scene, state, variant, world, zones
from .arguments import NAMESPACES, Arguments, Unstorable, record_fields
from .decode import Decoder
from .describe import KINDS
from .encode import STANDARD, Encoder, TooLarge, class_name, opaque, standard_base
from .function import lookup
from .patches import Patches
from .request_recorder import RequestRecorder
from .run_recorder import RunRecorder
from .scene import Scene
from .signatures import signature_of
from .spy import Spy
from .tally import Tally

FOLDER = "/tmp/pyrity-recording"
TASK = f"{FOLDER}/task.json"
EVENTS = f"{FOLDER}/events"

MAX_ARGUMENT = 64 << 10
# Tests of numeric code take real signals and pictures, which are stored packed.
MAX_ARRAY = 1 << 20
# For each function. pyrity keeps fewer, but chooses among these.
MAX_CALLS = 20_000
MAX_BYTES = 400 << 10
# A function may take five times that, until all together have taken this.
PLENTY = 12 << 20
# Of a function's calls with an argument that cannot be stored. They only say so.
MAX_OPAQUE = 32
MAX_SEQUENCE = 16
# The classes whose stored form is built into the same class again.
EXACT = {
    *(
        "NoneType",
        "bool",
        "int",
        "float",
        "complex",
        "str",
        "bytes",
        "list",
        "tuple",
        "set",
        "dict",
    ),
    *("decimal.Decimal", "fractions.Fraction", "uuid.UUID", "datetime.timedelta", "datetime.date"),
    *("datetime.time", "datetime.datetime", "pathlib.PosixPath", "pathlib._local.PosixPath"),
    *NAMESPACES,
    *("numpy.ndarray", "datetime.timezone", "zoneinfo.ZoneInfo"),
}
PLAIN_ZONES = (type(None), datetime.timezone)

Json = dict[str, Any]


def emit(event: str) -> None:
    """One write to a file that is opened anew, so that no crash, fork or `close` can lose it."""
    try:
        descriptor = os.open(EVENTS, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(descriptor, f"{event}\n".encode(errors="replace"))
        os.close(descriptor)
    except OSError:
        pass


tally = Tally(emit)
runs = RunRecorder([], emit)
requests = RequestRecorder(emit)


class Instance:
    """An object whose making was seen. It is kept alive, so that its id stays its own."""

    def __init__(self, value: object, maker: str, args: str, made_in: Scene | None = None) -> None:
        self.value, self.maker, self.args, self.scene = value, maker, args, made_in
        self.sequence = ""
        self.calls: list[str] = []
        # Calls that its own methods make are no steps of its sequence.
        self.depth = 0
        # All that it held once it was constructed.
        self.fingerprint: object = None


class NotKept(Unstorable):
    """An argument that cannot be stored, though others of its kind can."""


def _stand_in(value: Any, name: str) -> tuple[str, Json] | None:
    """The class and the arguments of what stands in for a file object or a connection."""
    try:
        if name.startswith("_io."):
            content = scene.remainder(value)
            return "io.StringIO" if isinstance(value, io.TextIOBase) else "io.BytesIO", {
                "content": content
            }
        if name == "sqlite3.Connection":
            flags = {
                "foreign_keys": bool(value.execute("PRAGMA foreign_keys").fetchone()[0]),
                "named_rows": bool(value.row_factory),
            }
            return name, {"database": scene.copy_database(value), **flags}
    except Exception:
        raise NotKept(f"an instance of {name} that cannot be read") from None
    return None


class Constructed(Arguments):
    """Also knows how to write a plain object: as it was constructed."""

    def __init__(self, instances: dict[int, Instance]) -> None:
        super().__init__(MAX_ARGUMENT)
        self.instances = instances

    def write(self, value: Any) -> str:
        cls = type(value)
        name = class_name(cls)
        if cls.__module__.startswith(("unittest.mock", "mock")):
            raise NotKept("a mock")
        if stand_in := _stand_in(value, name):
            return f'{{"$new":{{"class":"{stand_in[0]}","args":{self.mapping(stand_in[1])}}}}}'
        if cls is Spy:
            return str(value.placeholder)
        return super().write(value)

    def write_object(self, value: Any) -> str:
        cls = type(value)
        name, adapter = class_name(cls), adapters.of(cls)  # type: ignore[arg-type]
        if (adapter and adapter.is_built) or issubclass(cls, enum.Enum):
            return super().write_object(value)
        if special := containers.name_of(value):
            return self.built(special, super().write_object(value))
        if cls in (datetime.datetime, datetime.time) and not zones.is_told_by_text(value):
            return self.in_own_zone(value)
        if cls is datetime.timezone and not zones.is_plain_offset(value):
            raise Unstorable("a timezone with a name")
        if name in EXACT or arrays.is_scalar(cls) or arrays.dtype_class(value):
            return super().write_object(value)
        if id(value) not in self.instances and (text := self.subclass(value)):
            return text
        if not imports.is_project(cls.__module__):
            raise Unstorable("a function" if callable(value) else f"an instance of {name}")
        return super().write_object(value)

    def in_own_zone(self, value: Any) -> str:
        zone = value.tzinfo
        # To compare two times, Python asks their zones about both folds.
        if value.fold and zone and value.utcoffset() == value.replace(fold=0).utcoffset():
            raise NotKept("a time with a `fold` that its zone makes nothing of")
        if value.fold or zones.name_of(zone) not in (None, "UTC"):
            raise Unstorable("a time that its offset and its zone do not tell")
        name = zones.global_name(zone)
        plain = self.write(zones.with_offset(value))
        return self.built(class_name(type(value)), plain, quote(name) if name else self.write(zone))

    def subclass(self, value: Any) -> str | None:
        """An instance of a subclass of a standard class, if its plain value makes it again."""
        cls = type(value)
        base = standard_base(cls)
        if not base or class_name(base) not in EXACT or "<locals>" in cls.__qualname__:
            return None
        zone = getattr(value, "tzinfo", None)
        if record_fields(cls) is not None or type(zone) not in PLAIN_ZONES:
            return None
        text = self.built(class_name(cls), STANDARD[class_name(base)](self, value))
        try:
            again = Decoder(lambda _name, _args: None).build(json.loads(text))
            is_same = state.image(again) == state.image(value) and again == value
        except Exception:
            return None
        return text if is_same else None

    def instance(self, value: Any, plain: Any) -> str:
        known = self.instances.get(id(value))
        if not imports.is_project(type(value).__module__) or record_fields(type(value)) is not None:
            return super().instance(value, plain)
        if known is None:
            raise NotKept(f"an instance of {class_name(type(value))} whose making was not seen")
        if known.fingerprint != state.fingerprint(value, {}):
            raise NotKept(f"an instance of {class_name(type(value))} that has changed since")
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
        self.all_bytes = 0
        self.opaque: Counter[str] = Counter()
        self.written: set[str] = set()
        self.sequences = 0
        self.local = threading.local()
        self.patches = Patches()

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
            name, is_own = function["name"], not is_bound or args[0] is owner
            if getattr(self.local, "is_busy", False) or not is_own:
                return original(*args, **keywords)
            if not self.admits(name):
                keep = functools.partial(self.keep_late, name, bind, args[is_bound:], keywords)
                return tally.follow(lambda: original(*args, **keywords), keep)
            spied, named = (
                tuple(map(_spied, args)),
                {key: _spied(it) for key, it in keywords.items()},
            )
            encoded = self.encode(name, bind, spied[is_bound:], named)
            if encoded is None:
                return original(*args, **keywords)
            spies = [it for it in (*spied, *named.values()) if type(it) is Spy]
            return self.call(name, Scene(encoded), spies, lambda: original(*spied, **named))

        for extra in dir(original) if not isinstance(original, FunctionType) else ():
            if not extra.startswith("_"):  # Such as `cache_clear`.
                setattr(wrapper, extra, getattr(original, extra))
        if isinstance(owner, type):
            return classmethod(wrapper) if is_bound else staticmethod(wrapper)
        return wrapper

    def call(self, name: str, seen: Scene, spies: list[Spy], make: Callable[[], Any]) -> Any:
        """The call is written down before it is made, unless only its end tells its world."""
        is_early = seen.is_known_before() and not spies and _is_whole(seen.args)
        is_new = is_early and self.emit_call(name, seen.args, seen)
        end, has_returned = None, False
        try:
            with seen:
                result = make()
            end, has_returned = _returned(result), True
            return result
        except Exception as error:
            cls: type = type(error)
            end = failures.raised(cls)
            raise
        finally:
            args: str | None = seen.args
            for spy in spies:
                args = args and spy.text(args)
            if args and not is_early and (has_returned or _is_whole(args)):
                is_new = self.emit_call(name, args, seen)
            if args and is_new and _is_whole(args) and seen.is_plain and seen.text() == "{}":
                self.emit_end(name, args, end)

    def wrap_method(self, function: Json, cls: Any, short: str) -> object:
        own, inherited = vars(cls).get(short), getattr(cls, short)
        is_constructor = function["kind"] == "constructor"
        bind = _binder(function, cls if is_constructor else functools.partial(inherited, None))
        name = function["name"]

        @functools.wraps(inherited)
        def wrapper(value: Any, /, *args: Any, **keywords: Any) -> Any:
            is_new = type(value) is cls and not (is_constructor and id(value) in self.instances)
            is_wanted = is_new and self.admits(name)
            encoded = self.encode(name, bind, args, keywords) if is_wanted else None
            known = None if is_constructor else self.instances.get(id(value))
            is_outer = encoded and not (known and known.depth)
            seen = Scene(encoded, known and known.scene) if encoded and is_outer else None  # type: ignore[arg-type]
            encoded = seen.args if seen else encoded
            whole = encoded if encoded and _is_whole(encoded) else None
            if is_constructor and whole:
                known = self.instances[id(value)] = Instance(value, name, whole, seen)
            elif not is_constructor:
                known = self.note_step(function, value, whole) if is_new else None
            original = own.__get__(value, type(value)) if own else getattr(super(cls, value), short)
            # `object.__init__` takes the arguments of `__new__` only while it is not overridden.
            is_absent = is_constructor and getattr(original, "__objclass__", None) is object
            if known:
                known.depth += 1
            try:
                with seen or nullcontext():
                    result = None if is_absent else original(*args, **keywords)
            finally:
                if known:
                    known.depth -= 1
                if known and seen and whole:
                    self.end_step(known, seen, is_constructor)
            if known and is_constructor:
                known.fingerprint = state.fingerprint(value, {})
            elif encoded and not whole and is_constructor:
                self.emit_call(name, encoded)
            elif encoded and not whole and known and not known.depth:
                self.emit_step(
                    Instance(value, known.maker, known.args, known.scene),
                    name,
                    _call(name, encoded),
                )
            return result

        return wrapper

    def admits(self, name: str) -> bool:
        self.calls[name] += 1
        room = MAX_BYTES * (5 if self.all_bytes < PLENTY else 1)
        is_spent = self.calls[name] > MAX_CALLS or self.bytes[name] > room
        is_busy = getattr(self.local, "is_busy", False)
        return not is_busy and (not is_spent or tally.admits_late(name))

    def keep_late(self, name: str, bind: Callable[..., Json], args: Any, keywords: Json) -> None:
        """With the arguments as the call has left them, unless it has used a world."""
        encoded = self.encode(name, bind, args, keywords)
        if encoded and _is_whole(encoded) and (seen := Scene(encoded)).is_known_before():
            self.emit_call(name, seen.args, seen)

    def encode(self, name: str, bind: Callable[..., Json], args: Any, keywords: Json) -> str | None:
        """The arguments, with an opaque value for each of a kind that cannot be stored.

        Such a call is kept only if it returns: one that raises may be a test of a type check.
        """
        self.local.is_busy = True
        encoder, fields, param = Constructed(self.instances), [], ""
        try:
            for param, value in bind(*args, **keywords).items():
                encoder.budget = MAX_ARRAY if arrays.is_array(type(value)) else MAX_ARGUMENT
                try:
                    text = encoder.encode(value)
                except NotKept:
                    raise
                except Unstorable as error:
                    self.note_unstorable(name, f"`{param}` is or holds {error}")
                    text = opaque(f"{error} for `{param}`")
                fields.append(f"{quote(param)}:{text}")
            return f"{{{','.join(fields)}}}"
        except NotKept as error:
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
            tally.note_unstorable((name, reason))

    def emit_call(self, name: str, args: str, seen: Scene | None = None) -> bool:
        """Whether the call is new."""
        if (given := seen.text() if seen else "{}") is None:
            self.note_unstorable(name, "its world is larger than 1 MiB")
            return False
        call = f"[{_call(name, args)},{given}]"
        is_opaque = not _is_whole(args)
        if call in self.written or (is_opaque and self.opaque[name] >= MAX_OPAQUE):
            return False
        self.written.add(call)
        self.opaque[name] += is_opaque
        self.bytes[name] += min(len(call), MAX_BYTES // 100)
        self.all_bytes += len(call)
        emit(f'{{"call":{call}}}')
        return True

    def emit_end(self, name: str, args: str, end: str | None) -> None:
        """What the test saw, unless a patch may have had a part in it."""
        if end and not self.patches.any():
            emit(f'{{"saw":[{_call(name, args)},{end}]}}')

    def end_step(self, known: Instance, seen: Scene, is_constructor: bool) -> None:
        if is_constructor:
            self.emit_call(known.maker, known.args, seen)
        elif known.sequence:
            self.emit_world(known, seen)
        seen.new_files()

    def emit_world(self, known: Instance, seen: Scene | None) -> None:
        if seen and (given := seen.text()) not in (None, "{}"):
            emit(f'{{"world":["{known.sequence}",{given}]}}')

    def note_step(self, function: Json, value: Any, args: str | None) -> Instance | None:
        name = function["name"]
        known = self.instances.get(id(value)) or self.adopt(function["class"], value)
        if args and known is None:
            self.note_unstorable(name, "its instance was not constructed from what can be stored")
        elif args and known and not known.depth:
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
            self.emit_world(known, known.scene)
        known.calls += calls
        self.bytes[name] += sum(map(len, calls))
        emit("\n".join(f'{{"step":["{known.sequence}",{call}]}}' for call in calls))


def _spied(value: Any) -> Any:
    return Spy(value) if type(value) is FunctionType else value


def _is_whole(args: str) -> bool:
    return '{"$opaque":' not in args


class Plain(Encoder):
    """Writes only what can be read without running any code or using anything up."""

    def unknown(self, value: Any, what: str) -> str:
        raise Unstorable(what)

    def write_object(self, value: Any) -> str:
        if adapters.observer_of(type(value)):
            raise Unstorable("a value that is observed")
        return super().write_object(value)

    def instance(self, value: Any, plain: Any) -> str:
        raise Unstorable("an object")


def _returned(result: object) -> str | None:
    try:
        return f'{{"returned":{Plain(MAX_ARGUMENT).encode(result)}}}'
    except Exception:
        return None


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
    signature = signature_of(target) if "fixed" in function else inspect.Signature(params)
    names = [param.name for param in params]

    def bind(*args: Any, **keywords: Any) -> Json:
        bound = signature.bind(*args, **keywords).arguments
        return {name: bound[name] for name in names if name in bound}

    return bind


def flush() -> None:
    """A test has ended."""
    runs.flush()
    requests.flush()
    tally.late.clear()


def finish() -> None:
    flush()
    tally.close()


def start(add_packages: bool) -> Json:
    """Makes this process record. Returns its task."""
    with open(TASK, encoding="utf-8") as file:
        task: Json = json.load(file)
    imports.configure(task["setup"])
    variant.enter(0, None)
    world.connect(None)
    scene.start()
    recorder = Recorder(task["functions"])
    runs.programs = task["programs"]
    requests.is_wanted = task["has_services"]
    atexit.register(finish)
    for loaded in list(sys.modules.values()):
        runs.watch(loaded)
    execute = machinery.SourceFileLoader.exec_module

    def exec_module(loader: Any, module: ModuleType) -> None:
        execute(loader, module)
        if str(loader.path).startswith(imports.root):
            recorder.wrap_module(module)
        recorder.patches.watch(module)
        scene.watch(module)
        runs.watch(module)
        requests.watch(module)

    machinery.SourceFileLoader.exec_module = exec_module  # type: ignore[assignment,method-assign]
    if add_packages:
        imports.add_packages()
    else:
        imports.add_root()
    return task
