"""Counts the calls that a recording leaves out."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable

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

    def close(self) -> None:
        for key in list(self.unstorable):
            self.tell(key)
        if self.thinned:
            first, *others = sorted(self.thinned)
            names = f"{first} and {len(others)} more" if others else first
            note = f"too many calls of {names}: later tests give only their first {PER_TEST}"
            self.emit(json.dumps({"note": note}))
