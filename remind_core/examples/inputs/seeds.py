"""The calls that people have already written: in a docstring, in tests, and in other code."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from exerscope_core.errors import InputError
from exerscope_core.source import parse, parse_expression
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.functions import (
    Function,
    FunctionNode,
    decorator_names,
    functions,
    last_name,
)
from exerscope_core.syntax.names import PREDEFINED, bindings, free_names
from exerscope_core.syntax.unparsing import unparse

_LONGEST = 600
_MOST_ENDINGS = 60


def docstring_calls(tree: ast.Module, function: Function) -> Iterator[str]:
    """Calls in its docstring, whether as doctests or in prose, as in `f(3) -> 6`.

    Values that are given as `name = value` for each of its parameters count as a call too.
    """
    known = {*PREDEFINED, *dict(bindings(tree.body))}
    namesakes = [one.node for one in functions(tree) if one.qualname == function.qualname]
    start = re.compile(rf"(?<![\w.]){re.escape(function.qualname.partition('.')[0])}(?=[.(])")
    for node in [*namesakes, *filter(None, [function.owner])]:
        text = re.sub(r"(?m)^\s*\.\.\. ", "", ast.get_docstring(node) or "")
        for found in start.finditer(text):
            call = _expression_at(text, found.start())
            if call and known.issuperset(free_names(call)):
                yield unparse(call)
        if isinstance(node, FunctionNode) and not function.owner:
            yield from _from_named_values(text, node)


def _from_named_values(text: str, function: FunctionNode) -> Iterator[str]:
    columns = []
    for one in function.args.args[: len(function.args.args) - len(function.args.defaults)]:
        starts = (m.end() for m in re.finditer(rf"(?<![\w(]){one.arg} *[=:] *(?!=)", text))
        values = filter(None, (_expression_at(text, start) for start in starts))
        columns.append([unparse(value) for value in values if not free_names(value)])
    for row in zip(*columns, strict=False):
        yield f"{function.name}({', '.join(row)})"


def _expression_at(text: str, start: int) -> ast.expr | None:
    """The shortest whole expression that begins there, with the method calls that follow it."""
    endings = re.finditer(r"""[)\]}'"](?![(.]\w|\()|\d(?![\d_]|\.\d)""", text[start:][:_LONGEST])
    for _, ending in zip(range(_MOST_ENDINGS), endings, strict=False):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return parse_expression(text[start : start + ending.end()])
    return None


def read_seeds(calls: Iterable[tuple[str, Sequence[str]]]) -> list[ast.expr]:
    """Each call comes with the statements that it needs. Imports are written into the call."""
    found: dict[str, ast.expr] = {}
    for call, setup in calls:
        with suppress(InputError, RecursionError):
            node = _Inlining(parse("\n".join(setup))).visit(parse_call(call))
            found.setdefault(unparse(node), node)
    return [node for text, node in found.items() if len(text) <= _LONGEST]


class _Inlining(ast.NodeTransformer):
    def __init__(self, setup: ast.Module) -> None:
        self._imported: dict[str, str] = {}
        for node in setup.body:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                module = getattr(node, "module", None)
                name = alias.asname or alias.name.partition(".")[0]
                dotted = (
                    f"{module}.{alias.name}" if module else alias.name if alias.asname else name
                )
                parts = [f"__import__({module or alias.name!r})", *dotted.split(".")[1:]]
                self._imported[name] = ".".join(parts)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return parse_call(self._imported[node.id]) if node.id in self._imported else node


def arguments_shown(
    seeds: Iterable[ast.expr], function: FunctionNode, owner: ast.AST | None
) -> dict[str, list[ast.expr]]:
    """By parameter: what the calls of a function within these expressions give it."""
    is_method = isinstance(owner, ast.ClassDef) and "staticmethod" not in decorator_names(function)
    name = getattr(owner, "name", "") if function.name == "__init__" else function.name
    names = [one.arg for one in (*function.args.posonlyargs, *function.args.args)][is_method:]
    rest = function.args.vararg.arg if function.args.vararg else ""
    found = defaultdict(list)
    for call in (node for seed in seeds for node in ast.walk(seed) if isinstance(node, ast.Call)):
        if last_name(call.func) == name and not any(isinstance(a, ast.Starred) for a in call.args):
            for index, argument in enumerate(call.args):
                found[names[index] if index < len(names) else rest].append(argument)
            for keyword in call.keywords:
                found[keyword.arg or ""].append(keyword.value)
    return found
