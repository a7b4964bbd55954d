"""Reads signatures and annotations, also where an annotation cannot be evaluated.

From Python 3.14 on, annotations are evaluated when they are first read, and so may name what is
imported only for type checkers. They are then read as text, like those that are written in quotes.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from inspect import Signature
    from typing import Any


def annotations_of(owner: object) -> dict[str, Any]:
    try:
        found = getattr(owner, "__annotations__", None)
    except Exception:
        found = None
        if sys.version_info >= (3, 14):
            from annotationlib import Format, get_annotations

            found = get_annotations(owner, format=Format.STRING)
    return found if isinstance(found, dict) else {}


def signature_of(target: Any) -> Signature:
    import inspect

    try:
        return inspect.signature(target)
    except Exception:
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            return inspect.signature(target, annotation_format=Format.STRING)
        raise
