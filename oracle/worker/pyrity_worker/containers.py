"""Containers that are stored as plainer ones, and that a parameter's hint brings back."""

from __future__ import annotations

import re
from collections import Counter, OrderedDict, defaultdict, deque

from .signatures import annotations_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# By their names in lower case, as `typing` has them too: what each is stored as, and its class.
KINDS: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "bytearray": (bytes, bytearray),
    "frozenset": (set, frozenset),
    "deque": (list, deque),
    "counter": (dict, Counter),
    "ordereddict": (dict, OrderedDict),
}
FACTORIES = {cls.__name__: cls for cls in (bool, int, float, str, list, set, dict, deque, Counter)}
# On the text of a hint, which spares evaluating it: its class, and that of a mapping's values.
HINT = (
    r"(?:[\w.]*Optional\[|None \| |<class ')?(?:\w+\.)*(\w+)"
    r"(?:\[(?:[^][,]|\[.*?\])*, *([\w.]+))?"
)


def restorers(function: object) -> dict[str, Callable[[Any], Any]]:
    """For each parameter that is hinted as such a container, what makes one of its argument."""
    hints = annotations_of(function)
    found = {name: _restorer(str(hint)) for name, hint in hints.items() if name != "return"}
    return {name: restore for name, restore in found.items() if restore}


def _restorer(hint: str) -> Callable[[Any], Any] | None:
    text = hint.lower()
    match = any(kind in text for kind in (*KINDS, "defaultdict")) and re.match(HINT, hint)
    if not match:
        return None
    kind, values = match[1].lower(), (match[2] or "").rpartition(".")[2]
    if kind == "defaultdict":
        factory = FACTORIES.get(values) or FACTORIES.get(values.lower())
        return lambda value: defaultdict(factory, value) if type(value) is dict else value
    if kind not in KINDS:
        return None
    plain, rich = KINDS[kind]
    return lambda value: rich(value) if type(value) is plain else value
