"""Tells whether a call had several requests in flight, so that their order does not count."""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Connections:
    def __init__(self) -> None:
        self.made: list[tuple[int, Any]] = []
        self.overlapped = False
        self.is_watching = False

    def reset(self) -> None:
        self.made.clear()
        self.overlapped = False

    def watch(self) -> None:
        """Called after each import, as any may have brought `socket` or `certifi`."""
        if certifi := sys.modules.get("certifi"):
            certifi.where = lambda: os.environ["SSL_CERT_FILE"]  # type: ignore[attr-defined]
        cls = getattr(sys.modules.get("socket"), "socket", None)
        if cls and not self.is_watching:
            self.is_watching, connect = True, cls.connect

            def watched(socket: Any, address: Any) -> None:
                self.note(socket)
                connect(socket, address)

            cls.connect = watched

    def note(self, socket: Any) -> None:
        """The stand-in closes each connection with its reply, and so does the client then."""
        for thread, earlier in self.made[-8:]:
            is_open = earlier() is not None and earlier().fileno() != -1
            # An event loop's sockets do not block.
            self.overlapped |= thread != get_ident() or (is_open and not socket.getblocking())
        self.made.append((get_ident(), ref(socket)))
