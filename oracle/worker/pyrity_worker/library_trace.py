"""Instruments the libraries that the project's calls turn out to run, once they are imported.

To instrument all that is imported would take longer than a hunt. So a few calls are watched, and
the functions of the modules that they ran get instrumented code in place of their own.
"""

from __future__ import annotations

import ast
import os
import sys
from contextlib import suppress
from itertools import islice
from types import CodeType, FunctionType

from . import imports, trace
from .instrument import LibraryInstrumenter
from .library_words import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

# Of the source that one process instruments. The modules that are called first come first.
MAX_BYTES = 300_000
# They read no text of a caller's.
LEFT_ALONE = {*TOOLS, "_collections_abc", "_frozen_importlib", "_frozen_importlib_external"}

_called: dict[str, None] = {}
_handled = 0
_room = MAX_BYTES
_reported = 0


def following(records: Iterator[str]) -> Iterator[str]:
    """Watches the calls behind some records, and instruments for those that follow."""
    global _handled
    sys.setprofile(_note_call)
    try:
        yield from records
    finally:
        sys.setprofile(None)
    for name in list(_called)[_handled:]:
        imports.apart(_instrument, sys.modules.get(name))
    _handled = len(_called)


def new_features() -> list[int]:
    global _reported
    new = islice(reversed(trace.reached), len(trace.reached) - _reported)
    _reported = len(trace.reached)
    return [mark << 4 for mark in new]


def _note_call(frame: FrameType, event: str, _: object) -> None:
    if event != "call" or imports.depth or not (caller := frame.f_back):
        return
    if caller.f_code.co_filename.startswith(imports.root) or _module_of(caller) in _called:
        name = _module_of(frame)
        if name.partition(".")[0] not in LEFT_ALONE and not imports.is_project(name):
            _called[name] = None


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _instrument(module: Any) -> None:
    global _room
    path = getattr(module, "__file__", None) or ""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        if not path.endswith(".py") or (size := os.path.getsize(path)) > _room:
            return
        _room -= size
        code = imports.cached("library", path, lambda: _compiled(module.__name__, path))
        bodies = {(it.co_name, it.co_firstlineno): it for it in _nested(code)}
        for function in _functions(vars(module), module.__name__):
            own = function.__code__
            new = bodies.get((own.co_name, own.co_firstlineno))
            if new and function.__globals__ is vars(module) and new.co_freevars == own.co_freevars:
                function.__code__ = new


def _compiled(name: str, path: str) -> CodeType:
    with open(path, "rb") as file:
        tree = LibraryInstrumenter(name).visit(ast.parse(file.read(), path))
    code: CodeType = compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
    return code


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _functions(members: Any, module: str) -> Iterator[FunctionType]:
    """Also the methods of the module's classes, and what descriptors and decorators wrap."""
    for member in list(members.values()):
        cls = type(member)
        if issubclass(cls, type) and member.__module__ == module and "__name__" in members:
            yield from _functions(vars(member), module)
        elif cls in (classmethod, staticmethod):
            member = member.__func__
        elif cls is property:
            member = member.fget
        elif hasattr(cls, "cache_clear"):
            member = member.__wrapped__
        while type(member) is FunctionType:
            yield member
            member = vars(member).get("__wrapped__")
