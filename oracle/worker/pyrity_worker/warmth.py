"""Keeps ready for each fork what a program would otherwise do again on every run.

Its libraries are imported, its own modules are compiled and never run, and its regular expressions
are in their cache. Each run reports what it needed besides, so only the first is cold.
"""

from __future__ import annotations

import gc
import marshal
import os
import re
import sys
from contextlib import suppress
from importlib import import_module, machinery, util

from . import effects, imports, launch, scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    # A kind, and then a library's name, a module's name and file, or a pattern and its flags.
    Need = tuple[Any, ...]

# Far fewer than the cache of `re` holds.
MAX_PATTERNS = 300

_known: dict[Need, None] = {}
_pending: list[Need] = []
_compiled: dict[str, Compiled] = {}
_modules_before: set[str] = set()
_path = ""


class Compiled(machinery.SourceFileLoader):
    def __init__(self, spec: Any) -> None:
        super().__init__(spec.name, spec.origin)
        self.code, self.folders = spec.loader.get_code(spec.name), spec.submodule_search_locations

    def get_code(self, fullname: str | None) -> CodeType | None:
        return self.code  # type: ignore[no-any-return]


class CompiledFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> machinery.ModuleSpec | None:
        if loader := _compiled.get(name):
            return util.spec_from_file_location(
                name, loader.path, loader=loader, submodule_search_locations=loader.folders
            )
        return None


def start(program: dict[str, Any]) -> None:
    global _path
    _path = f"{scratch.BYTECODE}/needs-{program['name']}"
    sys.meta_path.insert(0, CompiledFinder)
    if path := launch.script_path(program):
        with suppress(OSError, SyntaxError, ValueError):
            launch.script_code(path)
    recall()
    apply()


def recall() -> None:
    """Takes over what the other processes of this sandbox have learned."""
    with suppress(OSError, EOFError, ValueError, TypeError), open(_path, "rb") as file:
        _add(marshal.load(file))


def needs() -> list[Need]:
    """For the end of a run: what it has loaded that its fork did not have."""
    found: list[Need] = []
    for name in [name for name in sys.modules if name not in _modules_before] + ["__main__"]:
        spec = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
        if spec is None or type(spec.loader) is Compiled:
            continue
        is_elsewhere = not (spec.origin or imports.root).startswith(imports.root)
        if is_elsewhere or imports.is_library(spec.name):
            found.append(("library", spec.name))
        elif type(spec.loader) is machinery.SourceFileLoader:
            found.append(("module", spec.name, spec.origin))
    patterns = [("pattern", *key[1:]) for key in getattr(re, "_cache", ()) if type(key[2]) is int]
    found += patterns[:MAX_PATTERNS]
    return [need for need in found if need not in _known and type(need[1]) in (str, bytes)]


def learn(new: list[Need]) -> None:
    if _add(new):
        with suppress(OSError), open(_path, "wb") as file:
            marshal.dump(list(_known), file)


def _add(new: list[Need]) -> bool:
    before, patterns = len(_known), sum(need[0] == "pattern" for need in _known) if new else 0
    for need in new:
        if need not in _known and (need[0] != "pattern" or patterns < MAX_PATTERNS):
            _known[need] = None
            _pending.append(need)
    return len(_known) > before


def is_behind() -> bool:
    return bool(_pending)


def apply() -> None:
    """What fails here is left to each run, which then fails or not as the program would."""
    for kind, name, *more in _pending:
        with suppress(BaseException):
            if kind == "library":
                import_module(name)
            elif kind == "pattern":
                re.compile(name, *more)
            else:
                _compile(name, *more)
    _pending.clear()
    for name in list(filter(imports.is_programs, sys.modules)):
        if imports.is_project(name):
            del sys.modules[name]
    if argparse := sys.modules.get("argparse"):
        # It looks for a translation of each of its messages, whose words are not compared.
        vars(argparse)["_"] = str
    _modules_before.update(sys.modules)
    effects.collect(is_import=True)
    gc.freeze()


def _compile(name: str, origin: str) -> None:
    """It is looked for as an import would, so that the outcomes rest on the same files."""
    folder = os.path.dirname(origin.removesuffix("/__init__.py"))
    spec = machinery.PathFinder.find_spec(name, [folder] if "." in name else None)
    if spec and spec.origin == origin and not imports.is_shadowed(name):
        _compiled[name] = Compiled(spec)
