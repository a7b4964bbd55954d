"""Where a service's sources limit requests: by a rate that a library takes, or by a refusal."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from . import imports, switches

Json = dict[str, Any]
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
RATE = re.compile(
    r"\s*(\d{1,9})\s*(?:/|per)\s*(\d{0,6})\s*(s|m|h|d|(?:sec|second|min|minute|hour|day)s?)\s*"
)
REFUSALS = {"TOO_MANY_REQUESTS", "HTTP_429_TOO_MANY_REQUESTS", "TooManyRequests", "Throttled"}
STATEMENTS = (ast.Raise, ast.Return, ast.Expr, ast.Assign)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def assign(routes: list[Json]) -> list[Json]:
    """Gives each route the limits of its handler, and returns all others."""
    trees = {path.removeprefix(imports.root): tree for path, tree in switches.trees()}
    classes = (it for tree in trees.values() for it in ast.walk(tree) if _is_an_error(it))
    names = REFUSALS | {vars(it)["name"] for it in classes if _refuses(it, REFUSALS)}
    shared = []
    for path, tree in trees.items():
        for line, rate, starts in _limits(tree, names, ()):
            limit = {"path": path, "line": line, "rate": rate}
            owners = [it for it in routes if it["defined_at"] in [(path, at) for at in starts]]
            for route in owners:
                route.setdefault("limits", []).append(limit)
            shared += [] if owners else [limit]
    return shared


def _limits(
    node: ast.AST, names: set[str], starts: tuple[int, ...]
) -> Iterator[tuple[int, Json | None, tuple[int, ...]]]:
    """The line and the rate of each, with the first lines of the functions around it."""
    if isinstance(node, FUNCTIONS):
        starts += (min(it.lineno for it in (node, *node.decorator_list)),)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        for found in filter(None, map(RATE.fullmatch, re.split("[;,|]", node.value))):
            seconds = int(found[2] or 1) * SECONDS[found[3][0]]
            yield node.lineno, {"count": int(found[1]), "seconds": seconds}, starts
    elif isinstance(node, STATEMENTS) and starts and _refuses(node, names):
        yield node.lineno, None, starts
    if not _is_an_error(node):
        for child in ast.iter_child_nodes(node):
            yield from _limits(child, names, starts)


def _is_an_error(node: ast.AST) -> bool:
    """Such a class refuses only where it is raised."""
    bases = map(ast.unparse, node.bases) if isinstance(node, ast.ClassDef) else ()
    return any(base.endswith(("Error", "Exception")) for base in bases)


def _refuses(node: ast.AST, names: set[str]) -> bool:
    """A status that is compared, listed or looked up is another server's, or only described."""
    items = getattr(node, "elts", None)
    if isinstance(node, ast.Compare) or (items and all(map(_is_a_status, items))):
        return False
    if isinstance(node, ast.Constant):
        return node.value == 429
    parts = node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node)
    name = getattr(node, "id", None) or getattr(node, "attr", None)
    return name in names or any(_refuses(part, names) for part in parts)


def _is_a_status(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) or type(getattr(node, "value", None)) is int
