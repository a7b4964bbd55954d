"""The subject of functions and methods: makes the calls of a batch, and writes their outcomes.

Each call of a line is the index of its function, its arguments, its flags, and perhaps what it
follows up.
"""

from __future__ import annotations

import functools
import itertools
import json
import sys
from _pickle import loads
from json.encoder import encode_basestring as quote

from . import adapters, changes, effects, failures, stand_ins, startup, state, variant, world
from .decode import Decoder, Same, Unbuildable
from .effects import take_output
from .encode import ATOMS, Drained, IteratorFailed, TooLarge, class_name, opaque
from .function import Function, compile_plainly
from .modes import Mode, Stop
from .observed import ObservedResults, ObserveFailed
from .results import Results, settle
from .shared_memory import SharedMemory
from .subject import CAN_CHANGE, IS_GIVEN, OUTSIDE, Subject, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

EAGER = frozenset({*ATOMS, list, tuple, dict, set, bytes})
DICT_VIEWS = ("dict_keys", "dict_values", "dict_items")

# The variables that a function rests on, although they were read at import.
import_variables: Callable[[dict[str, Any]], list[str]] | None = None


class Calls(Subject):
    def __init__(self, task: dict[str, Any], mode: Mode, shared: SharedMemory) -> None:
        super().__init__(task, mode, shared)
        self.results = (ObservedResults if adapters.by_name() else Results)(mode.budget)
        self.signatures = task["constructors"]
        self.find_functions()
        adapters.check()
        self.checks_types = adapters.any_requires()
        # Whether each input gets a process of its own, as it changes the module's globals.
        self.is_isolated = "shared_state" in task["functions"][0]
        self.stdout = sys.stdout
        # What the present call is made on, and what the sequence's first call made.
        self.receiver: Any = None
        self.instance: Any = None
        self.fingerprint: object = None
        # The result and the arguments of the last call.
        self.made: tuple[Any, dict[str, Any]] = (None, {})

    def find_functions(self) -> None:
        self.decoder = self.make_decoder()
        self.constructors: dict[str, Function] = {}
        self.functions = [self.make_function(signature) for signature in self.task["functions"]]
        for function, expressions in zip(self.functions, self.task["expressions"]):
            if expressions and not function.missing:
                function.set_expressions(expressions, self.mode.compile)
            if import_variables:
                function.import_variables = import_variables(function.signature)

    def make_decoder(self) -> Decoder:
        return Decoder(self.construct)

    def make_function(self, signature: dict[str, Any]) -> Function:
        return Function(signature, self.decoder)

    def construct(self, name: str, args: dict[str, Any]) -> Any:
        if name not in self.constructors:
            if f"{name}.__init__" not in self.signatures:
                return self.decoder.find_class(name)(**args)
            self.constructors[name] = self.make_constructor(f"{name}.__init__")
        constructor = self.constructors[name]
        if constructor.missing:
            raise Unbuildable(f"the class {name} is not there")
        if constructor.restorers:
            args = constructor.restore(args)
        if not self.is_inside(constructor, args):
            raise ValueError("it is outside the domain of its class")
        if tuple(args) in constructor.direct:
            return constructor.target(*args.values())
        return constructor.invoke(None, args)

    def make_constructor(self, name: str) -> Function:
        """For an argument, which is held to the `requires` of its constructor too."""
        constructor = self.make_function(self.signatures[name])
        if (requires := self.task["domains"].get(name)) and not constructor.missing:
            given = {"requires": requires, "observe": None, "when": (), "message": False}
            constructor.set_expressions(given, compile_plainly)
        return constructor

    def play_lines(self, lines: list[str]) -> None:
        self.discard_side_effects()
        if not self.is_isolated and not startup.may_repeat():
            self.write_records(lines)
            return
        for needs_a_fork, group in itertools.groupby(lines, self.needs_a_fork):
            alike = list(group)
            if not (
                all(map(self.play_in_a_fork, alike)) if needs_a_fork else self.write_records(alike)
            ):
                break

    def may_have_measured(self) -> bool:
        return variant.Timer.was_read

    def needs_a_fork(self, line: str) -> bool:
        text = line.partition("\t")[2]
        return self.is_isolated or startup.must_repeat(
            json.loads(text) if text else self.task["world"]["layout"]
        )

    def play_in_a_fork(self, line: str) -> bool:
        return self.in_a_fork(lambda: self.write_records([line]))

    def play_calls(self, line: str) -> str:
        calls, end = scan(line, 0)
        is_tagged = '"$' in line
        self.instance = self.receiver = None
        index, args, flags = calls[0]
        self.line = line
        self.enter_world(line[end + 1 :], flags)
        field = self.call(self.functions[index], args, is_tagged, flags)
        if len(calls) > 1:
            return self.play_later(self.functions[index], field, calls[1:], is_tagged)
        return field

    def prepare(self, layout: str) -> bool:
        if stand_ins.made:
            stand_ins.reset()
        world.enter(layout)
        if not (startup.may_repeat() and startup.must_repeat(world.layout)):
            return True
        is_fair = startup.repeat()
        self.find_functions()
        return is_fair

    def play_later(self, entry: Function, field: str, calls: list[Any], is_tagged: bool) -> str:
        """Makes the calls after the first. Gives the last field, and writes those before it."""
        if entry.is_instance(self.made[0]):
            self.instance = self.made[0]
            self.fingerprint = self.mode.changers and self.state()
        made = [self.made]
        for index, args, flags, *follows in calls:
            function = self.functions[index]
            self.receiver = self.instance
            if follows:
                result, arguments = made[follows[0]]
                self.receiver = arguments.get(follows[1]) if follows[1] else result
            elif function.needs_instance and self.instance is None:
                break
            self.write(field)
            world.step_clock()
            self.made = (None, {})
            if follows and not self.can_follow_up(function):
                field = self.no_follow_up()
            else:
                field = self.call(function, args, is_tagged, flags)
            made.append(self.made)
        return field

    def can_follow_up(self, function: Function) -> bool:
        """The sequence's own instance needs no follow-up, since the sequence itself shows it."""
        return self.receiver is not self.instance and function.is_instance(self.receiver)

    def no_follow_up(self) -> str:
        if self.mode.around_call:
            self.mode.around_call(tuple)  # It counts the calls.
        return OUTSIDE

    def state(self) -> object:
        try:
            return state.fingerprint(self.instance, {})
        except Exception:
            return object()

    def call(self, function: Function, args: dict[str, Any], is_tagged: bool, flags: int) -> str:
        if function.missing:
            raise self.failed(function.missing)
        stored = args
        if function.restorers:
            args, flags = function.restore(self.build(stored)), flags | CAN_CHANGE
        elif is_tagged:
            args = self.build(stored)
        if function.requires or function.when or self.checks_types:
            self.admit(function, args)
        images = state.images(args) if flags & CAN_CHANGE else None
        around = self.mode.around_call
        self.made = (None, args)
        try:
            if around:
                result = around(functools.partial(self.invoke, function, args, flags))
            else:
                result = self.invoke(function, args, flags)
        except BaseException as error:
            self.finish_call(function, error, flags)
            end = self.failure(function, error)
        else:
            self.finish_call(function, result, flags)
            if self.checks_types and function.kind == "constructor" and not adapters.admit(result):
                self.extras = ""
                raise Stop(OUTSIDE)
            self.made = (result, args)
            atom = ATOMS.get(type(result))
            try:
                if atom and not function.observe:
                    end = f'{{"returned":{atom(result)}}}'
                else:
                    end = self.success(function, args, result)
            except TooLarge as error:
                raise self.past_limit(f"its result is {error}") from None
        changed = self.compare_arguments(images, args, stored) if images else False
        if function.kind in self.mode.changers and self.receiver is self.instance:
            before, self.fingerprint = self.fingerprint, self.state()
            changed |= before != self.fingerprint
        if changed:
            self.extras += ',"changed":true'
        if self.extras:
            end, self.extras = end + self.extras, ""
        if len(end) > self.mode.budget:
            raise self.past_limit(f"its outcome is larger than {self.mode.budget >> 20} MiB")
        return f'{{"end":{end}}}'

    def invoke(self, function: Function, args: dict[str, Any], flags: int) -> Any:
        if tuple(args) in function.direct:
            result = self.call_directly(function, args)
        else:
            result = function.invoke(self.receiver, args)
        if type(result) in EAGER or (not function.needs_instance and function.is_instance(result)):
            return result
        return settle(result, self.mode.reach(bool(flags & IS_GIVEN)))

    def call_directly(self, function: Function, args: dict[str, Any]) -> Any:
        return function.target(*args.values())

    def finish_call(self, function: Function, result: object, flags: int) -> None:
        if printed := take_output():
            self.extras += f',"stdout":{printed}'
        sys.stdout = self.stdout
        is_astir = self.events[0] or self.dirty[0] or stand_ins.made or changes.import_files
        if not (
            is_astir
            or effects.seen
            or effects.unseen
            or effects.touches
            or function.import_variables
        ):
            return
        effects.leave_if_forked()
        changes.flush()
        try:
            done = changes.take(self.look_at_quietly)
        except stand_ins.Overwritten:
            raise self.outside() from None
        self.check_world(done, flags)
        for name in function.import_variables:
            effects.touch({"variable": name})
        parts = {"world": done["world"], "effects": sorted(effects.seen)}
        if result is None or type(result) is bool:
            parts["unseen"] = sorted(effects.unseen)
        self.extras += "".join(f',"{key}":{json.dumps(it)}' for key, it in parts.items() if it)
        if effects.touches:
            self.extras += f',"touches":[{",".join(effects.touches)}]'
            effects.touches.clear()
        self.discard_side_effects()

    def look_at_quietly(self, value: Any) -> str:
        try:
            return self.results.encode(value)
        except Exception:
            return opaque(type(value).__name__)

    def discard_side_effects(self) -> None:
        """What constructors, properties and expressions do is not the call's doing."""
        if (
            self.events[0]
            or effects.seen
            or effects.unseen
            or effects.variables
            or effects.programs
            or effects.connections.made
        ):
            effects.leave_if_forked()
            effects.discard()
        self.results.ran_code = False
        take_output()
        if effects.missed:
            why = effects.missed[0]
            effects.missed.clear()
            raise self.failed(why)

    def build(self, args: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.with_shared(self.decoder.fields(args))
        except Unbuildable as error:
            raise self.failed(str(error)) from None
        except BaseException as error:
            self.check_limits("", error)
            raise Stop(OUTSIDE) from None
        finally:
            self.discard_side_effects()

    def with_shared(self, args: dict[str, Any]) -> dict[str, Any]:
        for name, value in args.items():
            if type(value) is Same:
                args[name] = self.receiver if value == "self" else args.get(value)
                if args[name] is None or type(args[name]) is Same:
                    raise Stop(OUTSIDE)
        return args

    def admit(self, function: Function, args: dict[str, Any]) -> None:
        is_inside = self.is_inside(function, args)
        when = function.when if is_inside else []
        true = [source for source, code in when if self.holds(code, function, args)]
        self.discard_side_effects()
        if not is_inside:
            raise Stop(OUTSIDE)
        if true:
            self.extras += f',"when":{json.dumps(true)}'

    def is_inside(self, function: Function, args: dict[str, Any]) -> bool:
        if self.checks_types and not all(map(adapters.admit, args.values())):
            return False
        return not function.requires or self.holds(function.requires, function, args)

    def holds(self, code: Any, function: Function, args: dict[str, Any]) -> bool:
        try:
            return bool(eval(code, function.scope(self.receiver, args)))
        except BaseException:
            return False

    def look_at(self, value: Any) -> str:
        results = self.results
        results.objects += 1  # So that no iterator inside it is used up.
        try:
            return results.encode(value)
        except TooLarge as error:
            raise self.past_limit(f"one of its arguments is {error}") from None
        except Exception as error:
            self.check_limits("", error)
            return opaque(type(value).__name__)
        finally:
            results.objects -= 1
            if results.ran_code:
                self.discard_side_effects()

    def compare_arguments(
        self, images: dict[str, bytes | None], args: dict[str, Any], stored: dict[str, Any]
    ) -> bool:
        """Notes the arguments that look different now, and says whether an object has changed.

        Only an argument whose image differs is worth building again, to see how it differs.
        """
        changed, has_changed_an_object = [], False
        for name, image in images.items():
            if image is None or image != state.image(args[name]):
                has_changed_an_object |= bool(image) and state.is_project_object(args[name])
                original = loads(image) if image and stored is args else self.build(stored)[name]
                if (text := self.look_at(args[name])) != self.look_at(original):
                    changed.append(f"{quote(name)}:{text}")
        if changed:
            self.extras += f',"after":{{{",".join(changed)}}}'
        return has_changed_an_object

    def success(self, function: Function, args: dict[str, Any], result: Any) -> str:
        try:
            if function.observe:
                return self.observe(function, args, result)
            if function.kind == "constructor":
                return '{"returned":null}'
            if function.has_chosen_order and type(result).__name__ in DICT_VIEWS:
                result = list(result)
            return f'{{"returned":{self.results.encode(result)}}}'
        except (TooLarge, Stop):
            raise
        except ObserveFailed as error:
            raise self.failed(str(error)) from None
        except IteratorFailed as failure:  # One inside the result, so its items are not the call's.
            return self.failure(function, failure.error)
        except BaseException as error:
            self.check_limits(function.name, error)
            why = f"its result cannot be stored: reading it raises {class_name(type(error))}"
            raise self.failed(why) from None
        finally:
            if self.results.ran_code:
                self.discard_side_effects()

    def observe(self, function: Function, args: dict[str, Any], result: Any) -> str:
        self.results.ran_code = True
        scope = function.scope(self.receiver, args)
        scope["result"] = result.items if isinstance(result, Drained) else result
        try:
            observed = settle(eval(function.observe, scope), None)
        except BaseException as error:
            cause = error.error if isinstance(error, IteratorFailed) else error
            self.check_limits(function.name, cause)
            raise self.failed(f"`observe` raises {class_name(type(cause))}") from None
        self.extras += f',"observed":{self.results.encode(observed)}'
        try:
            raw = "null" if function.kind == "constructor" else self.results.encode(result)
        except TooLarge:
            raw = opaque(type(result).__name__)
        return f'{{"returned":{raw}}}'

    def failure(self, function: Function, error: BaseException) -> str:
        yielded = None
        if isinstance(error, IteratorFailed):
            yielded, error = error.items, error.error
        end = self.error_end(function, error)
        details = {"yielded": "" if yielded is None else self.look_at(yielded)}
        named = {"fields": failures.attributes(error), "constants": failures.constants(error)}
        for key, values in named.items():
            pairs = ",".join(f"{quote(name)}:{self.look_at(it)}" for name, it in values.items())
            details[key] = pairs and f"{{{pairs}}}"
        if function.keeps_message:
            details["message"] = json.dumps(failures.message(error))
        if content := ",".join(f'"{key}":{text}' for key, text in details.items() if text):
            self.extras += f',"failure":{{{content}}}'
        return end

    def error_end(self, function: Function, error: BaseException) -> str:
        self.check_limits(function.name, error)
        if failures.is_about_the_call(error):
            raise self.failed("does not take its arguments as pyrity passes them")
        cls: type = type(error)
        return failures.raised(cls)
