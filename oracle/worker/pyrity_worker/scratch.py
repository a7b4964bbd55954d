"""The writable places of the sandbox, which every new process finds empty."""

from __future__ import annotations

import os
from contextlib import suppress

FOLDERS = ("/tmp", "/dev/shm")
WORKDIR = "/tmp/work"
HOME = "/tmp/home"
BYTECODE = "/dev/shm/pyrity-bytecode"
# The helper of the world makes these, and clears them away itself.
HELPERS = ("/tmp/pyrity-postgres", "/dev/shm/pyrity-world")


def anonymous_file() -> int:
    """A descriptor of memory that a full /tmp does not affect, where the build of Python has it."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("pyrity")
    return os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR)


def links(setup: dict[str, str]) -> dict[str, str]:
    """The project's file behind each name of the working folder, from its top and its root."""
    folders = (setup["base"], setup["root"])
    return {f"{WORKDIR}/{name}": f"{at}/{name}" for at in folders for name in os.listdir(at)}


class Scratch:
    def __init__(self) -> None:
        # What is there at first are mount points.
        self.kept = {WORKDIR, HOME, BYTECODE, *HELPERS, *self._entries()}

    def _entries(self) -> set[str]:
        found: set[str] = set()
        for folder in (*FOLDERS, WORKDIR, HOME):
            with suppress(OSError):
                found.update(f"{folder}/{name}" for name in os.listdir(folder))
        return found

    def clear(self) -> None:
        found = self._entries()
        for path in found - self.kept:
            _remove(path)
        for folder in {WORKDIR, HOME, BYTECODE} - found:
            with suppress(OSError):
                os.mkdir(folder)


def _remove(path: str) -> None:
    with suppress(OSError, RecursionError):
        if os.path.islink(path) or not os.path.isdir(path):
            os.unlink(path)
            return
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            _remove(f"{path}/{name}")
        os.rmdir(path)
