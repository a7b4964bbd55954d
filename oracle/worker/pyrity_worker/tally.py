"""Counts the calls that a recording leaves out, and tells which of them go a new way."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from . import imports

# Past a function's limits each test still adds this many calls, or the last ones would give none.
PER_TEST = 4


class Tally:
    def __init__(self, emit: Callable[[str], None]) -> None:
        self.emit = emit
        self.unstorable: Counter[tuple[str, str]] = Counter()
        self.told: Counter[tuple[str, str]] = Counter()
        # By function, the calls of this test that came past its limits.
        self.late: Counter[str] = Counter()
        self.thinned: set[str] = set()
        # From one line of the project to the next, in the calls that were followed.
        self.steps: set[tuple[str, int, int]] = set()

    def note_unstorable(self, key: tuple[str, str]) -> None:
        """Told each time that it has doubled, since a line for each would crowd out the calls."""
        self.unstorable[key] += 1
        if self.unstorable[key] >= 2 * self.told[key]:
            self.tell(key)

    def tell(self, key: tuple[str, str]) -> None:
        if untold := self.unstorable[key] - self.told[key]:
            self.told[key] += untold
            self.emit(json.dumps({"unstorable": [*key, untold]}))

    def admits_late(self, name: str) -> bool:
        self.late[name] += 1
        if self.late[name] > PER_TEST:
            self.thinned.add(name)
        return self.late[name] <= PER_TEST

    def follow(self, make: Callable[[], Any], keep: Callable[[], None]) -> Any:
        """Makes a call that was left out, and has it kept after all if it takes a new step."""
        known, tracer = len(self.steps), sys.gettrace()
        sys.settrace(tracer or self.enter)
        try:
            return make()
        finally:
            sys.settrace(tracer)
            if len(self.steps) > known:
                keep()

    def enter(self, frame: FrameType, _event: str, _arg: object) -> Any:
        path, line = frame.f_code.co_filename, frame.f_lineno

        def on_line(frame: FrameType, _event: str, _arg: object) -> Any:
            nonlocal line
            self.steps.add((path, line, line := frame.f_lineno))
            return on_line

        return on_line if path.startswith(imports.root) else None

    def close(self) -> None:
        for key in list(self.unstorable):
            self.tell(key)
        if self.thinned:
            first, *others = sorted(self.thinned)
            names = f"{first} and {len(others)} more" if others else first
            note = f"too many calls of {names}: later tests give their first {PER_TEST}"
            note += ", and those of a function that go a new way"
            self.emit(json.dumps({"note": note}))
