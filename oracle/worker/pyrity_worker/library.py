"""The library that pyrity has built of a PyO3 crate: its import, its names and its counters."""

from __future__ import annotations

import functools
import struct
import sys
import sysconfig
from collections.abc import Callable, Iterator
from importlib import machinery, util
from types import ModuleType
from typing import Any

from . import imports
from .modes import Port

# The name that it is imported by, since its own may be that of the legacy.
ALIAS = "_pyrity_port"
DEEPEST_MODULE = 4


def build_config(_task: dict[str, Any]) -> str:
    """This interpreter, as `PYO3_CONFIG_FILE` describes one. An extension links no libpython."""
    flags = ("Py_DEBUG", "Py_REF_DEBUG", "Py_TRACE_REFS", "Py_GIL_DISABLED")
    settings = {
        "implementation": "CPython",
        "version": f"{sys.version_info.major}.{sys.version_info.minor}",
        "shared": "true",
        "pointer_width": 8 * struct.calcsize("P"),
        "build_flags": ",".join(filter(sysconfig.get_config_var, flags)),
        "suppress_build_script_link_lines": "true",
    }
    return "".join(f"{key}={value}\n" for key, value in settings.items())


@functools.lru_cache(1)
def module() -> ModuleType:
    library = imports.setup["library"]
    loader = machinery.ExtensionFileLoader(f"{ALIAS}.{library['entry']}", library["file"])
    made = util.module_from_spec(machinery.ModuleSpec(loader.name, loader, origin=loader.path))
    loader.exec_module(made)
    return made


class LibraryFinder:
    """Gives the library under its own name too, in place of any build that is installed."""

    @classmethod
    def find_spec(cls, name: str, *_: object) -> machinery.ModuleSpec | None:
        path = imports.root + name.replace(".", "/")
        is_own = name == imports.setup["port_module"][0] and not imports.is_source(path)
        return machinery.ModuleSpec(name, cls) if is_own or name == ALIAS else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(_spec: object) -> ModuleType:
        return module()

    @staticmethod
    def exec_module(_module: ModuleType) -> None:
        pass


def exports(_task: dict[str, Any]) -> list[list[str]]:
    """The path of each name in the library and its submodules."""

    def beneath(owner: ModuleType, path: list[str]) -> Iterator[list[str]]:
        for name, value in vars(owner).items():
            if not isinstance(value, ModuleType):
                yield from [] if name.startswith("__") else [[*path, name]]
            elif len(path) < DEEPEST_MODULE and not hasattr(value, "__file__"):
                yield from beneath(value, [*path, name])

    return sorted(beneath(module(), []))


@functools.lru_cache(1)
def _counters() -> Any:
    try:
        import ctypes
    except ImportError:
        return None
    counters = ctypes.PyDLL(imports.setup["library"]["file"])
    counters.pyrity_report.restype = ctypes.c_char_p
    return counters


class GuidedPort(Port):
    """Adds the edges that the library has not reported before, and what it compared."""

    def __init__(self, task: dict[str, Any]) -> None:
        super().__init__(task)
        self.wanted = task["mode"] == "port_operands", task["mode"] == "port_path"
        self.counters = _counters()
        self.around_call = self.counted if self.counters else None

    def records(self, play: Callable[[str], str], lines: list[str]) -> Iterator[str]:
        for line in lines:
            record = play(line)[:-1]
            found = self.counters.pyrity_report().decode() if self.counters else "[[],[]]"
            yield f"{record}#{found}\t\x1e"

    def counted(self, call: Callable[[], Any]) -> Any:
        self.counters.pyrity_begin(*self.wanted)
        try:
            return call()
        finally:
            self.counters.pyrity_end()
