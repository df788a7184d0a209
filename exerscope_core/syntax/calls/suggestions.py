"""Calls to offer for a function: from its docstring, from the file, or from its signature."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.examples import doctest_examples
from exerscope_core.syntax.functions import (
    Function,
    FunctionNode,
    decorator_names,
    last_name,
    member,
)
from exerscope_core.syntax.names import PREDEFINED, bindings, free_names

_MOST = 10
_SAMPLES = {
    "int": "3",
    "float": "1.5",
    "bool": "True",
    "str": "'abc'",
    "bytes": "b'abc'",
    "list": "[1, 2, 3]",
    "set": "{1, 2, 3}",
    "tuple": "(1, 2, 3)",
    "dict": "{'a': 1}",
    "sequence": "[1, 2, 3]",
    "iterable": "[1, 2, 3]",
    "mapping": "{'a': 1}",
}


@dataclass(frozen=True)
class Suggestion:
    call: str
    origin: Literal["doctest", "call", "signature"]
    """A `signature` is only a start: it holds `...` for each value that has no known type."""
    complete: bool = True
    """False if the user must still fill in a value."""


def suggest_calls(text: str, function: Function) -> list[Suggestion]:
    """Calls of a function, best first. The last is made from the signature."""
    text = normalize(text)
    tree = parse(text)
    if function.inner:
        return []
    found = [
        Suggestion(example.call, "doctest")
        for example in doctest_examples(text, function)
        if function.name in example.call or function.name.startswith("__")
    ]
    found += [Suggestion(call, "call") for call in _calls_in_file(tree, function)]
    template = _template(tree, function)
    found = [*found[: _MOST - 1], Suggestion(template, "signature", "..." not in template)]
    return [one for at, one in enumerate(found) if all(one.call != o.call for o in found[:at])]


def _calls_in_file(tree: ast.Module, function: Function) -> Iterator[str]:
    calls, lasting = _calls_and_lasting_names(tree)
    for call in calls:
        is_method = isinstance(call.func, ast.Attribute)
        if last_name(call.func) != function.name or is_method != bool(function.owner):
            continue
        if lasting.issuperset(free_names(call)):
            try:
                yield ast.unparse(call)
            except RecursionError:
                continue


@lru_cache(maxsize=4)
def _calls_and_lasting_names(tree: ast.Module) -> tuple[list[ast.Call], frozenset[str]]:
    """A file's calls, and the names that mean the same wherever they stand in it."""
    nodes = list(ast.walk(tree))
    calls = sorted((n for n in nodes if isinstance(n, ast.Call)), key=lambda call: call.lineno)
    plain = [statement for statement in tree.body if not isinstance(statement, ast.If | ast.For)]
    defined = {name for name, node in bindings(plain) if not isinstance(node, ast.Name)}
    constants = {name for name, _ in bindings(plain) if name.isupper()}
    variables = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return calls, ((PREDEFINED | defined) - variables - {"input", "super"}) | constants


def _template(tree: ast.Module, function: Function) -> str:
    kinds = set(decorator_names(function.node))
    if function.owner is None:
        return f"{function.name}({_arguments(function.node, skip=0)})"
    owner = function.qualname.rpartition(".")[0]
    arguments = _arguments(function.node, skip=int("staticmethod" not in kinds))
    if function.name == "__init__":
        return f"{owner}({arguments})"
    if not kinds & {"staticmethod", "classmethod"}:
        owner += f"({_constructor_arguments(tree, function.owner)})"
    if kinds & {"property", "cached_property"}:
        return f"{owner}.{function.name}"
    return f"{owner}.{function.name}({arguments})"


def _constructor_arguments(tree: ast.Module, owner: ast.ClassDef) -> str:
    constructor = member(tree, owner, "__init__")
    has_fields = "dataclass" in decorator_names(owner) or "NamedTuple" in map(
        last_name, owner.bases
    )
    if constructor in owner.body or not has_fields:
        return _arguments(constructor, skip=1) if isinstance(constructor, FunctionNode) else ""
    return ", ".join(
        f"{last_name(field.target)}={_sample(field.annotation)}"
        for field in owner.body
        if isinstance(field, ast.AnnAssign) and field.value is None
    )


def _arguments(node: FunctionNode, *, skip: int) -> str:
    """A value for each parameter that has no default."""
    signature = node.args
    positional = [*signature.posonlyargs, *signature.args]
    required = positional[skip : len(positional) - len(signature.defaults)]
    keywords = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    required += [parameter for parameter, default in keywords if default is None]
    return ", ".join(
        ("" if one in signature.posonlyargs else f"{one.arg}=") + _sample(one.annotation)
        for one in required
    )


def _sample(annotation: ast.expr | None) -> str:
    match annotation:
        case ast.BinOp(left=first):
            return _sample(first)
        case ast.Subscript(value=container, slice=ast.Tuple(elts=[key, value])):
            is_mapping = last_name(container).lower() in ("dict", "mapping")
            return f"{{{_sample(key)}: {_sample(value)}}}" if is_mapping else "..."
        case ast.Subscript(value=container, slice=item):
            if last_name(container) == "Optional":
                return _sample(item)
            whole = _sample(container)
            return whole if last_name(item) == "int" else whole.replace("1, 2, 3", _sample(item))
        case ast.Name() | ast.Attribute():
            return _SAMPLES.get(last_name(annotation).lower(), "...")
    return "..."
