"""What the benchmarks share: a release build, scratch folders, tools, and a stopwatch."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ["hypothesis", "pytest", "ruff"]
# pyrity's exit codes that come with a verdict.
VERDICTS = (0, 1, 3)


@dataclass
class Ran:
    seconds: float
    # The peak of the process, or of the largest of its children.
    megabytes: float
    stdout: str
    stderr: str


def run(*words: object, cwd: Path = ROOT, codes: tuple[int, ...] = (0,)) -> Ran:
    command = [str(word) for word in words]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        ran = Ran(seconds, usage.ru_maxrss / 1024, stdout.read(), stderr.read())
    if process.returncode not in codes:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}:\n{ran.stderr}{ran.stdout}")
    return ran


def median(step: Callable[[], Ran], times: int = 3) -> float:
    return statistics.median(step().seconds for _ in range(times))


def compare(work: str, seconds: float, baseline: str, baseline_seconds: float) -> None:
    ratio = seconds / baseline_seconds
    print(f"{work}: {seconds:.2f} s; {baseline}: {baseline_seconds:.2f} s; ratio {ratio:.2f}")
    sys.stdout.flush()


def remove(*paths: Path) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)


class Bench:
    def __init__(self, work: Path, sandboxes: list[str], binary: Path | None) -> None:
        self.work = work
        self.sandboxes = sandboxes
        if not binary:
            run("cargo", "build", "--release", "--workspace", "--bins", "--examples")
        self.binary = (binary or ROOT / "target/release/pyrity").resolve()
        self.tools = work / "tools/bin"
        if not self.tools.exists():
            run(sys.executable, "-m", "venv", self.tools.parent)
        self.pip("install", *TOOLS)

    def pip(self, *words: object) -> None:
        run(self.tools / "python", "-m", "pip", "--quiet", *words)

    def install(self, binary: str, *crate: object) -> Path:
        """A port as cargo builds it. pyrity's own build runs only in the sandbox."""
        folders = ["--root", self.work / "ports", "--target-dir", self.work / "target"]
        run("cargo", "install", "--quiet", "--debug", *folders, *crate)
        return self.work / "ports/bin" / binary

    def folder(self, name: str, copy_of: Path | None = None) -> Path:
        """A new folder, empty unless it is a copy."""
        folder = self.work / name
        remove(folder)
        if copy_of:
            shutil.copytree(copy_of, folder, ignore=shutil.ignore_patterns(".pyrity", "target"))
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def pyrity(self, folder: Path, *words: object, sandbox: str | None = None) -> Ran:
        sandbox = sandbox or self.sandboxes[0]
        return run(self.binary, *words, "--sandbox", sandbox, cwd=folder, codes=VERDICTS)
