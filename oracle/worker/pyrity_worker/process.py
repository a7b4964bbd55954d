"""The loop of every process under the supervisor: wait for a task, do it, say so."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found,unused-ignore]
import gc
import json
import os
import sys
from contextlib import suppress
from importlib import import_module

from . import calls, effects, imports, modes, quick, shared_memory, startup, variant, world
from .function import BadExpression
from .subject import Subject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The other tasks, by the module that has a function of their name.
TASKS = {
    "describe": "describe",
    "parser": "parsers",
    "routes": "routes",
    "hints": "hints",
    "bodies": "instrument",
    "bind": "extension",
    "build_config": "library",
    "exports": "library",
    "record": "record",
    "found_world": "startup",
    "state_uses": "usage",
    "changed_globals": "module_state",
}


def main() -> None:
    setup, index, descriptor = json.loads(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    del sys.argv[1:]
    shared = shared_memory.SharedMemory(descriptor)
    # The mapping outlives its descriptors, of which the legacy gets none.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.closerange(3, 256)
    variant.enter(index, shared)
    imports.configure(setup)
    process = Process(shared)
    try:
        process.serve()
    finally:
        os._exit(1)


class Process:
    def __init__(self, shared: shared_memory.SharedMemory) -> None:
        self.shared = shared

    def serve(self) -> None:
        head = self.shared.head
        while True:
            _signal.sigwait({shared_memory.WAKE})
            if head[shared_memory.ADDRESSEE] != os.getpid():
                continue
            head[shared_memory.ADDRESSEE] = 0
            ticket = head[shared_memory.TICKET]
            first, _, lines = self.shared.task().decode().partition("\n")
            task = json.loads(first)
            if task["op"] != "fork":
                self.perform(task, lines)
            elif not self.fork():
                continue
            head[shared_memory.FINISHED] = ticket
            os.kill(shared_memory.SUPERVISOR, shared_memory.WAKE)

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
        self.shared.head[shared_memory.CHILD] = os.getpid()
        variant.reset()
        effects.start_process()
        return True

    def perform(self, task: dict[str, Any], lines: str) -> None:
        for look in effects.accessed:
            self.shared.note("accessed", look)
        try:
            if task["op"] == "load":
                self.load(task["module"], task["program"], task["instrumented"])
            elif task["op"] == "run":
                mode = _mode(task)
                _subject(task)(task, mode, self.shared).play_all(lines.split("\n")[:-1])
            else:
                module = import_module(f"{__package__}.{TASKS[task['op']]}")
                self.shared.set_body(json.dumps(getattr(module, task["op"])(task)))
                effects.collect(is_import=True)
        except BadExpression as error:
            self.shared.note("expression", str(error))
        except imports.DoesNotStart as error:
            self.shared.note("import", str(error))
        except Exception:
            import traceback

            self.shared.note("fault", traceback.format_exc())

    def load(self, module: str, program: dict[str, Any] | None, instrumented: bool) -> None:
        world.connect(self.shared)
        try:
            startup.enter_base()
        except world.Problem as problem:
            self.shared.note("import", f"its world cannot be laid out: {problem}")
            return
        if instrumented:
            from . import instrument, module_state, traced_modes  # noqa: F401

            instrument.install()
        imports.install(self.shared)
        try:
            imports.add_packages()
            if imports.setup["is_port"]:
                from .extension import StandInFinder

                if imports.setup["library"]:
                    from .library import LibraryFinder

                    sys.meta_path.insert(0, LibraryFinder)
                sys.meta_path.insert(0, StandInFinder)
        except BaseException as error:
            self.shared.note("import", imports.explain(error))
        effects.listen(self.shared)
        try:
            if program:
                from . import programs

                programs.load(program)
                if "application" in program["launch"]:
                    from . import services  # noqa: F401
            elif module:
                imports.load(module)
        except BaseException as error:
            effects.collect(is_import=True)
            why = effects.why_hidden()
            self.shared.note("import", imports.explain(error) + (f"; it {why}" if why else ""))
        effects.leave_if_forked()
        effects.end_loading()
        for why in effects.missed[:1]:
            self.shared.note("import", f"it {why}")
        if effects.import_variables:
            from . import usage

            calls.import_variables = usage.VariableReaders().variables_of
        startup.leave_base(module)


def _subject(task: dict[str, Any]) -> type[Subject]:
    """What is called: the legacy's functions or an extension's, a program or a service."""
    if "service" in task:
        from .services import Requests

        return Requests
    if "usage_names" in task:
        from .programs import Runs

        return Runs
    if imports.setup["is_port"]:
        from .extension import ExtensionCalls

        return ExtensionCalls
    return quick.QuickCalls


def _mode(task: dict[str, Any]) -> modes.Mode:
    """What is done besides calling."""
    if task["mode"] in modes.MODES:
        return modes.MODES[task["mode"]](task)
    if imports.setup["is_port"]:
        from .library import GuidedPort

        return GuidedPort(task)
    from . import traced_modes

    return traced_modes.MODES[task["mode"]](task)
