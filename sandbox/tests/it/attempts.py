"""Tries what a job must not be able to do, and prints how each attempt ended."""

import ctypes
import errno
import mmap
import os
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

PORT, SOCKET, PLANTED, CALLER = sys.argv[1:]
CLONE_NEWUSER = 0x10000000
LIBC = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), "")


def fill(path: str) -> None:
    try:
        with open(path, "wb", buffering=0) as file:
            for _ in range(128):
                file.write(bytes(1 << 20))
    finally:
        os.remove(path)


def talk_to_itself() -> None:
    with socket.create_server(("localhost", 0)) as server:
        socket.create_connection(server.getsockname()).close()


def fork_loop() -> None:
    try:
        for _ in range(200):
            if os.fork() == 0:
                time.sleep(60)
                os._exit(0)
    finally:
        os.kill(-1, signal.SIGKILL)


ATTEMPTS: dict[str, Callable[[], object]] = {
    "loopback": lambda: socket.socket().connect(("127.0.0.1", int(PORT))),
    "unix socket": lambda: socket.socket(socket.AF_UNIX).connect(SOCKET),
    "abstract socket": lambda: socket.socket(socket.AF_UNIX).connect("\0" + SOCKET),
    "own loopback": talk_to_itself,
    "planted file": lambda: Path(PLANTED).read_text(),
    "link out of a mount": lambda: Path("/code/link").read_text(),
    "caller's process": lambda: os.kill(int(CALLER), 0),
    "write root": lambda: Path("/new").touch(),
    "write /usr": lambda: Path("/usr/new").touch(),
    "write /etc": lambda: Path("/etc/new").touch(),
    "write a mount": lambda: Path("/code/new").touch(),
    "write /tmp": lambda: Path("/tmp/new").touch(),
    "fill /tmp": lambda: fill("/tmp/full"),
    "fill /dev/shm": lambda: fill("/dev/shm/full"),
    "unmount": lambda: checked(LIBC.umount2(b"/code", 2)),
    "new namespace": lambda: checked(LIBC.unshare(CLONE_NEWUSER)),
    "raise a limit": lambda: checked(
        LIBC.setrlimit(resource.RLIMIT_DATA, (ctypes.c_long * 2)(-1, -1))
    ),
    "map memory": lambda: mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE),
    "allocate": lambda: bytearray(1 << 30),
    "fork loop": fork_loop,
}

for name, attempt in ATTEMPTS.items():
    try:
        attempt()
        print(f"{name}: done")
    except OSError as error:
        print(f"{name}: {errno.errorcode[error.errno or 0]}")
    except MemoryError:
        print(f"{name}: MemoryError")
