"""The subject of services: each input is one life of the application, in a fork of its own.

Making an application takes longer than answering a request. So once that has been seen to need
nothing of the world, inputs with the usual variables are forked from a process that has
made it, and has begun its lifespan if that needs nothing either. The helper makes the requests, and
says what of each reply is compared.
"""

from __future__ import annotations

import functools
import gc
import json
import mmap
import os
import threading
from collections.abc import Callable
from typing import Any

from . import (
    changes,
    effects,
    hosting,
    imports,
    kernel,
    programs,
    refusals,
    start_variables,
    variant,
    warmth,
    world,
)
from .failures import lineage
from .modes import Mode, Timer
from .shared_memory import IMPORTING, SharedMemory
from .subject import IS_GIVEN, Subject, scan

# What forks tell those above them: the lines that are done, how many of a start's two steps need no
# files or threads, how many do not read the clock, and whether there is more to keep ready.
PLAYED, PURE_STEPS, TIMELESS_STEPS, HAS_LEARNED = range(4)
_facts = memoryview(mmap.mmap(-1, 16)).cast("i")


class Requests(Subject):
    def __init__(self, task: dict[str, Any], mode: Mode, shared: SharedMemory) -> None:
        super().__init__(task, mode, shared)
        self.application: Any = None
        self.server: Any = None
        self.next: Any = None
        # What the steps of its start have used of the world.
        self.made_with: list[str] = []
        # The lines that get a start of their own in any case.
        self.whole: set[str] = set()
        self.conditions = programs.Conditions(task, mode)

    def play_lines(self, lines: list[str]) -> None:
        kernel.adopt_orphans()
        world.keeps_caches = True
        _facts[PLAYED], goes_on = 0, True
        # One whole life shows what a start covers. A timing is always of a whole one.
        plain = (line for line in lines if self.is_alike(line, "env"))
        covered = [next(plain, "")] if self.mode.around_call else []
        self.whole = set(lines if isinstance(self.mode, Timer) else covered)
        while goes_on and _facts[PLAYED] < len(lines):
            warmth.recall()
            if warmth.is_behind():
                world.enter("")
                self.shared.head[IMPORTING] = 1
                warmth.apply()
            _facts[HAS_LEARNED] = 0
            if self.is_usual(lines[_facts[PLAYED]]):
                goes_on = self.in_a_fork(functools.partial(self.play_usual_lines, lines))
            else:
                goes_on = self.in_a_fork(functools.partial(self.play_next_line, lines))
        if kernel.has_running_children():
            self.retire()

    def is_alike(self, line: str, *parts: str) -> bool:
        base = self.task["world"]["layout"]
        layout = json.loads(line.partition("\t")[2] or "null") or base
        return all(layout[part] == base[part] for part in parts)

    def is_usual(self, line: str) -> bool:
        parts = ("env",) if _facts[TIMELESS_STEPS] else ("env", "clock")
        return bool(_facts[PURE_STEPS]) and line not in self.whole and self.is_alike(line, *parts)

    def play_usual_lines(self, lines: list[str]) -> bool:
        world.enter("")
        self.make_application()
        hosting.fill_caches(self.application)
        # A lifespan that alone reads the clock is left to each fork, which may then have any clock.
        if _facts[PURE_STEPS] == 2 and _facts[TIMELESS_STEPS] != 1:
            self.begin_serving()
        effects.discard()
        gc.freeze()
        while self.in_a_fork(functools.partial(self.play_next_line, lines)):
            rest = lines[_facts[PLAYED] :][:1]
            if _facts[HAS_LEARNED] or not (rest and self.is_usual(rest[0])):
                return True
        return False

    def play_next_line(self, lines: list[str]) -> bool:
        world.forget()
        _facts[PLAYED] += 1
        skipped = world.record.skipped[0]
        goes_on = self.write_records([lines[_facts[PLAYED] - 1]])
        world.record.skipped[0] = skipped  # Or the waits of many inputs would overflow the clock.
        if needs := warmth.needs():
            warmth.learn(needs)
            _facts[HAS_LEARNED] = 1
        world.record.take_looks()
        world.record.take_events()
        return goes_on

    def make_application(self) -> None:
        self.shared.head[IMPORTING] = 1
        variant.reset()
        effects.has_read_the_clock[0] = False
        self.application = hosting.load(programs.program)
        effects.collect()
        self.made_with = list(effects.touches)
        refusals.watch()
        world.original_variables.clear()  # What it has set is meant to stay.

    def begin_serving(self) -> None:
        self.server = hosting.start(self.application, self.task["background"])
        effects.collect()
        self.made_with += effects.touches
        world.original_variables.clear()

    def start_anew(self) -> None:
        """Also learns which steps need not be taken anew for each input."""
        pure = timeless = 0
        for done, step in enumerate((self.make_application, self.begin_serving)):
            step()
            has_files = any(it.startswith(('{"file', '{"listing')) for it in effects.touches)
            is_alone = threading.active_count() == 1 and not world.record.dirty[0]
            is_at_rest = not self.server or self.server.is_at_rest()
            pure += pure == done and is_alone and is_at_rest and not has_files and not effects.seen
            timeless += not effects.has_read_the_clock[0]
        if world.layout["env"] == self.task["world"]["layout"]["env"]:
            _facts[PURE_STEPS], _facts[TIMELESS_STEPS] = pure, timeless

    def play_calls(self, line: str) -> str:
        (start, *requests), end = scan(line, 0)
        self.line = line
        effects.tells_openings[0] = end + 1 < len(line)
        self.enter_world(line[end + 1 :], start[2])
        around: Callable[[Callable[[], str]], str] = self.mode.around_call or (lambda it: it())
        first = self.task["functions"][requests[0][0]] if requests else {}
        script = {
            **self.task["service"],
            "requests": [request[1] for request in requests],
            "with_start": first.get("name") == programs.program["name"],
        }
        field = around(functools.partial(self.start, script, start[2]))
        skipped = world.record.skipped
        began, ahead = os.times().elapsed, skipped[0]
        for place, (index, args, flags) in enumerate(requests):
            self.write(field)
            at = self.next.get("Ok", {"at": 0})["at"] * (world.SECOND // 1000)
            # As for the port, the monotonic clock keeps a lead until a wait uses that up.
            passed = int((os.times().elapsed - began) * world.SECOND)
            skipped[0] = max(skipped[0], ahead + at - passed)
            world.record.store("turns", place + 1)
            world.record.clock[0] = world.layout["clock"] + at
            variant.reset(place + 1)
            field = around(functools.partial(self.request, index, args, flags))
        return field

    def start(self, script: dict[str, Any], flags: int) -> str:
        try:
            if not self.application:
                self.start_anew()
            elif not self.server:
                self.begin_serving()
        except BaseException as error:
            if self.line.partition("\t")[2] and not flags & IS_GIVEN:
                raise self.outside() from None
            effects.collect()
            why = effects.why_hidden() or f"does not start: {imports.explain(error)}"
            raise self.failed(why) from None
        finally:
            self.shared.head[IMPORTING] = 0
        if world.record.dirty[0] and not script["with_start"]:
            world.ask("c")
        effects.discard()
        used = [json.loads(it) for it in dict.fromkeys(self.made_with)]
        files = [it for it in used if {"file", "listing", "opened"} & {*it}]
        read = [it["variable"] for it in used if "variable" in it]
        settings = start_variables.touches(read, dict(self.task["world"]["layout"]["env"]))
        settings += start_variables.missing(it["file"] for it in files if "file" in it)
        effects.discard()
        effects.touches.clear()
        self.next = world.ask("b" + json.dumps(script))["next"]
        return json.dumps({"end": {"returned": None}, "touches": files + settings})

    def request(self, index: int, args: dict[str, Any], flags: int) -> str:
        if why := self.next.get("Err"):
            raise self.failed(why) if flags & IS_GIVEN else self.outside()
        names = {"query": {}, "headers": {}, "json": None, "form": {}, "after": 0, **args}
        when = self.conditions.that_hold(index, names)
        if when is None:
            raise self.outside()
        world.record.take_events()
        reply = None
        try:
            if self.next["Ok"]["method"] == "SHUTDOWN":
                hosting.shut_down(self.server, self.task["grace"])
            else:
                reply = self.server.send(self.next["Ok"])
        except BaseException as error:
            if not isinstance(error, hosting.TooLong):
                self.check_limits(self.task["functions"][index]["name"], error)
            raise self.past_limit("sends more than 1 MiB, or streams without end") from None
        effects.leave_if_forked()
        effects.take_output()
        end = self.end(index, reply) if reply else {"exited": 0}
        if effects.missed:
            raise self.failed(effects.missed[0])
        done = changes.take(json.dumps)
        self.check_world(done, flags)
        parts = done["world"]
        if reply:
            heard = world.ask("r" + json.dumps(reply.message()))
            self.next = heard["next"]
            parts.update(heard["parts"] if "replied" in end else {})
        outcome = {"end": end, "when": when, "world": parts, "effects": sorted(effects.seen)}
        outcome["touches"] = list(map(json.loads, effects.touches))
        variant.note_randomness()
        effects.discard()
        effects.touches.clear()
        field = json.dumps({key: part for key, part in outcome.items() if part})
        if len(field) > Mode.budget:
            raise self.past_limit(f"its outcome is larger than {Mode.budget >> 20} MiB")
        return field

    def end(self, index: int, reply: hosting.Reply) -> dict[str, Any]:
        is_frameworks, error = refusals.take(reply)
        is_strict = self.task["service"]["strict"]
        if error:
            self.check_limits(self.task["functions"][index]["name"], error)
            if not (is_strict and reply.is_whole):
                return {"raised": lineage(type(error)) or ["BaseException"]}
        if not reply.is_whole:
            raise self.failed("ends without a whole reply")
        return {"rejected" if is_frameworks and not is_strict else "replied": reply.status}
