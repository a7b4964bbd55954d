"""Which of the project's definitions use which globals, as far as their source shows."""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module, util
from types import ModuleType
from typing import Any

from . import effects, imports
from .encode import class_name

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


def parse(module: ModuleType) -> ast.Module:
    try:
        with open(str(module.__file__), "rb") as file:
            return ast.parse(file.read())
    except (OSError, SyntaxError, ValueError, RecursionError):  # Such as a compiled module.
        return ast.Module([], [])


class Statement:
    """One statement of a module or a class. All names are dotted, as `module.Class.method`."""

    def __init__(self, node: ast.stmt, module: ModuleType, owner: str) -> None:
        self.node, self.module, self.owner = node, module, owner
        self.is_function = isinstance(node, DEFINITIONS)
        self.binds: set[str] = set()
        self.reads: set[str] = set()
        self.writes: set[str] = set()
        nodes = list(ast.walk(node))
        declared = {name for it in nodes if isinstance(it, ast.Global) for name in it.names}
        stored = {it.id for it in nodes if isinstance(it, ast.Name) and not _is_load(it)}
        stored.update(it.arg for it in nodes if isinstance(it, ast.arg))
        self.locals = stored - declared if self.is_function else set()
        values = (vars(module).get(it.id) for it in nodes if isinstance(it, ast.Name))
        classes = [value for value in values if issubclass(type(value), type)]
        self.reads.update(name for cls in classes for name in _members([cls], CONSTRUCTORS))
        self.classes = [*classes, _find(module, owner)]
        changed = {id(part) for it in nodes for part in _only_changed(it)}
        for part in nodes:
            (self.writes if id(part) in changed else self.reads).update(self.names(part))
        if isinstance(node, DEFINITIONS):
            self.binds.add(f"{owner}.{node.name}")
        else:
            bound = stored.union(*map(self.imported_as, nodes), *map(_defined_as, nodes))
            self.binds.update({f"{owner}.{name}" for name in bound} | self.writes)

    def names(self, node: ast.AST) -> Iterable[str]:
        """The globals that one node may stand for."""
        if isinstance(node, ast.Name) and node.id not in self.locals:
            return [f"{self.module.__name__}.{node.id}", f"{self.owner}.{node.id}"]
        if isinstance(node, ast.Attribute):
            base = self.module_named(node.value)
            return [f"{base.__name__}.{node.attr}"] if base else _members(self.classes, [node.attr])
        if isinstance(node, ast.ImportFrom) and self.is_function:
            return [f"{self.source(node)}.{alias.name}" for alias in node.names]
        return ()

    def module_named(self, node: ast.AST) -> ModuleType | None:
        found = None
        if isinstance(node, ast.Name):
            found = vars(self.module).get(node.id)
        elif isinstance(node, ast.Attribute) and (base := self.module_named(node.value)):
            found = vars(base).get(node.attr)
        return found if type(found) is ModuleType else None

    def source(self, node: ast.ImportFrom) -> str:
        try:
            return util.resolve_name(
                "." * node.level + (node.module or ""), self.module.__package__
            )
        except (ImportError, ValueError):
            return ""

    def imported_as(self, node: ast.AST) -> list[str]:
        """An import at the top binds its names apart from each other; see `aliases`."""
        is_nested = isinstance(node, ast.ImportFrom) and node is not self.node
        return [alias.asname or alias.name for alias in getattr(node, "names", ()) if is_nested]

    def aliases(self) -> Iterator[tuple[str, str]]:
        """For each name that it imports into its module, that name and the original's."""
        for node in () if self.is_function else ast.walk(self.node):
            if isinstance(node, ast.ImportFrom):
                source = self.source(node)
                for alias in node.names:
                    everything = getattr(sys.modules.get(source), "__dict__", ())
                    for name in everything if alias.name == "*" else [alias.name]:
                        yield f"{self.owner}.{alias.asname or name}", f"{source}.{name}"


def _is_load(node: Any) -> bool:
    return isinstance(node.ctx, ast.Load)


def _defined_as(node: ast.AST) -> list[str]:
    return [node.name] if isinstance(node, (*DEFINITIONS, ast.ClassDef)) else []


def _only_changed(node: ast.AST) -> Iterator[ast.AST]:
    """The way to what a node stores into or calls a method on, if it uses no value from there."""
    target: ast.AST | None = None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        target = getattr(node.value.func, "value", None)
    elif isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) and not _is_load(node):
        target = node
    while target:
        yield target
        target = target.value if isinstance(target, (ast.Attribute, ast.Subscript)) else None


def _find(module: ModuleType, name: str) -> Any:
    found: Any = module
    for part in name[len(module.__name__) :].split(".")[1:]:
        found = vars(found).get(part) if issubclass(type(found), (type, ModuleType)) else None
    return found


def _members(classes: Iterable[Any], names: Iterable[str]) -> list[str]:
    bases = (base for cls in classes if issubclass(type(cls), type) for base in cls.__mro__)
    own = [base for base in bases if imports.is_project(base.__module__)]
    return [f"{class_name(base)}.{name}" for base in own for name in names]


def _statements(body: list[ast.stmt], module: ModuleType, owner: str) -> Iterator[Statement]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _statements(node.body, module, f"{owner}.{node.name}")
        else:
            yield Statement(node, module, owner)


class Usage:
    """The statements of every module of the project that is imported."""

    def __init__(self) -> None:
        modules = [module for name, module in list(sys.modules.items()) if imports.is_project(name)]
        self.statements = [
            statement
            for module in modules
            for statement in _statements(parse(module).body, module, module.__name__)
        ]
        # For each name: the names whose values or code use it, and those that it is imported as.
        self.users: defaultdict[str, set[str]] = defaultdict(set)
        self.aliases: defaultdict[str, set[str]] = defaultdict(set)
        for statement in self.statements:
            for name in statement.reads:
                self.users[name] |= statement.binds
            for alias, original in statement.aliases():
                self.users[original].add(alias)
                self.aliases[original].add(alias)
                self.aliases[alias].add(original)

    def resting_on(
        self, names: Iterable[str], links: dict[str, set[str]] | None = None
    ) -> set[str]:
        """These names, and all that use them at any remove."""
        found, pending = set(names), list(names)
        while pending:
            new = (self.users if links is None else links).get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found


def _names_of(signature: dict[str, Any], *more: str) -> set[str]:
    """The names under which a function, or `more` members of its class, may be defined."""
    module = sys.modules.get(signature["module"])
    owner = _find(module, signature["class"]) if module and "class" in signature else None
    return {signature["name"], *_members([owner], [signature["name"].rpartition(".")[2], *more])}


def state_uses(task: dict[str, Any]) -> list[dict[str, Any]]:
    """For each of some globals that calls have changed, the given functions that can reach it."""
    for module in sorted({it["module"] for it in task["functions"]}):
        with suppress(BaseException):  # Its own capture reports a module that does not import.
            import_module(module)
    usage, uses = Usage(), []
    functions = [statement for statement in usage.statements if statement.is_function]

    def reaching(names: set[str]) -> list[str]:
        reached = usage.resting_on(names)
        return [it["name"] for it in task["functions"] if _names_of(it) & reached]

    for name in task["globals"]:
        same = usage.resting_on([name], usage.aliases)
        # A function that is itself the global keeps its state in its defaults or its closure.
        reading = [it for it in functions if same & (it.reads | it.binds)]
        writing = [it for it in functions if same & it.writes]
        is_function = callable(_find(sys.modules[task["module"]], name))
        writers = {bound for it in writing or reading for bound in it.binds}
        writers |= same if is_function else set()
        uses.append(
            {
                "global": name,
                "readers": reaching(same),
                "writers": reaching(writers),
                "is_private": is_function or len({*reading, *writing}) == 1,
            }
        )
    return uses


class VariableReaders:
    """The definitions that rest on a variable which was read as a module was imported."""

    def __init__(self) -> None:
        usage = Usage()
        self.readers: defaultdict[str, set[str]] = defaultdict(set)
        for (module, line), variable in effects.import_variables.items():
            for it in usage.statements:
                first = min(
                    part.lineno for part in [it.node, *getattr(it.node, "decorator_list", ())]
                )
                if it.module.__name__ == module and first <= line <= (it.node.end_lineno or first):
                    self.readers[variable] |= usage.resting_on(it.binds)

    def variables_of(self, signature: dict[str, Any]) -> list[str]:
        names = _names_of(signature, *CONSTRUCTORS)
        return [variable for variable, resting in self.readers.items() if names & resting]
