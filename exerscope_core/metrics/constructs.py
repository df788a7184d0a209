"""Which constructs a piece of Python uses, and where."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from exerscope_core.source import span_of
from exerscope_core.syntax.spans import Span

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
    calls: list[tuple[_Function, ast.Call]] = []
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
            calls.append((function, current))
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
    found.extend(("recursion", call) for call in _recursive(calls))
    tags = [Tag(construct, span_of(place, lines)) for construct, place in found]
    return sorted(tags, key=lambda tag: tag.span) or [Tag("basic", _extent(node, lines))]


def _is_elif(node: ast.AST, lines: Sequence[str]) -> bool:
    return isinstance(node, ast.If) and lines[node.lineno - 1].lstrip().startswith("elif")


def _extent(node: ast.AST, lines: Sequence[str]) -> Span:
    if isinstance(node, ast.Module):
        return Span(1, 0, len(lines), len(lines[-1]))
    return span_of(node, lines)


def _recursive(calls: list[tuple[_Function, ast.Call]]) -> Iterator[ast.Call]:
    """The calls that can lead back to the function that makes them."""
    named = [(_name(caller), _callee(caller, call), call) for caller, call in calls]
    callees: dict[str, set[str]] = defaultdict(set)
    for caller, callee, _ in named:
        callees[caller].add(callee)
    reach: dict[str, set[str]] = {}
    for caller, callee, call in named:
        if callee in callees:
            if callee not in reach:
                reach[callee] = _reachable(callee, callees)
            if caller in reach[callee]:
                yield call


def _reachable(start: str, callees: dict[str, set[str]]) -> set[str]:
    seen, pending = {start}, [start]
    while pending:
        new = callees.get(pending.pop(), set()) - seen
        seen |= new
        pending.extend(new)
    return seen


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
        ].isupper() and any(ast.unparse(mark) == "staticmethod" for mark in caller.decorator_list):
            return caller.name
    return ""
