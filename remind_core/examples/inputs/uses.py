"""Follows a value through the code: to its aliases, its items, its keys and its attributes."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from exerscope_core.context.slices.modules import Module
from exerscope_core.syntax.functions import FunctionNode, last_name
from exerscope_core.syntax.names import chain_of, name_set
from remind_core.examples.inputs.written_values import atom_of

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef)
_SAME_ITEMS = name_set("sorted reversed list tuple set frozenset iter")
OF_SEQUENCES = _SAME_ITEMS | name_set("len enumerate zip any all map filter Counter")


@dataclass(frozen=True)
class Uses:
    """The expressions in a module that stand for one value."""

    module: Module
    nodes: Sequence[ast.expr] = field(default_factory=list)
    name: str = ""

    def parent(self, node: ast.AST) -> ast.AST | None:
        return _parents(self.module.tree).get(node)

    def around(self, node: ast.AST, kinds: type | tuple[type, ...]) -> ast.AST:
        """The nearest node of these kinds that holds this one, or else the module."""
        while (above := self.parent(node)) and not isinstance(above, kinds):
            node = above
        return above or node


@lru_cache(maxsize=32)
def _parents(tree: ast.Module) -> dict[ast.AST, ast.AST]:
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def uses_of(module: Module, function: FunctionNode, name: str) -> Uses:
    """A parameter, with the variables and the attributes of `self` that it is assigned to."""
    uses = Uses(module, _loads(function, (name,)), name)
    nodes = list(uses.nodes)
    for node in uses.nodes:
        parent = uses.parent(node)
        while isinstance(parent, ast.BoolOp | ast.IfExp) and node is not getattr(parent, "test", 0):
            node, parent = parent, uses.parent(parent)
        nodes += _aliases(uses, node)
    return replace(uses, nodes=nodes)


def _loads(scope: ast.AST, chain: tuple[str, ...]) -> list[ast.expr]:
    named = (n for n in ast.walk(scope) if isinstance(n, ast.Name | ast.Attribute))
    return [n for n in named if isinstance(n.ctx, ast.Load) and chain_of(n) == chain]


def _aliases(uses: Uses, node: ast.expr) -> list[ast.expr]:
    match uses.parent(node):
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            if chain := chain_of(target):
                return _loads(uses.around(node, ast.ClassDef if chain[1:] else _SCOPES), chain)
            return [target] if isinstance(target, ast.Tuple) else []
    return []


def followed(uses: Uses, nodes: list[ast.expr], name: str) -> Uses:
    return Uses(uses.module, [*nodes, *(a for node in nodes for a in _aliases(uses, node))], name)


def uses_of_target(uses: Uses, target: ast.expr) -> list[ast.expr]:
    """The uses of a loop's variable. A tuple of variables stands for itself."""
    is_name = isinstance(target, ast.Name)
    return _loads(uses.around(target, _SCOPES), chain_of(target)) if is_name else [target]


def items_of(uses: Uses, *, values: bool = False) -> Uses:
    """The uses of a container's items, or of a mapping's keys or `values`."""
    found: list[ast.expr] = []
    for node in uses.nodes:
        parent, position = uses.parent(node), None
        if isinstance(parent, ast.Subscript) and parent.value is node:
            found += [] if isinstance(parent.slice, ast.Slice) else [parent]
        if isinstance(parent, ast.Attribute) and isinstance(call := uses.parent(parent), ast.Call):
            found += [call] * (parent.attr == "pop" or (values and parent.attr == "get"))
            if parent.attr not in ("items", "values" if values else "keys"):
                continue
            position = int(values) if parent.attr == "items" else None
            node, parent = call, uses.parent(call)
        elif values:
            continue
        while isinstance(parent, ast.Call) and last_name(parent.func) in OF_SEQUENCES:
            if last_name(parent.func) in ("enumerate", "zip") and node in parent.args:
                position = 1 if last_name(parent.func) == "enumerate" else parent.args.index(node)
            node, parent = parent, uses.parent(parent)
        if isinstance(parent, ast.For | ast.comprehension) and parent.iter is node:
            targets = getattr(parent.target, "elts", [])
            for target in [parent.target] if position is None else targets[position : position + 1]:
                found += uses_of_target(uses, target)
    return followed(uses, found, uses.name.removesuffix("s"))


def keyed_values(uses: Uses) -> dict[str, list[ast.expr]]:
    """By the text of each key that the code looks up: the expressions that do so."""
    found = defaultdict[str, list[ast.expr]](list)
    for node in uses.nodes:
        match parent := uses.parent(node), uses.parent(parent or node):
            case ast.Subscript(slice=ast.Constant(value=str(key)), ctx=ast.Load()) as lookup, _:
                found[key].append(lookup)
            case ast.Attribute(attr="get" | "pop"), ast.Call(args=[first, *_]) as call:
                if isinstance(key := atom_of(first), str):
                    found[key].append(call)
            case ast.Compare(left=ast.Constant(value=str(key)), ops=[ast.In() | ast.NotIn()]), _:
                found[key] += []
    return found


def attributes_of(uses: Uses) -> dict[str, list[ast.expr]]:
    found = defaultdict[str, list[ast.expr]](list)
    for node in uses.nodes:
        match uses.parent(node):
            case ast.Attribute(attr=name, ctx=ast.Load()) as attribute:
                found[name].append(attribute)
            case (
                ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(str(name)), *_]) as call
            ):
                found[name] += [call] if call.args[0] is node and name.isidentifier() else []
    return found
