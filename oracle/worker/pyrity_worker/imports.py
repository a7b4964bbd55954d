"""How the legacy is imported: from its root first, without disturbing the standard library."""

from __future__ import annotations

import builtins
import marshal
import os
import re
import sys
from importlib import import_module, machinery

from . import scratch
from .shared_memory import IMPORTING, SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType, ModuleType
    from typing import Any

setup: dict[str, Any] = {}
# With a final slash.
root = ""
depth = 0
# Told when the outermost import starts and ends.
listeners: list[Callable[[bool], None]] = []
# What became of a project file, in place of plain compilation.
transform: Callable[[bytes, str], CodeType] | None = None
startup_modules: set[str] = set()
# For a program: the names at the top of its own modules, and those that are libraries all the same.
_programs_names: set[str] = set()
_libraries: list[str] = []

_standard_path: list[str] = []
# Names that both the project and the standard library have.
_shadowed: set[str] = set()
# The modules of those names that are not in `sys.modules` at the moment.
_set_aside: dict[str, ModuleType] = {}
_is_standard = False
_import = builtins.__import__


class DoesNotStart(Exception):
    """Why a program fails before it has read its words."""


def configure(given: dict[str, Any]) -> None:
    global root
    setup.update(given)
    root = given["root"] + "/"
    del sys.path[0]
    _standard_path.extend(sys.path)


def is_project(module: str | None) -> bool:
    path = getattr(sys.modules.get(module or ""), "__dict__", {}).get("__file__")
    return isinstance(path, str) and path.startswith(root)


def enter_program(libraries: list[str]) -> None:
    """From now on, the import of a module of the project is part of a run, like any other code."""
    _libraries.extend(libraries)
    folders = [it for it in sys.path if f"{it}/".startswith(root)]
    _programs_names.update(name.partition(".")[0] for it in folders for name in os.listdir(it))


def is_library(module: str) -> bool:
    return any(f"{module}.".startswith(f"{library}.") for library in _libraries)


def is_programs(module: str) -> bool:
    return module.partition(".")[0] in _programs_names and not is_library(module)


def is_shadowed(module: str) -> bool:
    return module.partition(".")[0] in _shadowed


def add_packages() -> None:
    """Does what `-S` put off. It runs `.pth` files, so a template must not."""
    import site

    if venv := setup["venv"]:
        sys.executable = f"{venv}/bin/python"
        sys.prefix = sys.exec_prefix = venv
    site.main()
    startup_modules.update(sys.modules)
    add_root()


def add_root() -> None:
    sys.path.insert(0, setup["root"])
    for entry in os.listdir(root):
        name = entry.partition(".")[0]
        if name in sys.builtin_module_names or not name.isidentifier():
            continue
        standard = machinery.PathFinder.find_spec(name, _standard_path)
        own = standard and machinery.PathFinder.find_spec(name, [setup["root"]])
        if own and own.origin:
            _shadowed.add(name)
    if _shadowed:
        _swap()
        sys.meta_path.insert(0, ShadowFinder)
    if _shadowed or setup["extensions"] or setup["port_module"]:
        builtins.__import__ = _import_by_importer  # type: ignore[assignment]


class ShadowFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> machinery.ModuleSpec | None:
        if name not in _shadowed:
            return None
        folders = _standard_path if _is_standard else [setup["root"]]
        return machinery.PathFinder.find_spec(name, folders)


def _swap() -> None:
    present = [name for name in sys.modules if name.partition(".")[0] in _shadowed]
    leaving = {name: sys.modules.pop(name) for name in present}
    sys.modules.update(_set_aside)
    _set_aside.clear()
    _set_aside.update(leaving)


def is_source(path: str) -> bool:
    """Whether the project has Python for a module, whose path is given without an ending."""
    return os.path.isfile(f"{path}.py") or os.path.isdir(path)


def _refuse_the_port(importer: dict[str, Any], names: list[str]) -> None:
    """A build of the port may be installed. Only a package that passes it on may have it."""
    port, in_scope = setup["port_module"]
    if "__path__" in importer and importer.get("__name__") not in in_scope:
        return
    for name in (name for name in names if f".{name}".endswith(f".{port}")):
        # maturin puts the compiled module into a package of the same name.
        modules = (sys.modules.get(it) for it in (name, f"{name}.{name.rpartition('.')[2]}"))
        if any(str(getattr(module, "__file__", "")).endswith(".so") for module in modules):
            raise ImportError(f"{name} is the port, which the legacy must do without")


def _import_by_importer(
    name: str,
    globals: dict[str, Any] | None = None,
    locals: dict[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    """The project gets its own `json` or `types`, and everybody else the standard one."""
    global _is_standard
    scope = globals or {}
    package = (scope.get("__package__") or "").rsplit(".", level - 1)[0] if level else ""
    full = ".".join(filter(None, (package, name)))
    extension = setup["extensions"].get(scope.get("__name__"))
    if extension in (full, *(f"{full}.{item}" for item in fromlist or ())):
        raise ImportError(f"{extension} is the port, which the legacy must do without")
    is_foreign = not (scope.get("__file__") or root).startswith(setup["base"] + "/")
    if _is_standard or not is_foreign or full.partition(".")[0] not in _shadowed:
        imported = _import(name, globals, locals, fromlist or (), level)
        if setup["port_module"] and not is_foreign and not setup["is_port"]:
            _refuse_the_port(scope, [full, *(f"{full}.{item}" for item in fromlist or ())])
        return imported
    _swap()
    _is_standard = True
    try:
        return _import(name, globals, locals, fromlist or (), level)
    finally:
        _is_standard = False
        _swap()


def install(shared: SharedMemory) -> None:
    """Shares bytecode with the other processes, and tells imports from the calls around them."""
    bootstrap: Any = sys.modules["_frozen_importlib"]
    find_and_load = bootstrap._find_and_load

    def announce(importing: bool) -> None:
        shared.head[IMPORTING] = importing

    def counted(name: str, *more: Any, **named: Any) -> Any:
        if _programs_names and not depth and is_programs(name):
            return find_and_load(name, *more, **named)
        return apart(find_and_load, name, *more, **named)

    listeners.insert(0, announce)
    bootstrap._find_and_load = counted
    machinery.SourceFileLoader.source_to_code = _source_to_code  # type: ignore[assignment,method-assign]


def apart(work: Callable[..., Any], *args: Any, **named: Any) -> Any:
    """Does something as an import, whose time, steps and effects are not those of a call."""
    global depth
    depth += 1
    try:
        for listener in listeners if depth == 1 else ():
            listener(True)
        return work(*args, **named)
    finally:
        depth -= 1
        for listener in listeners if depth == 0 else ():
            listener(False)


def _source_to_code(loader: Any, source: bytes, path: str, *_: object, **__: object) -> Any:
    if transform and path.startswith(root) and not is_library(loader.name):
        return transform(source, path)
    return cached("plain", path, lambda: compile(source, path, "exec", dont_inherit=True))


def cached(kind: str, path: str, make: Callable[[], Any]) -> Any:
    """What `make` gives for a read-only file, made once for all the processes of a supervisor."""
    if not path.startswith(root) and os.access(path, os.W_OK):
        return make()
    if _programs_names and not depth:
        # The look at the cache is pyrity's own, and must not count as the program's.
        return apart(cached, kind, path, make)
    cache = f"{scratch.BYTECODE}/{kind}{path.replace('/', '|')}"
    try:
        with open(cache, "rb") as file:
            return marshal.loads(file.read())
    except (OSError, EOFError, ValueError, TypeError):
        made = make()
    try:
        with open(cache, "wb") as output:
            output.write(marshal.dumps(made))
    except (OSError, ValueError):
        pass
    return made


def load(name: str) -> None:
    module = import_module(name)
    if not (setup["is_port"] or is_project(name) or hasattr(module, "__path__")):
        raise ImportError(f"Python has its own module named {name}, which hides the project's")


def resolve(dotted: str) -> Any:
    """The class or function of a dotted name. A submodule wins over an attribute of its name."""
    name, *rest = dotted.split(".")
    found: Any = sys.modules.get(name) or import_module(name)
    while len(rest) > 1 and hasattr(found, "__path__"):
        name = f"{name}.{rest[0]}"
        if name not in sys.modules and not machinery.PathFinder.find_spec(name, found.__path__):
            break
        found = sys.modules.get(name) or import_module(name)
        del rest[0]
    for part in rest:
        found = getattr(found, part)
    return found


def explain(error: BaseException) -> str:
    """An import's error and its place, with nothing that differs between machines or runs."""
    place = ""
    trace = error.__traceback__
    while trace:
        if (path := trace.tb_frame.f_code.co_filename).startswith(root):
            place = f", at {path[len(root) :]}:{trace.tb_lineno}"
        trace = trace.tb_next
    message = str(error).strip().partition("\n")[0][:300].replace(root, "")
    message = re.sub(r"(?<![\w.])/\S*/(site-packages|python3\.\d+)/", "", message)
    return f"{type(error).__name__}: {re.sub(' at 0x[0-9a-f]+', '', message)}{place}"
