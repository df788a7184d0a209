"""Follows a value back through local variables to the module's names that it may come from."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from exerscope_core.context.slices.imports import Chain, Import, chain_of
from exerscope_core.syntax.functions import last_name
from exerscope_core.syntax.names import name_set

ARGUMENT = "<argument>"
"""Stands for whatever a function was passed."""

_RETURN_NO_PART = name_set(
    """
    abs all any bin bool bytes callable chr count deepcopy dumps endswith float format hash
    hex id index input int isinstance issubclass join len ord print range repr round split
    startswith str
    """
)
_RETURN_A_COPY = name_set(
    """
    Counter OrderedDict copy deque dict enumerate filter frozenset items keys list map
    reversed set sorted tuple values zip
    """
)
_DEEPEST = 3


class Origin(NamedTuple):
    """A value that may be the object that `chain` names, or a part of it."""

    chain: Chain
    called: bool = False
    """It is what a call of that object returned."""


@dataclass(eq=False)
class Scope:
    """The variables of a function or a comprehension. The outermost scope has none."""

    parent: "Scope | None" = None
    names: frozenset[str] = frozenset()
    declared_global: frozenset[str] = frozenset()
    owner: str = ""
    """In a method: the module's name for the outermost class around it."""
    receiver: str = ""
    """In a method: the name of `self`."""
    imports: dict[str, list[Import]] = field(default_factory=lambda: defaultdict(list))
    given: dict[str, Chain] = field(default_factory=dict)
    """What each parameter stands for."""
    values: dict[str, list["Value"]] = field(default_factory=lambda: defaultdict(list))
    """What each variable is assigned. The outermost scope holds `self.x` under `.x`."""

    def holder(self, name: str) -> "Scope | None":
        """The scope of a local variable, or None for a name of the module."""
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = None if name in scope.declared_global else scope.parent
        return scope

    def outermost(self) -> "Scope":
        return self.parent.outermost() if self.parent else self

    def is_receiver(self, name: str) -> bool:
        holder = self.holder(name)
        return holder is not None and holder.receiver == name

    def outside(self, chain: Chain) -> list[Chain]:
        """What a chain names beyond the function: nothing, if it starts at a plain local."""
        holder = self.holder(chain[0])
        if holder is None:
            return [chain]
        return [one.target + chain[1:] for one in holder.imports.get(chain[0], ())]


class Value(NamedTuple):
    node: ast.AST
    scope: Scope
    depth: int = 0
    """How far inside the node's value it lies. Below 0, it is a new object that holds it."""
    called: bool = False

    def part(self, node: ast.AST, step: int = 0, *, called: bool = False) -> "Value":
        depth = self.depth if self.depth < 0 else min(self.depth + step, _DEEPEST)
        return Value(node, self.scope, depth, called)


class Origins:
    """For one piece of code, once all that its variables may hold is known."""

    def __init__(self) -> None:
        self._of_variables: dict[tuple[Chain, Scope, int, bool], set[Origin]] = {}

    def of(self, value: Value) -> set[Origin]:
        """The objects from outside the function that a change to this value may change."""
        found = set()
        seen: set[object] = set()
        pending = [value]
        while pending:
            current = pending.pop()
            chain = chain_of(current.node)
            key = (chain, current.scope, current.depth, current.called)
            if current.depth < 0 or (key if chain else current) in seen:
                continue
            seen.add(key if chain else current)
            if key in self._of_variables:
                found |= self._of_variables[key]
                continue
            for source in _variable(current, chain) if chain else _expression(current):
                if isinstance(source, Origin):
                    found.add(source)
                else:
                    pending.append(source)
        if chain := chain_of(value.node):
            self._of_variables[chain, value.scope, value.depth, value.called] = found
        return found


def _variable(value: Value, chain: Chain) -> Iterator[Value | Origin]:
    scope = value.scope
    yield from (Origin(outside, value.called) for outside in scope.outside(chain))
    holder = scope.holder(chain[0])
    if holder is None:
        return
    assigned, depth = holder.values.get(chain[0], []), value.depth + len(chain) - 1
    if holder.receiver == chain[0] and len(chain) > 1:
        assigned, depth = scope.outermost().values.get(f".{chain[1]}", []), depth - 1
        if not assigned and not (value.called and len(chain) == 2):
            yield Origin((holder.owner, *chain[1:]))
    if chain[0] in holder.given:
        yield Origin(holder.given[chain[0]], value.called)
    for one in assigned:
        called = value.called and len(chain) == 1
        yield Value(one.node, one.scope, min(one.depth + depth, _DEEPEST), called)


def _expression(value: Value) -> Iterator[Value | Origin]:
    match node := value.node:
        case ast.Call(func=ast.Name(id="type")) if value.scope.owner:
            yield Origin((value.scope.owner,))
        case ast.Call(func=callee) if last_name(callee) not in _RETURN_NO_PART:
            copies = last_name(callee) in _RETURN_A_COPY
            yield value.part(callee, -copies, called=True)
            for argument in [*node.args, *(keyword.value for keyword in node.keywords)]:
                yield value.part(argument, -copies)
        case ast.Subscript(value=whole, slice=index):
            yield value.part(whole, -1 if isinstance(index, ast.Slice) else 1)
        case ast.Attribute(value=whole) | ast.Starred(value=whole):
            yield value.part(whole, 1)
        case ast.Await(value=inner) | ast.NamedExpr(value=inner):
            yield value.part(inner)
        case ast.IfExp():
            yield from (value.part(one) for one in (node.body, node.orelse))
        case ast.BoolOp():
            yield from (value.part(one) for one in node.values)
        case ast.BinOp():
            yield from (value.part(one, -1) for one in (node.left, node.right))
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items):
            yield from (value.part(one, -1) for one in items)
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
            element = node.value if isinstance(node, ast.DictComp) else node.elt
            yield from (value.part(one, -1) for one in (element, node.generators[0].iter))
