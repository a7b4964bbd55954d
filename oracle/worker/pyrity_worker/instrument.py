"""Rewrites the project's modules as they are imported, so that they leave a trace.

The rewritten code evaluates what the original does, once and in the same order, with Python's own
operators and on the same lines.
"""

from __future__ import annotations

import ast
import sys
from binascii import crc32

from . import imports, trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    # A line, and which way out of a decision on it.
    Point = tuple[int, int | None]

# A feature is a mark and four bits for how often it was passed. The highest bit of a mark says that
# it stands for code that works something out, and does not only choose a way.
WORKS = 1 << 27
MARK_MASK = WORKS - 1
CHOOSING = {"If", "While", "Match", "Try", "TryStar", "FunctionDef", "AsyncFunctionDef"}
# The branches of a predicate's `return`, past those that the columns of a line could number.
ANSWERS = (1 << 30, (1 << 30) + 1)

OPERATORS = {
    ast.Mult: "multiply",
    ast.Pow: "power",
    ast.LShift: "shift",
    ast.Mod: "divide",
    ast.FloorDiv: "divide",
}
SEARCHES = {"startswith", "endswith", "find", "rfind", "match", "fullmatch", "search", "get"}
TEXT_METHODS = {
    *("startswith", "endswith", "find", "rfind", "index", "rindex", "count", "replace", "split"),
    *("rsplit", "partition", "rpartition", "strip", "lstrip", "rstrip"),
    *("removeprefix", "removesuffix"),
}
SIZED = {
    *("range", "bytes", "bytearray", "pow", "round", "factorial", "comb", "perm", "getrandbits"),
    *("ljust", "rjust", "center", "zfill", "expandtabs", "to_bytes"),
}
LAZY = {"enumerate", "reversed", "zip", "iter", "len"}
# They only pass operands on, so the call can be skipped when none are wanted.
PASSIVE = {"pair", "members", "lookup", "argument", "divide"}
UNTOUCHED = {"annotation", "returns", "pattern", "type_params"}

# By path, the functions of each file that was instrumented.
_bodies: dict[str, list[dict[str, Any]]] = {}


def _name(name: str) -> ast.expr:
    return ast.Name(trace.runtime_name(name), ast.Load())


def _call(name: str, *args: ast.expr) -> ast.expr:
    return ast.Call(_name(name), list(args), [])


def _constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def _is_simple(node: ast.AST) -> bool:
    """Whether evaluating it again is free of consequences."""
    return isinstance(node, (ast.Name, ast.Constant))


def _callee(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    name: str = getattr(function, "attr", None) or getattr(function, "id", "")
    return name


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_predicate(function: Any) -> bool:
    """By its hint, or by one result that can only be a bool."""
    if function.returns:
        return ast.unparse(function.returns).strip("'") == "bool"
    results = (it.value for it in ast.walk(function) if isinstance(it, ast.Return))
    return any(
        isinstance(it, ast.Compare)
        or isinstance(getattr(it, "op", None), ast.Not)
        or (isinstance(it, ast.Constant) and isinstance(it.value, bool))
        for it in results
    )


class Instrumenter(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self.path = name
        self.next = crc32(name.encode(errors="replace"))
        self.bodies: list[dict[str, Any]] = []
        self.body: dict[str, Any] | None = None
        self.in_function = False
        # The function's last statement, if that only hands back a name.
        self.ending: ast.stmt | None = None
        self.is_predicate = False
        # Ranges that are walked step by step, or never.
        self.lazy: set[ast.AST] = set()

    def mark(self, *points: Point, works: bool = False) -> bytes:
        self.next = (self.next + 1) & MARK_MASK
        mark = self.next | WORKS * works
        if self.body:
            self.body["points"] += [(mark, *point) for point in points]
        return mark.to_bytes(4, sys.byteorder)

    def site(self, marks: int) -> ast.expr:
        return _constant(tuple(self.mark() for _ in range(marks)))

    def step(self, *points: Point, works: bool = False) -> ast.expr:
        return _call("step", _constant(self.mark(*points, works=works)))

    def outcome(self, node: ast.expr) -> ast.expr:
        """Marks whether a search has found anything."""
        return ast.copy_location(_call("found", self.site(2), node), node)

    def guarded(self, guard: str, node: ast.expr) -> ast.expr:
        return _call(guard, node)

    def marked(self, node: ast.expr, *points: Point) -> ast.expr:
        step = self.step(*points, works=bool(points))
        return ast.copy_location(ast.BoolOp(ast.And(), [step, node]), node)

    def block(self, statements: list[ast.stmt], *entry: Point) -> list[ast.stmt]:
        """A step before each statement; the first also stands for the way in."""
        block: list[ast.stmt] = []
        for statement in statements:
            is_silent = isinstance(statement, (ast.Global, ast.Nonlocal)) or _is_docstring(
                statement
            )
            if self.in_function and not is_silent:
                works = type(statement).__name__ not in CHOOSING and statement is not self.ending
                step = self.step((statement.lineno, None), *entry, works=works)
                block.append(ast.copy_location(ast.Expr(step), statement))
                entry = ()
            block.append(self.visit(statement))
        if self.in_function and entry:
            block.append(ast.Expr(self.step(*entry)))
        return block

    def generic_visit(self, node: ast.AST, **entries: Point) -> Any:
        for field, value in ast.iter_fields(node):
            if field in UNTOUCHED:
                continue
            if field in entries:
                value = self.block(value, entries[field])
            elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                value = self.block(value)
            elif isinstance(value, list):
                value = [self.visit(item) if isinstance(item, ast.AST) else item for item in value]
            elif isinstance(value, ast.AST):
                value = self.visit(value)
            setattr(node, field, value)
        return node

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node

    def visit_TypeAlias(self, node: ast.AST) -> Any:
        return node

    def visit_FunctionDef(self, node: Any) -> Any:
        outer = self.body, self.in_function, self.ending, self.is_predicate
        if not self.body:
            first = min(part.lineno for part in (node, *node.decorator_list))
            place = {"path": self.path, "first": first, "last": node.end_lineno}
            self.body = {"name": node.name, **place, "points": [], "scopes": []}
            self.bodies.append(self.body)
        self.body["scopes"].append((node.body[0].lineno, node.end_lineno))
        self.in_function, last = True, node.body[-1]
        is_bare = isinstance(last, ast.Return) and isinstance(last.value, ast.Name)
        self.ending = last if is_bare else None
        self.is_predicate = _is_predicate(node)
        node.body = self.block(node.body)
        self.body, self.in_function, self.ending, self.is_predicate = outer
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Return(self, node: ast.Return) -> Any:
        """An answer that is worked out is a decision, although no code follows either way."""
        is_open = node.value and not isinstance(node.value, ast.Constant) and self.is_predicate
        self.generic_visit(node)
        if is_open and node.value:
            node.value = self.answer(node.value, node.lineno)
        return node

    def answer(self, node: ast.expr, line: int) -> ast.expr:
        site = tuple(self.mark((line, branch)) for branch in ANSWERS)
        return ast.copy_location(_call("answer", _constant(site), node), node)

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        node.body = self.marked(self.visit(node.body))
        return node

    def visit_If(self, node: Any) -> Any:
        if isinstance(getattr(node, "test", None), ast.Constant):
            return self.generic_visit(node)
        return self.generic_visit(node, body=(node.lineno, 0), orelse=(node.lineno, 1))

    visit_While = visit_AsyncFor = visit_If

    def visit_For(self, node: ast.For) -> Any:
        self.allow_range(node.iter)
        return self.visit_If(node)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> Any:
        return self.generic_visit(node, body=(node.lineno, None))

    def visit_match_case(self, node: Any) -> Any:
        return self.generic_visit(node, body=(node.pattern.lineno, 0))

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        # The decisions of one line are told apart by their columns.
        first = 2 + 2 * node.test.col_offset if hasattr(node.test, "col_offset") else 2
        node.body = self.marked(node.body, (node.lineno, first))
        node.orelse = self.marked(node.orelse, (node.lineno, first + 1))
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        self.generic_visit(node)
        node.values[1:] = map(self.marked, node.values[1:])
        return node

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self.allow_range(node.iter)
        self.generic_visit(node)
        node.ifs = [self.step(), *node.ifs, self.step()] if node.ifs else [self.step()]
        return node

    def allow_range(self, node: ast.expr) -> None:
        self.lazy.add(node)
        if isinstance(node, ast.Call) and _callee(node) in LAZY:
            for argument in node.args:
                self.allow_range(argument)

    def spy(self, helper: str, left: ast.expr, right: ast.expr) -> tuple[ast.expr, ast.expr]:
        """Both operands, changed so that `helper` sees them."""
        site = self.site(5 if helper == "compare" else 1)
        if not _is_simple(left):
            held = ast.copy_location(_call("hold", left), left)
            return held, ast.copy_location(_call(helper, site, _call("held"), right), right)
        again = ast.Name(left.id, ast.Load()) if isinstance(left, ast.Name) else left
        seen = _call(helper, site, again, right)
        if helper in PASSIVE and _is_simple(right):
            seen = ast.IfExp(_name("wanted"), seen, right)
        return left, ast.copy_location(seen, right)

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.lazy.update(node.comparators)
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        for at, operator in enumerate(node.ops):
            if not isinstance(operator, (ast.Is, ast.IsNot)):
                helper = "members" if isinstance(operator, (ast.In, ast.NotIn)) else "compare"
                operands[at : at + 2] = self.spy(helper, operands[at], operands[at + 1])
        node.left, *node.comparators = operands
        if isinstance(node.ops[-1], (ast.In, ast.NotIn)):
            return self.outcome(node)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        constants = [
            side.value for side in (node.left, node.right) if isinstance(side, ast.Constant)
        ]
        if type(node.op) in OPERATORS and len(constants) < 2 and float not in map(type, constants):
            node.left, node.right = self.spy(OPERATORS[type(node.op)], node.left, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if type(node.op) in OPERATORS and isinstance(node.target, ast.Name):
            _, node.value = self.spy(OPERATORS[type(node.op)], node.target, node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        is_key = isinstance(node.slice, (ast.Name, ast.Attribute, ast.Call, ast.Subscript))
        is_text = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
        if self.in_function and isinstance(node.ctx, ast.Load) and (is_key or is_text):
            node.value, node.slice = self.spy("lookup", node.value, node.slice)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Any:
        self.generic_visit(node)
        for part in getattr(node.format_spec, "values", ()):
            if isinstance(part, ast.FormattedValue):
                part.value = self.guarded("width", part.value)
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        name = _callee(node)
        if name == "len":
            self.lazy.update(node.args)
        self.generic_visit(node)
        function, first = node.func, node.args[0] if node.args else None
        if isinstance(function, ast.Attribute) and first and not isinstance(first, ast.Starred):
            helper = "argument" if name in TEXT_METHODS else "lookup" if name == "get" else None
            if helper:
                function.value, node.args[0] = self.spy(helper, function.value, first)
        is_fixed = all(isinstance(argument, ast.Constant) for argument in node.args)
        if name in SIZED and not is_fixed and not (name == "range" and node in self.lazy):
            node.func = self.guarded("sized", function)
        if name in SEARCHES:
            return self.outcome(node)
        return node


class LibraryInstrumenter(Instrumenter):
    """A library only tells what it reaches and compares. It has no part in any budget."""

    def site(self, marks: int) -> ast.expr:
        return _constant(self.mark())

    def step(self, *points: Point, works: bool = False) -> ast.expr:
        return _call("reach", _constant(int.from_bytes(self.mark(), sys.byteorder)), _constant(1))

    def outcome(self, node: ast.expr) -> ast.expr:
        return node

    def answer(self, node: ast.expr, line: int) -> ast.expr:
        return node

    def guarded(self, guard: str, node: ast.expr) -> ast.expr:
        return node

    def spy(self, helper: str, left: ast.expr, right: ast.expr) -> tuple[ast.expr, ast.expr]:
        if helper in OPERATORS.values():
            return left, right
        return super().spy("pair" if helper == "compare" else helper, left, right)


def _instrument(source: bytes | str, path: str, mode: str) -> tuple[CodeType, list[Any]]:
    instrumenter = Instrumenter(path[len(imports.root) :] if mode == "exec" else str(source))
    tree = ast.parse(source, path, mode)
    try:
        tree = ast.fix_missing_locations(instrumenter.visit(tree))
        return compile(tree, path, mode, dont_inherit=True), instrumenter.bodies
    except RecursionError:  # An expression of thousands of terms runs as it is.
        return compile(source, path, mode, dont_inherit=True), []


def _module(source: bytes, path: str) -> CodeType:

    made = imports.cached("traced", path, lambda: _instrument(source, path, "exec"))
    _bodies[path] = made[1]
    code: CodeType = made[0]
    return code


def expression(source: str) -> CodeType:
    """So that the way into the domain of a `requires` can be found like any other."""
    return _instrument(source, "<config>", "eval")[0]


def install() -> None:
    trace.install()
    imports.transform = _module


def bodies(task: dict[str, Any]) -> list[dict[str, Any]]:
    """What the marks in the given files stand for."""
    paths = [
        path for path in task["paths"] if path.startswith(imports.root) and path.endswith(".py")
    ]
    paths += [imports.root + path for path in task["files"]]
    for path in set(paths) - set(_bodies):
        try:
            with open(path, "rb") as file:
                _module(file.read(), path)
        except (OSError, SyntaxError, ValueError):  # It was looked for in vain, or read as data.
            _bodies[path] = []
    return [body for path in paths for body in _bodies[path]]
