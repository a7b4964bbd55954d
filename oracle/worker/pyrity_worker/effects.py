"""What the legacy does besides returning: its output, the files it reads, and its effects."""

from __future__ import annotations

import os
import sys

from . import imports
from .region import MAX_STDOUT, Region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WRITES = "writes a file"
PROCESS = "starts a process"
SOCKET = "opens a socket"
GLOBAL = "changes a module global"

_EVENTS = {
    "os.chmod os.chown os.link os.mkdir os.remove os.rename os.rmdir os.setxattr os.symlink "
    "os.truncate os.utime tempfile.mkstemp": WRITES,
    "os.exec os.fork os.forkpty os.posix_spawn os.spawn os.system subprocess.Popen": PROCESS,
    "socket.bind socket.connect socket.getaddrinfo socket.gethostbyaddr socket.gethostbyname "
    "socket.sendmsg socket.sendto syslog.syslog": SOCKET,
    "os.chdir os.putenv os.unsetenv": "changes its process's environment",
    "os.kill os.killpg": "sends a signal",
}
EFFECTS = {event: effect for events, effect in _EVENTS.items() for event in events.split()}
WATCHED = {*EFFECTS, "open", "import", "socket.__new__", "sqlite3.connect"}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Not /dev/stdout: opened anew it has an offset of its own, so what it takes would go unseen.
NOT_FILES = ("/dev/null", "/dev/stderr")
INTERNET_FAMILIES = (2, 10)

# The effects since they were last taken.
seen: set[str] = set()
opened: set[str] = set()
_process = 0


def start_process() -> None:
    global _process
    _process = os.getpid()


def leave_if_forked() -> None:
    """A child that the legacy forked must not come back to write results."""
    if os.getpid() != _process:
        os._exit(0)


def listen(region: Region) -> None:
    def read(path: str) -> None:
        if imports.root not in path and "/" in path[:1] and not path.startswith("/tmp/work/"):
            return
        path = os.path.realpath(path)
        relative = path[len(imports.root) :]
        if path.startswith(imports.root) and relative not in opened and os.path.isfile(path):
            opened.add(relative)
            region.note("opened", relative)

    def effect_of(event: str, args: tuple[Any, ...]) -> str | None:
        if event == "socket.__new__":
            # An event loop makes a pair of Unix sockets for itself.
            return SOCKET if args[1] in INTERNET_FAMILIES else None
        if event in EFFECTS:
            return EFFECTS[event]
        target = args[1] if event == "import" else args[0]
        if not isinstance(target, (str, bytes, os.PathLike)):
            return None
        path = os.fsdecode(target)
        if "\0" in path or path in NOT_FILES:
            return None
        read(path)
        if event == "sqlite3.connect":
            return None if ":memory:" in path or not path or "mode=ro" in path else WRITES
        return WRITES if event == "open" and args[2] & WRITING else None

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in WATCHED:
            try:
                effect = effect_of(event, args)
            except (OSError, ValueError):
                return
            if effect and not imports.depth:
                seen.add(effect)

    sys.addaudithook(hook)
    os.register_at_fork(after_in_child=lambda: seen.add(PROCESS))


class LostOutput(Exception):
    """Why what a call printed cannot be stored."""


def take_output() -> str:
    """What was printed since last time. Descriptor 1 is a file in memory."""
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
    return data.decode(errors="backslashreplace")
