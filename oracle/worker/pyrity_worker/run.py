"""Makes the calls of a batch and writes their outcomes.

A record is one field for each call, each followed by a tab, and then the record separator. A field
of `!` drops the input, and one that starts with `#` holds what a mode adds.
"""

from __future__ import annotations

import errno
import functools
import json
import sys
from _pickle import loads
from json.encoder import encode_basestring as quote
from time import perf_counter_ns

from . import effects, state, world
from .decode import Decoder, Unbuildable
from .effects import LostOutput, take_output
from .encode import ATOMS, Drained, TooLarge, class_name, opaque
from .function import Function, compile_plainly
from .region import BODY, BODY_BYTES, BODY_END, RETIRED, Region
from .results import Results, settle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAX_OUTCOME = 4 << 20
# After this many calls in a row that gave no None, the globals are no longer noted before each.
TRUSTED_STREAK = 64
SANDBOX_ERRORS = {
    getattr(errno, name)
    for name in [
        "EAGAIN",
        "EDQUOT",
        "EFBIG",
        "EMFILE",
        "ENETUNREACH",
        "ENFILE",
        "ENOMEM",
        "ENOSPC",
        "ENOSYS",
        "EROFS",
    ]
}
EAGER = frozenset({*ATOMS, list, tuple, dict, set, bytes})
OUTSIDE = '{"end":"outside"}'

scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


class Stop(Exception):
    """Ends an input with the given field."""


class Runner:
    budget = MAX_OUTCOME
    watches_globals = True
    # The kinds of call after which the instance is checked for changes.
    changers: tuple[str, ...] = ("method", "attribute")

    def __init__(self, task: dict[str, Any], region: Region) -> None:
        self.region = region
        self.decoder = self.make_decoder()
        self.results = Results(self.budget)
        self.signatures = task["constructors"]
        self.constructors: dict[str, Function] = {}
        self.functions = [self.make_function(signature) for signature in task["functions"]]
        for function, expressions in zip(self.functions, task["expressions"]):
            if expressions and not function.missing:
                function.set_expressions(expressions, self.compile)
        self.globals: state.Globals | None = None
        self.stdout = sys.stdout
        self.instance: Any = None
        self.fingerprint: object = None
        self.extras = ""

    compile = staticmethod(compile_plainly)

    def make_decoder(self) -> Decoder:
        return Decoder(self.construct)

    def make_function(self, signature: dict[str, Any]) -> Function:
        return Function(signature, self.decoder)

    def construct(self, name: str, args: dict[str, Any]) -> Any:
        if name not in self.constructors:
            if f"{name}.__init__" not in self.signatures:
                return self.decoder.find_class(name)(**args)
            self.constructors[name] = self.make_function(self.signatures[f"{name}.__init__"])
        constructor = self.constructors[name]
        if constructor.missing:
            raise Unbuildable(f"the class {name} is not there")
        if constructor.restorers:
            args = constructor.restore(args)
        if tuple(args) in constructor.direct:
            return constructor.target(*args.values())
        return constructor.invoke(None, args)

    def play_all(self, lines: list[str]) -> None:
        """Stops early when the reply is nearly full or this process is no longer fit to go on."""
        memory, head = self.region.memory, self.region.head
        memory.seek(BODY)
        effects.seen.clear()
        write, tell = memory.write, memory.tell
        full = BODY + BODY_BYTES // 2
        for record in self.records(lines):
            write(record.encode())
            head[BODY_END] = end = tell()
            if end > full or head[RETIRED]:
                break
        world.note_randomness()

    def records(self, lines: list[str]) -> Iterator[str]:
        return map(self.play, lines)

    def play(self, line: str) -> str:
        """The rest of an input's record."""
        calls = scan(line, 0)[0]
        is_tagged = '"$' in line
        self.instance = None
        try:
            index, args, can_change = calls[0]
            field = self.call(self.functions[index], args, is_tagged, can_change)
            if len(calls) > 1 and self.has_instance(self.functions[index]):
                self.fingerprint = self.changers and self.state()
                for index, args, can_change in calls[1:]:
                    self.write(field)
                    field = self.call(self.functions[index], args, is_tagged, can_change)
        except Stop as stop:
            field, self.extras = stop.args[0], ""
        except LostOutput as lost:
            self.retire()
            field = self.past_limit(str(lost)).args[0]
        return f"{field}\t\x1e"

    def has_instance(self, entry: Function) -> bool:
        return isinstance(entry.owner, type) and isinstance(self.instance, entry.owner)

    def write(self, field: str) -> None:
        """Saves a field at once, so that a later crash of its sequence does not take it."""
        memory = self.region.memory
        memory.write(f"{field}\t".encode())
        self.region.head[BODY_END] = memory.tell()
        if memory.tell() > BODY + BODY_BYTES - 3 * MAX_OUTCOME:
            raise self.past_limit("its sequence has too much to store")

    def state(self) -> object:
        try:
            return state.fingerprint(self.instance, {})
        except Exception:
            return object()

    def call(
        self, function: Function, args: dict[str, Any], is_tagged: bool, can_change: int
    ) -> str:
        if function.missing:
            raise self.unavailable(function)
        stored = args
        if function.restorers:
            args, can_change = function.restore(self.build(stored)), True
        elif is_tagged:
            args = self.build(stored)
        if function.requires or function.when:
            self.admit(function, args)
        images = state.images(args) if can_change else None
        if function.streak < TRUSTED_STREAK:
            self.watch_globals()
        function.streak += 1
        try:
            result = self.invoke(function, args)
        except BaseException as error:
            self.finish_call()
            end = self.failure(function, error)
        else:
            self.finish_call()
            if result is None:
                function.streak = 0
                if self.watch_globals():
                    self.extras += self.take_effects(effects.GLOBAL)
            atom = ATOMS.get(type(result))
            try:
                if atom and not function.observe:
                    end = f'{{"returned":{atom(result)}}}'
                else:
                    end = self.success(function, args, result)
            except TooLarge as error:
                raise self.past_limit(f"its result is {error}") from None
        if images:
            self.compare_arguments(images, args, stored)
        if function.kind in self.changers:
            self.compare_instance()
        if self.extras:
            end, self.extras = end + self.extras, ""
        if len(end) > self.budget:
            raise self.past_limit(f"its outcome is larger than {self.budget >> 20} MiB")
        return f'{{"end":{end}}}'

    def invoke(self, function: Function, args: dict[str, Any]) -> Any:
        if tuple(args) in function.direct:
            result = self.call_directly(function, args)
        else:
            result = function.invoke(self.instance, args)
        if type(result) in EAGER:
            return result
        if not function.needs_instance and function.owner is not None:
            self.instance = result
            if self.has_instance(function):
                return result
        return settle(result)

    def call_directly(self, function: Function, args: dict[str, Any]) -> Any:
        return function.target(*args.values())

    def finish_call(self) -> None:
        if printed := take_output():
            self.extras += f',"stdout":{quote(printed)}'
        sys.stdout = self.stdout
        if effects.seen:
            effects.leave_if_forked()
            self.extras += self.take_effects()

    def take_effects(self, *more: str) -> str:
        if ',"effects":' in self.extras:
            return ""
        found = sorted(effects.seen.union(more))
        effects.seen.clear()
        return f',"effects":{json.dumps(found)}' if found else ""

    def discard_side_effects(self) -> None:
        """What constructors, properties and expressions do is not the call's doing."""
        if effects.seen:
            effects.leave_if_forked()
            effects.seen.clear()
        self.results.ran_code = False
        take_output()

    def watch_globals(self) -> bool:
        if not self.watches_globals:
            return False
        self.globals = self.globals or state.Globals()
        return self.globals.changed()

    def build(self, args: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.decoder.fields(args)
        except Unbuildable as error:
            raise self.failed(str(error)) from None
        except BaseException as error:
            self.check_limits(error)
            raise Stop(OUTSIDE) from None
        finally:
            self.discard_side_effects()

    def admit(self, function: Function, args: dict[str, Any]) -> None:
        def holds(code: Any) -> bool:
            try:
                return bool(eval(code, function.scope(self.instance, args)))
            except BaseException:
                return False

        is_inside = not function.requires or holds(function.requires)
        true = [source for source, code in function.when if is_inside and holds(code)]
        self.discard_side_effects()
        if not is_inside:
            raise Stop(OUTSIDE)
        if true:
            self.extras += f',"when":{json.dumps(true)}'

    def look_at(self, argument: Any) -> str:
        results = self.results
        results.objects += 1  # So that no iterator inside it is used up.
        try:
            return results.encode(argument)
        except TooLarge as error:
            raise self.past_limit(f"one of its arguments is {error}") from None
        except Exception as error:
            self.check_limits(error)
            return opaque(type(argument).__name__)
        finally:
            results.objects -= 1
            if results.ran_code:
                self.discard_side_effects()

    def compare_arguments(
        self, images: dict[str, bytes | None], args: dict[str, Any], stored: dict[str, Any]
    ) -> None:
        """Only an argument whose image differs is worth building again, to see how it differs."""
        changed = []
        for name, image in images.items():
            if image is None or image != state.image(args[name]):
                original = loads(image) if image and stored is args else self.build(stored)[name]
                if (text := self.look_at(args[name])) != self.look_at(original):
                    changed.append(f"{quote(name)}:{text}")
        if changed:
            self.extras += f',"after":{{{",".join(changed)}}}'

    def compare_instance(self) -> None:
        before, self.fingerprint = self.fingerprint, self.state()
        if before != self.fingerprint:
            self.extras += ',"changed":true'

    def success(self, function: Function, args: dict[str, Any], result: Any) -> str:
        try:
            if function.observe:
                return self.observe(function, args, result)
            if function.kind == "constructor":
                return '{"returned":null}'
            return f'{{"returned":{self.results.encode(result)}}}'
        except (TooLarge, Stop):
            raise
        except BaseException as error:  # From an iterator inside the result.
            return self.failure(function, error)
        finally:
            if self.results.ran_code:
                self.discard_side_effects()

    def observe(self, function: Function, args: dict[str, Any], result: Any) -> str:
        self.results.ran_code = True
        scope = function.scope(self.instance, args)
        scope["result"] = result.items if isinstance(result, Drained) else result
        try:
            observed = settle(eval(function.observe, scope))
        except BaseException as error:
            self.check_limits(error)
            raise self.failed(f"`observe` raises {class_name(type(error))}") from None
        self.extras += f',"observed":{self.results.encode(observed)}'
        try:
            raw = "null" if function.kind == "constructor" else self.results.encode(result)
        except TooLarge:
            raw = opaque(type(result).__name__)
        return f'{{"returned":{raw}}}'

    def failure(self, function: Function, error: BaseException) -> str:
        self.check_limits(error)
        cls: type = type(error)
        return _raised(cls)

    def check_limits(self, error: BaseException) -> None:
        """Stops the input if the error tells of the sandbox rather than of the function."""
        if isinstance(error, (MemoryError, RecursionError)):
            raise self.past_limit(f"raises {type(error).__name__}")
        if isinstance(error, SystemExit):
            raise self.failed("ends its process: SystemExit")
        if isinstance(error, ModuleNotFoundError):
            raise self.failed(f"needs the module {error.name!a}, which is not installed")
        if isinstance(error, OSError) and error.errno in SANDBOX_ERRORS:
            self.retire()
            raise self.failed(f"meets a limit of the sandbox: {errno.errorcode[error.errno or 0]}")
        if type(error) is RuntimeError and error.args == ("can't start new thread",):
            self.retire()
            raise self.failed("meets a limit of the sandbox: too many threads")

    def retire(self) -> None:
        effects.leave_if_forked()
        self.region.head[RETIRED] = 1

    def failed(self, why: str) -> Stop:
        self.extras = ""
        return Stop(f'{{"end":{{"failed":{json.dumps(why)}}}}}')

    def past_limit(self, why: str) -> Stop:
        return self.failed(why)

    def unavailable(self, function: Function) -> Stop:
        return self.failed(str(function.missing))


def lineage(cls: type) -> list[str]:
    return [class_name(base) for base in cls.__mro__ if base not in (BaseException, object)]


@functools.lru_cache(None)
def _raised(cls: type) -> str:
    return f'{{"raised":{json.dumps(lineage(cls) or ["BaseException"])}}}'


class Timer(Runner):
    """Adds the nanoseconds of each call."""

    watches_globals = False
    changers = ()

    def play(self, line: str) -> str:
        self.times: list[int] = []
        return f"{super().play(line)[:-1]}#{self.times}\t\x1e"

    def invoke(self, function: Function, args: dict[str, Any]) -> Any:
        start = perf_counter_ns()
        try:
            return super().invoke(function, args)
        finally:
            self.times.append(perf_counter_ns() - start)
