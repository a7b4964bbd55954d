"""Runs the project's tests or doctests to their end, whatever fails or hangs on the way."""

from __future__ import annotations

import doctest
import json
import os
import signal
import sys
import unittest
from collections.abc import Iterator
from fnmatch import fnmatch
from importlib import import_module, util
from typing import Any

from . import django_tests, imports, pytest_run, recorder
from .record import REFUSED, WITHOUT_ADDOPTS

TEST_FILES = ("test*.py", "*_test.py")
# Each hang after these gets a tenth of the time.
PATIENT_HANGS = 2


class Hung(Exception):
    """Raised inside a test that ran past its limit."""


class Progress:
    """Counts and times the tests. Its hooks make it a plugin of pytest."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.started = 0
        self.failed = 0
        self.hung: set[int] = set()
        self.unloadable: list[str] = []
        signal.signal(signal.SIGALRM, self.interrupt)

    def interrupt(self, _signal: int, frame: Any) -> None:
        """Only code of the project is interrupted, never the runner between two tests."""
        while frame and not frame.f_code.co_filename.startswith(imports.setup["base"]):
            frame = frame.f_back
        if frame:
            self.hung.add(self.started)
            raise Hung

    def start(self) -> None:
        recorder.flush()
        self.started += 1
        limit = self.limit if len(self.hung) < PATIENT_HANGS else self.limit / 10
        signal.setitimer(signal.ITIMER_REAL, limit, limit / 10)

    def pytest_runtest_logstart(self) -> None:
        self.start()

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.failed += report.failed

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            cause = str(report.longrepr).strip().rpartition("\n")[2].removeprefix("E").strip()
            self.unloadable.append(f"{report.nodeid}: {cause[:200]}")

    def notes(self, what: str) -> Iterator[str]:
        if self.failed:
            hung = f", {len(self.hung)} by hanging" if self.hung else ""
            yield f"{self.failed} of {self.started} {what} fail{hung}; their calls are recorded too"
        if self.unloadable:
            yield f"{len(self.unloadable)} test files do not import, such as {self.unloadable[0]}"


def main() -> None:
    part = sys.argv.pop()
    task = recorder.start(add_packages=True)
    progress = Progress(task["test_limit"])
    notes: list[str] = []
    try:
        django_tests.prepare()
    except Exception as error:
        notes.append(f"Django cannot be set up for the tests: {imports.explain(error)}")
    if part == "doctests":
        _run_doctests(sorted({function["module"] for function in task["functions"]}), progress)
    elif util.find_spec("pytest"):
        sys.path.append(imports.setup["base"])
        with_addopts = part != WITHOUT_ADDOPTS
        if failure := pytest_run.run(task["paths"], progress, with_addopts):
            if with_addopts and not progress.started:
                os._exit(REFUSED)
            notes.append(f"pytest could not run the tests ({failure})")
    else:
        _run_unittest(task["paths"], progress)
        if any("'pytest'" in cause for cause in progress.unloadable):
            notes.append("install pytest beside the legacy's packages to record all its tests")
    signal.setitimer(signal.ITIMER_REAL, 0)
    recorder.finish()
    for note in (*progress.notes("doctests" if part == "doctests" else "tests"), *notes):
        recorder.emit(json.dumps({"note": note}))
    os._exit(0)  # A thread that a test left behind would keep the process.


def _run_doctests(modules: list[str], progress: Progress) -> None:
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    for name in modules:
        try:
            module, package = import_module(name), name.partition(".")[0]
            # Examples often name their package, which a conftest.py then provides.
            names = {package: sys.modules[package], **vars(module)}
            tests = doctest.DocTestFinder().find(module, globs=names)
        except BaseException:  # Capture reports a module that does not import.
            continue
        for test in tests:
            if test.examples:
                progress.start()
                progress.failed += bool(runner.run(test, out=len).failed)


def _test_files(paths: list[str]) -> Iterator[str]:
    for path in paths:
        if os.path.isfile(path):
            yield path
        for folder, _, names in sorted(os.walk(path)):
            wanted = (name for name in names if any(fnmatch(name, it) for it in TEST_FILES))
            yield from (f"{folder}/{name}" for name in sorted(wanted))


def _import_file(path: str) -> Any:
    """Under the name that its packages give it."""
    folder, name = os.path.split(path.removesuffix(".py"))
    while os.path.exists(f"{folder}/__init__.py") and folder != imports.setup["root"]:
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    sys.path += (entry for entry in (folder, imports.setup["base"]) if entry not in sys.path)
    return import_module(name)


def _run_unittest(paths: list[str], progress: Progress) -> None:
    class Result(unittest.TestResult):
        def startTest(self, test: unittest.TestCase) -> None:
            progress.start()

    result = Result()
    for path in dict.fromkeys(_test_files(paths)):
        try:
            module = _import_file(path)
            tests = unittest.defaultTestLoader.loadTestsFromModule(module)
        except BaseException as error:
            name = os.path.relpath(path, imports.setup["base"])
            progress.unloadable.append(f"{name}: {type(error).__name__}: {str(error)[:200]}")
            continue
        for name, member in vars(module).items():
            code = getattr(member, "__code__", None)
            if name.startswith("test") and code and not code.co_argcount:
                tests.addTest(unittest.FunctionTestCase(member))
        tests.run(result)
    progress.failed = len(result.errors) + len(result.failures)
