"""Writes down the runs that tests make of a program: through its parser, or as a child process."""

from __future__ import annotations

import functools
import json
import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from . import launch, scene, stand_ins
from .scene import Scene

MAX_RUNS = 5000

Json = dict[str, Any]


class RunRecorder:
    def __init__(self, programs: list[Json], emit: Callable[[str], None]) -> None:
        self.programs, self.emit = programs, emit
        # A run is written down once its stdin and its replies are known, when the next one starts.
        self.pending: tuple[str, Scene] | None = None
        self.runs = 0

    def watch(self, module: ModuleType) -> None:
        """Is shown each module once it is imported."""
        name = module.__name__
        if not self.programs:
            return
        if name == "argparse" and hasattr(module, "ArgumentParser"):
            _before(module.ArgumentParser, "parse_known_args", self.on_argparse)
        elif name.endswith("click.core"):
            _before(module.Command, "make_context", self.on_click)
        elif name == "subprocess":
            self.watch_children(module.Popen)
        for program in self.programs:
            home, function = program["launch"].get("function", ("", ""))
            is_plain = callable(getattr(module, function, None)) and name == home
            if is_plain and program["command"].get("is_unknown"):
                _before(module, function, functools.partial(self.on_main, program))

    def note(self, program: Json, words: Any, **given: Any) -> Scene | None:
        self.flush()
        self.runs += 1
        if self.runs > MAX_RUNS:
            return None
        seen = Scene(json.dumps([os.fsdecode(word) for word in words]), **given)
        seen.read.update(seen.changed)
        seen.__enter__()
        self.pending = (program["name"], seen)
        return seen

    def flush(self) -> None:
        if self.pending:
            (name, seen), self.pending = self.pending, None
            seen.__exit__()
            if world := seen.text():
                self.emit(f'{{"run":[{json.dumps(name)},{seen.args},{world}]}}')

    def on_main(self, program: Json, *args: Any, **keywords: Any) -> None:
        lists = [it for it in (*args, *keywords.values()) if isinstance(it, (list, tuple))]
        words = list(lists[0]) if lists else sys.argv[1:]
        is_whole = lists and words[:1] and os.path.basename(words[0]) in (program["name"], "prog")
        self.note(program, words[1:] if is_whole else words)

    def on_argparse(self, parser: Any, args: Any = None, *_: Any, **__: Any) -> None:
        flags = {flag for action in parser._actions for flag in action.option_strings}
        is_command = [action.nargs == "A..." for action in parser._actions]
        names = {
            name
            for action, has_commands in zip(parser._actions, is_command)
            for name in (action.choices if has_commands else [action.dest])
            if not action.option_strings
        }
        for program in self.programs:
            if flags | names == _names(program["command"]):
                self.note(program, sys.argv[1:] if args is None else args)

    def on_click(self, command: Any, _name: Any, args: Any, parent: Any = None, **_: Any) -> None:
        """A test may also invoke a subcommand by itself."""
        params = {param.name for param in command.params}
        for program in self.programs if parent is None else ():
            for path, known in _commands(program["command"]):
                given = {it["name"] for it in known["arguments"] if it["kind"] != "help"}
                below = {it["name"] for it in known.get("commands", ())}
                is_it = given <= params and below <= set(getattr(command, "commands", below))
                is_it = is_it and bool(below) == hasattr(command, "list_commands")
                if is_it and (not path or known["name"] == command.name):
                    self.note(program, [*path, *args])
                    return

    def watch_children(self, popen: Any) -> None:
        start, communicate = popen.__init__, popen.communicate

        @functools.wraps(start)
        def start_noted(child: Any, args: Any, *more: Any, **keywords: Any) -> None:
            child.pyrity_scene = None
            with suppress(Exception):
                program, words = self.find_program(args, keywords.get("shell", False))
                folder = keywords.get("cwd") and os.path.abspath(keywords["cwd"])
                seen = self.note(program, words, variables=keywords.get("env"), folder=folder)
                child.pyrity_scene = seen
                # It is not installed here, and the test may need what this run leaves.
                args, keywords["shell"] = launch.command_line(program, words, self.runs, 0), False
                if seen and hasattr(keywords.get("stdin"), "seek"):
                    seen.given["stdin"] = _content(scene.remainder(keywords["stdin"]))
            start(child, args, *more, **keywords)

        @functools.wraps(communicate)
        def communicate_noted(child: Any, input: Any = None, *more: Any, **keywords: Any) -> Any:
            if input and getattr(child, "pyrity_scene", None):
                child.pyrity_scene.given["stdin"] = _content(input)
            return communicate(child, input, *more, **keywords)

        popen.__init__, popen.communicate = start_noted, communicate_noted

    def find_program(self, args: Any, is_shell: bool) -> tuple[Json, list[str]]:
        """Raises unless the command is that of a program."""
        if is_shell and not set(args) & set("|&;<>$`*"):
            args = shlex.split(args)
        words = [
            os.fsdecode(it) for it in ([args] if isinstance(args, (str, os.PathLike)) else args)
        ]
        if os.path.basename(words[0]).startswith("python"):
            words = words[1:]
            while words[0].startswith("-") and words[0] != "-c":
                words = words[1:]
        for program in self.programs:
            (kind, target), called = (
                next(iter(program["launch"].items())),
                os.path.basename(words[0]),
            )
            module = target[0] if kind == "function" else target
            names = (module, module.partition(".")[0], f"{module.rpartition('.')[2]}.py")
            if called in (
                program["name"],
                *([os.path.basename(target)] if kind == "script" else names),
            ):
                return program, words[1:]
        raise LookupError


def _before(owner: Any, name: str, note: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def noted(*args: Any, **keywords: Any) -> Any:
        with suppress(Exception):
            note(*args, **keywords)
        return original(*args, **keywords)

    setattr(owner, name, noted)


def _content(given: Any) -> Any:
    return given if isinstance(given, str) else stand_ins.content(bytes(given))


def _names(command: Json) -> set[str]:
    """What tells its parser from any other: its flags, positional arguments and subcommands."""
    arguments = (name for it in command["arguments"] for name in it.get("flags", [it["name"]]))
    below = command.get("commands", ())
    return {*arguments, *(name for it in below for name in (it["name"], *it.get("aliases", ())))}


def _commands(command: Json, path: tuple[str, ...] = ()) -> list[tuple[tuple[str, ...], Json]]:
    below = command.get("commands", ())
    return [(path, command), *(it for one in below for it in _commands(one, (*path, one["name"])))]
