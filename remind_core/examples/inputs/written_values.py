"""Reads the expressions that people wrote: as values, and as evidence of a parameter's shape."""

import ast
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from exerscope_core.syntax.unparsing import unparse
from remind_core.examples.inputs.shapes import (
    BOOLEAN,
    INTEGER,
    TEXT,
    Either,
    Field,
    Fixed,
    Form,
    Repeated,
    Scalar,
    Shape,
    Value,
    composed,
    dict_of,
    either,
    fixed,
    member_of,
    options_of,
    tuple_of,
)

_KINDS: dict[type, Literal["list", "tuple", "set"]] = {
    ast.List: "list",
    ast.Tuple: "tuple",
    ast.Set: "set",
}


def atom_of(node: ast.AST) -> Any:
    """The number, text or bytes that a node spells out, or else `None`."""
    match node:
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
            atom = atom_of(node.operand)
            return None if atom is None else -atom
        case ast.Constant(value=value) if type(value) in (int, float, str, bytes):
            is_huge = isinstance(value, int | float) and not abs(value) < math.ldexp(1, 200)
            return None if is_huge else value
    return None


def shape_shown(nodes: Sequence[ast.expr]) -> Shape:
    """The shape that has all of these expressions, and others of their types."""
    groups: dict[object, list[Any]] = defaultdict(list)
    for node in nodes:
        if (atom := atom_of(node)) is not None:
            groups[type(atom)].append(atom)
        elif _is_display(node):
            groups[type(node)].append(node)
        else:
            groups[node].append(node)
    return either(_group_shape(kind, members) for kind, members in groups.items())


def _is_display(node: ast.expr) -> bool:
    if isinstance(node, ast.Dict):
        return all(node.keys)
    is_sequence = isinstance(node, ast.List | ast.Tuple | ast.Set)
    return is_sequence and not any(isinstance(n, ast.Starred) for n in ast.iter_child_nodes(node))


def _group_shape(kind: Any, members: list[Any]) -> Shape:
    if kind in (int, float, str, bytes):
        return Scalar(kind, tuple(dict.fromkeys(members)))
    if kind is ast.Dict:
        return _dict_shape(members)
    if kind not in _KINDS:
        return _expression_shape(kind)
    rows = [member.elts for member in members]
    if kind is ast.Tuple and len({len(row) for row in rows}) == 1 and rows[0]:
        return tuple_of([shape_shown(column) for column in zip(*rows, strict=True)])
    items = [item for row in rows for item in row]
    return Repeated(_KINDS[kind], shape_shown(items) if items else INTEGER)


def _dict_shape(nodes: list[Any]) -> Shape:
    """A record if its keys are names and its values differ in type, and else a table."""
    keys = [key for node in nodes for key in node.keys]
    values = [value for node in nodes for value in node.values]
    if not keys:
        return dict_of(TEXT, INTEGER)
    columns = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        columns[atom_of(key)].append(value)
    has_names = all(isinstance(key, str) and len(key) > 1 for key in columns)
    shape = shape_shown(values)
    if not has_names or len(options_of(shape)) == 1:
        return dict_of(shape_shown(keys), shape)
    fields = (
        Field(shape_shown(column), key, f"{key!r}: ", len(column) < len(nodes))
        for key, column in columns.items()
    )
    return Form("{", (*fields,), "}")


def _expression_shape(node: ast.expr) -> Shape:
    match node:
        case ast.Constant(value=bool()):
            return BOOLEAN
        case ast.Call(func=ast.Attribute(value=ast.Call() as owner, attr=name)):
            method = ast.Call(ast.Name(name), node.args, node.keywords)
            return member_of(shape_shown([owner]), _expression_shape(method))
        case ast.Call(func=ast.Name() | ast.Attribute()) if _has_plain_arguments(node):
            fields = [Field(shape_shown([one])) for one in node.args]
            fields += [
                Field(shape_shown([k.value]), k.arg or "", f"{k.arg}=") for k in node.keywords
            ]
            return Form(f"{unparse(node.func)}(", (*fields,), ")")
    return Fixed(unparse(node))


def _has_plain_arguments(call: ast.Call) -> bool:
    is_starred = any(isinstance(one, ast.Starred) for one in call.args)
    return not is_starred and all(keyword.arg for keyword in call.keywords)


def read_value(node: ast.expr, shape: Shape) -> Value:
    """The expression as a value of the shape or, where it is none, of a shape of its own."""
    found = _read(node, shape) or _read(node, shape_shown([node]))
    return found or fixed(Fixed(unparse(node)))


def _read(node: ast.expr, shape: Shape) -> Value | None:
    match shape:
        case Either():
            return next(filter(None, (_read(node, one) for one in shape.options)), None)
        case Scalar() if type(atom := atom_of(node)) is shape.kind:
            return Value(shape, repr(atom), atom)
        case Fixed() if unparse(node) == shape.text:
            return fixed(shape)
        case Repeated(kind="dict", item=Form() as pair) if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return composed(shape, (_filled(pair, p) for p in pairs)) if all(node.keys) else None
        case Repeated() if _is_display(node) and shape.kind == _KINDS.get(type(node)):
            return composed(shape, (read_value(n, shape.item) for n in getattr(node, "elts", ())))
        case Form() if (parts := _parts(node, shape)) is not None:
            return _filled(shape, parts)
    return None


def _filled(form: Form, nodes: Iterable[ast.expr | None]) -> Value:
    parts: list[Value | None] = []
    for field, node in zip(form.fields, nodes, strict=True):
        if _is_starred(field) and isinstance(field.shape, Repeated) and isinstance(node, ast.List):
            items = (read_value(item, field.shape.item) for item in node.elts)
            parts.append(composed(field.shape, items))
        else:
            parts.append(read_value(node, field.shape) if node else None)
    return composed(form, parts)


def _is_starred(field: Field) -> bool:
    return isinstance(field.shape, Repeated) and field.shape.kind == "bare"


def _parts(node: ast.expr, form: Form) -> list[ast.expr | None] | None:
    """The node's parts in the order of the form's fields, if it is written in that form."""
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if form.separator == ".":
            return [owner, ast.Call(ast.Name(name), node.args, node.keywords)]
        case ast.Attribute(value=owner, attr=name) if form.separator == ".":
            return [owner, ast.Name(name)]
        case ast.Call() if form.opening == f"{unparse(node.func)}(" and form.closing == ")":
            given = {str(keyword.arg): keyword.value for keyword in node.keywords}
            return _bound(form, node.args, given) if _has_plain_arguments(node) else None
        case ast.Tuple() if form.opening == "(" and _is_display(node):
            return _bound(form, node.elts, {})
        case ast.Dict() if form.opening == "{" and _is_display(node):
            names = [atom_of(key) for key in node.keys if key]
            return _bound(form, [], dict(zip(names, node.values, strict=True)))
    return None


def _bound(
    form: Form, positional: Sequence[ast.expr], named: dict[str, ast.expr]
) -> list[ast.expr | None] | None:
    left, parts = list(positional), list[ast.expr | None]()
    for field in form.fields:
        if _is_starred(field):
            parts.append(ast.List(left))
            left = []
        elif left or field.name in named:
            parts.append(left.pop(0) if left else named.pop(field.name))
        elif field.is_optional:
            parts.append(None)
        else:
            return None
    return None if left or named else parts
