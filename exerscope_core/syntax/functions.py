"""The functions of a file, and which of them a call names."""

import ast
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass

from exerscope_core.errors import InputError
from exerscope_core.source import parse
from exerscope_core.syntax.unparsing import unparse

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Function:
    qualname: str
    """The names of the classes and functions around it and its own, joined by dots."""
    node: FunctionNode
    inner: bool
    """It is defined inside another function, so no call from outside can name it."""
    owner: ast.ClassDef | None
    """The class of a method."""

    @property
    def name(self) -> str:
        return self.node.name


def functions(tree: ast.Module) -> list[Function]:
    """Every function and method, at any depth, in source order."""
    return list(_functions_in(tree, "", inner=False))


def _functions_in(scope: ast.AST, prefix: str, *, inner: bool) -> Iterator[Function]:
    for node in statements_in(scope):
        if isinstance(node, FunctionNode):
            owner = scope if isinstance(scope, ast.ClassDef) else None
            yield Function(prefix + node.name, node, inner, owner)
            yield from _functions_in(node, f"{prefix}{node.name}.", inner=True)
        elif isinstance(node, ast.ClassDef):
            yield from _functions_in(node, f"{prefix}{node.name}.", inner=inner)


def statements_in(scope: ast.AST) -> Iterator[ast.stmt]:
    """The statements of one scope in source order, those in its branches and loops included."""
    pending = _blocks(scope)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, FunctionNode | ast.ClassDef):
            pending += _blocks(node)


def all_statements(scope: ast.AST) -> Iterator[ast.stmt]:
    """Those of inner scopes too. It is far quicker than a walk through every expression."""
    for statement in statements_in(scope):
        yield statement
        if isinstance(statement, FunctionNode | ast.ClassDef):
            yield from all_statements(statement)


def _blocks(node: ast.AST) -> list[ast.AST]:
    fields = ("body", "cases", "handlers", "orelse", "finalbody")
    return [child for field in fields for child in getattr(node, field, ())][::-1]


def find_function(tree: ast.Module, name: str) -> Function:
    """The function with this qualified name, or the only one whose name ends so."""
    known = {function.qualname: function for function in functions(tree) if _is_main(function)}
    name = name.replace(".<locals>", "")
    if name in known:
        return known[name]
    matches = [qualname for qualname in known if qualname.endswith(f".{name}")]
    if len(matches) == 1:
        return known[matches[0]]
    if matches:
        raise InputError(f"Several functions are named {name}: say which of {', '.join(matches)}.")
    raise InputError(f"There is no function named {name}{did_you_mean(name, known)}")


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """The end of a sentence about an unknown name."""
    import difflib

    by_spelling = {known.lower().replace("_", ""): known for known in sorted(names)}
    close = difflib.get_close_matches(name.lower().replace("_", ""), by_spelling, n=1)
    return f"; did you mean {by_spelling[close[0]]}?" if close else "."


def _is_main(function: Function) -> bool:
    """False for the definitions that only add to another of the same name."""
    return not {"setter", "deleter", "overload"} & set(decorator_names(function.node))


def decorator_names(node: FunctionNode | ast.ClassDef) -> list[str]:
    """The last word of each decorator: `lru_cache` for `@functools.lru_cache(8)`."""
    return [last_name(d.func if isinstance(d, ast.Call) else d) for d in node.decorator_list]


def last_name(node: ast.expr) -> str:
    """`c` for `a.b.c` and for `c`. Empty for any other expression."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def called_function(tree: ast.Module, call: str | None) -> Function | None:
    """The outermost function of this file that a call names: `gen` in `list(gen(3))`."""
    try:
        expression = parse(f"({call}\n)")
    except InputError:
        return None
    known = [function for function in functions(tree) if not function.inner]
    nodes = [*ast.walk(expression)]
    if any(isinstance(node, ast.NamedExpr) for node in nodes):
        nodes = [*ast.walk(_Answering().visit(deepcopy(expression))), *nodes]
    for node in nodes:
        target = _target(tree, node)
        if found := next((function for function in known if function.node is target), None):
            return found
    return None


class _Answering(ast.NodeTransformer):
    """Keeps what gives the answer: `A().g()` of `(a := A(), a.f())[0].g()`."""

    def __init__(self) -> None:
        self._bound: dict[str, ast.expr] = {}

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        self._bound[node.target.id] = self.visit(node.value)
        return self._bound[node.target.id]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._bound.get(node.id, node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        items = node.value.elts if isinstance(node.value, ast.Tuple | ast.List) else []
        index = {"0": 0, "-1": -1}.get(unparse(node.slice))
        return items[index] if items and index is not None else node


def _target(tree: ast.Module, node: ast.AST) -> ast.AST | None:
    if isinstance(node, ast.Call):
        callee = definition_of(tree, node.func)
        return member(tree, callee, "__init__") if isinstance(callee, ast.ClassDef) else callee
    return definition_of(tree, node) if isinstance(node, ast.Attribute) else None


def definition_of(tree: ast.Module, node: ast.expr) -> FunctionNode | ast.ClassDef | None:
    """The definition that `f`, `Outer.Inner`, `Stack.of` or `Stack([1]).pop` most likely means."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute) or (attributes and isinstance(node, ast.Call)):
        if isinstance(node, ast.Attribute):
            attributes.append(node.attr)
        node = node.value if isinstance(node, ast.Attribute) else node.func
    found = owner = _defined_in(tree, node.id) if isinstance(node, ast.Name) else None
    for attribute in reversed(attributes):
        # In `Stack.of(1).push(2).pop`, each method is taken to return an object of its class.
        owner = found if isinstance(found, ast.ClassDef) else owner
        if found is None or not isinstance(owner, ast.ClassDef):
            return None
        found = member(tree, owner, attribute)
    return found


def member(tree: ast.Module, owner: ast.ClassDef, name: str) -> FunctionNode | ast.ClassDef | None:
    """A method or inner class, from the class itself or from a base in the same file."""
    return next((found for c in lineage(tree, owner) if (found := _defined_in(c, name))), None)


def lineage(tree: ast.Module, owner: ast.ClassDef) -> list[ast.ClassDef]:
    """A class and those of its ancestors that the file defines, nearest first."""
    found = [owner]
    for current in found:
        for base in current.bases:
            named = base.value if isinstance(base, ast.Subscript) else base
            parent = _defined_in(tree, named.id) if isinstance(named, ast.Name) else None
            if isinstance(parent, ast.ClassDef) and parent not in found:
                found.append(parent)
    return found


def _defined_in(scope: ast.AST, name: str) -> FunctionNode | ast.ClassDef | None:
    found = [
        node
        for node in statements_in(scope)
        if isinstance(node, FunctionNode | ast.ClassDef)
        and node.name == name
        and not {"setter", "deleter"} & set(decorator_names(node))
    ]
    return found[-1] if found else None
