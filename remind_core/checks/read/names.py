"""The names that a statement binds and reads, and the code in it that has frames of its own."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from exerscope_core.program import Program
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.names import bindings, parameters, root_of

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_CONSUMERS = frozenset(
    {f"builtins.{name}" for name in ("all", "any", "dict", "frozenset", "list", "max", "min")}
    | {f"builtins.{name}" for name in ("next", "set", "sorted", "sum", "tuple")}
    | {"collections.Counter", "collections.deque", "functools.reduce", "re.sub"}
    | {".extend", ".join", ".sort", ".sub"}
)
"""Those that are done with a lambda or a generator expression when they return."""
_WRAPPERS = frozenset(f"builtins.{name}" for name in ("enumerate", "filter", "map", "zip"))
_NEW_TEXTS_AND_TRUTHS = (ast.JoinedStr, ast.Compare, ast.Constant)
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


def names_in(expressions: Iterable[ast.AST], callee: Callable[[ast.Call], str]) -> Names:
    """`callee` is `Callees.of`."""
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
        consumes = _consumes(node, consumed, callee)
        pending += [(child, inner, consumes) for child in ast.iter_child_nodes(node)][::-1]
    return names


def class_names(program: Program) -> set[str]:
    """Of the classes that the program's files define."""
    return {name for file in program.files for name in _CLASS.findall(file.whole or file.text)}


def words_in(code: Iterable[ast.AST]) -> set[str]:
    """The variables and the attributes that the code names."""
    return {
        node.id if isinstance(node, ast.Name) else node.attr
        for part in code
        for node in ast.walk(part)
        if isinstance(node, ast.Name | ast.Attribute)
    }


def local_names(function: FunctionNode) -> set[str]:
    names = {name for name, _ in bindings(function.body)}
    names |= {parameter.arg for parameter in parameters(function.args)}
    declarations = (n for n in ast.walk(function) if isinstance(n, ast.Global | ast.Nonlocal))
    return names.difference(*(node.names for node in declarations))


def handed_over(call: ast.Call) -> Iterator[ast.expr]:
    """The variables, attributes and items whose objects a call may get hold of."""
    pending: list[ast.AST] = [*call.args, *call.keywords]
    pending += [call.func.value] if isinstance(call.func, ast.Attribute) else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and root_of(node):
            yield node
        elif not isinstance(node, _NEW_TEXTS_AND_TRUTHS):
            pending += ast.iter_child_nodes(node)


def _dotted(node: ast.Name | ast.Attribute) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    return f"{node.value.id}.{node.attr}" if isinstance(node.value, ast.Name) else None


def _consumes(node: ast.AST, consumed: bool, callee: Callable[[ast.Call], str]) -> bool:
    if isinstance(node, ast.Call):
        given = (*node.args, *(keyword.value for keyword in node.keywords))
        if not any(isinstance(part, ast.Lambda | ast.GeneratorExp | ast.Call) for part in given):
            return False
        name = callee(node)
        return name in _CONSUMERS or (consumed and name in _WRAPPERS)
    return consumed and isinstance(node, ast.keyword)
