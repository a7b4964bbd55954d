"""What the legacy does besides returning: its output, and what it uses of its world and beyond.

The listener sees all that takes a system call. Variables, log lines and warnings take none, so the
standard library's functions for those are wrapped here.
"""

from __future__ import annotations

import json
import os
import sys
import warnings
from contextlib import suppress
from importlib import machinery

from . import imports, scratch, variant, watch, world
from .connections import Connections
from .shared_memory import MAX_STDOUT, SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

# The kinds of look, as the listener writes them; the last is the worker's own.
READ, PROBED, LISTED, WRITTEN, EXECUTED, SOUGHT = "rplwxs"
# Only the Python's side has these variables.
OWN_VARIABLES = ("PYTHON", "_PYTHON", "PYRITY_WATCH_", "OMP_", "OPENBLAS_")
# The code through which a variable is read by whoever calls it.
GO_BETWEENS = ("<frozen", os.__file__, os.path.__file__, os.path.dirname(__file__))
# The code of pydantic that reads variables for the project's settings, and not for its own.
OF_SETTINGS = ("pydantic_settings", "env_settings")
MAX_TOUCHES = 64

# Since they were last taken: the effects beyond the world, and what nothing public shows.
seen: set[str] = set()
unseen: set[str] = set()
# What was used of the world, as JSON, and the paths of the programs that were run.
touches: dict[str, None] = {}
programs: set[str] = set()
# Each variable that was set, as it was and as it is.
variables: dict[str, tuple[str | None, str | None]] = {}
# What the project would take for each variable that it has read, were that not set.
defaults: dict[str, object] = {}
# By its prefix, each of Flask's configs that has been filled from variables.
prefixed: dict[str, Any] = {}
# Whether the clock has been read since this was last cleared, by an import too.
has_read_the_clock = [False]
# Whether a file that is opened is told apart from one that is only looked for.
tells_openings = [False]
# Whether the working folder was changed, and which it was last known to be.
has_moved = [False]
folder = [scratch.WORKDIR]
connections = Connections()
# Why the call cannot be trusted, if it asked for a file that is kept from it.
missed: list[str] = []
# Every look at the project's files, by this process and those that it was forked from.
accessed: set[str] = set()
# What the first import used: variables by module and line, and paths of the world.
import_variables: dict[tuple[str, int], str] = {}
import_reads: set[tuple[str, str]] = set()
import_writes: set[str] = set()
import_read_the_clock = [False]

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
    record, _shared = world.record, shared
    _links.update(scratch.links(imports.setup))
    record.take_looks()
    record.take_events()
    imports.listeners.append(_on_import)
    _watch_module_search()
    _watch_variables()
    _watch_warnings()


def _on_import(is_starting: bool) -> None:
    collect(is_import=not is_starting)
    if not is_starting:
        connections.watch()


def end_loading() -> None:
    """The legacy is imported: from now on, whatever happens is the doing of a call."""
    global _is_loaded
    collect(is_import=True)
    _is_loaded = True
    if logging := sys.modules.get("logging"):
        with suppress(AttributeError):  # The project may have a module of that name.
            logging.Logger.isEnabledFor = _noting(logging.Logger.isEnabledFor, unseen, "logs")
            logging.Logger.makeRecord = _timeless(logging.Logger.makeRecord)
            logging.Formatter.formatTime = _timeless(logging.Formatter.formatTime)
    if not record.is_listening:
        for name in filter(imports.is_project, list(sys.modules)):
            _note(READ, str(sys.modules[name].__file__))


def touch(what: object) -> None:
    if len(touches) < MAX_TOUCHES or not (isinstance(what, dict) and {"file", "opened"} & {*what}):
        touches[json.dumps(what)] = None
    record.note()


def collect(is_import: bool = False) -> None:
    """Moves what the listener saw into this module's sets. An import's effects are not a call's."""
    events, layout = record.take_events(), record.layout
    looks = record.take_looks()
    outside = [look[1:] for look in looks if not _is_within_sight(look[0], look[1:], is_import)]
    has_read_the_clock[0] |= bool(events & layout["time"])
    if is_import:
        import_read_the_clock[0] |= not _is_loaded and _is_in_the_project(events & layout["time"])
        return
    # A search for a file in each folder above the working one ends at the root, which is as empty.
    if not outside or {f"/tmp{path}" for path in outside} <= {look[1:] for look in looks}:
        events &= ~layout["looked"]
    seen.update(effect for bit, effect in layout["effects"] if events & bit)
    touches.update((f'"{name}"', None) for bit, name in layout["touches"] if events & bit)
    if events & layout["stderr"]:
        unseen.add("writes to stderr")
    if events & layout["time"]:
        record.store("readings", 0)
    if events & layout["moved"]:
        has_moved[0] = True
        world.disturb()


def _is_in_the_project(has_read_the_clock: int) -> bool:
    """Many libraries read the clock as they are imported, and keep that to themselves."""
    if not has_read_the_clock:
        return False
    modules = (sys.modules[name] for name in list(sys.modules) if imports.is_project(name))
    kinds = {type(it).__name__ for module in modules for it in list(vars(module).values())}
    return bool(kinds & {"datetime", "date", "struct_time"})


def discard() -> None:
    """Forgets the effects so far, though not what they rest on."""
    collect()
    seen.clear()
    unseen.clear()
    programs.clear()
    variables.clear()
    connections.reset()
    has_moved[0] = False


def export() -> tuple[Any, ...]:
    """What a fork has seen, for the process that it was forked from."""
    collect()
    return seen, touches, programs, missed, accessed, connections.overlapped


def absorb(exported: tuple[Any, ...]) -> None:
    for known, more in zip((seen, touches, programs), exported):
        known.update(more)  # type: ignore[attr-defined]
    missed.extend(exported[3])
    accessed.update(exported[4])
    connections.overlapped = exported[5]


def _is_within_sight(kind: str, path: str, is_import: bool) -> bool:
    """Notes a look, and says whether it was one at the project or the world."""
    setup = imports.setup
    if kind == EXECUTED:
        programs.update(() if is_import else (path,))
        variant.Timer.was_read = True  # For all that can be seen from here.
        return True
    if any(_is_within(path, tree) for tree in setup["trees"]):
        _check_hidden(path, is_import)
        _note(kind, path)
        return True
    if not path.startswith("/tmp/"):
        if _is_within(path, f"{sys.base_prefix}/share"):  # As gettext does for argparse.
            return True
        if path == "/tmp":  # SQLite opens the folder of a database, to flush it.
            return kind != LISTED
        # Resolving a path asks about each folder above it.
        return kind == PROBED and any(
            _is_within(at, path) for at in (scratch.WORKDIR, *setup["trees"])
        )
    name, slash, rest = path.removeprefix(f"{scratch.WORKDIR}/").partition("/")
    linked = _links.get(f"{scratch.WORKDIR}/{name}")
    if linked:
        _check_hidden(linked + slash + rest, is_import)
        _note(READ if kind == WRITTEN else kind, linked + slash + rest)
    elif name:
        # If the project gets such a file, the working folder will have it.
        for top in {setup["root"], setup["base"]}:
            _check_hidden(f"{top}/{name}{slash}{rest}", is_import)
            if is_import:
                _note(PROBED, f"{top}/{name}")
    way = "listing" if kind == LISTED else "file"
    if not _is_loaded and kind == WRITTEN:
        import_writes.add(path.removesuffix("-wal"))
    elif not _is_loaded and linked:
        import_reads.add((way, path))
    elif _is_loaded and (linked or not is_import):
        text = path.removesuffix(" (deleted)").encode(errors="replace").decode()
        touch({way: text})
        if tells_openings[0] and kind in (READ, WRITTEN):
            touch({"opened": text})
    return True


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
        _read_variable(os.fsdecode(name) if isinstance(name, bytes) else name)
        return get(self, name)

    def iterate_watched(self: Any) -> Any:
        _read_variable("*")
        return (name for name in iterate(self) if not os.fsdecode(name).startswith(OWN_VARIABLES))

    def setting(function: Callable[..., None]) -> Callable[..., None]:
        def set_watched(name: Any, *value: Any) -> None:
            function(name, *value)
            before = os.environ._data.get(os.fsencode(name))  # type: ignore[attr-defined]
            name, before = os.fsdecode(name), None if before is None else os.fsdecode(before)
            world.original_variables.setdefault(name, before)
            now = os.fsdecode(value[0]) if value else None
            variables[name] = (variables.get(name, (before,))[0], now)
            world.disturb()
            record.note()

        return set_watched

    environ.__getitem__, environ.__iter__ = get_watched, iterate_watched
    os.putenv, os.unsetenv = setting(os.putenv), setting(os.unsetenv)


def _read_variable(name: object) -> None:
    """It counts if the project reads it, or names it to a library that does."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe()
    default = None
    while frame and not (frames and frames[-1].f_code.co_name == "<module>"):
        if not frame.f_code.co_filename.startswith(GO_BETWEENS):
            frames.append(frame)
        elif not frames and frame.f_code.co_name in ("get", "setdefault"):
            default = frame.f_locals.get("default")
        frame = frame.f_back
    own = [frame for frame in frames if frame.f_code.co_filename.startswith(imports.root)]
    if not own or not isinstance(name, str) or not name.isascii():
        return
    if frames[0].f_code.co_name == "from_prefixed_env" and own[0] is not frames[0]:
        prefixed[frames[0].f_locals["prefix"].removesuffix("_") + "_"] = frames[0].f_locals["self"]
    is_settings = any(it in frames[0].f_code.co_filename for it in OF_SETTINGS)
    if own[0] is not frames[0] and name not in own[0].f_code.co_consts and not is_settings:
        return
    if _is_loaded:
        touch({"variable": name})
        defaults[name] = default
    else:
        import_variables.setdefault((own[-1].f_globals["__name__"], own[-1].f_lineno), name)


def _watch_warnings() -> None:
    warn = warnings.warn

    def watched(
        message: Any, category: Any = None, stacklevel: int = 1, *more: Any, **named: Any
    ) -> None:
        unseen.add("warns")
        warn(message, category, stacklevel + 1, *more, **named)

    warnings.warn = watched
    warnings.showwarning = lambda *_, **__: unseen.add("warns")


def _timeless(function: Callable[..., Any]) -> Callable[..., Any]:
    """That a log line is stamped does not make its function depend on the clock."""

    def stamped(*args: Any, **keywords: Any) -> Any:
        before = record.events[0]
        try:
            return function(*args, **keywords)
        finally:
            record.events[0] &= before | ~record.layout["time"] & 0xFFFFFFFF

    return stamped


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
