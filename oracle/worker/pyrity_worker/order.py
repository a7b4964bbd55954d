"""Finds where a function's result is a dict filled from something sorted, or a list from a set.

It follows values through the function's own source, and that of the functions which it calls by
name. What it cannot follow has no rule, and is compared as any other dict or list.
"""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from typing import Any

from . import imports
from .usage import DEFINITIONS, parse

# What is known of a value: for some places in it, the kind of what is there. None is any step.
Shape = frozenset[tuple[tuple[Any, ...], str]]
NOTHING: Shape = frozenset()
# A sequence that was sorted; a set; and the two kinds that become rules.
SORTED, SET, CHOSEN, OPEN = "sorted", "set", "chosen", "open"

KEEP_ORDER = {"list", "tuple", "iter", "reversed", "enumerate", "zip", "islice", "map", "filter"}
VIEWS = {"items", "keys", "values", "copy"}
SET_METHODS = {"union", "intersection", "difference", "symmetric_difference", "copy"}
MOST_CALLS_DEEP = 3


def rules(function: Any, params: list[dict[str, Any]]) -> list[dict[str, Any]]:
    sets = [it["name"] for it in params if isinstance(it.get("type"), dict) and "set" in it["type"]]
    shape = _result(function, dict.fromkeys(sets, _of(SET)), 0)
    found = [(path, kind) for path, kind in shape if kind in (CHOSEN, OPEN)]
    return [{"path": list(path), "order": kind} for path, kind in sorted(found, key=repr)]


def _of(kind: str) -> Shape:
    return frozenset({((), kind)})


def _is(shape: Shape, *kinds: str) -> bool:
    return any(((), kind) in shape for kind in kinds)


def _beneath(step: object, shape: Shape) -> Shape:
    return frozenset(((step, *path), kind) for path, kind in shape)


def _listed(source: Shape) -> Shape:
    """A sequence with the items of `source` in their order."""
    if _is(source, SORTED, CHOSEN):
        return _of(SORTED)
    return _of(OPEN) if _is(source, SET, OPEN) else NOTHING


def _keyed(source: Shape) -> Shape:
    """A dict with the items of `source` in their order."""
    return _of(CHOSEN) if _is(source, SORTED, CHOSEN) else NOTHING


@functools.lru_cache(None)
def _definitions(module: str) -> dict[int, Any]:
    nodes = (node for node in ast.walk(parse(sys.modules[module])) if isinstance(node, DEFINITIONS))
    return {min(it.lineno for it in (node, *node.decorator_list)): node for node in nodes}


def _result(function: Any, known: dict[str, Shape], depth: int) -> Shape:
    function = inspect.unwrap(getattr(function, "__func__", function))
    if not inspect.isfunction(function) or not imports.is_project(function.__module__):
        return NOTHING
    node = _definitions(function.__module__).get(function.__code__.co_firstlineno)
    if node is None or depth > MOST_CALLS_DEEP:
        return NOTHING
    reader = Reader(function.__globals__, known, depth)
    reader.block(node.body, NOTHING)
    # An open order in one branch must not excuse a wrong order in another.
    opened = [{it for it in shape if it[1] == OPEN} for shape in reader.results]
    common = set.intersection(*opened) if opened else set()
    return frozenset(
        it for shape in reader.results for it in shape if it[1] != OPEN or it in common
    )


class Reader:
    """Goes through the statements of one function in the order in which they are written."""

    def __init__(self, scope: dict[str, Any], known: dict[str, Shape], depth: int) -> None:
        self.scope, self.names, self.depth = scope, dict(known), depth
        self.results: list[Shape] = []

    def block(self, statements: list[ast.stmt], loop: Shape) -> None:
        """`loop` is what the innermost loop around them goes through."""
        for node in statements:
            self.statement(node, loop)
            if not isinstance(node, (*DEFINITIONS, ast.ClassDef)):
                inner = self.value(node.iter) if isinstance(node, ast.For) else loop
                for field in ("body", "orelse", "finalbody"):
                    self.block(getattr(node, field, []), inner if field == "body" else loop)

    def statement(self, node: ast.stmt, loop: Shape) -> None:
        if isinstance(node, ast.Return) and node.value and not _is_empty(node.value):
            self.results.append(self.value(node.value))
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:  # type: ignore[union-attr]
                if isinstance(target, ast.Name):
                    self.names[target.id] = self.value(node.value)
                elif isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
                    inner = _beneath(_step(target.slice), self.value(node.value))
                    self.add(target.value.id, _keyed(loop) | inner)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield):
            self.results.append(_listed(loop))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            method = node.value.func
            if isinstance(method, ast.Attribute) and isinstance(method.value, ast.Name):
                self.change(method.value.id, method.attr, loop)

    def change(self, name: str, method: str, loop: Shape) -> None:
        if method == "sort":
            self.names[name] = _of(SORTED)
        elif method in ("append", "extend", "insert") and _listed(loop):
            self.add(name, _listed(loop))
        elif method in ("append", "extend", "insert"):  # This item has a place of its own.
            self.names[name] = self.names.get(name, NOTHING) - _of(OPEN)

    def add(self, name: str, shape: Shape) -> None:
        self.names[name] = self.names.get(name, NOTHING) | shape

    def value(self, node: ast.AST) -> Shape:
        if isinstance(node, ast.Name):
            return self.names.get(node.id, NOTHING)
        if isinstance(node, (ast.Set, ast.SetComp)):
            return _of(SET)
        if isinstance(node, ast.BinOp) and not isinstance(node.op, (ast.Add, ast.Mult)):
            return _of(SET) & (self.value(node.left) | self.value(node.right))
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
            return _of(SORTED) & self.value(node.value)
        if isinstance(node, (ast.ListComp, ast.GeneratorExp, ast.DictComp)):
            source = self.value(node.generators[0].iter)
            if isinstance(node, ast.DictComp):
                return _keyed(source) | _beneath(None, self.value(node.value))
            return _listed(source) | _beneath(None, self.value(node.elt))
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values)
            return NOTHING.union(*(_beneath(_step(k), self.value(v)) for k, v in pairs if k))
        if isinstance(node, (ast.List, ast.Tuple)) and [*map(type, node.elts)] == [ast.Starred]:
            return _listed(self.value(node.elts[0].value))  # type: ignore[attr-defined]
        if isinstance(node, ast.Tuple):
            return NOTHING.union(*(_beneath(at, self.value(it)) for at, it in enumerate(node.elts)))
        return self.call(node) if isinstance(node, ast.Call) else NOTHING

    def call(self, node: ast.Call) -> Shape:
        is_method = isinstance(node.func, ast.Attribute)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        args = [self.value(arg) for arg in node.args]
        source = args[name in ("map", "filter") and len(args) > 1] if args else NOTHING
        owner = self.value(node.func.value) if isinstance(node.func, ast.Attribute) else NOTHING
        if not is_method and inspect.isfunction(function := self.scope.get(name)):
            return _result(function, dict(zip(function.__code__.co_varnames, args)), self.depth + 1)
        if name in ("sorted", "most_common", "nlargest", "nsmallest"):
            return _of(SORTED)
        if name in ("set", "frozenset") or (name in SET_METHODS and _is(owner, SET)):
            return _of(SET)
        if name in ("dict", "fromkeys"):
            return _keyed(source)
        if name in VIEWS and is_method:
            return owner if name == "copy" else _keyed(owner)
        return _listed(source) if name in KEEP_ORDER else NOTHING


def _step(key: ast.AST) -> object:
    is_plain = isinstance(key, ast.Constant) and type(key.value) in (str, int)
    return key.value if is_plain else None  # type: ignore[attr-defined]


def _is_empty(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) or (
        isinstance(node, (ast.List, ast.Tuple)) and not node.elts
    )
