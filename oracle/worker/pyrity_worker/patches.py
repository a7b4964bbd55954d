"""Knows whether a test has replaced anything, through `unittest.mock` or pytest."""

from __future__ import annotations

import weakref
from types import ModuleType
from typing import Any


class Patches:
    # For each module, the class that patches, and how to tell that one of its objects is in force.
    PATCHERS = (
        ("unittest.mock", "_patch", lambda it: "temp_original" in vars(it)),
        ("unittest.mock", "_patch_dict", lambda it: it._original is not None),
        (
            "_pytest.monkeypatch",
            "MonkeyPatch",
            lambda it: it._setattr or it._setitem or it._cwd or it._savesyspath,
        ),
    )

    def __init__(self) -> None:
        self.made: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()

    def watch(self, module: ModuleType) -> None:
        for home, name, is_in_force in self.PATCHERS:
            if module.__name__ == home and (cls := getattr(module, name, None)):
                cls.__init__ = self.noting(cls.__init__, is_in_force)

    def noting(self, initialise: Any, is_in_force: Any) -> Any:
        def noted(patcher: Any, *args: Any, **keywords: Any) -> None:
            initialise(patcher, *args, **keywords)
            self.made[patcher] = is_in_force

        return noted

    def any(self) -> bool:
        return any(is_in_force(it) for it, is_in_force in list(self.made.items()))
