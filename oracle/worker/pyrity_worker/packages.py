"""The versions of the installed distributions that the legacy has imported."""

from __future__ import annotations

import os
import sys

from . import imports


def imported() -> dict[str, str]:
    wanted: dict[str, set[str]] = {}
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and name not in imports.startup_modules:
            before, marker, inside = path.partition("-packages/")
            if marker:
                wanted.setdefault(before + marker, set()).add(inside)
    versions = {}
    for folder, files in wanted.items():
        for entry in os.listdir(folder):
            if entry.endswith(".dist-info") and _installs(f"{folder}{entry}/RECORD", files):
                name, _, version = entry.removesuffix(".dist-info").partition("-")
                versions[name.lower().replace("_", "-")] = version
    return versions


def _installs(record: str, files: set[str]) -> bool:
    try:
        with open(record, encoding="utf-8", errors="replace") as lines:
            return any(line.partition(",")[0] in files for line in lines)
    except OSError:
        return False
