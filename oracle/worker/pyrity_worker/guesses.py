"""Guesses from a handler's source what it reads of a request, where nothing declares that."""

from __future__ import annotations

import ast
import functools
import inspect
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from . import imports, openapi

Json = dict[str, Any]
MAX_FUNCTIONS = 24
# How many helpers in a row a name may be handed through.
MAX_DEPTH = 3
# What the expression before `["name"]` or `.get("name")` says about the place of that name.
PLACES = {
    "query": re.compile(r"\.(args|GET|query_params)$"),
    "form": re.compile(r"\.(form|POST)$|form\(\)"),
    "header": re.compile(r"request\.headers$"),
    "json": re.compile(r"json|body|payload|\bdata\b|request\.data"),
}
KINDS = {"int": "int", "float": "float", "str": "text", "bool": "bool", "list": "list"}
TEXT_METHODS = {"strip", "lower", "upper", "startswith", "endswith", "split", "encode"}


class Known(NamedTuple):
    """The code that an expression's value may come from, and the texts that it may be or hold."""

    texts: list[str]
    names: list[str]


def of_handler(handler: Any, method: str) -> tuple[list[Json], bool]:
    """As `openapi.operation`. Nothing says that a guessed body is JSON, so that is left open."""
    found: dict[tuple[str, str], Json] = {}
    for function in _reachable(handler):
        for parameter in [*_of_models(function), *_Reader(function, {}, 0).parameters()]:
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


@functools.lru_cache(None)
def _tree(code: Any) -> ast.AST:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(code)))
    except (OSError, SyntaxError):
        return ast.Pass()


class _Reader:
    """Reads one function. `given` holds what its caller's code says of each of its parameters."""

    def __init__(self, function: Any, given: dict[str, Known], depth: int) -> None:
        self.function, self.given, self.depth = function, given, depth
        self.nodes = list(ast.walk(_tree(function.__code__)))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.sources: dict[str, list[ast.expr]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Assign):
                self.sources.setdefault(ast.unparse(node.targets[0]), []).append(node.value)
            elif isinstance(node, (ast.For, ast.comprehension)):
                self.sources.setdefault(ast.unparse(node.target), []).append(node.iter)

    def parameters(self) -> Iterator[Json]:
        for node in self.nodes:
            if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
                yield from self.looked_up(node, node.value, [node.slice])
            elif isinstance(node, ast.Call) and (helper := self.helper(node)):
                outer = _schema([], self.parents.get(node))
                found = helper.parameters() if not self.depth or helper.is_told_something() else ()
                yield from ({**it, "schema": outer or it["schema"]} for it in found)
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                words = [*node.args, *(it.value for it in node.keywords)]
                if words and node.func.attr in ("get", "getlist", "pop"):
                    yield from self.looked_up(node, node.func.value, words)

    def is_told_something(self) -> bool:
        texts, names = _merged(list(self.given.values()))
        return bool(names) or any(sign.search(it) for sign in PLACES.values() for it in texts)

    def looked_up(self, node: ast.AST, owner: ast.expr, words: list[ast.expr]) -> Iterator[Json]:
        texts = self.known(owner).texts
        places = (place for place, sign in PLACES.items() for it in texts if sign.search(it))
        if place := next(places, None):
            has_no_default = len(words) == 1 and place in ("json", "form")
            for name in self.known(words[0]).names:
                yield {
                    "name": name,
                    "place": place,
                    "required": isinstance(node, ast.Subscript) or has_no_default,
                    "is_guess": True,
                    "schema": _schema(words[1:], self.parents.get(node)),
                }

    def known(self, node: ast.expr, turns: int = MAX_DEPTH) -> Known:
        text = ast.unparse(node)
        if isinstance(node, ast.Constant):
            return Known([], [node.value] if isinstance(node.value, str) else [])
        inner = list(self.sources.get(text, ()))
        if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
            inner = node.elts
        elif isinstance(node, (ast.Starred, ast.Await)):
            inner = [node.value]
        parts = [Known([text], []), self.given.get(text, Known([], []))]
        steps = int(text in self.sources)  # Only a variable can lead back to itself.
        parts += [self.known(it, turns - steps) for it in inner if turns >= steps]
        value = self.outer(node)
        values = value if type(value) in (tuple, list) else [value]
        parts.append(Known([], [it for it in values if type(it) is str]))
        if turns and isinstance(node, ast.Call) and (helper := self.helper(node, turns - 1)):
            returned = (it.value for it in helper.nodes if isinstance(it, ast.Return) and it.value)
            parts += [Known(helper.known(it, turns - 1).texts, []) for it in returned]
        return _merged(parts)

    def outer(self, node: ast.expr) -> Any:
        """What a global name, or an attribute of a module or a class, stands for."""
        if isinstance(node, ast.Attribute):
            owner = self.outer(node.value)
            is_plain = issubclass(type(owner), (ModuleType, type))
            return getattr(owner, node.attr, None) if is_plain else None
        if not isinstance(node, ast.Name):
            return None
        is_own = node.id in self.function.__code__.co_varnames
        name = self.function.__qualname__.partition(".")[0] if node.id == "self" else node.id
        return None if is_own and node.id != "self" else self.function.__globals__.get(name)

    def helper(self, call: ast.Call, turns: int = MAX_DEPTH) -> _Reader | None:
        """The reader of a function of the project, with what this call gives it."""
        function = self.outer(call.func)
        if type(function) is not FunctionType or self.depth >= MAX_DEPTH:
            return None
        function = inspect.unwrap(function)
        if not _is_projects(function):
            return None
        spec = inspect.getfullargspec(function)
        names = [name for name in spec.args if name != "self"]
        words = [self.known(it, turns) for it in call.args]
        given = dict(zip(names, words))
        given[spec.varargs or "*"] = _merged(words[len(names) :])
        given.update({it.arg: self.known(it.value, turns) for it in call.keywords if it.arg})
        return _Reader(function, given, self.depth + 1)


def _merged(parts: list[Known]) -> Known:
    return Known(*([it for part in parts for it in part[side]] for side in (0, 1)))


def _schema(more: list[ast.expr], user: ast.AST | None) -> Json:
    """From a default, a `type=int`, or what is done with the value at once."""
    names = [it.id for it in more if isinstance(it, ast.Name)]
    names += [ast.unparse(user.func)] if isinstance(user, ast.Call) else []
    names += ["str"] if isinstance(user, ast.Attribute) and user.attr in TEXT_METHODS else []
    names += [type(it.value).__name__ for it in more if isinstance(it, ast.Constant)]
    return next(({"kind": KINDS[name]} for name in names if name in KINDS), {})
