"""Reads the file in which the system-call listener records what it sees."""

from __future__ import annotations

import mmap
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# None is ever dropped, which would close its descriptor a second time.
_mappings: list[mmap.mmap] = []


class Record:
    """pyrity gives the layout, so that it is written down only once."""

    def __init__(self, layout: dict[str, Any]) -> None:
        self.layout = layout
        self.ring: int = layout["ring"]
        try:
            with open(layout["path"], "r+b") as file:
                # The mapping keeps a descriptor of its own, which the legacy could write to.
                os.close(spare := os.dup(file.fileno()))
                self.memory = mmap.mmap(file.fileno(), 0)
                os.close(spare)
        except (OSError, ValueError):
            self.memory = mmap.mmap(-1, 2 * self.ring)
        self.words = memoryview(self.memory)[: self.ring].cast("I")
        self.is_listening = bool(self.words[layout["listening"]])
        # Its one item is not zero if there is an event to take.
        self.events = self.words[layout["events"] :][:1]
        self.dirty = self.words[layout["dirty"] :][:1]
        longs = memoryview(self.memory)[: self.ring].cast("Q")
        self.clock = longs[layout["clock"] :][:1]
        # How far the monotonic clock is ahead of the real one.
        self.skipped = longs[layout["skipped"] :][:1]
        # When, on that clock, the waits of other threads end. Zero stands for none.
        self.deadlines = longs[slice(*layout["deadlines"])]
        _mappings.append(self.memory)
        # Without a listener, every call has the event that says so.
        self.standing = 0 if self.is_listening else layout["unwatched"]
        self.events[0] |= self.standing

    def store(self, word: str, value: int) -> int:
        """Gives what the word held."""
        before, self.words[self.layout[word]] = self.words[self.layout[word]], value
        return int(before)

    def helper(self) -> int:
        return int(self.words[self.layout["helper"]])

    def has_helper(self) -> bool:
        return bool(self.helper()) and os.path.exists(f"/proc/{self.helper()}")

    def note(self) -> None:
        """Says that something has happened which takes no system call."""
        self.events[0] |= self.layout["noted"]

    def take_events(self) -> int:
        events, self.events[0] = self.events[0], self.standing
        return events

    def take_looks(self) -> list[str]:
        """Each is a letter for its kind, and then an absolute path."""
        taken, written = self.words[self.layout["taken"]], self.words[self.layout["written"]]
        if taken == written:
            return []
        self.words[self.layout["taken"]] = written
        size = len(self.memory) - self.ring
        start, end = self.ring + taken % size, self.ring + written % size
        if start < end:
            data = self.memory[start:end]
        else:
            data = self.memory[start:] + self.memory[self.ring : end]
        # The legacy can write to this memory too, so an entry may be empty.
        return [look for look in os.fsdecode(data).split("\0")[:-1] if look]
