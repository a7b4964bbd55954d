"""The variants under which a call is repeated: each a randomness, a hash seed and a time zone.

A result that differs between variants is quarantined, unless all that differs is a fresh value.
"""

from __future__ import annotations

import os
import random
import time

from .shared_memory import SUSPECT, SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The first variant in another time zone. The second has that zone too, and all the others UTC.
OTHER_ZONE = 18
ZONE = "WEST3:30SUMMER,M3.2.0,M11.1.0"
# The bits of SUSPECT.
RANDOMNESS = 1
STOPWATCH = 2
TIMERS = ("monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns", "clock_gettime")


def variables(index: int) -> dict[str, str]:
    """What an interpreter of this variant must be started with."""
    seed = str(index % OTHER_ZONE + 1)
    return {"PYTHONHASHSEED": seed, "TZ": ZONE if index in (1, OTHER_ZONE) else "UTC"}


class Variant:
    """Its `urandom` replaces a C function, which likewise stays unbound as a class's attribute."""

    def __init__(self) -> None:
        self.index = 0
        self.entropy = random.Random(0)
        self.random_state: object = None
        self.shared: SharedMemory | None = None

    def suspect(self, cause: int) -> None:
        if self.shared:
            self.shared.head[SUSPECT] |= cause

    def urandom(self, size: int) -> bytes:
        self.suspect(RANDOMNESS)
        return self.entropy.randbytes(size)


class Timer:
    """CPython reads the monotonic clock for each lock that it takes, so the shim alone cannot tell
    whether a time was measured. `read` replaces a C function, as `urandom` does."""

    was_read = False

    def __init__(self, real: Callable[..., float]) -> None:
        self.real = real

    def read(self, *clock: int) -> float:
        Timer.was_read = True
        return self.real(*clock)


current = Variant()


def enter(index: int, shared: SharedMemory | None) -> None:
    """Makes this interpreter one of the given variant, for good."""
    index %= OTHER_ZONE
    current.index, current.shared = index, shared
    os.urandom = random._urandom = current.urandom  # type: ignore[attr-defined]
    for name in TIMERS:
        setattr(time, name, Timer(getattr(time, name)).read)
    # The order of a set of objects follows from their addresses.
    globals()["_ballast"] = [bytes(size) for size in range(0, 480, 8) for _ in range(index)]
    reset()


def reset(place: int = 0) -> None:
    """Puts the seeds back, or sets those for the run at a place of an input.

    A fork would otherwise seed `random` from the system.
    """
    current.entropy.seed(1000 + current.index + (place << 16))
    random.seed(current.index + (place << 16))
    current.random_state = random.getstate()


def note_randomness() -> None:
    if random.getstate() != current.random_state:
        current.suspect(RANDOMNESS)
