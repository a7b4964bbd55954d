"""Tells the code that refuses a request as one too many from code that only speaks of that."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
OF_LIBRARIES = {
    *("TOO_MANY_REQUESTS", "HTTP_429_TOO_MANY_REQUESTS", "TooManyRequests", "HTTPTooManyRequests"),
    *("Throttled", "throttled", "Ratelimited"),
}


def last_name(node: ast.AST | None, parts: int = 1) -> str:
    """The end of a dotted name, or a text or a key."""
    if isinstance(node, ast.Attribute):
        return f"{last_name(node.value)}.{node.attr}" if parts > 1 else node.attr
    node = node.slice if isinstance(node, ast.Subscript) else node
    name = getattr(node, "id", None) or getattr(node, "value", None)
    return name if isinstance(name, str) else ""


def names_of_refusals(trees: Iterable[ast.AST]) -> set[str]:
    """The constants, members and classes that stand for the status, or are answered with it."""
    tops = [it for tree in trees for it in _definitions(tree)]
    names, known = set(OF_LIBRARIES), 0
    while known < len(names):
        known = len(names)
        names |= {name for node in tops for name in _named_by(node, names) if name}
    return names


def _definitions(tree: ast.AST) -> Iterator[ast.AST]:
    yield from vars(tree)["body"]
    for node in ast.walk(tree):
        if isinstance(node, (ast.ClassDef, ast.Dict, *FUNCTIONS)):
            yield node
        if isinstance(node, ast.ClassDef) and any("Enum" in last_name(it) for it in node.bases):
            yield from node.body


def _named_by(node: ast.AST, names: set[str]) -> Iterator[str]:
    if isinstance(node, ast.Assign) and refuses(node.value, names):
        yield from map(last_name, node.targets)
    elif isinstance(node, ast.Dict):
        keys = (key for key, it in zip(node.keys, node.values) if _is_the_status(it, names))
        yield from (it.id for it in keys if isinstance(it, ast.Name))
    elif isinstance(node, ast.ClassDef):
        own = [it for it in node.body if getattr(it, "name", "__init__") == "__init__"]
        is_enum = any("Enum" in last_name(it) for it in node.bases)
        if node.bases and not is_enum and any(refuses(it, names) for it in [*node.bases, *own]):
            yield node.name
    elif isinstance(node, FUNCTIONS):
        calls = [it for it in node.decorator_list if isinstance(it, ast.Call)]
        handled = [arg for it in calls if "handler" in last_name(it.func) for arg in it.args]
        if handled and isinstance(node.body[-1], ast.Return) and refuses(node.body[-1], names):
            yield from (it for it in map(last_name, handled) if not it.endswith("Exception"))


def _is_the_status(node: ast.AST, names: set[str]) -> bool:
    if isinstance(node, ast.Constant):
        is_a_line = isinstance(node.value, str) and node.value.lower().startswith("429 too")
        return is_a_line or (type(node.value) is int and node.value == 429)
    return isinstance(node, (ast.Name, ast.Attribute)) and last_name(node) in names


def speaks_of_another(test: ast.AST, names: set[str]) -> bool:
    """Whether a condition asks if a library or another server has refused."""
    return any(_is_the_status(it, names) for it in ast.walk(test))


def refuses(node: ast.AST, names: set[str]) -> bool:
    """A status that is compared, listed or looked up is no refusal."""
    stack = [node]
    while stack:
        node = stack.pop()
        if _is_the_status(node, names):
            return True
        is_a_test = isinstance(node, ast.Call) and last_name(node.func) == "isinstance"
        if isinstance(node, ast.Dict):  # As an ASGI middleware answers.
            stack += (it for key, it in zip(node.keys, node.values) if last_name(key) == "status")
        elif not (is_a_test or isinstance(node, (ast.Compare, ast.List, ast.Set, ast.Subscript))):
            stack += ast.iter_child_nodes(node)
    return False
