"""Enters the world of an input. The helper lays out all of it but the variables and the clock."""

from __future__ import annotations

import _socket
import functools
import io
import json
import os
import sys
import time
from contextlib import suppress

from . import imports, scratch, watch
from .shared_memory import IMPORTING, SharedMemory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SECOND = 10**9
STDIN = "/dev/shm/pyrity-stdin"
CACHE: type = type(functools.lru_cache(id))

record: watch.Record
_shared: SharedMemory | None = None
# The world beneath the inputs of this batch, and the layout of the present input.
_base: dict[str, Any] = {}
layout: dict[str, Any] = {}
# That layout as text, which is empty for the base. None if it must be entered anew.
_entered: str | None = None
# What the helper was last told to lay out, as far as this process knows.
_laid_out: tuple[str, str] | None = None
# Each variable that has been set since the import, as it was before.
original_variables: dict[str, str | None] = {}
# Whether all that the project remembers is meant to be there, as in a process for one input.
keeps_caches = False


class Problem(Exception):
    """Why a world cannot be laid out or read."""


def connect(shared: SharedMemory | None) -> None:
    """Makes this process, and those of its group, the ones whose waits are skipped."""
    global record, _shared
    record, _shared = watch.Record(imports.setup["watch"]), shared
    record.store("caller", os.getpgid(0))
    os.umask(0o022)


def start(base: dict[str, Any]) -> None:
    """Begins a batch. Other processes may have used the world since the last."""
    global _base
    _base = base
    record.store("caller", os.getpgid(0))
    forget()


def forget() -> None:
    global _entered, _laid_out
    _entered = _laid_out = None


def disturb() -> None:
    """Says that the call has changed a setting of its process."""
    global _entered
    _entered = None


def is_ready() -> bool:
    """Whether an input without a world of its own would find all as it should be."""
    return _entered == "" and not record.dirty[0] and record.clock[0] == layout["clock"]


def enter(text: str) -> None:
    """`text` is the input's layout, or empty if it has no world of its own."""
    global layout, _entered
    if text != _entered or record.dirty[0]:
        had_its_own, _entered = layout is not _base["layout"] and bool(layout), None
        layout = json.loads(text) if text else _base["layout"]
        if (text or had_its_own or record.dirty[0]) and not keeps_caches:
            _clear_caches()
        _lay_out()
        _entered = None if layout["has_stdin"] else text
    record.clock[0] = layout["clock"]


def step_clock() -> None:
    record.clock[0] += SECOND
    record.skipped[0] += SECOND


def _lay_out() -> None:
    global _laid_out
    if layout["problem"]:
        raise Problem(layout["problem"])
    record.clock[0] = layout["clock"]
    wanted = (_base["text"], layout["text"])
    if record.dirty[0] or (wanted != _laid_out and (any(wanted) or record.has_helper())):
        _laid_out = None
        ask("e" + "\n".join(wanted))
        _laid_out = wanted
    variables = {**original_variables, **dict(layout["env"])}
    for name, value in variables.items():
        original_variables.setdefault(name, os.environ.get(name))
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if "TZ" in variables:
        time.tzset()
    if not _is_in_the_working_folder():
        os.chdir(scratch.WORKDIR)
    if layout["has_stdin"] or sys.stdin is not sys.__stdin__:
        _open_stdin(STDIN if layout["has_stdin"] else os.devnull)


def _is_in_the_working_folder() -> bool:
    """A needless `chdir` looks like a call's, and has the next input lay out its world too."""
    try:
        return os.getcwd() == scratch.WORKDIR
    except OSError:
        return False


def _open_stdin(path: str) -> None:
    with open(path, "rb") as file:
        os.dup2(file.fileno(), 0)
    renew_stdin()


def renew_stdin() -> None:
    sys.stdin = io.TextIOWrapper(
        os.fdopen(0, "rb", closefd=False), "utf-8", "surrogateescape", "\n"
    )


def _clear_caches() -> None:
    """What a function has remembered of one world must not show in the next."""
    for cache in _caches(len(sys.modules)):
        cache.cache_clear()


@functools.lru_cache(1)
def _caches(_modules: int) -> list[Any]:
    modules = [vars(sys.modules[name]) for name in list(sys.modules) if imports.is_project(name)]
    values = [value for names in modules for value in list(names.values())]
    values += [
        it for value in values if issubclass(type(value), type) for it in vars(value).values()
    ]
    values += [it.__func__ for it in values if type(it) in (staticmethod, classmethod)]
    return [value for value in values if type(value) is CACHE]


def ask(request: str) -> dict[str, Any]:
    """The helper's answer. The time that it takes is not the call's."""
    parts = []
    if _shared:
        _shared.head[IMPORTING] = 1
    try:
        helper = _socket.socket(_socket.AF_UNIX)
        try:
            helper.settimeout(None)
            helper.connect(record.layout["socket"])
            helper.sendall(request.encode(errors="replace"))
            helper.shutdown(_socket.SHUT_WR)
            while part := helper.recv(1 << 20):
                parts.append(part)
        finally:
            helper.close()
        answer: dict[str, Any] = json.loads(b"".join(parts))
    except (OSError, ValueError, MemoryError):
        raise Problem("pyrity's helper does not answer in the sandbox") from None
    finally:
        if _shared:
            _shared.head[IMPORTING] = bool(imports.depth)
    if answer.get("problem"):
        raise Problem(answer["problem"])
    return answer


def snapshot(path: str, name: str) -> dict[str, Any]:
    """What lies at a path, as files of a world under this name. Nothing if it is too large."""
    files: dict[str, Any] = {}
    with suppress(Problem):
        files = ask(f"s{path}").get("files", {})
    named = {"/".join(filter(None, (name, inner))): node for inner, node in files.items()}
    return {key: node for key, node in named.items() if key}


def name_of(path: str) -> str:
    """What a world calls a path that lies in it."""
    return path.removeprefix(f"{scratch.WORKDIR}/").replace(f"{scratch.HOME}/", "~/", 1)
