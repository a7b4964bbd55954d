"""Reads what a route takes from an OpenAPI document, or from the schema of a pydantic model."""

from __future__ import annotations

import math
from typing import Any

from . import patterns

Json = dict[str, Any]
MAX_DEPTH = 5
KINDS = {
    **{"string": "text", "integer": "int", "number": "float", "boolean": "bool"},
    **{"array": "list", "object": "object"},
}
LEAST = {"minimum": 0, "exclusiveMinimum": 1, "minLength": 0, "minItems": 0}
MOST = {"maximum": 0, "exclusiveMaximum": -1, "maxLength": 0, "maxItems": 0}


def operation(document: Json, method: str, path: str) -> tuple[list[Json], bool] | None:
    """The parameters of a route, and whether it takes JSON."""
    found = document.get("paths", {}).get(path, {}).get(method.lower())
    if found is None:
        return None
    parameters = [
        _parameter(it["name"], it["in"], it.get("required"), schema(it.get("schema", {}), document))
        for it in found.get("parameters", ())
        if it.get("in") in ("path", "query", "header")
    ]
    schemes = document.get("components", {}).get("securitySchemes", {})
    for key in (schemes.get(name, {}) for need in found.get("security", ()) for name in need):
        if key.get("in") in ("query", "header"):
            parameters.append({**_parameter(key["name"], key["in"], False, {}), "is_guess": True})
    content = found.get("requestBody", {}).get("content", {})
    for media_type, place in (("json", "json"), ("urlencoded", "form")):
        for body in (it for name, it in content.items() if name.endswith(media_type)):
            return parameters + fields(body.get("schema", {}), document, place), place == "json"
    return parameters, False


def fields(body: Json, document: Json, place: str) -> list[Json]:
    """A body that is no object of known fields is one parameter without a name."""
    whole = schema(body, document)
    if whole.get("kind") == "object" and whole.get("parts"):
        return [{**part, "place": place} for part in whole["parts"]]
    return [_parameter("", place, True, whole)] if place == "json" else []


def _parameter(name: str, place: str, required: object, described: Json) -> Json:
    return {"name": name, "place": place, "required": bool(required), "schema": described}


def _resolved(given: Any, document: Json) -> Json:
    """Of several types the first stands for all, and is then no longer binding."""
    if not isinstance(given, dict):
        return {}
    if "$ref" in given:
        target = document
        for key in given["$ref"].split("/")[1:]:
            target = target.get(key, {})
        return {**target, **given}
    options = [it for key in ("anyOf", "oneOf", "allOf") for it in given.get(key, ())]
    options = [it for it in options if it.get("type") != "null"]
    if not options:
        return given
    return {**_resolved(options[0], document), **given, "is_loose": len(options) > 1}


def schema(given: Any, document: Json, depth: int = 0) -> Json:
    given = _resolved(given, document) if depth < MAX_DEPTH else {}
    kind = KINDS.get(str(given.get("type")), "any")
    samples = [
        *given.get("examples", ()),
        *(given[it] for it in ("example", "default") if it in given),
    ]
    found = {
        "kind": kind,
        "is_loose": given.get("is_loose", False),
        "format": "uuid" if "uuid" in given.get("format", "") else given.get("format", ""),
        "choices": _plain(given.get("enum", [given["const"]] if "const" in given else [])),
        "samples": _plain(samples),
        "least": _bound(given, LEAST),
        "most": _bound(given, MOST),
        "pattern": given.get("pattern") and patterns.parse(given["pattern"], 0),
    }
    required = given.get("required", ())
    inner = {"": given.get("items", {})} if kind == "list" else given.get("properties", {})
    found["parts"] = [
        _parameter(name, "json", name in required, schema(part, document, depth + 1))
        for name, part in inner.items()
    ]
    return {key: part for key, part in found.items() if part or type(part) is int}


def _plain(values: list[Any]) -> list[Any]:
    return [
        it
        for it in values
        if type(it) in (str, bool) or (type(it) in (int, float) and abs(it) < 1e15)
    ]


def _bound(given: Json, shifts: dict[str, int]) -> int | None:
    for key, shift in shifts.items():
        if isinstance(number := given.get(key), (int, float)) and abs(number) < 1 << 62:
            return (math.ceil if shifts is LEAST else math.floor)(number) + shift
    return None
