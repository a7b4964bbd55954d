"""Does for the tests of a Django project what `manage.py test` would."""

from __future__ import annotations

import os
import re
from importlib import import_module, util
from pathlib import Path

from . import imports

VARIABLE = "DJANGO_SETTINGS_MODULE"
PYTEST_SETTINGS = ("conftest.py", "pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")


def _texts(*names: str) -> bytes:
    paths = (Path(imports.setup[top], name) for top in ("root", "base") for name in names)
    return b"\n".join(path.read_bytes() for path in paths if path.is_file())


def prepare() -> None:
    """A project that tells pytest of its settings is left to pytest."""
    named = re.search(VARIABLE.encode() + rb"""["'],\s*["']([\w.]+)""", _texts("manage.py"))
    if not named or VARIABLE.encode() in _texts(*PYTEST_SETTINGS):
        return
    os.environ.setdefault(VARIABLE, named[1].decode())
    if not util.find_spec("pytest_django"):
        import_module("django").setup()
        tools = import_module("django.test.utils")
        tools.setup_test_environment()
        tools.setup_databases(verbosity=0, interactive=False)
