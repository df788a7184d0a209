"""Guesses the shape of a value that has no annotation from what the code does with it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from exerscope_core.context.slices.modules import Module
from exerscope_core.syntax.functions import FunctionNode, last_name, member
from exerscope_core.syntax.names import chain_of, name_set
from remind_core.examples.inputs.context import Context
from remind_core.examples.inputs.library_types import FUNCTION
from remind_core.examples.inputs.shapes import (
    BOOLEAN,
    FLOAT,
    INTEGER,
    NONE,
    TEXT,
    Field,
    Fixed,
    Form,
    Repeated,
    Scalar,
    Shape,
    dict_of,
    either,
    options_of,
    tuple_of,
    wrapped,
)
from remind_core.examples.inputs.uses import (
    OF_SEQUENCES,
    Uses,
    attributes_of,
    followed,
    items_of,
    keyed_values,
    uses_of_target,
)
from remind_core.examples.inputs.written_values import atom_of, shape_shown

_BUILT_IN = (str, list, dict, set, int, float, bytes)
_OF_INTEGERS = name_set("range bin hex oct chr divmod gcd factorial")
_OF_NUMBERS = name_set("abs round sqrt floor ceil pow log exp")
_NUMERALS = Scalar(str, ("12", "0", "1.5", "-3"))


def record(context: Context, uses: Uses, module: Module, annotation: ast.expr | None) -> Form:
    """A dictionary with the keys that the code looks up. `annotation` is that of its values."""
    fields = []
    for key, nodes in keyed_values(uses).items():
        within = followed(uses, nodes, key)
        shape = context.annotated(module, annotation, within) if annotation else None
        fields.append(Field(shape or context.guessed(within), key, f"{key!r}: ", is_optional=True))
    required = {k for k, v in keyed_values(uses).items() if v and isinstance(v[0], ast.Subscript)}
    whole = (replace(field, is_optional=field.name not in required) for field in fields)
    is_tested = any(isinstance(uses.parent(node), ast.Compare) for node in uses.nodes)
    return Form("{", (*(fields if is_tested else whole),), "}")


def attribute_fields(context: Context, uses: Uses) -> tuple[Field, ...]:
    return tuple(
        Field(context.guessed(followed(uses, nodes, name)), name, f"{name}=")
        for name, nodes in attributes_of(uses).items()
        if nodes and not name.startswith("__")
    )


def stand_in(context: Context, uses: Uses) -> Form:
    """An object with just the attributes that the code takes from it."""
    opening = f"{context.names.library('types.SimpleNamespace')}("
    return Form(opening, attribute_fields(context, uses), ")")


def usage_shape(context: Context, uses: Uses) -> Shape | None:
    """`None` if the code does nothing that tells."""
    evidence = defaultdict[str, list[Shape]](list)
    for node in uses.nodes:
        for kind, shape in _evidence(context, uses, node):
            evidence[kind].append(shape)
    found = [*evidence["type"], *_by_structure(context, uses, evidence)]
    found = found or evidence["passed"][:1] or evidence["weak"][:1]
    # Someone who gives the set-up an object of the same name means it for this.
    named = [Fixed(one.text) for one in context.existing if one.name == uses.name]
    return either([*named, *found, *evidence["none"]]) if found or named else None


def _by_structure(context: Context, uses: Uses, evidence: dict[str, list[Shape]]) -> list[Shape]:
    members, keyed = set(attributes_of(uses)), keyed_values(uses)
    kinds = [kind for kind in _BUILT_IN if members <= set(dir(kind))]
    if not kinds:
        existing = [Fixed(one.text) for one in context.existing if members <= one.members]
        real = [*existing, *options_of(context.with_members(members))]
        if real or evidence["type"]:
            return real
        return [*evidence["passed"][:1], stand_in(context, uses)]
    if evidence["type"]:
        return []
    if dict in kinds and (any(keyed.values()) or (keyed and kinds[0] is dict)):
        return [record(context, uses, uses.module, None)]
    items, values = items_of(uses), items_of(uses, values=True)
    if members and kinds[0] is dict:
        return [dict_of(context.guessed(items) if items.nodes else TEXT, context.guessed(values))]
    if members and kinds[0] is not list and list not in kinds:
        plain: dict[type, Shape] = {
            str: TEXT,
            set: Repeated("set", INTEGER),
            int: INTEGER,
            float: FLOAT,
        }
        return [plain.get(kinds[0], Scalar(bytes))]
    if members or items.nodes or evidence["sequence"] or keyed:
        item = either(evidence["item"][:1] or [context.guessed(items)])
        has_text = any(isinstance(one, Scalar) and one.kind is str for one in options_of(item))
        text = [TEXT] * (str in kinds and (has_text or bool(keyed)))
        return [Repeated("list", item), *text]
    constants = evidence["constant"]
    kinds = [one.kind for one in constants if isinstance(one, Scalar)]
    return [*([INTEGER, FLOAT] if float in kinds else constants[:1])]


def _evidence(context: Context, uses: Uses, node: ast.expr) -> Iterator[tuple[str, Shape]]:
    if isinstance(node, ast.Tuple):
        parts = (Uses(uses.module, uses_of_target(uses, one), last_name(one)) for one in node.elts)
        yield "type", tuple_of([context.guessed(part) for part in parts])
        return
    if isinstance(node, ast.Call) and last_name(node.func) in ("get", "getattr"):
        defaults = node.args[1 if last_name(node.func) == "get" else 2 :]
        yield from (("constant", shape_shown([d])) for d in defaults if atom_of(d) is not None)
    match parent := uses.parent(node):
        case ast.Compare():
            yield from _compared(parent, node)
        case ast.BinOp() | ast.AugAssign():
            others = [n for n in ast.iter_child_nodes(parent) if atom_of(n) is not None]
            is_text = any(isinstance(atom_of(other), str) for other in others)
            if is_text:
                yield "constant" if isinstance(parent.op, ast.Add) else "weak", TEXT
            elif others or not isinstance(parent.op, ast.Add):
                is_float = any(isinstance(atom_of(other), float) for other in others)
                yield "constant", FLOAT if is_float else INTEGER
            else:
                yield "weak", INTEGER
        case ast.Subscript() if parent.value is node:
            yield "sequence", INTEGER
        case ast.Slice() | ast.UnaryOp(op=ast.USub()):
            yield "constant", INTEGER
        case ast.For() | ast.comprehension() if parent.iter is node:
            yield "sequence", INTEGER
        case ast.If() | ast.While() | ast.UnaryOp() | ast.BoolOp() | ast.IfExp():
            yield from [("weak", BOOLEAN)] * all(_is_tested(uses, one) for one in uses.nodes)
        case ast.Match():
            patterns = [n.value for n in ast.walk(parent) if isinstance(n, ast.MatchValue)]
            yield from (("constant", shape_shown([p])) for p in patterns if atom_of(p) is not None)
        case ast.Call() if parent.func is node:
            yield (
                "type",
                either([wrapped("lambda *args, **kwargs: ", BOOLEAN, closing=""), FUNCTION]),
            )
        case ast.Call():
            yield from _passed(context, uses, parent, node)
        case ast.keyword() if isinstance(call := uses.parent(parent), ast.Call):
            yield from _passed(context, uses, call, node, parent.arg)


def _is_tested(uses: Uses, node: ast.expr) -> bool:
    parent = uses.parent(node)
    return isinstance(parent, ast.UnaryOp | ast.BoolOp) or getattr(parent, "test", None) is node


def _compared(test: ast.Compare, node: ast.expr) -> Iterator[tuple[str, Shape]]:
    is_membership = isinstance(test.ops[0], ast.In | ast.NotIn)
    for other in (one for one in (test.left, *test.comparators) if one is not node):
        if is_membership and node is not test.left:
            yield "sequence", INTEGER
            yield from [("item", shape_shown([other]))] * (atom_of(other) is not None)
        elif isinstance(other, ast.Constant) and other.value is None:
            yield "none", NONE
        elif atoms := [n for n in getattr(other, "elts", [other]) if atom_of(n) is not None]:
            is_list = not is_membership and isinstance(other, ast.List | ast.Tuple)
            yield "constant", shape_shown([other] if is_list else atoms)
        elif isinstance(test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            yield "weak", INTEGER


def _passed(
    context: Context, uses: Uses, call: ast.Call, node: ast.expr, keyword: str | None = None
) -> Iterator[tuple[str, Shape]]:
    name, meaning = last_name(call.func), context.names.meaning(uses.module, call.func)
    module, callee, skip = meaning and meaning.module, meaning and meaning.node, 0
    if chain_of(call.func) == ("self", name):
        owner = uses.around(call, ast.ClassDef)
        if isinstance(owner, ast.ClassDef):
            module, callee, skip = uses.module, member(uses.module.tree, owner, name), 1
    elif module and isinstance(callee, ast.ClassDef):
        callee, skip = member(module.tree, callee, "__init__"), 1
    if module and isinstance(callee, FunctionNode):
        names = [one.arg for one in (*callee.args.posonlyargs, *callee.args.args)][skip:]
        given = keyword or dict(zip(call.args, names, strict=False)).get(node)
        if given and (shape := context.parameter(module, callee, given)):
            yield "passed", shape
    elif name == "isinstance" and call.args[1:] and call.args[0] is node:
        yield "type", context.annotated(uses.module, call.args[1], replace(uses, nodes=[]))
        yield "type", either([INTEGER, TEXT])
    elif name in OF_SEQUENCES or (name in ("sum", "min", "max", "join") and not call.args[1:]):
        yield "sequence", INTEGER
        yield from [("item", TEXT if name == "join" else INTEGER)] * (name in ("sum", "join"))
    elif name in _OF_INTEGERS or name in _OF_NUMBERS or name in ("min", "max"):
        yield "constant", FLOAT if name in _OF_NUMBERS - {"abs"} else INTEGER
    elif name in ("int", "float"):
        yield "weak", either([_NUMERALS, INTEGER])
    elif name == "open" or (meaning and meaning.path[0] in ("re", "os", "pathlib", "shutil")):
        yield "weak", TEXT
