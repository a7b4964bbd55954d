"""What a service reads as it starts: variables, each with its usual value, and missing files."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from . import effects, imports, scratch

# These say how the Python is hosted, so they mean nothing to a port.
OF_THE_HOST = ("*", "PORT", "DJANGO_SETTINGS_MODULE", "FLASK_APP")
CONFIG_KEY = re.compile(rb"""config(?:\[|\.get\()\s*["']([A-Z]\w*)["']""")
LOCAL_ADDRESS = re.compile(r"(0\.0\.0\.0|127\.0\.0\.1|localhost|\[?::1?\]?)(:\d+)?")


def touches(read: list[str], given: dict[str, str | None]) -> list[dict[str, Any]]:
    """Another place to listen, or another part of its database's address, leads nowhere."""
    defaults = {name: effects.defaults.get(name) for name in read} | dict(_declared())
    defaults |= {name: it for name, it in _prefixed() if name not in defaults}
    database = given.get("DATABASE_URL") or ""
    parts = re.split("[:/@]+", database) if database.startswith("postgres") else []
    usual = {name: given.get(name) or _text(default) for name, default in defaults.items()}
    return [
        {"setting": {"name": name, "usual": text}}
        for name, text in usual.items()
        if name not in OF_THE_HOST and text not in parts and not LOCAL_ADDRESS.fullmatch(text)
    ]


def missing(paths: Iterable[str]) -> list[dict[str, Any]]:
    """Of the paths that were used, those in the working folder at which there is nothing."""
    names = (it.removeprefix(f"{scratch.WORKDIR}/") for it in paths if not os.path.lexists(it))
    return [{"missing": name} for name in names if not name.startswith("/")]


def _text(default: object) -> str:
    if isinstance(default, bool):
        return str(default).lower()
    is_plain = isinstance(default, (str, int, float, os.PathLike))
    return str(default).encode(errors="replace").decode() if is_plain else ""


def _declared() -> Iterator[tuple[str, object]]:
    """pydantic's settings go through all variables, so no read shows which ones they take."""
    bases = (sys.modules.get(name) for name in ("pydantic_settings", "pydantic.env_settings"))
    classes = [it.BaseSettings for it in bases if it and "BaseSettings" in vars(it)]
    for cls in classes:
        classes += cls.__subclasses__()
        with suppress(AttributeError):
            yield from _fields(cls) if imports.is_project(cls.__module__) else ()


def _prefixed() -> Iterator[tuple[str, object]]:
    """Flask's `from_prefixed_env` can set any key. Those count that the project has or names."""
    for prefix, config in effects.prefixed.items():
        keys = set(config) - set(sys.modules["flask"].Flask.default_config)
        for name in filter(imports.is_project, list(sys.modules)):
            with suppress(OSError), open(str(sys.modules[name].__file__), "rb") as source:
                keys.update(it.decode() for it in CONFIG_KEY.findall(source.read()))
        for key in sorted(keys):
            yield from _nested(prefix + key, config.get(key))


def _nested(name: str, value: object) -> Iterator[tuple[str, object]]:
    """Two underscores lead into a dict, which no plain value should replace."""
    if not isinstance(value, dict):
        yield name, value
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _nested(f"{name}__{key}", inner)


def _fields(cls: Any) -> Iterator[tuple[str, object]]:
    if not hasattr(cls, "model_config"):
        for field in cls.__fields__.values():
            yield min(field.field_info.extra["env_names"]).upper(), field.default
        return
    config = cls.model_config
    for name, field in cls.model_fields.items():
        alias = field.validation_alias
        name = alias if isinstance(alias, str) else config.get("env_prefix", "") + name
        default = getattr(field.default, "value", field.default)
        yield name if config.get("case_sensitive") else name.upper(), default
