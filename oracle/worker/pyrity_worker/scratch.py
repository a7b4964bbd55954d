"""The writable places of the sandbox, which every function finds as the import left them."""

from __future__ import annotations

import os
from contextlib import suppress

FOLDERS = ("/tmp", "/dev/shm")
WORKDIR = "/tmp/work"
BYTECODE = "/dev/shm/pyrity-bytecode"


def anonymous_file() -> int:
    """A descriptor of memory that a full /tmp does not affect, where the build of Python has it."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("pyrity")
    return os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR)


def links(setup: dict[str, str]) -> dict[str, str]:
    """What each link of the working folder points to. Code may run from its root or its project."""
    folders = (setup["base"], setup["root"])
    return {f"{WORKDIR}/{name}": f"{at}/{name}" for at in folders for name in os.listdir(at)}


class Scratch:
    def __init__(self, setup: dict[str, str]) -> None:
        self.links = links(setup)
        self.kept = {WORKDIR, BYTECODE, *self.links}
        self.keep()

    def _entries(self) -> set[str]:
        found: set[str] = set()
        for folder in (*FOLDERS, WORKDIR):
            with suppress(OSError):
                found.update(f"{folder}/{name}" for name in os.listdir(folder))
        return found

    def keep(self) -> None:
        """Spares what is there now: mount points, and what an import made."""
        self.kept |= self._entries()

    def clear(self) -> None:
        """The working folder links to the sources, so relative paths can be read and written."""
        found = self._entries()
        for path in found - self.kept:
            _remove(path)
        for folder in {WORKDIR, BYTECODE} - found:
            with suppress(OSError):
                os.mkdir(folder)
        for link in self.links.keys() - found:
            with suppress(OSError):
                os.symlink(self.links[link], link)


def _remove(path: str) -> None:
    with suppress(OSError, RecursionError):
        if os.path.islink(path) or not os.path.isdir(path):
            os.unlink(path)
            return
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            _remove(f"{path}/{name}")
        os.rmdir(path)
