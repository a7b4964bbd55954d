"""The supervisor's processes: starting, watching and ending them.

Each variant has a template, an interpreter with that variant's hash seed and nothing of the legacy.
A fork of it imports a module, and a fork of that makes the calls.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from contextlib import suppress

from . import scratch, shared_memory, variant, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TICK = 0.02
IMPORT_LIMIT = 60.0
# An imported module of the further variants is kept only if it takes less memory than this.
# A program is always kept, since its search needs those variants for batch after batch.
LIGHT_BYTES = 48 << 20
START = "import sys; sys.path[0] = {!r}; from pyrity_worker.process import main; main()"


class Ended(Exception):
    """A task that did not get done: how it ended, and the detail."""


class Pool:
    def __init__(self, setup: str) -> None:
        self.setup = setup
        self.descriptor = scratch.anonymous_file()
        os.ftruncate(self.descriptor, shared_memory.SIZE)
        self.shared = shared_memory.SharedMemory(self.descriptor)
        self.stdout = scratch.anonymous_file()
        self.scratch = scratch.Scratch()
        self.record = watch.Record(json.loads(setup)["watch"])
        self.alive: set[int] = set()
        self.statuses: dict[int, int] = {}
        self.templates: dict[int, int] = {}
        self.loaded: dict[tuple[int, bool], tuple[object, int]] = {}
        self.runners: dict[str, tuple[object, int]] = {}
        self.ticket = 0
        signal.pthread_sigmask(signal.SIG_BLOCK, {shared_memory.WAKE, signal.SIGCHLD})

    def perform(self, address: dict[str, Any], task: bytes) -> None:
        self._reap()
        try:
            runner = self._runner(address)
        except OSError:
            # The idle processes use up the limit, or the legacy has ended one of them.
            self._end_all()
            try:
                runner = self._runner(address)
            except OSError as error:
                raise Ended("import", f"no process can be forked for it: {error}") from None
        try:
            self._ask(runner, task, address["limit"])
        finally:
            if self.shared.head[shared_memory.RETIRED]:
                self._end(runner)
            place = (address["variant"], address["instrumented"])
            is_spare = address["variant"] > 1 and not address["program"]
            if is_spare and _resident(self.loaded[place][1]) > LIGHT_BYTES:
                self._end(self.loaded[place][1])

    def accessed(self) -> list[str]:
        """The looks that the last task noted, and those that its crash kept it from noting."""
        return self.shared.notes("accessed") + [
            look.encode(errors="replace").decode() for look in self.record.take_looks()
        ]

    def _runner(self, address: dict[str, Any]) -> int:
        subject = {"module": address["module"], "program": address["program"]}
        wanted = (address["variant"], address["instrumented"], subject)
        found, runner = self.runners.get(address["lane"], (None, 0))
        if address["fresh"] or found != wanted or runner not in self.alive:
            self._end(runner)
            self.scratch.clear()
            runner = self._fork(self._loaded(*wanted))
            self.runners[address["lane"]] = (wanted, runner)
        return runner

    def _loaded(self, index: int, instrumented: bool, subject: dict[str, Any]) -> int:
        found, process = self.loaded.get((index, instrumented), (None, 0))
        if found == subject and process in self.alive:
            return process
        self._end(process)
        if self.templates.get(index) not in self.alive:
            self.templates[index] = self._start(index)
        process = self._fork(self.templates[index])
        task = {"op": "load", "instrumented": instrumented, **subject}
        try:
            self._ask(process, json.dumps(task).encode(), IMPORT_LIMIT)
        except Ended as ended:
            self._end(process)
            end, detail = ended.args
            if end == "died":
                raise Ended("import", f"it ends its process: {detail}") from None
            raise Ended("import" if end == "timeout" else end, detail) from None
        self.loaded[index, instrumented] = (subject, process)
        return process

    def _start(self, index: int) -> int:
        process = os.fork()
        if process == 0:
            try:
                os.setpgid(0, 0)
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                os.dup2(self.stdout, 1)
                os.set_inheritable(self.descriptor, True)
                signal.pthread_sigmask(signal.SIG_SETMASK, {shared_memory.WAKE})
                start = START.format(sys.path[0])
                words = ["-S", "-B", "-u", "-c", start, self.setup, str(index)]
                words.append(str(self.descriptor))
                environment = {**os.environ, **variant.variables(index)}
                os.execve(sys.executable, [sys.executable, *words], environment)
            finally:
                os._exit(127)
        self.alive.add(process)
        return process

    def _fork(self, parent: int) -> int:
        try:
            self._ask(parent, b'{"op": "fork"}', IMPORT_LIMIT)
        except Ended as ended:
            raise OSError(ended.args[1]) from None
        child = self.shared.head[shared_memory.CHILD]
        if child <= shared_memory.SUPERVISOR or child in self.alive:
            raise OSError("the fork did not report")
        self.alive.add(child)
        self.statuses.pop(child, None)
        return child

    def _ask(self, process: int, task: bytes, limit: float) -> None:
        head = self.shared.head
        self.shared.clear()
        self.shared.set_task(task)
        os.ftruncate(self.stdout, 0)
        os.lseek(self.stdout, 0, os.SEEK_SET)
        self.ticket += 1
        head[shared_memory.ADDRESSEE], head[shared_memory.TICKET] = process, self.ticket
        with suppress(ProcessLookupError):
            os.kill(process, shared_memory.WAKE)
        try:
            self._watch(process, limit)
        except Ended:
            self._end(process)
            raise
        for end in ("fault", "expression", "import"):
            for detail in self.shared.notes(end):
                raise Ended(end, detail)

    def _watch(self, process: int, limit: float) -> None:
        """Waits for the task. Time in which it computes or sleeps counts; queueing does not."""
        head = self.shared.head
        progress, spent, importing = shared_memory.BODY, 0.0, 0.0
        cpu, now = _cpu_time(process), time.monotonic()
        while True:
            signal.sigtimedwait({shared_memory.WAKE, signal.SIGCHLD}, TICK)
            if head[shared_memory.FINISHED] == self.ticket:
                return
            self._reap()
            if process not in self.alive:
                raise Ended("died", _describe(self.statuses.get(process, 0)))
            if os.fstat(self.stdout).st_size > 2 * shared_memory.MAX_STDOUT:
                raise Ended("died", "it was stopped for printing more than 1 MiB")
            if time.monotonic() - now < TICK:
                continue
            last_cpu, last, cpu, now = cpu, now, _cpu_time(process), time.monotonic()
            charge = cpu - last_cpu if _is_runnable(process) else min(now - last, 2 * TICK)
            if head[shared_memory.BODY_END] != progress:
                progress, spent, importing = head[shared_memory.BODY_END], 0.0, 0.0
            elif head[shared_memory.IMPORTING]:
                importing += charge
            else:
                spent += charge
            if spent > limit or importing > IMPORT_LIMIT:
                raise Ended("timeout", "it does not finish within the time limit")

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                if found[0] in self.alive:
                    self.alive.remove(found[0])
                    self.statuses[found[0]] = found[1]

    def _end(self, process: int) -> None:
        """Ends a process and all that it started."""
        if process in self.alive or self.statuses.pop(process, None) is not None:
            with suppress(OSError):
                os.killpg(process, signal.SIGKILL)
        if process in self.alive:
            with suppress(OSError):
                os.kill(process, signal.SIGKILL)
            self.alive.remove(process)
        if process:
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-process, 0)
            self._end_strays()

    def _end_strays(self) -> None:
        """A process that left its group may be a fork loop, so then everything goes."""
        self._reap()
        others = {int(name) for name in os.listdir("/proc") if name.isdigit()} - self.alive
        strays = (it for it in others - {shared_memory.SUPERVISOR} if _group(it) not in self.alive)
        if not all(_descends(stray, self.record.helper()) for stray in strays):
            self._end_all()

    def _end_all(self) -> None:
        with suppress(OSError):
            os.kill(-1, signal.SIGKILL)
            while True:
                os.waitpid(-1, 0)
        self.alive.clear()


def _group(process: int) -> int:
    try:
        return os.getpgid(process)
    except OSError:
        return 0


def _descends(process: int, ancestor: int) -> bool:
    """A process that has just ended counts as anybody's."""
    while process not in (ancestor, 0, shared_memory.SUPERVISOR):
        if not (facts := _proc(process, "stat").rpartition(b") ")[2].split()):
            return True
        process = int(facts[1])
    return process == ancestor != 0


def _cpu_time(process: int) -> float:
    try:
        # The id of a process's CPU clock, as clock_getcpuclockid(3) makes it.
        return time.clock_gettime((~process << 3) | 2)
    except OSError:
        return 0.0


def _proc(process: int, name: str) -> bytes:
    try:
        with open(f"/proc/{process}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def _is_runnable(process: int) -> bool:
    """Waiting for the disk is the machine's slowness, like waiting for a core."""
    return _proc(process, "stat").rpartition(b") ")[2][:1] in (b"R", b"D")


def _resident(process: int) -> int:
    pages = _proc(process, "statm").split()[1:2]
    return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE")


def _describe(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    return f"exit status {code}" if code >= 0 else f"signal {-code}"
