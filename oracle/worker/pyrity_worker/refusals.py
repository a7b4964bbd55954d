"""Tells a refusal that a framework wrote from one that the application wrote."""

from __future__ import annotations

import functools
import sys
from http import HTTPStatus
from types import FrameType
from typing import Any

from . import imports
from .hosting import Reply

# The class that each framework's responses descend from.
RESPONSES = {
    "werkzeug.wrappers.response": "Response",
    "starlette.responses": "Response",
    "django.http.response": "HttpResponse",
}
# Where the frameworks make their own. The others of their modules act for the application.
WRITERS = (
    *("werkzeug.exceptions", "starlette.", "fastapi.", "rest_framework.views"),
    *("django.views.", "django.core.", "django.middleware."),
)

# Since they were last taken: each one's status, its body if that is known, and the error behind it.
_written: list[tuple[int, bytes | None, BaseException | None]] = []


def watch() -> None:
    for module, name in RESPONSES.items():
        cls = getattr(sys.modules.get(module), name, None)
        if cls and not hasattr(cls.__init__, "is_watched"):
            cls.__init__ = _noting(cls.__init__)


def _noting(make: Any) -> Any:
    @functools.wraps(make)
    def noted(response: Any, *args: Any, **keywords: Any) -> None:
        make(response, *args, **keywords)
        if response.status_code >= 400:
            _note(response, sys._getframe(1))

    noted.is_watched = True  # type: ignore[attr-defined]
    return noted


def _note(response: Any, frame: FrameType) -> None:
    while frame.f_back and frame.f_code.co_name == "__init__":
        frame = frame.f_back
    is_writer = frame.f_globals.get("__name__", "").startswith(WRITERS)
    if is_writer and not _has_own_words(frame.f_locals.get("exc"), response.status_code):
        body = response.get_data() if hasattr(response, "get_data") else None
        _written.append((response.status_code, getattr(response, "body", body), sys.exc_info()[1]))


def _has_own_words(error: Any, status: int) -> bool:
    """Whether the project raised it with a message, which the framework only puts into JSON."""
    trace = getattr(error, "__traceback__", None)
    while trace and trace.tb_next:
        trace = trace.tb_next
    if not trace or not trace.tb_frame.f_code.co_filename.startswith(imports.root):
        return False
    usual: list[object] = [it.phrase for it in HTTPStatus if it == status]
    is_projects = imports.is_project(type(error).__module__)
    usual += [] if is_projects else [getattr(error, "default_detail", None)]
    return status != 500 and getattr(error, "detail", None) not in (None, *usual)


def take(reply: Reply) -> tuple[bool, BaseException | None]:
    """Whether the framework wrote this reply; and the exception that nothing caught, if any."""
    written, _written[:] = _written[:], []
    for status, body, error in written:
        if status == reply.status and body in (None, reply.body):
            is_uncaught = status == 500 and not hasattr(error, "status_code")
            return True, reply.error or (error if is_uncaught else None)
    return False, reply.error
