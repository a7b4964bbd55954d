"""What a caller can learn from an exception, and which exceptions are not the function's own."""

from __future__ import annotations

import errno
import functools
import json
import os
import re

from . import imports
from .encode import ATOMS, class_name
from .results import properties

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SANDBOX_ERRORS = {
    *(errno.EAGAIN, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENETUNREACH),
    *(errno.ENFILE, errno.ENOMEM, errno.ENOSPC, errno.ENOSYS, errno.EROFS),
}
# How Python refuses a call whose arguments do not fit the parameters.
WRONG_ARGUMENTS = r"\(\) (missing|takes|got) .*argument|requires at least 1 positional argument"
# The names under which an exception commonly keeps its text, which `messages` is for.
TEXT_ATTRIBUTES = ("message", "msg")
WORKER = os.path.dirname(__file__)


def lineage(cls: type) -> list[str]:
    return [class_name(base) for base in cls.__mro__ if base not in (BaseException, object)]


@functools.lru_cache(None)
def raised(cls: type) -> str:
    return f'{{"raised":{json.dumps(lineage(cls) or ["BaseException"])}}}'


def attributes(error: BaseException) -> dict[str, Any]:
    """The public attributes of an exception whose class is the project's."""
    cls: type = type(error)
    if not imports.is_project(cls.__module__):
        return {}
    found = {name: value for name, value in vars(error).items() if not name.startswith("_")}
    for name in properties(cls):
        try:
            found[name] = getattr(error, name)
        except Exception:
            continue
    for name in TEXT_ATTRIBUTES:
        if isinstance(found.get(name), str):
            del found[name]
    return found


def constants(error: BaseException) -> dict[str, Any]:
    """The plain public values that the project's classes give an exception, such as a status."""
    bases = (base for base in reversed(type(error).__mro__) if imports.is_project(base.__module__))
    found = {name: value for base in bases for name, value in vars(base).items()}
    names = (it for it in found if not it.startswith("_") and it not in TEXT_ATTRIBUTES)
    return {it: found[it] for it in names if type(found[it]) in ATOMS and it not in vars(error)}


def message(error: BaseException) -> str:
    try:
        return str(error).encode(errors="backslashreplace").decode()
    except Exception:
        return ""


def is_about_the_call(error: BaseException) -> bool:
    """Whether Python refused the arguments before any code of the function ran."""
    if type(error) is not TypeError:
        return False
    trace = error.__traceback__
    while trace:
        path = trace.tb_frame.f_code.co_filename
        if not (path.startswith(WORKER) or path.endswith("/functools.py")):
            return False
        trace = trace.tb_next
    # Made-up `**kwargs` may clash with a parameter, which is the caller's mistake on either side.
    return bool(re.search(WRONG_ARGUMENTS, str(error))) and "multiple values" not in str(error)


def sandbox_limit(error: BaseException) -> str | None:
    if isinstance(error, OSError) and error.errno in SANDBOX_ERRORS:
        return errno.errorcode[error.errno or 0]
    if type(error) is RuntimeError and error.args == ("can't start new thread",):
        return "too many threads"
    return None
