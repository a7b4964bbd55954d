"""The loop of every process under the supervisor: wait for a task, do it, say so."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found,unused-ignore]
import gc
import json
import os
import sys
from contextlib import suppress
from importlib import import_module

from . import effects, imports, quick, region, run, scratch, world
from .function import BadExpression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The other tasks, by the module that has a function of their name.
TASKS = {
    "describe": "describe",
    "hints": "hints",
    "bodies": "instrument",
    "bind": "extension",
    "record": "record",
}


def main() -> None:
    setup, index, descriptor = json.loads(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    del sys.argv[1:]
    shared = region.Region(descriptor)
    # The mapping outlives its descriptors, of which the legacy gets none.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.closerange(3, 256)
    world.enter(index, shared)
    imports.configure(setup)
    process = Process(shared)
    try:
        process.serve()
    finally:
        os._exit(1)


class Process:
    def __init__(self, shared: region.Region) -> None:
        self.region = shared

    def serve(self) -> None:
        head = self.region.head
        while True:
            _signal.sigwait({region.WAKE})
            if head[region.ADDRESSEE] != os.getpid():
                continue
            head[region.ADDRESSEE] = 0
            ticket = head[region.TICKET]
            first, _, lines = self.region.task().decode().partition("\n")
            task = json.loads(first)
            if task["op"] != "fork":
                self.perform(task, lines)
            elif not self.fork():
                continue
            head[region.FINISHED] = ticket
            os.kill(region.SUPERVISOR, region.WAKE)

    def fork(self) -> bool:
        """Whether this is the new process. It is made an orphan, so the supervisor sees it end."""
        gc.freeze()
        middle = os.fork()
        if middle:
            with suppress(ChildProcessError):  # The legacy may ignore SIGCHLD.
                if os.waitpid(middle, 0)[1]:
                    os._exit(1)
            return False
        middle = os.getpid()
        if os.fork():
            os._exit(0)
        os.setpgid(0, 0)
        while os.getppid() == middle:
            os.sched_yield()
        self.region.head[region.CHILD] = os.getpid()
        world.reset()
        effects.start_process()
        return True

    def perform(self, task: dict[str, Any], lines: str) -> None:
        for path in effects.opened:
            self.region.note("opened", path)
        try:
            if task["op"] == "load":
                self.load(task["module"], task["instrumented"])
            elif task["op"] == "run":
                _runner(task["mode"])(task, self.region).play_all(lines.split("\n")[:-1])
            else:
                module = import_module(f"{__package__}.{TASKS[task['op']]}")
                self.region.set_body(json.dumps(getattr(module, task["op"])(task)))
        except BadExpression as error:
            self.region.note("expression", str(error))
        except Exception:
            import traceback

            self.region.note("fault", traceback.format_exc())

    def load(self, module: str, instrumented: bool) -> None:
        os.chdir(scratch.WORKDIR)
        if instrumented:
            from . import instrument, probe  # noqa: F401

            instrument.install()
        imports.install(self.region)
        try:
            imports.add_packages()
            effects.listen(self.region)
            if module:
                imports.load(module)
        except BaseException as error:
            self.region.note("import", imports.explain(error))
        effects.leave_if_forked()


def _runner(mode: str) -> type[run.Runner]:
    if mode == "capture":
        return quick.Quick
    if mode == "time":
        return run.Timer
    if mode == "port":
        from .extension import PortRunner

        return PortRunner
    from .probe import RUNNERS

    return RUNNERS[mode]
