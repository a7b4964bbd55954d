"""A short way through the commonest call: a function that takes values, and only returns one."""

from __future__ import annotations

import os
import sys

from . import effects
from .encode import ATOMS
from .run import MAX_OUTCOME, TRUSTED_STREAK, Runner, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .function import Function

# None is left out, since a call that returns it is suspected of changing a global.
PLAIN = {cls: write for cls, write in ATOMS.items() if cls is not type(None)}


class Quick(Runner):
    """Gives the records of a `Runner`, to which it hands every call that does anything more."""

    # The result or the error of a call that was made before it turned out to need the long way.
    made: tuple[Any, BaseException | None] | None = None

    def records(self, lines: list[str]) -> Iterator[str]:
        function, *others = self.functions
        is_special = function.requires or function.when or function.observe or function.restorers
        if others or is_special or function.kind != "function" or function.missing:
            yield from super().records(lines)
            return
        target, direct, stdout, seen = function.target, function.direct, self.stdout, effects.seen
        for line in lines:
            # The last number of a line says whether its arguments can change.
            if function.streak < TRUSTED_STREAK or '"$' in line or line[-3] != "0":
                yield self.play(line)
                continue
            calls = scan(line, 0)[0]
            args = calls[0][1]
            if len(calls) > 1 or tuple(args) not in direct:
                yield self.play(line)
                continue
            try:
                result = target(*args.values())
            except BaseException as error:
                self.made = (None, error)
            else:
                try:
                    text = PLAIN[type(result)](result) if type(result) in PLAIN else ""
                    sys.stdout.flush()
                    did_more = seen or sys.stdout is not stdout or os.lseek(1, 0, os.SEEK_CUR)
                except Exception:
                    did_more = True
                if not did_more and 0 < len(text) < MAX_OUTCOME // 2:
                    yield f'{{"end":{{"returned":{text}}}}}\t\x1e'
                    continue
                self.made = (result, None)
            yield self.play(line)

    def call_directly(self, function: Function, args: dict[str, Any]) -> Any:
        made, self.made = self.made, None
        if made is None:
            return function.target(*args.values())
        if made[1] is not None:
            raise made[1]
        return made[0]
