"""Starts the code of a program as the interpreter would, in a fork or in a new interpreter."""

from __future__ import annotations

import json
import marshal
import os
import sys
import warnings
from importlib import import_module, machinery, util
from types import ModuleType

from . import imports, variant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

WORKER = os.path.dirname(os.path.dirname(__file__))
ANEW = f"import sys; sys.path[0] = {WORKER!r}; from pyrity_worker.launch import main; main()"

# The code of a script, once it has been read.
scripts: dict[str, CodeType] = {}


def script_path(program: dict[str, Any]) -> str | None:
    script = program["launch"].get("script")
    return imports.root + script if script else None


def script_code(path: str) -> CodeType:
    if path not in scripts:
        loader = machinery.SourceFileLoader("__main__", path)
        scripts[path] = loader.source_to_code(loader.get_data(path), path)
    return scripts[path]


def add_script_folder(program: dict[str, Any]) -> None:
    if (path := script_path(program)) and os.path.dirname(path) != imports.setup["root"]:
        sys.path.insert(0, os.path.dirname(path))


def _execute(program: dict[str, Any], words: list[str]) -> None:
    launch, main = program["launch"], ModuleType("__main__")
    sys.modules["__main__"] = main
    main.__package__ = None
    sys.argv[:] = [program["name"], *words]
    if "function" in launch:
        module, name = launch["function"]
        target: Any = import_module(module)
        for part in name.split("."):
            target = getattr(target, part)
        sys.exit(target())
    if path := script_path(program):
        code = script_code(path)
    else:
        spec: Any = util.find_spec(launch["module"])
        if spec and spec.submodule_search_locations is not None:
            spec = util.find_spec(f"{launch['module']}.__main__")
        if not spec:
            raise ImportError(f"there is nothing for `python -m {launch['module']}` to run")
        main.__spec__, main.__package__, main.__loader__ = spec, spec.parent, spec.loader
        path, code = spec.origin, spec.loader.get_code(spec.name)
    main.__file__ = sys.argv[0] = str(path)
    exec(code, vars(main))


def run(program: dict[str, Any], words: list[str]) -> tuple[int, BaseException]:
    """The exit status, and the exception that ended the program: at least a SystemExit."""
    try:
        _execute(program, words)
        sys.exit()
    except SystemExit as exit:
        if exit.code is None or isinstance(exit.code, int):
            return (exit.code or 0) & 0xFF, exit
        print(exit.code, file=sys.stderr)
        return 1, exit
    except BaseException as error:
        return 1, error


def ending(error: BaseException) -> dict[str, Any]:
    """What the exit status does not tell: an uncaught exception, or that the parser gave up."""
    if not isinstance(error, SystemExit):
        from .failures import lineage

        cls: type = type(error)
        return {"raised": lineage(cls) or ["BaseException"]}
    is_refused = any(cls.__name__ == "UsageError" for cls in type(error.__context__).__mro__)
    trace = error.__traceback__
    while trace and not is_refused:
        frame, trace = trace.tb_frame, trace.tb_next
        if frame.f_code.co_name == "error":
            classes = type(frame.f_locals.get("self")).__mro__
            is_refused = any(cls.__name__ in ("ArgumentParser", "OptionParser") for cls in classes)
    return {"refused": is_refused}


def command_line(program: dict[str, Any], words: list[str], place: int, report: int) -> list[str]:
    """What makes a run in a new interpreter. Its ending goes to the descriptor `report`, if any."""
    given = [imports.setup, program, variant.current.index, place, report]
    return [os.readlink("/proc/self/exe"), "-S", "-B", "-c", ANEW, json.dumps(given), *words]


def main() -> None:
    setup, program, index, place, report = json.loads(sys.argv[1])
    imports.configure(setup)
    variant.enter(index, None)
    variant.reset(place)
    imports.add_packages()
    add_script_folder(program)
    warnings.showwarning = lambda *_, **__: None
    process = os.getpid()
    status, error = run(program, sys.argv[2:])
    if report and os.getpid() == process:
        os.pwrite(report, marshal.dumps(ending(error)), 0)
    del error
    sys.exit(status)
