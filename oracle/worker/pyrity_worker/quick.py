"""A short way through the commonest call: a function that takes values, and returns or refuses."""

from __future__ import annotations

import os
import re
import sys
from marshal import dumps

from . import changes, effects, failures, stand_ins, startup, world
from .calls import Calls
from .encode import ATOMS
from .subject import CAN_CHANGE, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from .function import Function

# Nothing but their class is compared, and none tells of the sandbox or of how pyrity called.
PLAIN_ERRORS = frozenset({ValueError, KeyError, IndexError, ZeroDivisionError})

# Whether a line has a value that takes more than a built-in class to build.
has_a_rich_tag = re.compile(r'"\$(?!(?:int|float|bytes|tuple|set|dict)")').search


class QuickCalls(Calls):
    """Gives the records of `Calls`, and hands over every call that does more."""

    # Of a call that was made before it turned out to need the long way: its arguments as it has
    # left them, and its result or its error.
    early: tuple[dict[str, Any], Any, BaseException | None] | None = None

    def records(self, lines: list[str]) -> Iterator[str]:
        function, *others = self.functions
        is_special = function.requires or function.when or function.observe or function.restorers
        is_special = is_special or function.import_variables or changes.import_files
        is_special = is_special or self.is_isolated or startup.may_repeat() or self.checks_types
        is_special = is_special or self.mode.around_call or function.keeps_message
        if others or is_special or function.kind != "function" or function.missing:
            return super().records(lines)
        return self.mode.records(self.player(function), lines)

    def player(self, function: Function) -> Callable[[str], str]:
        """What stands in for `play`. It is a closure, since attributes are slow to look up."""
        target, direct, stdout = function.target, function.direct, self.stdout
        events, seen, unseen = self.events, effects.seen, effects.unseen
        find_atom, tell, longest = ATOMS.get, os.lseek, self.mode.budget // 2
        is_ready = False

        def play(line: str) -> str:
            nonlocal is_ready
            is_tagged = '"$' in line
            is_plain = is_ready and "\t" not in line and not (is_tagged and has_a_rich_tag(line))
            calls: Any = scan(line, 0)[0] if is_plain else ()
            if len(calls) == 1 and tuple(args := calls[0][1]) in direct:
                try:
                    args = self.decoder.fields(args) if is_tagged else args
                except (TypeError, ValueError):
                    return self.play(line)
                image = calls[0][2] & CAN_CHANGE and dumps(args, 2)
                result = error = None
                try:
                    result = target(*args.values())
                except BaseException as raised:
                    error = raised
                try:
                    atom = error is None and find_atom(type(result))
                    end = f'{{"returned":{atom(result)}}}' if atom else self.end(result, error)
                    sys.stdout.flush()
                    did_more = sys.stdout is not stdout or tell(1, 0, 1) or events[0]
                    has_changed = image and image != dumps(args, 2)
                    if 0 < len(end) < longest and not (did_more or seen or unseen or has_changed):
                        return f'{{"end":{end}}}\t\x1e'
                except Exception:
                    pass
                self.early = (args, result, error)
            record = self.play(line)
            is_ready = world.is_ready() and not stand_ins.made
            return record

        return play

    def end(self, result: Any, error: BaseException | None) -> str:
        """Of a plain error or of plain data, and else empty."""
        cls: type = type(error)
        if error is not None and cls in PLAIN_ERRORS:
            self.mode.on_error(self.functions[0].name, error)
            return failures.raised(cls)
        if type(result) in (list, tuple, dict, set, bytes):
            dumps(result)  # It refuses any object that has code of its own.
            text = self.results.encode(result)
            return "" if self.results.ran_code else f'{{"returned":{text}}}'
        return ""

    def build(self, args: dict[str, Any]) -> dict[str, Any]:
        """What a call that was made early has done must not be discarded."""
        return self.decoder.fields(args) if self.early else super().build(args)

    def enter_world(self, layout: str, flags: int) -> None:
        if self.early is None:
            super().enter_world(layout, flags)

    def call_directly(self, function: Function, args: dict[str, Any]) -> Any:
        early, self.early = self.early, None
        if early is None:
            return function.target(*args.values())
        args.update(early[0])
        if early[2] is not None:
            raise early[2]
        return early[1]
