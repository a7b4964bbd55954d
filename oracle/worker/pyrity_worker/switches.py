"""The values that the project's code compares a variable with."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from . import imports

WORD = re.compile(r"[\w.-]{1,32}")
OFF, ON = ("", "0", "false", "no", "off"), ("1", "true", "yes", "on")


def flipped(usual: str) -> tuple[str, ...]:
    """The spellings of the other value, if this one may be a flag's."""
    others = ON[:2] if usual.lower() in OFF else OFF[1:3] if usual.lower() in ON else ()
    return tuple(it.capitalize() if usual.istitle() else it for it in others)


def words(variables: Iterable[str]) -> dict[str, list[str]]:
    """A value is followed by name: into what it is assigned to, and into a field of settings."""
    nodes = [node for tree in _trees() for node in ast.walk(tree)]
    assignments = [it for node in nodes for it in _assignments(node)]
    comparisons = [it for node in nodes for it in _comparisons(node)]
    found = {}
    for variable in variables:
        parts = variable.lower().split("_")
        names = {"_".join(parts[at:]) for at in range(min(2, len(parts)))}
        for _ in range(2):
            names |= {target for target, sources in assignments if sources & names}
        own = (word for subjects, words in comparisons if subjects & names for word in words)
        found[variable] = list(dict.fromkeys(own))
    return found


def _trees() -> Iterator[ast.AST]:
    for name in sorted(filter(imports.is_project, sys.modules)):
        with suppress(OSError, SyntaxError), open(str(sys.modules[name].__file__), "rb") as source:
            yield ast.parse(source.read())


def _name(node: ast.AST) -> str:
    """That of a variable, an attribute or a key."""
    node = node.slice if isinstance(node, ast.Subscript) else node
    name = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "value", None)
    return name.lower() if isinstance(name, str) else ""


def _names(node: ast.AST) -> set[str]:
    return set(map(_name, ast.walk(node))) - {""}


def _assignments(node: ast.AST) -> Iterator[tuple[str, set[str]]]:
    if isinstance(node, ast.Assign):
        yield from ((_name(target), _names(node.value)) for target in node.targets)
    elif isinstance(node, (ast.AnnAssign, ast.NamedExpr)) and node.value:
        yield _name(node.target), _names(node.value)
    elif isinstance(node, ast.keyword) and node.arg:
        yield node.arg.lower(), _names(node.value)


def _comparisons(node: ast.AST) -> Iterator[tuple[set[str], list[str]]]:
    """What is compared, and the constants that it is compared with."""
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        subjects = [side for side in sides if not list(_constants(side))]
        yield set().union(*map(_names, subjects)), [it for side in sides for it in _constants(side)]
    elif type(node).__name__ == "Match":
        match = vars(node)
        patterns = (part for case in match["cases"] for part in ast.walk(case.pattern))
        yield _names(match["subject"]), [it for part in patterns for it in _constants(part)]


def _constants(node: ast.AST) -> Iterator[str]:
    """Of a number also its neighbours, since it may be a bound."""
    for part in getattr(node, "elts", [node]):
        value = part.value if isinstance(part, ast.Constant) else None
        if type(value) is int:
            yield from map(str, range(max(value - 1, 0), value + 2))
        elif type(value) is str and WORD.fullmatch(value):
            yield value
