"""The modes that run instrumented code: to screen inputs, to guide the hunt, and for coverage."""

from __future__ import annotations

import functools
import re
from binascii import crc32
from collections import Counter
from opcode import opmap

from . import imports, instrument, library_trace, trace
from .arguments import Arguments, Unstorable
from .encode import Reach, TooLarge, class_name
from .modes import DROPPED, MAX_GENERATED_OUTCOME, MEMORY_ALLOWANCE, Mode, Stop, limit_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

# An input that people wrote may take this many times the steps of a generated one.
COVERAGE_FACTOR = 20
MAX_OPERAND = 400
MAX_OPERANDS = 128
MAX_REMEMBERED_TRACE = 1024
MAX_REMEMBERED_TRACES = 20_000

# CPython's ways of saying that something would not fit in memory.
SIZE_ERROR = re.compile(
    "index-sized integer|too large to convert to C ssize_t|too many digits|is too long"
    "|(should|must) not exceed|Too many decimal digits|(width|precision|prec) too (big|large)"
    "|limit \\(\\d+( digits)?\\) for integer string"
)
RAISE = opmap["RAISE_VARARGS"]
PLAIN = {str, bytes, int, float}

# These outlast a batch.
_features: set[int] = set()
_traces: set[bytes] = set()
_hits: set[tuple[int, int]] = set()


class Screen(Mode):
    """Drops what runs past the budget."""

    budget = MAX_GENERATED_OUTCOME
    changers: tuple[str, ...] = ()
    factor = 1

    compile = staticmethod(functools.lru_cache(None)(instrument.expression))

    def __init__(self, task: dict[str, Any]) -> None:
        trace.set_budget(task["steps"] * self.factor)
        self.full = len(trace.buffer)

    def records(self, play: Callable[[str], str], lines: list[str]) -> Iterator[str]:
        imports.listeners.append(self.on_import)
        self.on_import(False)
        try:
            for line in lines:
                trace.buffer.seek(0)
                record = play(line)
                length = trace.buffer.tell()
                is_dropped = length == self.full or record == "!\t\x1e"
                yield self.dropped() if is_dropped else self.annotate(record, length)
        finally:
            self.on_import(True)
            imports.listeners.remove(self.on_import)

    def on_import(self, importing: bool) -> None:
        trace.count(not importing)
        limit_memory(None if importing or self.factor > 1 else MEMORY_ALLOWANCE)

    def without_limits(self, work: Callable[[], None]) -> None:
        self.on_import(True)
        imports.listeners.remove(self.on_import)
        work()
        imports.listeners.append(self.on_import)
        self.on_import(False)

    def mark(self) -> int:
        return trace.buffer.tell()

    def export(self, mark: int) -> Any:
        """The marks since then, and the operands that are plain values."""
        sites = trace.operands.values() if trace.operands else ()
        pairs = [[it for it in seen if set(map(type, it)) <= PLAIN] for seen in sites]
        return trace.buffer[mark : trace.buffer.tell()], pairs

    def absorb(self, exported: Any) -> None:
        trace.buffer.write(exported[0])
        if trace.operands is not None:
            trace.operands.clear()
            trace.operands.update(enumerate(exported[1]))

    def dropped(self) -> str:
        return "!\t\x1e"

    def annotate(self, record: str, length: int) -> str:
        return record

    def reach(self, is_given: bool) -> Reach | None:
        return None

    def on_error(self, function: str, error: BaseException) -> None:
        is_size = type(error) in (OverflowError, ValueError) and SIZE_ERROR.search(str(error)[:200])
        if (is_size and not _is_deliberate(error)) or trace.buffer.tell() == self.full:
            raise Stop(DROPPED)

    def past_limit(self) -> Stop | None:
        return Stop(DROPPED)


def _is_deliberate(error: BaseException) -> bool:
    """Whether a `raise` statement raised it: the code's own checks use the same words."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return last is not None and last.tb_frame.f_code.co_code[last.tb_lasti] == RAISE


def _bucket(hits: int) -> int:
    return hits if hits < 4 else min(hits.bit_length() + 1, 10)


class Probe(Screen):
    """Adds the steps, and the features that this process has not reported yet."""

    changers = ("method", "attribute")

    def __init__(self, task: dict[str, Any]) -> None:
        super().__init__(task)
        trace.want_operands(task["mode"] == "operands")
        self.arguments = Arguments(MAX_OPERAND)
        # A fork for each input would have to instrument them anew.
        is_isolated = "shared_state" in task["functions"][0]
        self.follows_libraries = task["follows_libraries"] and not is_isolated

    def records(self, play: Callable[[str], str], lines: list[str]) -> Iterator[str]:
        records = super().records(play, lines)
        is_due = self.follows_libraries and (trace.operands is not None or not _features)
        return library_trace.following(records) if is_due else records

    def on_error(self, function: str, error: BaseException) -> None:
        super().on_error(function, error)
        cls: type = type(error)
        trace.step(_error_mark(function, cls))

    def dropped(self) -> str:
        if trace.operands:
            trace.operands.clear()
        return super().dropped()

    def annotate(self, record: str, length: int) -> str:
        marks = trace.buffer[:length]
        new = _unreported(marks)
        operands = self.take_operands() if trace.operands else "[]"
        return f"{record[:-1]}#[{length >> 2},{new},{operands}]\t\x1e"

    def take_operands(self) -> str:
        """The project's, no statements, and the libraries'."""
        assert trace.operands is not None
        own = [seen for site, seen in trace.operands.items() if type(site) is not bytes]
        of_libraries = [seen for site, seen in trace.operands.items() if type(site) is bytes]
        trace.operands.clear()
        return f"[{self.in_turns(own)}],[],[{self.in_turns(of_libraries[:MAX_OPERANDS])}]"

    def in_turns(self, sites: list[list[tuple[Any, Any]]]) -> str:
        """Each site has its turn, so that one in a loop does not crowd out the others."""
        pairs: dict[str, None] = {}
        encode = self.arguments.encode
        for turn in range(trace.MAX_PER_SITE):
            sites = [seen for seen in sites if len(seen) > turn and len(pairs) < MAX_OPERANDS]
            for left, right in (seen[turn] for seen in sites):
                try:
                    pairs[f"[{encode(left)},{encode(right)}]"] = None
                except (Unstorable, TooLarge, ValueError):  # The last: out of steps.
                    continue
        return ",".join(pairs)


class Path(Probe):
    """Also adds the statements that work something out."""

    def annotate(self, record: str, length: int) -> str:
        marks = trace.buffer[:length]
        new = _unreported(marks)
        statements = sorted(it for it in set(memoryview(marks).cast("I")) if it & instrument.WORKS)
        return f"{record[:-1]}#[{length >> 2},{new},[],{statements}]\t\x1e"


@functools.lru_cache(None)
def _error_mark(function: str, cls: type) -> bytes:
    name = f"{function} {class_name(cls)}".encode(errors="replace")
    return (crc32(name) & instrument.MARK_MASK).to_bytes(4, "little")


def _unreported(marks: bytes) -> list[int]:
    """The new features of the project, and of its libraries."""
    new = [] if marks in _traces else _new_features(marks)
    if trace.reached and trace.operands is None:
        new += library_trace.new_features()
    return new


def _new_features(marks: bytes) -> list[int]:
    if len(marks) <= MAX_REMEMBERED_TRACE and len(_traces) < MAX_REMEMBERED_TRACES:
        _traces.add(marks)
    hits = Counter(memoryview(marks).cast("I")).items()
    if _hits.issuperset(hits):
        return []
    if len(_hits) < MAX_REMEMBERED_TRACES:
        _hits.update(hits)
    new = {(mark << 4 | _bucket(count)) & 0xFFFFFFFF for mark, count in hits} - _features
    _features.update(new)
    return sorted(new)


class Coverage(Screen):
    """Adds the marks that each call passed, without those of its arguments' constructors."""

    budget = Mode.budget
    factor = COVERAGE_FACTOR

    def __init__(self, task: dict[str, Any]) -> None:
        super().__init__(task)
        self.passed: list[list[int]] = []
        self.around_call = self.traced

    def traced(self, call: Callable[[], Any]) -> Any:
        start = trace.buffer.tell()
        try:
            return call()
        finally:
            marks = trace.buffer[start : trace.buffer.tell()]
            self.passed.append(sorted(set(memoryview(marks).cast("I"))))

    def dropped(self) -> str:
        passed, self.passed = self.passed, []
        return f"#{passed}\t\x1e"

    def annotate(self, record: str, length: int) -> str:
        return self.dropped()


MODES: dict[str, type[Mode]] = {
    "screen": Screen,
    "probe": Probe,
    "operands": Probe,
    "path": Path,
    "coverage": Coverage,
}
