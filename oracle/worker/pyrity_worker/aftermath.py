"""Waits for what a service does after a reply, and moves no clock further than that needs."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from . import effects, world


class Aftermath:
    """Made before a request. `tasks` gives those of the application's loop."""

    def __init__(self, seconds: float, tasks: Callable[[], set[Any]]) -> None:
        self.seconds, self.tasks = seconds, tasks
        self.before = self.others()
        self.replied_at = 0

    def others(self) -> set[Any]:
        """The threads of a pool wait for work, and are idle once a reply is whole."""
        threads = {it for it in threading.enumerate() if not it.name.startswith("AnyIO")}
        return self.tasks() | (threads - {threading.current_thread()})

    def begin(self) -> None:
        self.replied_at = world.record.clock[0]

    def waits(self) -> Iterator[float]:
        """The seconds to sleep. A first one shows whether anything will come of the others."""
        if 0 < self.replied_at < world.record.clock[0] or self.others() - self.before:
            effects.touch("background")
        if self.others():
            skipped = world.record.skipped[0]
            yield 1
            if self.others() - self.before or self.is_due():
                effects.touch("background")
                yield self.seconds - 1
            else:
                world.record.skipped[0] = skipped

    def is_due(self) -> bool:
        end = time.monotonic() + self.seconds - 1
        deadlines = [it / world.SECOND for it in world.record.deadlines if it]
        if self.tasks():
            # A loop that does not show its timers may have any.
            timers = getattr(asyncio.get_running_loop(), "_scheduled", None)
            deadlines += [end] if timers is None else [it.when() for it in timers]
        return any(it <= end for it in deadlines)
