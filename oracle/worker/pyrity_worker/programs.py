"""The subject of programs: each run is a fork that has the libraries, and runs the rest anew.

Each call of a line is the index of its subcommand, its words, its flags and the file of its stdin.
"""

from __future__ import annotations

import atexit
import functools
import gc
import io
import json
import marshal
import math
import os
import re
import sys
from contextlib import suppress

from . import changes, effects, imports, kernel, launch, scratch, variant, warmth, world
from .function import BadExpression
from .modes import Mode, Stop
from .shared_memory import IMPORTING, MAX_STDOUT, SharedMemory
from .subject import ASKS_FOR_HELP, IS_GIVEN, STARTS_ANEW, Subject, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

STARTED = '{"end":{"returned":null}}'
USAGE = re.compile(rb"\s*usage:\s+(?:\S*python\S*\s+(?:-m\s+)?)?(\S+)", re.IGNORECASE)

# The program that this process is for, with its name.
program: dict[str, Any] = {}


def load(given: dict[str, Any]) -> None:
    """Makes this process the one that runs of a program are forked from."""
    program.update(given)
    launch.add_script_folder(program)
    imports.enter_program(program["libraries"])
    # The worker's own stream has no buffer, and a program's has one unless it is a terminal.
    stdout = io.TextIOWrapper(os.fdopen(1, "wb", closefd=False), "utf-8", "surrogateescape", "\n")
    vars(sys).update(stdout=stdout, __stdout__=stdout)
    warmth.start(program)


class Conditions:
    """For each function of a task its `requires`, under no name, and then each `when`."""

    def __init__(self, task: dict[str, Any], mode: Mode) -> None:
        self.compiled: list[list[tuple[str | None, Any]]] = []
        for given in (it or {} for it in task["expressions"]):
            named = [(None, given.get("requires")), *((it, it) for it in given.get("when", ()))]
            try:
                self.compiled.append(
                    [(name, mode.compile(f"({it}\n)")) for name, it in named if it]
                )
            except (SyntaxError, ValueError) as error:
                why = f"a condition on {program['name']} is not a Python expression: {error}"
                raise BadExpression(why) from None

    def that_hold(self, index: int, names: dict[str, Any]) -> list[str] | None:
        """None if `requires` does not."""
        true = []
        for name, code in self.compiled[index]:
            holds = False
            with suppress(Exception):
                holds = eval(code, {**names, "re": re, "math": math})
            if name is None and not holds:
                return None
            true += [name] if name and holds else []
        return true


class Runs(Subject):
    def __init__(self, task: dict[str, Any], mode: Mode, shared: SharedMemory) -> None:
        super().__init__(task, mode, shared)
        self.report = scratch.anonymous_file()
        self.conditions = Conditions(task, mode)
        self.names = {os.fsencode(name) for name in (*task["usage_names"], "__main__.py")}

    def play_lines(self, lines: list[str]) -> None:
        kernel.adopt_orphans()
        changes.keep_stderr()
        warmth.recall()
        try:
            self.write_records(lines)
        finally:
            os.close(self.report)

    def prepare(self, layout: str) -> bool:
        if warmth.is_behind():
            # In the base world, since a library may remember what it finds as it is imported.
            world.enter("")
            self.mode.without_limits(warmth.apply)
        world.enter(layout)
        return True

    def play_calls(self, line: str) -> str:
        (start, *runs), end = scan(line, 0)
        self.line = line
        self.enter_world(line[end + 1 :], start[2])
        around: Callable[[Callable[[], str]], str] = self.mode.around_call or (lambda run: run())
        field = around(lambda: STARTED)
        for place, run in enumerate(runs):
            self.write(field)
            if place:
                world.step_clock()
            field = around(functools.partial(self.run, place, *run))
        return field

    def run(self, place: int, index: int, words: list[str], flags: int, stdin: str | None) -> str:
        outcome: dict[str, Any] = {"when": self.conditions.that_hold(index, {"words": list(words)})}
        if outcome["when"] is None:
            raise self.outside()
        for descriptor in (1, 2, self.report):
            os.ftruncate(descriptor, 0)
            os.lseek(descriptor, 0, os.SEEK_SET)
        effects.discard()
        source = self.open_stdin(stdin, flags)
        is_anew = bool(flags & STARTS_ANEW) and variant.current.index == 0
        if not (child := os.fork()):
            try:
                os.dup2(source, 0)
                os.close(source)
                if is_anew:
                    os.set_inheritable(self.report, True)
                    line = launch.command_line(program, words, place, self.report)
                    os.execv(line[0], line)
                self.run_in_this_fork(index, words, place)
            finally:
                os._exit(127)
        os.close(source)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self.shared.head[IMPORTING] = 0
        report = self.take_report(is_anew)
        if kernel.has_running_children():
            effects.seen.add("leaves a process running")
            self.retire()
        if "stop" in report:
            effects.discard()
            raise Stop(report["stop"])
        if effects.missed:
            raise self.failed(effects.missed[0])
        if status < 0:
            raise self.failed(f"is ended by signal {-status}")
        if os.fstat(1).st_size > MAX_STDOUT:
            raise self.past_limit("prints more than 1 MiB")
        outcome["end"] = end = self.end(status, report, flags)
        done = changes.take(json.dumps)
        self.check_world(done, flags)
        stdout = effects.take_output()
        if "exited" not in end:  # The words of a traceback or of a parser are not compared.
            stdout = ""
            done["world"].pop("stderr", None)
        outcome.update(world=done["world"], effects=sorted(effects.seen))
        outcome["touches"] = list(map(json.loads, effects.touches))
        effects.touches.clear()
        field = json.dumps({key: part for key, part in outcome.items() if part})
        if len(field) + len(stdout) > Mode.budget:
            raise self.past_limit(f"its outcome is larger than {Mode.budget >> 20} MiB")
        return f'{field[:-1]},"stdout":{stdout}}}' if stdout else field

    def open_stdin(self, name: str | None, flags: int) -> int:
        usual = world.STDIN if world.layout["has_stdin"] else os.devnull
        try:
            # A pipe that an earlier run has left there would never open.
            return os.open(name or usual, os.O_RDONLY | os.O_NONBLOCK)
        except OSError:
            if flags & IS_GIVEN:
                raise self.failed(f"has no file {name!r} to read as its stdin") from None
            raise self.outside() from None
        finally:
            effects.collect(is_import=not name)

    def run_in_this_fork(self, index: int, words: list[str], place: int) -> None:
        effects.start_process()
        variant.reset(place)
        world.record.take_events()  # The fork is not the program's doing.
        world.renew_stdin()
        process, mark = os.getpid(), self.mode.mark()
        status, error = launch.run(program, words)
        report = launch.ending(error)
        try:
            if not isinstance(error, SystemExit):
                self.check_limits(self.task["functions"][index]["name"], error)
        except Stop as stop:
            report["stop"] = stop.args[0]
        del error
        report["needs"] = warmth.needs()
        status = _finalise() or status
        if os.getpid() == process:
            variant.note_randomness()
            report.update(effects=effects.export(), trace=self.mode.export(mark))
            with suppress(OSError):
                os.pwrite(self.report, marshal.dumps(report), 0)
        os._exit(status)

    def take_report(self, is_anew: bool) -> dict[str, Any]:
        """A run that has left by `os._exit` or `exec` has made none."""
        report: dict[str, Any] = {}
        with suppress(EOFError, ValueError, TypeError):
            report = marshal.loads(os.pread(self.report, os.fstat(self.report).st_size, 0))
        if is_anew:
            # What an interpreter does as it starts cannot be told from what the program does. The
            # capture in a fork, which every input gets too, sees that.
            world.record.take_looks()
            world.record.take_events()
        effects.collect()
        if "effects" in report:
            effects.absorb(report["effects"])
            self.mode.absorb(report["trace"])
            warmth.learn(report["needs"])
            world.record.take_looks()
            world.record.take_events()
        return report

    def end(self, status: int, report: dict[str, Any], flags: int) -> Any:
        if "raised" in report:
            return {"raised": report["raised"]}
        shown = (USAGE.match(os.pread(descriptor, 400, 0)) for descriptor in (1, 2))
        shows_usage = any(it and os.path.basename(it[1]) in self.names for it in shown)
        if status == 0 and (shows_usage or flags & ASKS_FOR_HELP):
            return "helped"
        if status and (shows_usage or report.get("refused")):
            return "refused"
        return {"exited": status}


def _finalise() -> int:
    """Does what the interpreter does as it ends, and gives the status that it then insists on."""
    if threading := sys.modules.get("threading"):
        with suppress(BaseException):
            threading._shutdown()
    atexit._run_exitfuncs()
    for file in changes.open_files() if world.record.dirty[0] else ():
        with suppress(OSError, ValueError):
            file.flush()
    # What only the program's own modules still hold is finalised, such as a temporary file.
    for name in ["__main__", *filter(imports.is_programs, list(sys.modules))]:
        sys.modules.pop(name, None)
    gc.collect()
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        try:
            if stream and not stream.closed:
                stream.flush()
        except Exception:
            return 120
    return 0
