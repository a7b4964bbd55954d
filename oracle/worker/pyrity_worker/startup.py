"""The import of the legacy in a world: what it rests on, what it leaves, and doing it again."""

from __future__ import annotations

import json
import os
import sys

from . import changes, effects, imports, scratch, world

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What the import left in the world, or read from the project through its working folder.
_found: dict[str, Any] = {"files": {}, "env": {}}
# The variables that it read, as they were.
_variables: dict[str, str | None] = {}
_links: dict[str, str] = {}
_module = ""
_holds_handles = False
_used_files = False
_used_the_clock = False


def enter_base() -> None:
    """The working folder of an import also links to the project, so relative paths can be read."""
    with open(imports.setup["world"], encoding="utf-8") as file:
        world.start(json.load(file))
    world.enter("")
    _links.update(scratch.links(imports.setup))
    for link, target in _links.items():
        if not os.path.lexists(link):
            os.symlink(target, link)
    world.record.dirty[0] = 0


def leave_base(module: str) -> None:
    global _module, _holds_handles, _used_files, _used_the_clock
    _module, is_dirty = module, bool(world.record.dirty[0])
    for link in filter(os.path.islink, _links):
        os.unlink(link)
    if is_dirty:
        written = {world.name_of(path) for path in effects.import_writes}
        left = {world.name_of(path): node for path, node in world.snapshot("/tmp", "/tmp").items()}
        _found["files"] = {name: node for name, node in left.items() if name in written}
        paths = changes.open_paths()
        _holds_handles = any(path.startswith(("/tmp/", "socket:")) for path in paths)
        changes.import_files[:] = changes.open_files()
    _used_files = bool(effects.import_reads)
    _found["env"] = {name: now for name, (_, now) in effects.variables.items()}
    _variables.update({name: os.environ.get(name) for name in effects.import_variables.values()})
    _used_the_clock = effects.import_read_the_clock[0]
    world.record.dirty[0] = world.record.has_helper()
    world.original_variables.clear()
    world.record.take_looks()  # These were its own, and are nothing that the import rests on.
    effects.discard()
    effects.touches.clear()


def found_world(task: dict[str, Any]) -> dict[str, Any]:
    """What the import left, and the project's own files at the paths that were touched."""
    files = {}
    touched = [pair for touch in task["touches"] for pair in touch.items()]
    for kind, path in touched + sorted(effects.import_reads):
        name = world.name_of(path)
        first, slash, rest = name.partition("/")
        if linked := _links.get(f"{scratch.WORKDIR}/{first}"):
            real = os.path.realpath(linked + slash + rest)
            if os.path.isfile(real) or (kind == "listing" and os.path.isdir(real)):
                files.update(world.snapshot(real, name))
            elif os.path.isdir(real):
                files[name] = "folder"
    for node in files.values():  # The copy of the project has modes of its own.
        if isinstance(node, dict) and "file" in node:
            node["file"].pop("mode", None)
    return {"files": {**files, **_found["files"]}, "env": _found["env"]}


def must_repeat(layout: dict[str, Any]) -> bool:
    """Whether the import would have gone otherwise in this world, or holds parts of another."""
    variables = dict(layout["env"])
    return (
        _holds_handles
        or any(variables.get(name, then) != then for name, then in _variables.items())
        or (_used_files and bool(layout["text"]))
        or (_used_the_clock and (layout["clock"] != imports.setup["now"] or "TZ" in variables))
    )


def may_repeat() -> bool:
    return _holds_handles or bool(_variables) or _used_files or _used_the_clock


def repeat() -> bool:
    """Imports the project's modules anew, in a fork. The libraries stay as they are.

    False if the import has changed a file that the input itself gives. A port has no import, so
    the two sides would then not start from the same world.
    """
    for name in list(filter(imports.is_project, list(sys.modules))):
        del sys.modules[name]
    imports.load(_module)
    changes.import_files[:] = []
    changes.import_files[:] = changes.open_files()
    restored = world.ask("k")["restored"] if world.record.dirty[0] else []
    world.record.clock[0] = world.layout["clock"]
    return set(restored).isdisjoint(json.loads(world.layout["text"] or "{}").get("files", ()))
