"""What a call did to its world, as the part of an outcome that says so."""

from __future__ import annotations

import gc
import io
import json
import os
import sys
from contextlib import suppress

from . import effects, imports, scratch, stand_ins, world

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
MAX_STDERR = 1 << 20

# The files that an import opened. They are out of the collector's sight once a process has forked.
import_files: list[Any] = []
_keeps_stderr = False


def keep_stderr() -> None:
    global _keeps_stderr
    if not _keeps_stderr:
        descriptor = scratch.anonymous_file()
        os.dup2(descriptor, 2)
        os.close(descriptor)
    _keeps_stderr = True


def open_paths() -> list[str]:
    """What this process has open besides its standard streams."""
    paths = []
    for name in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            paths += [os.readlink(f"/proc/self/fd/{name}")] if int(name) > 2 else []
    return paths


def open_files() -> list[Any]:
    if not any(path.startswith("/tmp/") for path in open_paths()):
        return []
    files = [value for value in gc.get_objects() if type(value) in BUFFERED] + import_files
    return [file for file in files if file not in (sys.stdout, sys.stderr, sys.stdin)]


def flush() -> None:
    """What still waits in a buffer could be in the file already on the port's side, or not."""
    files = open_files() if world.record.dirty[0] else import_files
    if files:
        effects.collect()
        for file in files:
            with suppress(OSError, ValueError):
                file.flush()
        if world.record.events[0] & world.record.layout["wrote"]:
            effects.seen.add("leaves what it wrote in a buffer")


def take(encode: Callable[[Any], str]) -> dict[str, Any]:
    """The helper's answer, with what only this process knows added to its `world`."""
    stand_ins.commit()
    effects.collect()
    answer: dict[str, Any] = {"world": {}}
    if world.record.dirty[0]:
        try:
            answer = world.ask("u" if effects.connections.overlapped else "c")
        except world.Problem as problem:
            effects.seen.add(f"leaves a world that cannot be read: {problem}")
        effects.seen.update(answer.get("effects", ()))
        effects.touches.update(dict.fromkeys(map(json.dumps, answer.get("touches", ()))))
    parts = stand_ins.take_changes(encode)
    changed = {name: now for name, (then, now) in effects.variables.items() if then != now}
    parts["env"] = changed and json.loads(encode(dict(sorted(changed.items()))))
    parts["cwd"] = _new_folder()
    if _keeps_stderr and (size := os.lseek(2, 0, os.SEEK_CUR)):
        parts["stderr"] = stand_ins.content(os.pread(2, min(size, MAX_STDERR), 0))
        os.lseek(2, 0, os.SEEK_SET)
    if effects.programs:
        _note_programs()
    answer["world"].update({name: part for name, part in parts.items() if part})
    return answer


def _new_folder() -> str | None:
    if not effects.has_moved[0]:
        return None
    before, effects.folder[0] = effects.folder[0], os.path.realpath("/proc/self/cwd")
    return None if effects.folder[0] == before else effects.folder[0]


def _note_programs() -> None:
    """A search along PATH tries several paths for one name."""
    found = {os.path.basename(path) for path in effects.programs if os.path.exists(path)}
    for name in sorted({os.path.basename(path) for path in effects.programs}):
        if name in found:
            effects.touch({"program": name})
        elif not imports.setup["is_port"]:
            effects.seen.add(f"runs {name}, which is not installed")
    with suppress(ChildProcessError):
        if not os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            effects.seen.add("leaves a process running")
