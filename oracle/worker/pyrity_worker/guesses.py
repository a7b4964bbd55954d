"""Guesses from a handler's source what it reads of a request, where nothing declares that."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import imports, openapi

Json = dict[str, Any]
MAX_FUNCTIONS = 24
# What the expression before `["name"]` or `.get("name")` says about the place of that name.
PLACES = {
    "query": re.compile(r"\.(args|GET|query_params)$"),
    "form": re.compile(r"\.(form|POST)$|form\(\)"),
    "header": re.compile(r"request\.headers$"),
    "json": re.compile(r"json|body|payload|\bdata\b|request\.data"),
}
KINDS = {"int": "int", "float": "float", "str": "text", "bool": "bool", "list": "list"}
TEXT_METHODS = {"strip", "lower", "upper", "startswith", "endswith", "split", "encode"}


def of_handler(handler: Any, method: str) -> tuple[list[Json], bool]:
    """As `openapi.operation`. Nothing says that a guessed body is JSON, so that is left open."""
    found: dict[tuple[str, str], Json] = {}
    for function in _reachable(handler):
        for parameter in [*_of_models(function), *_read_in(function)]:
            if method != "GET" or parameter["place"] in ("query", "header"):
                known = found.setdefault((parameter["place"], parameter["name"]), parameter)
                known["schema"] = known["schema"] or parameter["schema"]
    return list(found.values()), False


def _named_by(function: Any) -> list[Any]:
    with suppress(AttributeError, TypeError, ValueError):
        seen = inspect.getclosurevars(function)
        return [*seen.nonlocals.values(), *seen.globals.values()]
    return []


def _reachable(handler: Any) -> list[Any]:
    """The project's functions that it is, wraps or names, the nearest first."""
    functions = [handler]
    for function in functions:
        inner = [getattr(function, "__wrapped__", None)]
        inner += _named_by(function) if _is_projects(function) else []
        new = [it for it in inner if inspect.isfunction(it) and it not in functions]
        functions += new[: MAX_FUNCTIONS - len(functions)]
    return list(filter(_is_projects, functions))


def _is_projects(function: Any) -> bool:
    return inspect.isfunction(function) and function.__code__.co_filename.startswith(imports.root)


def _of_models(function: Any) -> Iterator[Json]:
    """The fields of the first pydantic model that it names."""
    models = (
        it
        for it in _named_by(function)
        if isinstance(it, type) and hasattr(it, "model_json_schema")
    )
    with suppress(Exception):
        document = next(models).model_json_schema()
        yield from ({**it, "is_guess": True} for it in openapi.fields(document, document, "json"))


def _read_in(function: Any) -> Iterator[Json]:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))
    except (OSError, SyntaxError):
        return
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    sources = {
        ast.unparse(node.targets[0]): ast.unparse(node.value)
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            owner, words = node.value, [node.slice]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            is_lookup = node.func.attr in ("get", "getlist", "pop")
            owner, words = (
                node.func.value,
                [*node.args, *(it.value for it in node.keywords)] * is_lookup,
            )
        else:
            continue
        name = words[0].value if words and isinstance(words[0], ast.Constant) else None
        texts = [text := ast.unparse(owner), sources.get(text, "")]
        places = (place for place, sign in PLACES.items() for it in texts if sign.search(it))
        if isinstance(name, str) and (place := next(places, None)):
            is_required = isinstance(node, ast.Subscript) or (
                len(words) == 1 and place in ("json", "form")
            )
            schema = _schema(words[1:], parents.get(node))
            yield {
                "name": name,
                "place": place,
                "required": is_required,
                "is_guess": True,
                "schema": schema,
            }


def _schema(more: list[ast.expr], user: ast.AST | None) -> Json:
    """From a default, a `type=int`, or what is done with the value at once."""
    names = [it.id for it in more if isinstance(it, ast.Name)]
    names += [ast.unparse(user.func)] if isinstance(user, ast.Call) else []
    names += ["str"] if isinstance(user, ast.Attribute) and user.attr in TEXT_METHODS else []
    names += [type(it.value).__name__ for it in more if isinstance(it, ast.Constant)]
    return next(({"kind": KINDS[name]} for name in names if name in KINDS), {})
