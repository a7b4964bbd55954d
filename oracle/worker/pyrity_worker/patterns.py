"""Regular expressions in the JSON form of patterns, by way of Python's own parser."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# It has no public name, and has had two private ones.
_parser: Any = getattr(re, "_parser", None) or re.sre_parse  # type: ignore[attr-defined]

CATEGORIES = {"DIGIT": "d", "SPACE": "s", "WORD": "w"}
NEWLINE = [ord("\n")] * 2
MAX_DEPTH = 30


def parse(source: str | bytes, flags: int) -> Any:
    """None for what is no regular expression."""
    try:
        return _sequence(_parser.parse(source, flags), 0)
    except (re.error, OverflowError, RecursionError):
        return None


def _sequence(nodes: Any, depth: int) -> Any:
    items: list[Any] = []
    for operation, argument in nodes if depth < MAX_DEPTH else ():
        item = _node(str(operation), argument, depth + 1)
        if items and isinstance(item, dict) and "text" in item and "text" in items[-1]:
            items[-1] = {"text": items[-1]["text"] + item["text"]}
        elif item:
            items.append(item)
    return items[0] if len(items) == 1 else {"sequence": items}


def _node(operation: str, argument: Any, depth: int) -> Any:
    if operation == "LITERAL":
        return None if 0xD800 <= argument <= 0xDFFF else {"text": chr(argument)}
    if operation in ("ANY", "NOT_LITERAL"):
        excluded = NEWLINE if operation == "ANY" else [argument] * 2
        return {"set": {"negated": True, "ranges": [excluded]}}
    if operation == "IN":
        return {"set": _set(argument)}
    if operation == "BRANCH":
        return {"either": [_sequence(option, depth) for option in argument[1]]}
    if operation == "GROUPREF_EXISTS":
        return {"either": [_sequence(option or (), depth) for option in argument[1:]]}
    if operation in ("SUBPATTERN", "ATOMIC_GROUP"):
        return _sequence(argument[-1] if operation == "SUBPATTERN" else argument, depth)
    if operation.endswith("_REPEAT"):
        least, most, item = argument
        most = None if most is _parser.MAXREPEAT else most
        return {"repeat": {"min": least, "max": most, "item": _sequence(item, depth)}}
    return "end" if operation == "AT" and str(argument) == "AT_END" else None


def _set(members: Any) -> dict[str, Any]:
    found: dict[str, Any] = {"negated": False, "ranges": [], "classes": ""}
    for operation, argument in members:
        kind = str(operation)
        if kind == "NEGATE":
            found["negated"] = True
        elif kind == "CATEGORY":
            letter = CATEGORIES[str(argument).rpartition("_")[2]]
            found["classes"] += letter.upper() if "_NOT_" in str(argument) else letter
        else:
            found["ranges"].append(argument if kind == "RANGE" else [argument] * 2)
    return found
