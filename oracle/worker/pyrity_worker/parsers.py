"""Reads what a program's parser accepts, from argparse, click or typer, as the program runs."""

from __future__ import annotations

import enum
import inspect
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from . import effects, imports, launch, packages, programs, scratch, warmth, world

MAX_CHOICES = 200
MAX_DEPTH = 6
# In seconds. A program without a parser may take `--help` for a reason to start its work.
PATIENCE = 20
HELP_FLAGS = {"--help", "--version"}
# typer adds these by itself.
COMPLETION_FLAGS = {"--install-completion", "--show-completion"}
# The least and the most values, by argparse's `nargs`.
COUNTS = {None: (1, 1), "?": (0, 1), "*": (0, None), "+": (1, None), "...": (0, None)}
# Words that click's types of these names accept.
SAMPLES = {"Bool": ["true", "false"], "UUID": ["12345678-1234-4234-8234-123456789012"]}

Json = dict[str, Any]


def parser(task: Json) -> Json:
    """The program's command, or None if it has no parser that is known; and its packages."""
    found: Json = {}
    world.start(task["world"])
    for words in (["--help"], []):
        world.enter("")
        found = found_in_a_fork(Search(words).run)
        if found.get("command"):
            break
    return found


class Search:
    """Follows every call of the program, until one is that of a parser."""

    def __init__(self, words: list[str]) -> None:
        self.words, self.report = words, 0
        self.command: Json | None = None

    def run(self, report: int) -> None:
        self.report = report
        signal.signal(signal.SIGALRM, lambda *_: self.finish())
        signal.alarm(PATIENCE)
        sys.setprofile(self.follow)
        _, error = launch.run(programs.program, self.words)
        sys.setprofile(None)
        is_broken = isinstance(error, (ImportError, SyntaxError)) or _is_from_the_import(error)
        if is_broken and not self.command:
            effects.collect()
            why = effects.why_hidden()
            self.finish(fault=imports.explain(error) + (f"; it {why}" if why else ""))
        self.finish()

    def follow(self, frame: FrameType, event: str, _argument: object) -> None:
        name = frame.f_code.co_name
        if event != "call" or not name.startswith("parse_"):
            return
        subject, context = frame.f_locals.get("self"), frame.f_locals.get("ctx")
        if _is_a(subject, "ArgumentParser") and name.endswith("_args"):
            self.command = of_argparse(subject)
            # One that takes only the words which it knows may come before the real one.
            if "known" not in name:
                self.finish()
        elif _is_a(subject, "Command") and _is_a(context, "Context"):
            self.command = of_click(subject, context)
            self.finish()

    def finish(self, **more: str) -> None:
        tell(self.report, {"command": self.command, **more})


def found_in_a_fork(search: Callable[[int], None]) -> Json:
    """What the search tells through the descriptor that it is given."""
    report = scratch.anonymous_file()
    if not (child := os.fork()):
        try:
            effects.start_process()
            search(report)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    found: Json = json.loads(os.pread(report, os.fstat(report).st_size, 0) or "{}")
    warmth.learn(list(map(tuple, found.pop("needs", ()))))
    if "fault" in found:
        raise imports.DoesNotStart(found["fault"])
    return found


def tell(report: int, found: Json) -> None:
    effects.collect()
    needs = [need for need in warmth.needs() if type(need[1]) is str]
    whole = {**found, "packages": packages.imported(), "needs": needs}
    os.pwrite(report, json.dumps(whole).encode(), 0)
    os._exit(0)


def _is_from_the_import(error: BaseException) -> bool:
    """Whether it was raised before the code that starts the program was reached."""
    frames, trace = [], error.__traceback__
    while trace:
        frames.append(trace.tb_frame)
        trace = trace.tb_next
    is_import = any(
        it.f_code.co_name == "<module>" and it.f_globals["__name__"] != "__main__" for it in frames
    )
    is_missing = all(it.f_code.co_filename == launch.__file__ for it in frames)
    return not isinstance(error, SystemExit) and (is_import or is_missing)


def _is_a(value: object, *parts: str) -> bool:
    """By the names of its classes, since typer has a copy of click of its own."""
    return any(part in cls.__name__ for cls in type(value).__mro__ for part in parts)


def _word(value: object) -> str | None:
    value = value.value if isinstance(value, enum.Enum) else value
    is_plain = isinstance(value, (str, int, float, os.PathLike)) and not isinstance(value, bool)
    word = str(value) if is_plain else "\0"
    return word if word.isprintable() and len(word) < 200 and word != "==SUPPRESS==" else None


def _summary(text: object) -> str:
    paragraph = inspect.cleandoc(text).partition("\n\n")[0] if isinstance(text, str) else ""
    return _word(" ".join(paragraph.split())[:199]) or ""


def defined_at(function: Any) -> tuple[str, int] | None:
    with suppress(AttributeError, ValueError, TypeError):
        code = inspect.unwrap(function).__code__
        if code.co_filename.startswith(imports.root):
            return code.co_filename.removeprefix(imports.root), code.co_firstlineno
    return None


def _values(choices: Any) -> Json:
    if isinstance(choices, range) and choices:
        return {"kind": "int", "samples": [str(choices[0]), str(choices[-1])]}
    with suppress(TypeError):  # Anything with `in` will do for argparse.
        words = sorted(choices, key=str) if isinstance(choices, (set, frozenset)) else list(choices)
        known = [word for word in map(_word, words) if word is not None]
        return {
            "choices" if len(known) == len(words) <= MAX_CHOICES else "samples": known[:MAX_CHOICES]
        }
    return {}


def of_argparse(parser: Any, depth: int = 0) -> Json:
    groups = enumerate(parser._mutually_exclusive_groups)
    group_of = {id(it): number for number, group in groups for it in group._group_actions}
    command: Json = {
        "name": parser.prog,
        "help": _summary(parser.description),
        "abbreviates": parser.allow_abbrev,
        "defined_at": next(filter(None, map(defined_at, parser._defaults.values())), None),
        "arguments": [],
    }
    for action in parser._actions:
        if _is_a(action, "_SubParsersAction"):
            command["needs_command"] = action.required
            command["commands"] = _subparsers(action, depth + 1) if depth < MAX_DEPTH else []
            continue
        least, most = COUNTS.get(action.nargs, (action.nargs, action.nargs))
        command["options_first"] = command.get("options_first") or action.nargs == "..."
        flags, kind = list(action.option_strings), getattr(action.type, "__name__", "")
        if _is_a(action, "_HelpAction", "_VersionAction") or (most == 0 and HELP_FLAGS & {*flags}):
            kind = "help"
        elif "Path" in kind or _is_a(action.type, "FileType"):
            kind = "path"
        argument = {
            "name": _word(action.dest) or flags[0].lstrip("-"),
            "least": least if isinstance(least, int) else 1,
            "most": most if isinstance(most, int) else None,
            "required": bool(action.required and (flags or least)),
            "repeats": _is_a(action, "_Append", "_CountAction"),
            "kind": kind if kind in ("help", "path", "int", "float") else "text",
            "default": _word(action.default) if most != 0 else None,
            "group": group_of.get(id(action)),
            "help": _summary(action.help),
            **(_values(action.choices) if action.choices is not None else {}),
        }
        is_negated = _is_a(action, "BooleanOptionalAction")
        negations = [flag for flag in flags if is_negated and f"--{flag[5:]}" in flags]
        command["arguments"].append(
            {**argument, "flags": [it for it in flags if it not in negations]}
        )
        command["arguments"] += [{**argument, "flags": negations}] if negations else []
    return command


def _subparsers(action: Any, depth: int) -> list[Json]:
    helps = {choice.dest: _summary(choice.help) for choice in action._choices_actions}
    commands: dict[int, Json] = {}
    for name, parser in action.choices.items():
        if id(parser) in commands:
            commands[id(parser)]["aliases"].append(name)
        else:
            command = of_argparse(parser, depth)
            summary = helps.get(name) or command["help"]
            commands[id(parser)] = {**command, "name": name, "aliases": [], "help": summary}
    return list(commands.values())


def of_click(command: Any, context: Any, depth: int = 0) -> Json:
    params = [it for it in command.get_params(context) if not COMPLETION_FLAGS & {*it.opts}]
    is_group = hasattr(command, "list_commands")
    commands: dict[int, Json] = {}
    for name in command.list_commands(context) if is_group and depth < MAX_DEPTH else ():
        if (inner := command.get_command(context, name)) and id(inner) in commands:
            commands[id(inner)]["aliases"].append(name)
        elif inner:
            below = type(context)(inner, parent=context, info_name=name, **inner.context_settings)
            commands[id(inner)] = {**of_click(inner, below, depth + 1), "aliases": []}
    return {
        "name": context.info_name,
        "help": _summary(command.help),
        "arguments": [argument for param in params for argument in _of_param(param, context)],
        "commands": list(commands.values()),
        "needs_command": is_group and not command.invoke_without_command,
        "options_first": not is_group and not context.allow_interspersed_args,
        "defined_at": defined_at(command.callback),
    }


def _of_param(param: Any, context: Any) -> list[Json]:
    is_option = param.param_type_name == "option"
    is_flag = is_option and (param.is_flag or param.count)
    least, most = (0, 0) if is_flag else (0, None) if param.nargs < 0 else (param.nargs,) * 2
    if not is_option:
        least = max(least, 1) if param.required else 0
    kinds = {"Int": "int", "Float": "float", "Path": "path", "File": "path"}
    kind = next((kind for part, kind in kinds.items() if _is_a(param.type, part)), "text")
    if is_flag:
        is_help = (HELP_FLAGS | {*context.help_option_names}) & {*param.opts}
        kind = "help" if is_help else "text"
    samples = [word for name, words in SAMPLES.items() if _is_a(param.type, name) for word in words]
    samples += [_word(getattr(param.type, end, None)) or "" for end in ("min", "max")]
    prefix = context.auto_envvar_prefix if is_option and kind != "help" else None
    variable = param.envvar or (f"{prefix}_{param.name}".upper() if prefix else None)
    argument = {
        "name": param.name or param.opts[0],
        "flags": list(param.opts) if is_option else [],
        "least": least,
        "most": most,
        "required": bool(param.required and not getattr(param, "prompt", None)),
        "repeats": is_option and (param.multiple or param.count),
        "kind": kind,
        "default": None if is_flag else _word(param.default),
        "samples": [] if is_flag else list(filter(None, samples)),
        "variable": variable if isinstance(variable, str) or not variable else variable[0],
        "help": _summary(getattr(param, "help", None)),
        **(_values(param.type.choices) if hasattr(param.type, "choices") else {}),
    }
    negations = [{**argument, "flags": list(param.secondary_opts)}] if param.secondary_opts else []
    return [argument, *negations]
