"""The ways in which a piece of code can get at the members of a class."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from exerscope_core.syntax.functions import last_name
from exerscope_core.syntax.names import Chain, chain_of

SELF = ("self",)
"""As a holder: the class that the code is a member of, or an instance of it."""

_DOTTED_NAME = re.compile(r"[\w.]+")
_FORMAT_ATTRIBUTE = re.compile(r"\.(\w+)(?=[^{}]{0,80}\})")
_READ_BY_NAME = ("getattr", "hasattr")
_BY_NAME = (*_READ_BY_NAME, "setattr", "delattr")
_SEE_ALL_MEMBERS = ("__dict__", "__annotations__")


class Handover(NamedTuple):
    """A class or one of its instances is an argument of a call."""

    holder: Chain
    callee: Chain
    """Empty if no dotted name is called."""
    name: str
    """The last word of what is called."""


@dataclass
class Attributes:
    """A holder is the name of a class, of a variable that holds an instance of it, or `SELF`."""

    named: set[str] = field(default_factory=set)
    """Written after a dot, or as text that `getattr` or `format` could take."""
    own: set[str] = field(default_factory=set)
    """Written after `self.`, `cls.` or `super().`, and so members of one family of classes."""
    prefixes: set[str] = field(default_factory=set)
    """Text such as `"visit_"`, from which a name may be put together."""
    taken: set[tuple[Chain, str]] = field(default_factory=set)
    """Each holder with an attribute that is taken from it."""
    called: set[tuple[Chain, str]] = field(default_factory=set)
    """Each holder with a method that is called on it."""
    inherited: set[str] = field(default_factory=set)
    """The methods that are called on `super()`."""
    searched: set[Chain] = field(default_factory=set)
    """The holders whose members are listed, or looked up by a computed name."""
    dispatches: bool = False
    """Whether the code may call what it finds so."""
    handed: set[Handover] = field(default_factory=set)


@lru_cache(maxsize=4096)
def attributes_in(code: ast.AST) -> Attributes:
    nodes = list(ast.walk(code))
    holders = _Holders(nodes)
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    found = Attributes()
    for node in nodes:
        match node:
            case ast.Attribute(attr=name):
                (found.own if _is_own(node.value) else found.named).add(name)
                found.taken.update((holder, name) for holder in holders.of(node.value))
                if name in _SEE_ALL_MEMBERS and chain_of(node.value) != SELF:
                    found.searched.update(holders.of(node.value))
            case ast.MatchClass():
                found.named.update(node.kwd_attrs)
            case ast.Constant(value=str(text)) if node not in prose:
                is_name = _DOTTED_NAME.fullmatch(text)
                found.named.update(text.split(".") if is_name else _FORMAT_ATTRIBUTE.findall(text))
                prefix = re.split("[{%]", text, maxsplit=1)[0]
                if prefix.isidentifier() and prefix.endswith("_") and prefix.strip("_"):
                    found.prefixes.add(prefix)
            case ast.Call():
                _note_call(node, holders, found)
    return found


def _note_call(call: ast.Call, holders: "_Holders", found: Attributes) -> None:
    name = last_name(call.func)
    if isinstance(call.func, ast.Call | ast.Subscript | ast.Name):
        found.dispatches |= holders.is_computed(call.func)
    match call.func, call.args:
        case ast.Name(), [subject, attribute, *_] if name in _BY_NAME:
            if name in _READ_BY_NAME and not isinstance(attribute, ast.Constant):
                found.searched.update(holders.of(subject))
            return
        case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))), _:
            found.inherited.add(name)
            return
        case ast.Attribute(value=subject), _:
            found.called.update((holder, name) for holder in holders.of(subject))
    for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
        found.handed.update(Handover(h, chain_of(call.func), name) for h in holders.of(argument))


def _is_own(node: ast.expr) -> bool:
    is_super = isinstance(node, ast.Call) and chain_of(node.func) == ("super",)
    return is_super or chain_of(node) in (SELF, ("cls",))


class _Holders:
    """Follows an expression back through the code's own variables, to the names of its module."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self._assigned: dict[Chain, list[ast.expr]] = defaultdict(list)
        for node in nodes:
            match node:
                case ast.Assign(targets=targets, value=value):
                    for target in targets:
                        self._assigned[chain_of(target)].append(value)
                        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
                            for one, part in zip(target.elts, value.elts, strict=False):
                                self._assigned[chain_of(one)].append(part)
                case (
                    ast.AnnAssign(target=target, value=ast.expr() as value)
                    | ast.withitem(optional_vars=ast.expr() as target, context_expr=value)
                    | ast.NamedExpr(target=target, value=value)
                ):
                    self._assigned[chain_of(target)].append(value)

    def is_computed(self, callee: ast.expr) -> bool:
        return not isinstance(callee, ast.Name) or (callee.id,) in self._assigned

    def of(self, expression: ast.expr) -> Iterator[Chain]:
        pending = [expression]
        for node in pending:
            parts: list[ast.expr] = []
            match node:
                case ast.Call(func=ast.Name(id="type"), args=[inner]):
                    parts = [inner]
                case ast.Call(func=inner) | ast.Attribute(value=inner, attr="__class__"):
                    parts = [inner]
                case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items):
                    parts = items
                case _ if chain := chain_of(node):
                    yield SELF if chain == ("cls",) else chain
                    parts = self._assigned.get(chain, [])
            pending += [part for part in parts if part not in pending]
