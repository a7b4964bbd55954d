"""Runs the programs of a recording, and gathers what the recorders in them wrote."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from . import imports, world
from .recorder import EVENTS, FOLDER, TASK

MAX_BYTES = 32 << 20
WORKER = os.path.dirname(os.path.dirname(__file__))
SUITE = f"import sys; sys.path[0] = {WORKER!r}; from pyrity_worker.suite import main; main()"
# The exit status of a suite whose pytest did not get to any test, and the run that is tried next.
REFUSED = 93
WITHOUT_ADDOPTS = "tests without `addopts`"
# The project is read-only, and these tools would write into it.
VARIABLES = {
    "HYPOTHESIS_STORAGE_DIRECTORY": f"{FOLDER}/hypothesis",
    "COVERAGE_FILE": f"{FOLDER}/coverage",
}


def record(task: dict[str, Any]) -> list[Any]:
    with open(imports.setup["world"], encoding="utf-8") as base:
        world.start(json.load(base))
    world.enter("")
    os.makedirs(f"{FOLDER}/bin")
    with open(TASK, "w", encoding="utf-8") as file:
        json.dump({**task, "setup": imports.setup}, file)
    if task["command"]:
        ends = [_run_command(task["command"], task["paths"][0], task["limit"])]
    else:
        parts = {"tests": task["paths"], "doctests": task["has_doctests"]}
        ends = [_run_suite(part, task["limit"]) for part, has_any in parts.items() if has_any]
    events: list[Any] = [{"note": end} for end in ends if end]
    with suppress(FileNotFoundError), open(EVENTS, "rb") as lines:
        for line in lines.readlines(MAX_BYTES):
            with suppress(ValueError):
                events.append(json.loads(line))
        if lines.read(1):
            events.append({"note": f"only the first {MAX_BYTES >> 20} MiB of calls are recorded"})
    return events


def _run_suite(part: str, limit: float) -> str | None:
    words = [os.readlink("/proc/self/exe"), "-S", "-B", "-c", SUITE, part]
    status, said = _run(words, imports.setup["base"], {}, limit)
    if status == REFUSED and part == "tests":
        return _run_suite(WITHOUT_ADDOPTS, limit)
    return _describe_end(f"the run of the {part}", status, said, limit)


def _run_command(line: str, folder: str, limit: float) -> str | None:
    own = os.path.dirname(sys.executable)
    for name in ("python", "python3"):
        os.symlink(sys.executable, f"{FOLDER}/bin/{name}")
    # A link from elsewhere would not find its virtual environment.
    first = [own, f"{FOLDER}/bin"] if imports.setup["venv"] else [f"{FOLDER}/bin", own]
    variables = {"PATH": ":".join([*first, os.environ["PATH"]]), "PYTHONPATH": f"{WORKER}/startup"}
    status, said = _run(["/bin/sh", "-c", line], folder, variables, limit)
    return _describe_end("the command", status, said, limit)


def _run(words: list[str], cwd: str, more: dict[str, str], limit: float) -> tuple[int | None, str]:
    """The exit status, unless it had to be stopped, and the last line of its stderr."""
    with open(f"{FOLDER}/stderr", "w+b") as stderr:
        child = subprocess.Popen(
            words,
            cwd=cwd,
            env={**os.environ, **VARIABLES, **more},
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            start_new_session=True,
        )
        # In real time: the world's clock would run on as soon as a test waits for anything.
        deadline = os.times().elapsed + limit
        while child.poll() is None and os.times().elapsed < deadline:
            signal.sigtimedwait({signal.SIGUSR2}, 0.01)
        status = child.poll()
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 300))
        said = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
    return status, said


def _describe_end(what: str, status: int | None, said: str, limit: float) -> str | None:
    """What the user should know of how a program ended."""
    if status is None:
        return f"{what} was stopped after {limit} s; its calls until then are recorded"
    if status:
        how = f"exit status {status}" if status > 0 else f"signal {-status}"
        return f"{what} ended with {how}" + (f": {said}" if said else "")
    return None
