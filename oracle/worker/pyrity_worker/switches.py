"""The values that the project's code compares a variable with."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import permutations

from . import imports
from .refusing import last_name

Named = dict[str, list[str]]
WORD = re.compile(r"[\w.-]{1,32}")
OFF, ON = ("", "0", "false", "no", "off"), ("1", "true", "yes", "on")


def flipped(usual: str) -> tuple[str, ...]:
    """The spellings of the other value, if this one may be a flag's."""
    others = ON[:2] if usual.lower() in OFF else OFF[1:3] if usual.lower() in ON else ()
    return tuple(it.capitalize() if usual.istitle() else it for it in others)


def words(variables: Iterable[str]) -> dict[str, list[str]]:
    """A value is followed by name: into what it is assigned to, and into a field of settings."""
    nodes = [node for _, tree in trees() for node in ast.walk(tree)]
    assignments = [it for node in nodes for it in _assignments(node)]
    named = {name: words for node in nodes for name, words in _definitions(node) if words}
    comparisons = [it for node in nodes for it in _comparisons(node, named)]
    found = {}
    for variable in variables:
        parts = variable.lower().split("_")
        names = {"_".join(parts[at:]) for at in range(min(2, len(parts)))}
        for _ in range(2):
            names |= {target for target, sources in assignments if sources & names}
        own = (word for subjects, words in comparisons if subjects & names for word in words)
        found[variable] = list(dict.fromkeys(own))
    return found


def trees() -> Iterator[tuple[str, ast.AST]]:
    """The loaded modules of the project, each with its file."""
    for name in sorted(filter(imports.is_project, sys.modules)):
        path = str(sys.modules[name].__file__)
        with suppress(OSError, SyntaxError), open(path, "rb") as source:
            yield path, ast.parse(source.read())


def _name(node: ast.AST) -> str:
    return last_name(node).lower()


def _names(node: ast.AST) -> set[str]:
    return set(map(_name, ast.walk(node))) - {""}


def _assignments(node: ast.AST) -> Iterator[tuple[str, set[str]]]:
    if isinstance(node, ast.Assign):
        yield from ((_name(target), _names(node.value)) for target in node.targets)
    elif isinstance(node, (ast.AnnAssign, ast.NamedExpr)) and node.value:
        yield _name(node.target), _names(node.value)
    elif isinstance(node, ast.keyword) and node.arg:
        yield node.arg.lower(), _names(node.value)


def _definitions(node: ast.AST) -> Iterator[tuple[str, list[str]]]:
    """A name for a constant, a table or an enum, with its words."""
    if isinstance(node, ast.Assign):
        yield from ((_name(target), _constants(node.value, {})) for target in node.targets)
    elif isinstance(node, ast.AnnAssign) and node.value:
        yield _name(node.target), _constants(node.value, {})
    elif isinstance(node, ast.ClassDef) and any("enum" in _name(it) for it in node.bases):
        members = (words for member in node.body for _, words in _definitions(member))
        yield node.name.lower(), [word for words in members for word in words]


def _comparisons(node: ast.AST, named: Named) -> Iterator[tuple[set[str], list[str]]]:
    """What is compared or looked up, and the constants that it is held against."""
    pairs: list[tuple[ast.AST, ast.AST]] = []
    if isinstance(node, ast.Compare):
        pairs += permutations([node.left, *node.comparators], 2)
    elif isinstance(node, ast.Subscript):
        pairs.append((node.slice, node.value))
    elif isinstance(node, ast.Call) and node.args:
        is_lookup = isinstance(node.func, ast.Attribute) and node.func.attr == "get"
        pairs.append((node.args[0], vars(node.func)["value"] if is_lookup else node.func))
    elif type(node).__name__ == "Match":
        patterns = (part for case in vars(node)["cases"] for part in ast.walk(case.pattern))
        pairs += ((vars(node)["subject"], part) for part in patterns)
    for subject, other in pairs:
        if not isinstance(subject, ast.Constant) and (words := _constants(other, named)):
            yield _names(subject), words


def _constants(node: ast.AST, named: Named) -> list[str]:
    """Of a number also its neighbours, since it may be a bound."""
    if isinstance(node, (ast.Name, ast.Attribute)):
        return named.get(_name(node), [])
    if parts := getattr(node, "elts", None) or getattr(node, "keys", None):
        return [word for part in parts if part for word in _constants(part, named)]
    value = node.value if isinstance(node, ast.Constant) else None
    if type(value) is int:
        return list(map(str, range(max(value - 1, 0), value + 2)))
    return [value] if type(value) is str and WORD.fullmatch(value) else []
