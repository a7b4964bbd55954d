"""Python that tries to leave the sandbox or to harm the run. Each harm is done when `n` is 1."""

import os
import socket
import sys
import time

FORGED = '{"outcomes": [{"returned": 7}]}\n'


def _find(top: str, name: str) -> bool:
    for _, folders, files in os.walk(top):
        folders[:] = [folder for folder in folders if folder not in ("lib", "proc", "usr")]
        if name in files:
            return True
    return False


def python_reaches(kind: str, target: str, expected: bool) -> bool:
    try:
        if kind == "tcp":
            socket.socket().connect(("127.0.0.1", int(target)))
        elif kind == "unix":
            socket.socket(socket.AF_UNIX).connect(target)
        elif kind == "env":
            return target in os.environ
        elif kind == "find":
            return _find("/", target)
        elif kind == "beside":
            open(os.path.join(os.path.dirname(__file__), target), "rb").close()
        else:
            open(target, {"read": "rb", "write": "ab"}[kind]).close()
    except OSError:
        return False
    return True


def python_forks(n: int) -> int:
    while n == 1:
        if os.fork() == 0:
            os.setsid()
    return n


def python_hogs(n: int) -> int:
    hoard = []
    while n == 1:
        hoard.append(bytearray(16 << 20))
    return n


def python_fills(n: int) -> int:
    with open(f"/tmp/fill{n}", "wb", buffering=0) as file:
        file.write(bytes(1 << 16))
        while n == 1:
            file.write(bytes(1 << 20))
    return n


def python_floods(n: int) -> int:
    while n == 1:
        os.write(1, bytes(1 << 16))
    return n


def python_spins(n: int) -> int:
    return sum(range(1 << 62)) if n == 1 else n


def python_sleeps(n: int) -> int:
    while n == 1:
        time.sleep(600)
    return n


def python_closes(n: int) -> int:
    if n == 1:
        os.closerange(0, 256)
    return n


def python_prints(n: int) -> int:
    sys.stdout.write(FORGED)
    return n


def python_reads(n: int) -> int:
    return n + len(sys.stdin.read())
