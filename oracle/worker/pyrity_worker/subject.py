"""What every subject does with a batch: enter each input's world, and write its record.

A line is the calls of one input. The layout of its world, if it has one, follows after a tab. A
record is one field for each call, each followed by a tab, and then the record separator. A field of
`!` drops the input, and one that starts with `#` holds what a mode adds.
"""

from __future__ import annotations

import json
import os

from . import changes, effects, failures, scratch, variant, world
from .effects import LostOutput, take_output
from .encode import class_name
from .modes import MAX_OUTCOME, Mode, Stop, failed
from .shared_memory import BODY, BODY_BYTES, BODY_END, RETIRED, SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

# The flags of a call: whether its arguments can change, whether a person gave the input, whether a
# program is to get a real start of the interpreter, and whether its words ask for help.
CAN_CHANGE = 1
IS_GIVEN = 2
STARTS_ANEW = 4
ASKS_FOR_HELP = 8

OUTSIDE = '{"end":"outside"}'
scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


class Subject:
    def __init__(self, task: dict[str, Any], mode: Mode, shared: SharedMemory) -> None:
        self.task, self.mode, self.shared = task, mode, shared
        self.events, self.dirty = world.record.events, world.record.dirty
        # The line in hand, and what is known of the present call besides its end.
        self.line = ""
        self.extras = ""

    def play_all(self, lines: list[str]) -> None:
        """Stops early when the reply is nearly full or this process is no longer fit to go on."""
        self.shared.memory.seek(BODY)
        effects.collect(is_import=True)
        world.start(self.task["world"])
        world.record.store("stopwatch", 0)
        variant.Timer.was_read = False
        if self.task["stderr"]:
            changes.keep_stderr()
        self.play_lines(lines)

    def play_lines(self, lines: list[str]) -> None:
        self.write_records(lines)

    def write_records(self, lines: list[str]) -> bool:
        """Whether more may follow."""
        memory, head = self.shared.memory, self.shared.head
        write, tell = memory.write, memory.tell
        full, goes_on = BODY + BODY_BYTES // 2, True
        for record in self.records(lines):
            write(record.encode())
            head[BODY_END] = end = tell()
            if end > full or head[RETIRED]:
                goes_on = False
                break
        variant.note_randomness()
        if world.record.store("stopwatch", 0) and self.may_have_measured():
            variant.current.suspect(variant.STOPWATCH)
        return goes_on

    def may_have_measured(self) -> bool:
        """Where the code runs in other processes, any reading of the monotonic clock counts."""
        return True

    def in_a_fork(self, write_some: Callable[[], bool]) -> bool:
        """If the fork crashes, so does this process, which is the one that the supervisor knows."""
        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            memory, end = self.shared.memory, self.shared.head[BODY_END]
            if end == memory.tell() or memory[end - 1 : end] != b"\x1e":
                if status < 0:
                    os.kill(os.getpid(), -status)
                os._exit(status)
            memory.seek(end)
            world.forget()
            return status == 0
        try:
            effects.start_process()
            variant.reset()
            effects.discard()
            os._exit(0 if write_some() else 1)
        except Exception:
            import traceback

            self.shared.note("fault", traceback.format_exc())
        finally:
            os._exit(1)

    def records(self, lines: list[str]) -> Iterator[str]:
        return self.mode.records(self.play, lines)

    def play(self, line: str) -> str:
        """The rest of an input's record."""
        try:
            field = self.play_calls(line)
        except Stop as stop:
            field, self.extras = stop.args[0], ""
        except LostOutput as lost:
            self.retire()
            field = self.past_limit(str(lost)).args[0]
        return f"{field}\t\x1e"

    def play_calls(self, line: str) -> str:
        """Gives the field of the last call, and writes those before it."""
        raise NotImplementedError

    def enter_world(self, layout: str, flags: int) -> None:
        try:
            is_fair = self.prepare(layout)
        except Exception as error:
            # A search may make a world that cannot be, or one in which the module does not start.
            if layout and not flags & IS_GIVEN:
                raise self.outside() from None
            cause = (
                error
                if isinstance(error, world.Problem)
                else f"its import raises {class_name(type(error))}"
            )
            raise self.failed(f"its world cannot be laid out: {cause}") from None
        finally:
            if self.events[0] or effects.touches:
                effects.discard()
                take_output()
                effects.touches.clear()
                effects.missed.clear()
                effects.folder[0] = scratch.WORKDIR
        if not is_fair and not flags & IS_GIVEN:
            raise self.outside()

    def prepare(self, layout: str) -> bool:
        """Enters a world, and says whether it is still as the port would find it."""
        world.enter(layout)
        return True

    def write(self, field: str) -> None:
        """Saves a field at once, so that a later crash of its sequence does not take it."""
        memory = self.shared.memory
        memory.write(f"{field}\t".encode())
        self.shared.head[BODY_END] = memory.tell()
        if memory.tell() > BODY + BODY_BYTES - 3 * MAX_OUTCOME:
            raise self.past_limit("its sequence has too much to store")

    def check_world(self, done: dict[str, Any], flags: int) -> None:
        """A made-up path or host that leads out of the world is no input. Any other is a gap."""
        is_made_up = not flags & IS_GIVEN
        has_left = any(effect.endswith("outside its world") for effect in effects.seen)
        text = self.line.replace('"path":"/', "")  # A request's path is no file's.
        if is_made_up and has_left and any(it in text for it in ('"/', "=/", "..")):
            raise self.outside()
        if request := done.get("unanswered"):
            if is_made_up and done["is_other_host"] and request.split("/")[2] in self.line.lower():
                raise self.outside()
            raise self.failed(f"sends {request}, for which no reply is given under [world]")

    def outside(self) -> Stop:
        self.extras = ""
        effects.discard()
        return Stop(OUTSIDE)

    def check_limits(self, function: str, error: BaseException) -> None:
        """Stops the input if the error tells of the sandbox rather than of the function."""
        self.mode.on_error(function, error)
        if isinstance(error, (MemoryError, RecursionError)):
            raise self.past_limit(f"raises {type(error).__name__}")
        if isinstance(error, SystemExit):
            raise self.failed("ends its process: SystemExit")
        if isinstance(error, ImportError) and (why := effects.why_hidden()):
            raise self.failed(why)
        if isinstance(error, ModuleNotFoundError):
            raise self.failed(f"needs the module {error.name!a}, which is not installed")
        if limit := failures.sandbox_limit(error):
            self.retire()
            raise self.failed(f"meets a limit of the sandbox: {limit}")

    def retire(self) -> None:
        effects.leave_if_forked()
        self.shared.head[RETIRED] = 1

    def failed(self, why: str) -> Stop:
        self.extras = ""
        effects.discard()
        return failed(why)

    def past_limit(self, why: str) -> Stop:
        self.extras = ""
        return self.mode.past_limit() or self.failed(why)
