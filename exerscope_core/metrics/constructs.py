"""Which constructs a piece of Python uses, and where."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeVar, get_args

from exerscope_core.source import span_of
from exerscope_core.syntax.spans import Span
from exerscope_core.syntax.unparsing import unparse

Construct = Literal[
    "basic",
    "if",
    "for",
    "while",
    "try",
    "match",
    "nested-if",
    "nested-loop",
    "recursion",
    "comprehension",
]
CONSTRUCTS: tuple[Construct, ...] = get_args(Construct)

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_TAGGED: dict[type[ast.AST], Construct] = {
    ast.If: "if",
    ast.For: "for",
    ast.AsyncFor: "for",
    ast.While: "while",
    ast.Try: "try",
    ast.TryStar: "try",
    ast.Match: "match",
    ast.ListComp: "comprehension",
    ast.SetComp: "comprehension",
    ast.DictComp: "comprehension",
    ast.GeneratorExp: "comprehension",
}
_LEAVES = (ast.Name, ast.Constant)
_Call = TypeVar("_Call")


@dataclass(frozen=True)
class Tag:
    construct: Construct
    span: Span


def constructs(node: ast.AST, lines: Sequence[str]) -> list[Tag]:
    """The tags of a function, class or module, in source order. With no other, it is `basic`.

    An `if` is nested when it lies anywhere inside another, which an `elif` does not. A loop is
    nested when it lies anywhere in the body of another.
    """
    found: list[tuple[Construct, ast.AST]] = []
    calls: list[tuple[str, str, ast.Call]] = []
    pending: list[tuple[ast.AST, _Function | None, bool, bool]] = [(node, None, False, False)]
    while pending:
        current, function, in_if, in_loop = pending.pop()
        if construct := _TAGGED.get(type(current)):
            found.append((construct, current))
            if construct == "if" and in_if:
                found.append(("nested-if", current))
            elif construct in ("for", "while") and in_loop:
                found.append(("nested-loop", current))
        elif isinstance(current, ast.Call) and function:
            calls.append((_name(function), _callee(function, current), current))
        elif isinstance(current, _Function):
            function, in_if, in_loop = current, False, False
        is_if = isinstance(current, ast.If)
        repeated = current.body if isinstance(current, _LOOPS) else ()
        pending.extend(
            (
                child,
                function,
                in_if or (is_if and not _is_elif(child, lines)),
                in_loop or child in repeated,
            )
            for child in ast.iter_child_nodes(current)
            if not isinstance(child, _LEAVES)
        )
    found.extend(("recursion", call) for call in recursive_calls(calls))
    tags = [Tag(construct, span_of(place, lines)) for construct, place in found]
    return sorted(tags, key=lambda tag: tag.span) or [Tag("basic", _extent(node, lines))]


def _is_elif(node: ast.AST, lines: Sequence[str]) -> bool:
    return isinstance(node, ast.If) and lines[node.lineno - 1].lstrip().startswith("elif")


def _extent(node: ast.AST, lines: Sequence[str]) -> Span:
    if isinstance(node, ast.Module):
        return Span(1, 0, len(lines), len(lines[-1]))
    return span_of(node, lines)


def recursive_calls(calls: Sequence[tuple[Hashable, Hashable, _Call]]) -> list[_Call]:
    """Given (caller, callee, call) triples, the calls that can lead back to their caller."""
    callees: dict[Hashable, set[Hashable]] = defaultdict(set)
    for caller, callee, _ in calls:
        callees[caller].add(callee)

    @cache
    def reachable(start: Hashable) -> set[Hashable]:
        seen, pending = {start}, [start]
        while pending:
            new = callees[pending.pop()] - seen
            seen |= new
            pending.extend(new)
        return seen

    return [call for caller, callee, call in calls if caller in reachable(callee)]


def _name(function: _Function) -> str:
    """A method's name starts with a dot, so that `def open(self)` is not the built-in `open`."""
    first = [*function.args.posonlyargs, *function.args.args][:1]
    return f".{function.name}" if first and first[0].arg in ("self", "cls") else function.name


def _callee(caller: _Function, call: ast.Call) -> str:
    match call.func:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
            return f".{name}"
        case ast.Attribute(value=ast.Name(id=owner), attr=caller.name) if owner[
            0
        ].isupper() and any(unparse(mark) == "staticmethod" for mark in caller.decorator_list):
            return caller.name
    return ""
