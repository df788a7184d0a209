"""The names that a statement binds and reads, and the code in it that has frames of its own."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from exerscope_core.functions import last_name
from exerscope_core.program import Program

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_CONSUMERS = frozenset(
    {"all", "any", "dict", "frozenset", "list", "max", "min", "next", "set", "sorted", "sum"}
    | {"tuple", "Counter", "deque", "extend", "join", "reduce", "sort", "sub"}
)
"""Callables that are done with a lambda or a generator expression when they return."""
_WRAPPERS = frozenset({"enumerate", "filter", "map", "zip"})
_CLASS = re.compile(r"^[ \t]*class[ \t]+(\w+)", re.MULTILINE)


@dataclass
class Names:
    bound: set[str] = field(default_factory=set)
    """Assigned by the statement itself: `total`, `self.count`."""
    read: list[str] = field(default_factory=list)
    """In the order of the source."""
    private: set[str] = field(default_factory=set)
    """Bound inside a comprehension or a lambda."""
    captured: set[str] = field(default_factory=set)
    """Read inside a comprehension or a lambda."""
    has_calls: bool = False
    has_frames: bool = False
    """It holds a comprehension or a lambda, so CPython may report its line many times."""
    escapes: bool = False
    """A lambda or a generator expression in it may run after the statement has ended."""


def names_in(expressions: Iterable[ast.AST]) -> Names:
    names = Names()
    pending = [(expression, False, False) for expression in expressions][::-1]
    while pending:
        node, inner, consumed = pending.pop()
        if isinstance(node, (ast.Lambda, *COMPREHENSIONS)):
            names.has_frames = inner = True
            names.escapes |= isinstance(node, ast.Lambda | ast.GeneratorExp) and not consumed
        elif isinstance(node, ast.Call):
            names.has_calls = True
        elif isinstance(node, ast.arg):
            names.private.add(node.arg)
        elif isinstance(node, ast.Name | ast.Attribute) and (name := _dotted(node)):
            if isinstance(node.ctx, ast.Load):
                names.read.append(name)
                if inner:
                    names.captured.add(name)
            else:
                (names.private if inner else names.bound).add(name)
        consumes = _consumes(node, consumed)
        pending += [(child, inner, consumes) for child in ast.iter_child_nodes(node)][::-1]
    return names


def class_names(program: Program) -> set[str]:
    """Of the classes that the program's files define."""
    return {name for file in program.files for name in _CLASS.findall(file.whole or file.text)}


def _dotted(node: ast.Name | ast.Attribute) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    return f"{node.value.id}.{node.attr}" if isinstance(node.value, ast.Name) else None


def _consumes(node: ast.AST, consumed: bool) -> bool:
    if isinstance(node, ast.Call):
        name = last_name(node.func)
        return name in _CONSUMERS or (consumed and name in _WRAPPERS)
    return consumed and isinstance(node, ast.keyword)
