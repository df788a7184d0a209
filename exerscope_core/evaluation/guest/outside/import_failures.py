"""What a module's statement could have changed, had it been carried out."""

import ast
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..instrument.purity import CHANGING, Purity, called_name, called_names, changed_roots
from ..state import Need, state
from ..unknowns.assumption_log import log
from ..unknowns.replacing import data_of, is_programs_class, make_attributes_unknown, make_unknown
from ..unknowns.value import named, origin_of

EVERY = "*"
_REACH_GLOBALS = frozenset({"globals", "locals", "vars", "exec"})
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class PossibleChanges(NamedTuple):
    bound: tuple[str, ...]
    """In the statement's own module. `EVERY` stands for all of its variables."""
    changed: tuple[str, ...] = ()
    """Names whose objects may change, in any module."""
    rebound: tuple[str, ...] = ()
    """Globals of any module."""
    attributes: tuple[str, ...] = ()
    """Of any class. `EVERY` stands for all data of the classes in `changed`."""


def possible_changes(statement: ast.stmt, purity: Purity) -> PossibleChanges:
    bound = set(_bound_names(statement))
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return PossibleChanges(tuple(bound))
    callees = purity.reached(statement)
    parts = [part for node in (statement, *callees) for part in ast.walk(node)]
    changed = {*changed_roots(statement), *_handed_over(statement)}
    if callees or not changed.isdisjoint({*bound, "?"}):  # Any name may be an alias.
        changed.update(part.id for part in parts if isinstance(part, ast.Name))
    if "?" in changed and not _REACH_GLOBALS.isdisjoint(called_names(statement)):
        bound.add(EVERY)
    rebound = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    attributes = {name for part in parts for name in _changed_attributes(part)}
    return PossibleChanges(*map(tuple, (bound, changed, rebound, attributes)))


def abandon(changes: PossibleChanges, namespace: dict[str, Any], need: Need) -> None:
    """Makes it all unknown. `namespace` is that of the statement's module."""
    assert state.modules
    modules = [vars(sys.modules[name]) for name in state.modules.names if name in sys.modules]
    for variables in modules:
        for name, value in list(variables.items()):
            if is_programs_class(value):
                changeable = _changeable_attributes(
                    value, changes, is_named=name in changes.changed
                )
                make_attributes_unknown(value, changeable, need)
            elif name in changes.changed:
                make_unknown(value, need, name)
        for name in variables.keys() & changes.rebound:
            variables[name] = named(name)
    bound = set(changes.bound) - {EVERY}
    if EVERY in changes.bound:
        bound |= data_of(sys.modules[namespace["__name__"]])
    file, line = state.place()
    where = f"line {line}" + (f" of {file}" if file else "") if line else "a part of the set-up"
    log.suppose(f"{where}, which could not be loaded, changes nothing else", "loading")
    for name in bound:
        namespace[name] = unknown = named(name)
        origin = origin_of(unknown)
        origin.need = origin.need._replace(message=f"`{name}` is not known. {need.message}")


def _changeable_attributes(kind: type, changes: PossibleChanges, *, is_named: bool) -> set[str]:
    if is_named and EVERY in changes.attributes:
        return data_of(kind)
    return data_of(kind).intersection(changes.attributes)


def _bound_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias) and node.name != "*":
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and type(node.ctx) is not ast.Load:
        yield node.id
    elif not isinstance(node, (ast.Lambda, *_COMPREHENSIONS)):
        for child in ast.iter_child_nodes(node):
            yield from _bound_names(child)


def _handed_over(statement: ast.stmt) -> Iterator[str]:
    """The `items` of `items += more`, `heapq.heappush(items, 1)` and `lib.fill(items)`."""
    for part in ast.walk(statement):
        match part:
            case ast.AugAssign(target=ast.Name(id=name)):
                yield name
            case ast.Expr(value=ast.Call() as call):
                given = (*call.args, *(keyword.value for keyword in call.keywords))
                yield from (n.id for a in given for n in ast.walk(a) if isinstance(n, ast.Name))


def _changed_attributes(node: ast.AST) -> Iterator[str]:
    """`a` and `b` for `x.a.b = 1`, `x.a[0].b += 1` and `x.a.b.append(1)`."""
    match node:
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            chain: ast.expr = node
        case ast.Call(func=ast.Attribute(value=receiver)) if called_name(node) in CHANGING:
            chain = receiver
        case ast.Call(func=ast.Name(id="setattr" | "delattr")):
            yield EVERY
            return
        case _:
            return
    while isinstance(chain, ast.Attribute | ast.Subscript):
        if isinstance(chain, ast.Attribute):
            yield chain.attr
        chain = chain.value
