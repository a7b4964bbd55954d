"""The variants under which a call is repeated: each a clock, a randomness and a time zone.

A result that differs between variants is quarantined.
"""

from __future__ import annotations

import datetime
import gc
import os
import random
import sys
import time

from .shared_memory import SUSPECT, SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The first two are a Tuesday morning in March and a Saturday night in October. The rest scatter
# over seventy years.
MOMENTS = (1_614_676_830.25, 2_140_036_965.75)
FIRST_SCATTERED = 789_000_000
SCATTER = 139_234_567.125
# The first variant in another time zone. The second has that zone too, and all the others UTC.
OTHER_ZONE = 18
ZONE = "WEST3:30SUMMER,M3.2.0,M11.1.0"

real_monotonic = time.monotonic
real_sleep = time.sleep


def variables(index: int) -> dict[str, str]:
    """What an interpreter of this variant must be started with."""
    seed = str(index % OTHER_ZONE + 1)
    return {"PYTHONHASHSEED": seed, "TZ": ZONE if index in (1, OTHER_ZONE) else "UTC"}


class Variant:
    """Its methods replace C functions, which likewise stay unbound as a class's attribute."""

    def __init__(self) -> None:
        self.index = 0
        self.moment = self.skipped = 0.0
        self.entropy = random.Random(0)
        self.random_state: object = None
        self.shared: SharedMemory | None = None

    def suspect(self) -> None:
        if self.shared:
            self.shared.head[SUSPECT] = 1

    def time(self) -> float:
        # Each reading moves it on, so a loop that waits for it ends.
        self.suspect()
        self.moment += (self.index + 1) / 1024
        return self.moment

    def time_ns(self) -> int:
        return int(self.time() * 1e9)

    def monotonic(self) -> float:
        self.suspect()
        return real_monotonic() + self.skipped

    def skip(self, seconds: float) -> None:
        self.moment += seconds
        self.skipped += seconds

    def sleep(self, seconds: float) -> None:
        if 0 <= seconds < 2**33 and _is_alone():
            self.skip(seconds)
        else:
            real_sleep(seconds)

    def urandom(self, size: int) -> bytes:
        self.suspect()
        return self.entropy.randbytes(size)


def _is_alone() -> bool:
    """Whether no thread or child could get anything done during a wait."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        threading = sys.modules.get("threading")
        return not threading or threading.active_count() == 1
    return False


class AtNow:
    """A function of `time` whose omitted argument means the present."""

    def __init__(self, function: Callable[..., Any], place: int, now: Callable[[], Any]) -> None:
        self.function, self.place, self.now = function, place, now

    def __call__(self, *args: Any) -> Any:
        if args[self.place :] in ((), (None,)):
            args = (*args[: self.place], self.now())
        return self.function(*args)


current = Variant()


def enter(index: int, shared: SharedMemory | None) -> None:
    """Makes this interpreter one of the given variant, for good."""
    index %= OTHER_ZONE
    current.index, current.shared = index, shared
    for name in ("time", "time_ns", "monotonic", "sleep"):
        setattr(time, name, getattr(current, name))
    for name in ("gmtime", "localtime", "ctime"):
        setattr(time, name, AtNow(getattr(time, name), 0, current.time))
    time.asctime = AtNow(time.asctime, 0, time.localtime)
    time.strftime = AtNow(time.strftime, 1, time.localtime)
    os.urandom = random._urandom = current.urandom  # type: ignore[attr-defined]
    _freeze_datetime()
    # The order of a set of objects follows from their addresses.
    globals()["_ballast"] = [bytes(size) for size in range(0, 480, 8) for _ in range(index)]
    reset()


def _freeze_datetime() -> None:
    """Changes the C classes in place: a subclass would break `isinstance` and C extensions."""

    def now(cls: Any, tz: Any = None) -> Any:
        return cls.fromtimestamp(current.time(), tz)

    def utcnow(cls: Any) -> Any:
        return now(cls, datetime.timezone.utc).replace(tzinfo=None)

    def today(cls: Any) -> Any:
        return cls.fromtimestamp(current.time())

    attributes = gc.get_referents(datetime.datetime.__dict__)[0]
    attributes.update(now=classmethod(now), utcnow=classmethod(utcnow))
    gc.get_referents(datetime.date.__dict__)[0].update(today=classmethod(today))
    sys._clear_type_cache()


def reset() -> None:
    """Puts the clock and the seeds back. A fork would otherwise seed `random` from the system."""
    index = current.index
    current.moment = MOMENTS[index] if index < 2 else FIRST_SCATTERED + (index - 2) * SCATTER
    current.entropy.seed(1000 + index)
    random.seed(index)
    current.random_state = random.getstate()


def note_randomness() -> None:
    if random.getstate() != current.random_state:
        current.suspect()


def run_async(awaitable: Any) -> Any:
    """Runs it on an event loop that skips the time in which it would only wait."""
    import asyncio
    import selectors

    class Selector(selectors.SelectSelector):
        def select(self, timeout: float | None = None) -> Any:
            if timeout and _is_alone():
                current.skip(timeout)
                timeout = 0
            return super().select(timeout)

    class Loop(asyncio.SelectorEventLoop):
        def time(self) -> float:
            return real_monotonic() + current.skipped

    loop = Loop(Selector())
    try:
        return loop.run_until_complete(awaitable)
    finally:
        loop.close()
