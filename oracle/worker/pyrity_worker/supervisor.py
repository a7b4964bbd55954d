"""Process 1 of the sandbox. It alone speaks with pyrity, and it never runs the legacy."""

from __future__ import annotations

import json
import marshal
import os
import sys
from importlib import util

from . import kernel, shared_memory
from .pool import Ended, Pool


def main() -> None:
    if os.getpid() != shared_memory.SUPERVISOR:
        sys.exit("the worker must be the first process of a sandbox, since it ends all others")
    kernel.keep_descriptors_private()
    pool = Pool(sys.argv[1])
    name = {"cpython": "CPython"}.get(sys.implementation.name, sys.implementation.name)
    _send({"interpreter": f"{name} {sys.version.split()[0]}", "bytecode": _missing_bytecode()})
    while line := sys.stdin.buffer.readline():
        address, size = json.loads(line)
        task = sys.stdin.buffer.read(size)
        end, detail = "done", ""
        try:
            pool.perform(address, task)
        except Ended as ended:
            end, detail = ended.args
        head = {
            "end": end,
            "detail": detail,
            "accessed": pool.accessed(),
            "suspect": pool.shared.head[shared_memory.SUSPECT] & 3,
        }
        _send(head, pool.shared.body().replace(b"\n", b" ") + b"\n")


def _send(head: object, body: bytes = b"") -> None:
    sys.stdout.buffer.write(json.dumps(head).encode() + b"\n" + body)
    sys.stdout.buffer.flush()


def _missing_bytecode() -> dict[str, str]:
    """The worker's folder is read-only here, so pyrity stores what is compiled for it."""
    compiled = {}
    for entry in os.scandir(os.path.dirname(__file__)):
        if entry.name.endswith(".py"):
            with open(entry.path, "rb") as file:
                source = file.read()
            cache = util.cache_from_source(entry.path)
            # The format is PEP 552's, with a hash that the importer checks.
            header = util.MAGIC_NUMBER + b"\3\0\0\0" + util.source_hash(source)
            if not _is_sound(cache, header):
                code = marshal.dumps(compile(source, entry.path, "exec", dont_inherit=True))
                compiled[os.path.basename(cache)] = (header + code).hex()
    return compiled


def _is_sound(cache: str, header: bytes) -> bool:
    try:
        with open(cache, "rb") as file:
            return file.read(len(header)) == header
    except OSError:
        return False
