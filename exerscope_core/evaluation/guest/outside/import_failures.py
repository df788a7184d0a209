"""What a module's statement could have changed, had it been carried out."""

import ast
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ....syntax.effects import Effects, arguments_of, changed_objects
from ....syntax.names import bindings, chain_of, root_of
from ..state import Need, state
from ..unknowns.assumption_log import log
from ..unknowns.replacing import data_of, is_programs_class, make_attributes_unknown, make_unknown
from ..unknowns.value import named, origin_of

EVERY = "*"
_REACH_GLOBALS = frozenset({"globals", "locals", "vars", "exec"})


class PossibleChanges(NamedTuple):
    """What becomes unknown if a statement cannot be carried out."""

    bound: tuple[str, ...]
    """In the statement's own module. `EVERY` stands for all of its variables."""
    changed: tuple[str, ...] = ()
    """Names whose objects may change, in any module."""
    rebound: tuple[str, ...] = ()
    """Globals of any module."""
    attributes: tuple[str, ...] = ()
    """Of any class. `EVERY` stands for all data of the classes in `changed`."""


def possible_changes(statement: ast.stmt, effects: Effects) -> PossibleChanges:
    bound = {name for name, _ in bindings([statement])} - {"*"}
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return PossibleChanges((statement.name,))
    callees = effects.changing_callees(statement)
    parts = [part for node in (statement, *callees) for part in ast.walk(node)]
    roots = set(map(root_of, changed_objects(ast.walk(statement))))
    changed = {*filter(None, roots), *_handed_over(statement)}
    if callees or None in roots or changed & bound:  # Any name may be an alias.
        changed.update(part.id for part in parts if isinstance(part, ast.Name))
    if None in roots and _REACH_GLOBALS & effects.called_names(statement):
        bound.add(EVERY)
    rebound = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    return PossibleChanges(*map(tuple, (bound, changed, rebound, set(_changed_attributes(parts)))))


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


def _handed_over(statement: ast.stmt) -> Iterator[str]:
    """The `items` of `items += more`, `heapq.heappush(items, 1)` and `lib.fill(items)`."""
    for part in ast.walk(statement):
        match part:
            case ast.AugAssign(target=ast.Name(id=name)):
                yield name
            case ast.Expr(value=ast.Call() as call):
                given = arguments_of(call)
                yield from (n.id for a in given for n in ast.walk(a) if isinstance(n, ast.Name))


def _changed_attributes(nodes: list[ast.AST]) -> Iterator[str]:
    """`a` and `b` for `x.a.b = 1`, `x.a[0].b += 1` and `x.a.b.append(1)`."""
    stored = [n for n in nodes if isinstance(n, ast.Attribute) and type(n.ctx) is not ast.Load]
    for changed in [*stored, *changed_objects(nodes)]:
        if isinstance(changed, ast.Call) and chain_of(changed.func) in [("setattr",), ("delattr",)]:
            yield EVERY
        while isinstance(changed, ast.Attribute | ast.Subscript):
            if isinstance(changed, ast.Attribute):
                yield changed.attr
            changed = changed.value
