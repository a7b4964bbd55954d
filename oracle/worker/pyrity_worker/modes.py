"""What a batch does besides making its calls. A subject makes them, and asks its mode."""

from __future__ import annotations

import json
import os
import resource
from time import perf_counter_ns

from .encode import Reach
from .function import compile_plainly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

MAX_OUTCOME = 4 << 20
MAX_GENERATED_OUTCOME = 20_000
MEMORY_ALLOWANCE = 96 << 20
DROPPED = "!"
# How far an iterator is followed past its first items, in items and in lines of Python. Time would
# be the simpler bound, but the outcome must not depend on the machine.
GIVEN_REACH = Reach(1_000_000, 4_000_000)
GENERATED_REACH = Reach(5000, 25_000)


class Stop(Exception):
    """Ends an input with the given field."""


def failed(why: str) -> Stop:
    return Stop(f'{{"end":{{"failed":{json.dumps(why)}}}}}')


def limit_memory(allowance: int | None) -> None:
    """With little room, a monstrous allocation fails at once instead of being filled."""
    soft = hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if allowance:
        with open("/proc/self/statm", "rb") as file:
            soft = int(file.read().split()[5]) * os.sysconf("SC_PAGE_SIZE") + allowance
    is_within = hard == resource.RLIM_INFINITY or soft <= hard
    resource.setrlimit(resource.RLIMIT_DATA, (soft if is_within else hard, hard))


class Mode:
    """The plain mode, in which outcomes are captured."""

    budget = MAX_OUTCOME
    # The kinds of call after which the instance is checked for changes.
    changers: tuple[str, ...] = ("method", "attribute")
    # If set, it makes each call: it gets a function without arguments, and gives its result.
    around_call: Callable[[Callable[[], Any]], Any] | None = None

    compile = staticmethod(compile_plainly)

    def __init__(self, task: dict[str, Any]) -> None:
        pass

    def records(self, play: Callable[[str], str], lines: list[str]) -> Iterator[str]:
        """The record of each line. `play` makes an input's calls."""
        return map(play, lines)

    def reach(self, is_given: bool) -> Reach | None:
        return GIVEN_REACH if is_given else GENERATED_REACH

    def on_error(self, function: str, error: BaseException) -> None:
        """Sees each error of the legacy before it becomes an outcome, and may raise `Stop`."""

    def past_limit(self) -> Stop | None:
        """What becomes of an input that is too large, if not a failure."""
        return None

    def without_limits(self, work: Callable[[], None]) -> None:
        work()

    # A call that is made in a fork is marked there, exported there, and absorbed here.

    def mark(self) -> int:
        return 0

    def export(self, mark: int) -> Any:
        return None

    def absorb(self, exported: Any) -> None:
        pass


class Skim(Mode):
    """For generated inputs whose outcomes only count if the instrumented code gives them too."""

    budget = MAX_GENERATED_OUTCOME

    def __init__(self, task: dict[str, Any]) -> None:
        limit_memory(MEMORY_ALLOWANCE)

    def reach(self, is_given: bool) -> Reach | None:
        return None

    def past_limit(self) -> Stop | None:
        return Stop(DROPPED)


class Port(Mode):
    """For an extension, whose private state is its own business."""

    changers = ()

    def __init__(self, task: dict[str, Any]) -> None:
        self.is_long = task["mode"] == "long_port"

    def reach(self, is_given: bool) -> Reach | None:
        return GIVEN_REACH if self.is_long else None


class Timer(Mode):
    """Adds the nanoseconds of each call."""

    changers = ()

    def __init__(self, task: dict[str, Any]) -> None:
        self.times: list[int] = []
        self.around_call = self.timed

    def records(self, play: Callable[[str], str], lines: list[str]) -> Iterator[str]:
        for line in lines:
            self.times.clear()
            yield f"{play(line)[:-1]}#{self.times}\t\x1e"

    def reach(self, is_given: bool) -> Reach | None:
        return None

    def timed(self, call: Callable[[], Any]) -> Any:
        start = perf_counter_ns()
        try:
            return call()
        finally:
            self.times.append(perf_counter_ns() - start)


MODES: dict[str, type[Mode]] = {
    "capture": Mode,
    "skim": Skim,
    "time": Timer,
    "port": Port,
    "long_port": Port,
}
