"""Runs pytest under the settings of the project, less those that would cost recorded calls."""

from __future__ import annotations

import os
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from .recorder import FOLDER

OPTIONS = [
    *("-q", "--tb=no", "--continue-on-collection-errors", "--assert=plain", "-p", "no:randomly"),
    # The project is read-only.
    *("-o", f"cache_dir={FOLDER}/cache", f"--log-file={os.devnull}"),
    # A call that warns would raise in its test, and then not repeat without the test.
    *("-W", "default"),
    # Options of plugins that are not installed.
    *("-o", "strict_config=false", "-o", "required_plugins="),
]
# What the options of pytest and its common plugins are set to, whatever the project asks for.
OVERRULED: dict[str, object] = {
    # Every test runs, once.
    **{"maxfail": 0, "markexpr": "", "keyword": "", "collectonly": False, "reruns": 0},
    **{"lf": False, "stepwise": False, "benchmark_disable": True, "strict_config": False},
    # It runs in this process, which alone records, and which has its own time limit.
    **{"numprocesses": None, "dist": "no", "distload": False, "tx": [], "looponfail": False},
    **{"usepdb": False, "trace": False, "timeout": 0},
    # Nothing is written to the project.
    **{"no_cov": True, "cov_source": [], "basetemp": None, "debug": None, "xmlpath": None},
    **{"htmlpath": None, "report_log": None, "json_report": False},
}
# All passed, some failed, or there were none.
ORDINARY_STATUSES = (0, 1, 5)


def _overrule(options: object) -> None:
    for name, value in OVERRULED.items():
        if hasattr(options, name):
            setattr(options, name, value)


def run(paths: list[str], plugin: object, with_addopts: bool) -> str | None:
    """Why pytest did not run the tests to their end, if it did not."""
    pytest = import_module("pytest")

    class Settings:
        # A wrapper comes before the same hook of every other plugin.
        @pytest.hookimpl(hookwrapper=True)  # type: ignore[misc,untyped-decorator,unused-ignore]
        def pytest_load_initial_conftests(
            self, early_config: Any, parser: Any, args: list[str]
        ) -> Iterator[None]:
            _overrule(early_config.known_args_namespace)
            yield
            unknown = parser.parse_known_and_unknown_args(args)[1]
            args[:] = (word for word in args if not (word.startswith("-") and word in unknown))

        @pytest.hookimpl(hookwrapper=True)  # type: ignore[misc,untyped-decorator,unused-ignore]
        def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
            _overrule(config.option)
            # The value of an unknown option looks like a path.
            config.args[:] = paths
            yield

    words = [*OPTIONS, *(() if with_addopts else ("-o", "addopts=")), *paths]
    try:
        status = int(pytest.main(words, plugins=[plugin, Settings()]))
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:200]}"
    return None if status in ORDINARY_STATUSES else f"exit status {status}"
