"""A short way through the commonest call: a function that takes values, and only returns one."""

from __future__ import annotations

import os
import sys

from . import changes, effects, stand_ins, startup, world
from .calls import Calls
from .encode import ATOMS
from .modes import MAX_OUTCOME
from .subject import CAN_CHANGE, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .function import Function


class QuickCalls(Calls):
    """Gives the records of `Calls` in the plain mode, and hands over every call that does more."""

    # The result or the error of a call that was made before it turned out to need the long way.
    early: tuple[Any, BaseException | None] | None = None

    def records(self, lines: list[str]) -> Iterator[str]:
        function, *others = self.functions
        is_special = function.requires or function.when or function.observe or function.restorers
        is_special = is_special or function.import_variables or changes.import_files
        is_special = is_special or self.is_isolated or startup.may_repeat()
        if others or is_special or function.kind != "function" or function.missing:
            yield from super().records(lines)
            return
        target, direct, stdout = function.target, function.direct, self.stdout
        events, seen, unseen = self.events, effects.seen, effects.unseen
        is_ready = False
        for line in lines:
            calls: Any = (
                scan(line, 0)[0] if is_ready and '"$' not in line and "\t" not in line else ()
            )
            if len(calls) != 1 or calls[0][2] & CAN_CHANGE or tuple(calls[0][1]) not in direct:
                yield self.play(line)
                is_ready = world.is_ready() and not stand_ins.made
                continue
            try:
                result = target(*calls[0][1].values())
            except BaseException as error:
                self.early = (None, error)
            else:
                try:
                    text = ATOMS[type(result)](result) if type(result) in ATOMS else ""
                    sys.stdout.flush()
                    has_printed = sys.stdout is not stdout or os.lseek(1, 0, os.SEEK_CUR)
                    did_more = has_printed or events[0] or seen or unseen
                except Exception:
                    did_more = True
                if not did_more and 0 < len(text) < MAX_OUTCOME // 2:
                    yield f'{{"end":{{"returned":{text}}}}}\t\x1e'
                    continue
                self.early = (result, None)
            yield self.play(line)
            is_ready = world.is_ready()

    def enter_world(self, layout: str, flags: int) -> None:
        if self.early is None:
            super().enter_world(layout, flags)

    def call_directly(self, function: Function, args: dict[str, Any]) -> Any:
        early, self.early = self.early, None
        if early is None:
            return function.target(*args.values())
        if early[1] is not None:
            raise early[1]
        return early[0]
