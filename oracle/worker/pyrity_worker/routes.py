"""Lists the routes of a Flask, Starlette, FastAPI or Django application, once it is made."""

from __future__ import annotations

import functools
import inspect
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import (
    effects,
    guesses,
    hosting,
    imports,
    limits,
    openapi,
    parsers,
    programs,
    start_variables,
    switches,
    world,
)

Json = dict[str, Any]
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# By the names of the frameworks' converters.
CONVERTERS: dict[str, Json] = {
    "int": {"kind": "int", "least": 0},
    "float": {"kind": "float", "least": 0},
    "uuid": {"kind": "text", "format": "uuid"},
    "path": {"kind": "text", "format": "path"},
}
# A parameter of Flask or Django, one of Starlette, and a named group of a regular expression.
PARAMETER = re.compile(
    r"\(\?P<(?P<group>\w+)>(?P<regex>(?:[^()]|\([^()]*\))*)\)"
    r"|<(?:(?P<kind>\w+)(?:\(.*?\))?:)?(?P<name>\w+)>"
    r"|\{(?P<field>[A-Za-z_]\w*)(?::(?P<type>\w+))?\}"
)
SOCKET = "WEBSOCKET"


def routes(task: Json) -> Json:
    world.start(task["world"])
    world.enter("")
    found = parsers.found_in_a_fork(functools.partial(_search, task, {}))
    words, usual = found.get("words", {}), found.pop("usual", {})
    flags = {name: switches.flipped(value) for name, value in usual.items()}
    # A variable may register more. Those answer as no route does, until the search sets it too.
    for name, value in usual.items():
        others = [it for it in words[name] if it != value]
        others += ["other"] * (value in words[name] and not value.isdigit() and not flags[name])
        for other in dict.fromkeys([*others, *flags[name]]):
            if _add_routes(found, task, {name: other}) and other not in words[name]:
                words[name].append(other)
    flipped = {name: others[-1] for name, others in flags.items() if others}
    if len(flipped) > 1:
        _add_routes(found, task, flipped)
    return found


def _add_routes(found: Json, task: Json, variables: dict[str, str]) -> bool:
    try:
        more = parsers.found_in_a_fork(functools.partial(_search, task, variables))
    except imports.DoesNotStart:
        return False
    known = {(it["method"], it["path"]) for it in found["routes"]}
    new = [it for it in more.get("routes", ()) if (it["method"], it["path"]) not in known]
    found["routes"] += new
    found["sockets"] += [it for it in more.get("sockets", ()) if it not in found["sockets"]]
    return bool(new)


def _search(task: Json, variables: dict[str, str], report: int) -> None:
    os.environ.update(variables)
    try:
        application = hosting.load(programs.program)
    except BaseException as error:
        effects.collect()
        why = effects.why_hidden()
        parsers.tell(report, {"fault": imports.explain(error) + (f"; it {why}" if why else "")})
    document: Json = {}
    found: dict[tuple[str, str], Json] = {}
    for layer in _layers(application):
        with suppress(Exception):
            document = document or layer.openapi()
        for method, template, handler in _routes_of(layer):
            route = _route(method, template, handler, document)
            found.setdefault((method, route["path"]), route)
    plain = [route for (method, _), route in found.items() if method != SOCKET]
    sockets = [path for method, path in found if method == SOCKET]
    given = dict(task["world"]["layout"]["env"])
    told: Json = {"routes": plain, "sockets": sockets, "limits": limits.assign(plain, given)}
    if not variables:
        read = [it["variable"] for it in map(json.loads, effects.touches) if "variable" in it]
        settings = start_variables.touches(read, given)
        told["usual"] = {it["setting"]["name"]: it["setting"]["usual"] for it in settings}
        told["words"] = switches.words(told["usual"])
    parsers.tell(report, told)


def _layers(application: Any) -> Iterator[Any]:
    """The application, and those that it wraps as middleware."""
    for _ in range(16):
        yield application
        names = (name for name in ("app", "application") if hasattr(application, name))
        if not (name := next(names, None)):
            return
        application = getattr(application, name)


def _routes_of(application: Any) -> Iterator[tuple[str, str, Any]]:
    """Each method and path, with its handler."""
    classes = {cls.__name__ for cls in type(application).__mro__}
    if hasattr(application, "url_map") and hasattr(application, "view_functions"):
        for rule in sorted(application.url_map.iter_rules(), key=lambda it: len(it.arguments)):
            view = application.view_functions.get(rule.endpoint)
            if rule.endpoint.rpartition(".")[2] != "static":
                methods = (
                    [SOCKET] if rule.websocket else [it for it in METHODS if it in rule.methods]
                )
                yield from ((method, rule.rule, _handler(view, method)) for method in methods)
    elif "BaseHandler" in classes and "django" in sys.modules:
        yield from _of_django(__import__("django.urls").urls.get_resolver().url_patterns, "/")
    elif classes & {"Starlette", "Router"}:
        yield from _of_starlette(application.routes, "")


def _of_starlette(known: Any, prefix: str) -> Iterator[tuple[str, str, Any]]:
    # A newer FastAPI keeps included routers whole, and has this function to open them.
    opened = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in opened(known):
        path, endpoint = (
            prefix + (getattr(route, "path", None) or ""),
            getattr(route, "endpoint", None),
        )
        if endpoint is None:
            yield from _of_starlette(getattr(route, "routes", None) or (), path)
        elif "WebSocket" in type(getattr(route, "original_route", route)).__name__:
            yield SOCKET, path, endpoint
        elif not getattr(endpoint, "__module__", "").startswith("fastapi."):
            given = route.methods or [it for it in METHODS if hasattr(endpoint, it.lower())]
            yield from ((it, path, _handler(endpoint, it)) for it in METHODS if it in given)


def _of_django(patterns: Any, prefix: str) -> Iterator[tuple[str, str, Any]]:
    for entry in patterns:
        text = str(entry.pattern)
        if type(entry.pattern).__name__ == "RegexPattern":
            text = re.sub(r"^\^|\$$|\\Z$|(?<=/)\?|\\(?=[./-])", "", text)
        if hasattr(entry, "url_patterns"):
            if entry.app_name != "admin":
                yield from _of_django(entry.url_patterns, prefix + text)
        elif not re.search(
            "<(drf_format_suffix:)?format>|[(|\\\\*]", PARAMETER.sub(_keep_format, text)
        ):
            view = entry.callback
            yield from ((it, prefix + text, _handler(view, it)) for it in _django_methods(view))


def _keep_format(found: re.Match[str]) -> str:
    """The REST framework has each route again with a suffix such as `.json`."""
    return "<format>" if "format" in (found["group"], found["name"]) else ""


def _django_methods(view: Any) -> list[str]:
    """Django's routes have no methods, so they are taken from the view."""
    cls = getattr(view, "view_class", None) or getattr(view, "cls", None)
    if names := getattr(view, "actions", None) or (cls and dir(cls)):
        return [it for it in METHODS if it.lower() in names]
    while True:
        with suppress(TypeError, KeyError, ValueError):
            allowed = inspect.getclosurevars(view).nonlocals["request_method_list"]
            return [it for it in METHODS if it in allowed]
        if not hasattr(view, "__wrapped__"):
            break
        view = view.__wrapped__
    code = getattr(view, "__code__", None)
    named = repr((code.co_consts, code.co_names)) if code else ""
    return [it for it in METHODS if it == "GET" or f"'{it}'" in named]


def _handler(view: Any, method: str) -> Any:
    cls = getattr(view, "view_class", None) or getattr(view, "cls", None) or view
    name = getattr(view, "actions", {}).get(method.lower(), method.lower())
    return getattr(cls, name, view) if isinstance(cls, type) else view


def _route(method: str, template: str, handler: Any, document: Json) -> Json:
    parameters: dict[tuple[str, str], Json] = {}

    def in_braces(found: re.Match[str]) -> str:
        name = found["group"] or found["name"] or found["field"]
        is_digits = found["regex"] in (r"\d+", "[0-9]+")
        schema = CONVERTERS.get("int" if is_digits else found["kind"] or found["type"], {})
        parameters["path", name] = {
            "name": name,
            "place": "path",
            "required": True,
            "schema": schema,
        }
        return f"{{{name}}}"

    path = PARAMETER.sub(in_braces, template)
    declared = openapi.operation(document, method, path)
    given, takes_json = declared or guesses.of_handler(handler, method)
    for parameter in given:
        known = parameters.setdefault((parameter["place"], parameter["name"]), parameter)
        known["schema"] = {**parameter["schema"], **known["schema"]}
    return {
        "method": method,
        "path": path,
        "parameters": list(parameters.values()),
        "takes_json": takes_json,
        "defined_at": parsers.defined_at(handler),
    }
