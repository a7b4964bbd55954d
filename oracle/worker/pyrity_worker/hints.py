"""Collects the constants and regular expressions that some functions can reach."""

from __future__ import annotations

import enum
import json
import re
import sys
from collections import deque
from contextlib import suppress
from itertools import islice
from types import CodeType, FunctionType, MappingProxyType, ModuleType

from . import imports, library_words, patterns
from .arguments import is_opaque, stored
from .function import lookup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_CONSTANTS = 2000
MAX_PATTERNS = 400
MAX_MEMBERS = 300
MAX_VISITS = 30_000
MAX_CONSTANT_BYTES = 300
REGEX_CALLS = {"match", "fullmatch", "search", "findall", "finditer", "sub", "subn", "split"}
LOOKS_LIKE_REGEX = re.compile(r"[\\\[(|*+?^$]")
WRAPPED = ("__wrapped__", "__func__", "fget", "func")


def hints(task: dict[str, Any]) -> dict[str, Any]:
    collector = Collector()
    for path in task["files"]:
        with suppress(OSError, SyntaxError, ValueError), open(imports.root + path, "rb") as file:
            collector.visit_module_code(compile(file.read(), path, "exec", dont_inherit=True))
    for signature in task["functions"]:
        try:
            owner = lookup(signature, signature["class"]) if signature["class"] else None
            collector.queue.append((lookup(signature, signature["name"]), owner))
        except AttributeError:
            continue
    return collector.collect()


def _spread(members: Any) -> list[Any]:
    """An even sample, in an order that does not depend on hashes."""
    if isinstance(members, (set, frozenset)):
        members = sorted(members, key=repr)
    return list(islice(members, 0, None, len(members) // MAX_MEMBERS + 1))


class Collector:
    """Breadth first, so that what is nearest survives the caps."""

    def __init__(self) -> None:
        # Each with the class whose attributes its code may mean.
        self.queue: deque[tuple[Any, Any]] = deque()
        self.met: dict[int, Any] = {}
        self.constants: dict[str, Any] = {}
        self.regexes: dict[tuple[Any, int], None] = {}
        self.of_libraries: list[Any] = []
        self.uses_re = False

    def collect(self) -> dict[str, Any]:
        while self.queue and len(self.met) < MAX_VISITS:
            value, owner = self.queue.popleft()
            if id(value) not in self.met:
                self.met[id(value)] = value
                with suppress(Exception):  # A proxy for something absent raises when it is read.
                    self.visit(value, owner)
        constants = list(self.constants.values())
        texts = (text for text in self.met.values() if self.uses_re and type(text) is str)
        self.regexes.update({(text, 0): None for text in texts if _may_be_regex(text)})
        parsed = (patterns.parse(*regex) for regex in islice(self.regexes, MAX_PATTERNS))
        return {
            "constants": constants[:MAX_CONSTANTS],
            "patterns": list(filter(None, parsed)),
            "library_words": library_words.collect(self.of_libraries),
            "has_numpy": "numpy" in sys.modules,
        }

    def add(self, values: Any, owner: Any = None) -> None:
        self.queue.extend((value, owner) for value in values)

    def visit(self, value: Any, owner: Any) -> None:
        cls = type(value)
        if cls is re.Pattern:
            self.regexes[value.pattern, value.flags] = None
        elif cls is FunctionType:
            self.visit_function(value, owner)
        elif issubclass(cls, (dict, MappingProxyType)):
            self.add(part for pair in _spread(value.items()) for part in pair)
        elif issubclass(cls, (list, tuple, set, frozenset)):
            self.add(_spread(value))
        elif issubclass(cls, enum.EnumMeta):
            self.add(member.value for member in value if imports.is_project(value.__module__))
        elif issubclass(cls, type):
            if imports.is_project(value.__module__):
                self.visit_class(value)
            else:
                self.of_libraries.append(value)
        elif not issubclass(cls, ModuleType):
            self.visit_other(value, owner)

    def visit_other(self, value: Any, owner: Any) -> None:
        form = stored(value, MAX_CONSTANT_BYTES)
        if not is_opaque(form) and value is not None and not isinstance(value, bool):
            self.constants.setdefault(json.dumps(form), form)
        if imports.is_project(type(value).__module__):
            self.add([type(value), *getattr(value, "__dict__", {}).values()])
        else:
            self.of_libraries += [value] if hasattr(value, "__dict__") else []
            # A bound method such as `re.compile(...).search` leads to its pattern.
            self.add((getattr(value, name, None) for name in (*WRAPPED, "__self__")), owner)

    def visit_class(self, cls: type) -> None:
        for base in cls.__mro__:
            if imports.is_project(base.__module__):
                skipped = ("__doc__", "__module__", "__annotations__", "__slots__")
                own = vars(base).items()
                wanted = (v for k, v in own if k not in skipped and (k[:2] != "__" or callable(v)))
                self.add(wanted, cls)

    def visit_function(self, function: Any, owner: Any) -> None:
        self.add([getattr(function, "__wrapped__", None)], owner)
        self.add(getattr(function, "registry", {}).values(), owner)  # Of `singledispatch`.
        if not function.__code__.co_filename.startswith(imports.root):
            self.of_libraries.append(function)
            return
        self.add((*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()))
        for cell in function.__closure__ or ():
            try:
                self.add([cell.cell_contents], owner)
            except ValueError:
                continue
        self.visit_code(function.__code__, function, owner)

    def visit_module_code(self, code: CodeType) -> None:
        """For a program, whose modules cannot be imported without running it. Prose is left out."""
        self.uses_re |= "re" in code.co_names
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.visit_module_code(constant)
            elif not _is_prose(constant):
                self.add([constant] if "<locals>" not in str(constant)[:200] else [])

    def visit_code(self, code: CodeType, function: Any, owner: Any) -> None:
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.visit_code(constant, function, owner)
            elif constant is not function.__doc__ and "<locals>" not in str(constant)[:200]:
                self.add([constant])
        names = code.co_names
        self.uses_re |= "re" in names and bool({"compile", *REGEX_CALLS}.intersection(names))
        named = [function.__globals__[name] for name in names if name in function.__globals__]
        imported = [sys.modules[name] for name in names if name in sys.modules]
        self.add(named)
        for module in (*named, *imported):
            if type(module) is ModuleType:
                self.add(vars(module)[name] for name in names if name in vars(module))
        for base in getattr(owner, "__mro__", ()):
            self.add((vars(base)[name] for name in names if name in vars(base)), owner)


def _is_prose(constant: object) -> bool:
    """A quantity such as `120 per minute` is none."""
    return isinstance(constant, str) and len(constant.split()) > 2 and not constant[0].isdigit()


def _may_be_regex(text: str) -> bool:
    return len(text) > 1 and bool(LOOKS_LIKE_REGEX.search(text))
