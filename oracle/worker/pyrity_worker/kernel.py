"""What the worker asks of Linux that the standard library has no function for."""

from __future__ import annotations

import functools
import os
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36


@functools.lru_cache(1)
def _prctl() -> Callable[..., object]:
    try:
        import _ctypes
    except ImportError:
        return lambda *_: None

    # The `ctypes` package takes longer to import than all else here.
    class Function(_ctypes.CFuncPtr):
        _flags_ = _ctypes.FUNCFLAG_CDECL

    return Function(_ctypes.dlsym(_ctypes.dlopen(None), "prctl"))  # type: ignore[attr-defined,arg-type,unused-ignore]


def keep_descriptors_private() -> None:
    """Without this, a child could open /proc/1/fd/1 and write replies of its own."""
    _prctl()(PR_SET_DUMPABLE, 0, 0, 0, 0)


def adopt_orphans() -> None:
    """Makes whatever a child leaves behind a child of this process."""
    _prctl()(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def has_running_children() -> bool:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return True
    return False
