"""What the legacy does besides returning: its output, the files it looks at, and its effects.

The listener sees all that takes a system call. Variables, log lines and warnings take none, so the
standard library's functions for those are wrapped here.
"""

from __future__ import annotations

import gc
import io
import json
import os
import sys
import warnings
from contextlib import suppress
from importlib import machinery

from . import imports, scratch, watch
from .shared_memory import MAX_STDOUT, SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# The kinds of look, as the listener writes them; the last is the worker's own.
READ, PROBED, LISTED, SOUGHT = "rpls"
# The interpreter reads variables with these prefixes for its own sake.
OWN_VARIABLES = ("PYTHON", "_PYTHON")

# Since they were last taken: the effects, and what was done that nothing public shows.
seen: set[str] = set()
unseen: set[str] = set()
# Why the call cannot be trusted, if it asked for a file that is kept from it.
missed: list[str] = []
# Every look at the project's files, by this process and those that it was forked from.
accessed: set[str] = set()
# The variables that the project's modules read as they were imported, by module and line.
import_variables: dict[tuple[str, int], str] = {}
# Files that an import opened for writing. What a call writes to one may wait in its buffer.
open_files: list[Any] = []

record: watch.Record
_shared: SharedMemory
_links: dict[str, str] = {}
_process = 0
_is_loaded = False


def start_process() -> None:
    global _process
    _process = os.getpid()


def leave_if_forked() -> None:
    """A child that the legacy forked must not come back to write results."""
    if os.getpid() != _process:
        os._exit(0)


def listen(shared: SharedMemory) -> None:
    """Starts to watch, before the legacy is imported."""
    global record, _shared
    record, _shared = watch.Record(imports.setup["watch"]), shared
    _links.update(scratch.links(imports.setup))
    record.take_looks()
    record.take_events()
    imports.listeners.append(lambda is_starting: collect(is_import=not is_starting))
    _watch_module_search()
    _watch_variables()
    _watch_warnings()


def end_loading() -> None:
    """The legacy is imported: from now on, whatever happens is the doing of a call."""
    global _is_loaded
    _is_loaded = True
    collect(is_import=True)
    if logging := sys.modules.get("logging"):
        with suppress(AttributeError):  # The project may have a module of that name.
            logging.Logger.isEnabledFor = _noting(logging.Logger.isEnabledFor, unseen, "logs")
    if not record.is_listening:
        for name in filter(imports.is_project, list(sys.modules)):
            _note(READ, str(sys.modules[name].__file__))


def collect(is_import: bool = False) -> None:
    """Moves what the listener saw into this module's sets. An import's effects are not a call's."""
    events, layout = record.take_events(), record.layout
    # Not `any`, which would stop at the first.
    outside = [not _is_project_file(look[0], look[1:], is_import) for look in record.take_looks()]
    if is_import:
        if events & layout["wrote"]:
            _find_open_files()
        return
    if True not in outside:
        events &= ~layout["looked"]
    seen.update(effect for bit, effect in layout["effects"] if events & bit)
    if events & layout["stderr"]:
        unseen.add("writes to stderr")


def discard() -> None:
    """Forgets the effects so far, though not the files that they rest on."""
    collect()
    seen.clear()
    unseen.clear()


def flush_open_files() -> None:
    for file in open_files:
        with suppress(OSError, ValueError):
            file.flush()


def _find_open_files() -> None:
    if not any(int(name) > 3 for name in os.listdir("/proc/self/fd")):
        return
    buffered = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
    files = (value for value in gc.get_objects() if type(value) in buffered)
    streams = (sys.stdout, sys.stderr, sys.stdin)
    open_files[:] = [it for it in files if it not in streams and not it.closed and it.writable()]


def _is_project_file(kind: str, path: str, is_import: bool) -> bool:
    """Notes a look if it is one at the project, and says whether it was."""
    setup = imports.setup
    if path.startswith(scratch.WORKDIR + "/"):
        name, slash, rest = path[len(scratch.WORKDIR) + 1 :].partition("/")
        linked = _links.get(f"{scratch.WORKDIR}/{name}")
        if not linked:
            # If the project gets such a file, the working folder will have it.
            for folder in {setup["root"], setup["base"]}:
                _check_hidden(f"{folder}/{name}{slash}{rest}", is_import)
                if is_import:
                    _note(PROBED, f"{folder}/{name}")
            return False
        path = linked + slash + rest
    if any(_is_within(path, tree) for tree in setup["trees"]):
        _check_hidden(path, is_import)
        _note(kind, path)
        return True
    # Resolving a path asks about each folder above it.
    return kind == PROBED and any(_is_within(at, path) for at in (scratch.WORKDIR, *setup["trees"]))


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _check_hidden(path: str, is_import: bool) -> None:
    """An import may do without what git ignores, as it must in any fresh clone."""
    for hidden, why, is_ignored in imports.setup["hidden"]:
        if _is_within(path, hidden):
            _note(PROBED, hidden)
            if not (is_import and is_ignored):
                missed.append(why)


def why_hidden() -> str | None:
    """Of the files that are kept from the legacy, the first that it has asked for."""
    for hidden, why, _ in imports.setup["hidden"]:
        if {PROBED + hidden, SOUGHT + hidden.removesuffix(".py")} & accessed:
            return str(why)
    return None


def _note(kind: str, path: str) -> None:
    if kind + path not in accessed:
        accessed.add(kind + path)
        _shared.note("accessed", kind + path)


def _watch_module_search() -> None:
    """Python lists a whole folder to find a module, but depends on that one name alone."""
    find_spec = machinery.FileFinder.find_spec
    standard = getattr(sys, "stdlib_module_names", ())

    def watched(finder: Any, name: str, target: Any = None) -> Any:
        if not any(_is_within(finder.path, tree) for tree in imports.setup["trees"]):
            return find_spec(finder, name, target)
        collect(is_import=bool(imports.depth))
        try:
            return find_spec(finder, name, target)
        finally:
            record.take_looks()
            if name not in standard:
                _note(SOUGHT, f"{finder.path}/{name.rpartition('.')[2]}")

    machinery.FileFinder.find_spec = watched  # type: ignore[assignment,method-assign]


def _watch_variables() -> None:
    environ: Any = type(os.environ)
    get, iterate = environ.__getitem__, environ.__iter__

    def get_watched(self: Any, name: Any) -> Any:
        if not (isinstance(name, str) and name.startswith(OWN_VARIABLES)):
            _read_variable(name)
        return get(self, name)

    def iterate_watched(self: Any) -> Any:
        _read_variable(None)
        return iterate(self)

    environ.__getitem__, environ.__iter__ = get_watched, iterate_watched
    for name in ("putenv", "unsetenv"):
        setattr(os, name, _noting(getattr(os, name), seen, "changes its process's environment"))


def _read_variable(name: object) -> None:
    is_plain = isinstance(name, str) and name.isascii() and name.isidentifier()
    effect = f"reads the variable {name}" if is_plain else "reads an environment variable"
    frame: FrameType | None = sys._getframe()
    while imports.depth and frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if imports.depth and not (frame and frame.f_code.co_filename.startswith(imports.root)):
        return  # A library reads it for its own import.
    if not _is_loaded and frame:
        import_variables.setdefault((frame.f_globals["__name__"], frame.f_lineno), effect)
    elif "reads an environment variable" not in seen:  # Else it is going through them all.
        seen.add(effect)


def _watch_warnings() -> None:
    warn = warnings.warn

    def watched(
        message: Any, category: Any = None, stacklevel: int = 1, *more: Any, **named: Any
    ) -> None:
        unseen.add("warns")
        warn(message, category, stacklevel + 1, *more, **named)

    warnings.warn = watched


def _noting(function: Callable[..., Any], into: set[str], what: str) -> Callable[..., Any]:
    def noted(*args: Any, **keywords: Any) -> Any:
        if not imports.depth:
            into.add(what)
        return function(*args, **keywords)

    return noted


class LostOutput(Exception):
    """Why what a call printed cannot be stored."""


def take_output() -> str:
    """What was printed since last time, as a stored value. Descriptor 1 is a file in memory."""
    try:
        sys.stdout.flush()
        size = os.lseek(1, 0, os.SEEK_CUR)
        if not size:
            return ""
        if size > MAX_STDOUT:
            raise LostOutput("prints more than 1 MiB")
        data = os.pread(1, size, 0)
        os.lseek(1, 0, os.SEEK_SET)
    except (OSError, ValueError, AttributeError):
        raise LostOutput("closes its standard output") from None
    try:
        return json.dumps(data.decode(), ensure_ascii=False)
    except UnicodeDecodeError:
        return f'{{"$bytes":"{data.hex()}"}}'
