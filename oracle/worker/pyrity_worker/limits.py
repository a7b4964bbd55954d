"""Where a service's sources limit requests: by a rate that a library takes, or by a refusal."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from . import imports, switches
from .refusing import FUNCTIONS, last_name, names_of_refusals, refuses, speaks_of_another

Json = dict[str, Any]
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "mo": 30 * 86_400, "y": 365 * 86_400}
RATE = re.compile(
    r"\s*([1-9]\d{0,8})\s*(?:/|per)\s*([1-9]\d{0,5})?\s*"
    r"(s|m|h|d|(?:sec|second|min|minute|hr|hour|day|month|year)s?)\s*"
)
# Under any other name, a text such as `29/day` may be a price.
OF_A_LIMIT = re.compile("limit|throttl|quota|rate")
LIMITERS = re.compile(r"(limiter\.(shared_)?limit|ratelimit|RateLimiter)$")
NUMBERS = (ast.Constant, ast.BinOp)
STATEMENTS = (ast.Raise, ast.Return, ast.Expr, ast.Assign, ast.AnnAssign)


class Place(NamedTuple):
    node: ast.AST
    # The first lines of the functions around it.
    starts: tuple[int, ...] = ()
    # What it is assigned to, given to or kept under.
    names: tuple[str, ...] = ()
    # The functions and classes around it.
    within: tuple[str, ...] = ()


def assign(routes: list[Json], variables: Mapping[str, str]) -> list[Json]:
    """Gives each route the limits of its handler, and returns all others."""
    trees = {path.removeprefix(imports.root): tree for path, tree in switches.trees()}
    refusals = names_of_refusals(trees.values())
    places = [(path, it) for path, tree in trees.items() for it in _places(tree, refusals)]
    refusing = [it for _, it in places if _is_a_refusal(it, refusals)]
    own_limiters = {name for it in refusing for name in it.within if OF_A_LIMIT.search(name)}
    shared = []
    for path, place in places:
        kinds: list[Json | str] = ["refusal"] * _is_a_refusal(place, refusals)
        kinds += ["unknown"] * _has_an_unknown_rate(place.node, own_limiters)
        if refusing or any(map(OF_A_LIMIT.search, place.names)):
            kinds += _rates(_text(place, variables))
        for kind in kinds:
            limit = {"path": path, "line": vars(place.node)["lineno"], "kind": kind}
            handlers = [(path, line) for line in place.starts]
            owners = [it for it in routes if it["defined_at"] in handlers]
            for route in owners:
                route.setdefault("limits", []).append(limit)
            shared += [] if owners else [limit]
    return shared


def _places(tree: ast.AST, refusals: set[str]) -> Iterator[Place]:
    stack = [Place(tree)]
    while stack:
        node, starts, names, within = place = stack.pop()
        yield place
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, FUNCTIONS):
            starts += (min(it.lineno for it in (node, *node.decorator_list)),)
        elif isinstance(node, ast.If) and speaks_of_another(node.test, refusals):
            children = list(node.orelse)
        names += tuple(it.lower() for it in _labels(node) if it)
        within += (node.name.lower(),) if isinstance(node, (ast.ClassDef, *FUNCTIONS)) else ()
        stack += (Place(child, starts, names, within) for child in reversed(children))


def _labels(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Call):
        return [last_name(it) for it in (node.func, *node.args[:1])]
    if isinstance(node, ast.keyword):
        return [node.arg or ""]
    keys = getattr(node, "targets", None) or getattr(node, "keys", None)
    return [last_name(it) for it in keys or [getattr(node, "target", None)]]


def _is_a_refusal(place: Place, refusals: set[str]) -> bool:
    node = place.node
    return bool(place.starts) and isinstance(node, STATEMENTS) and refuses(node, refusals)


def _has_an_unknown_rate(node: ast.AST, own_limiters: set[str]) -> bool:
    """A limiter that is given no plain text, or a REST framework throttle with its own rule."""
    if isinstance(node, ast.ClassDef):
        methods = {getattr(it, "name", "") for it in node.body}
        return bool(methods & {"allow_request", "parse_rate"})
    if not isinstance(node, ast.Call):
        return False
    given = [*node.args, *(it.value for it in node.keywords)]
    if any(_rates(getattr(it, "value", None)) for it in given):
        return False
    if last_name(node.func).lower() in own_limiters:  # Each of its callers may have another count.
        return any(isinstance(it, NUMBERS) or last_name(it).isupper() for it in given)
    return bool(given and LIMITERS.search(last_name(node.func, parts=2)))


def _text(place: Place, variables: Mapping[str, str]) -> object:
    """That of a constant, or of the variable whose default it is."""
    text = place.node.value if isinstance(place.node, ast.Constant) else None
    own = (it for name, it in variables.items() if name.lower().endswith(place.names))
    return next(filter(_rates, own), text) if _rates(text) else None


def _rates(text: object) -> list[Json]:
    parts = re.split(r"[;|]|,(?!\d{3}\b)", text.lower()) if isinstance(text, str) else []
    rates = []
    for found in map(RATE.fullmatch, parts):
        if not found:
            return []
        seconds = int(found[2] or 1) * UNITS.get(found[3][:2], UNITS[found[3][0]])
        rates.append({"rate": {"count": int(found[1]), "seconds": seconds}})
    return rates
