"""The shape that an annotation stands for."""

import ast
from copy import deepcopy
from dataclasses import replace
from itertools import takewhile

from exerscope_core.context.slices.modules import Module
from exerscope_core.errors import InputError
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.functions import last_name
from exerscope_core.syntax.names import PREDEFINED
from exerscope_core.syntax.newer.nodes import TypeAlias, TypeVariable, type_parameters
from exerscope_core.syntax.unparsing import unparse
from remind_core.examples.inputs.classes import Lineage
from remind_core.examples.inputs.context import Context
from remind_core.examples.inputs.library_types import FUNCTION, library_shape
from remind_core.examples.inputs.names import Meaning
from remind_core.examples.inputs.shapes import (
    NONE,
    NOTHING,
    TEXT,
    Field,
    Fixed,
    Form,
    Repeated,
    Shape,
    either,
    is_buildable,
    options_of,
    tuple_of,
    wrapped,
)
from remind_core.examples.inputs.usage import attribute_fields, record, stand_in
from remind_core.examples.inputs.uses import (
    Uses,
    items_of,
    keyed_values,
)

_TYPING = ("typing", "typing_extensions", "collections", "builtins")
_WRAPPERS = {"Annotated", "Final", "ClassVar", "Required", "NotRequired", "ReadOnly", "InitVar"}
_MAPPINGS = {"dict", "mapping", "mutablemapping", "ordereddict", "defaultdict"}


def annotation_shape(context: Context, module: Module, node: ast.expr, uses: Uses) -> Shape:
    match node:
        case ast.Name() if variable := context.names.type_variables(module).get(node):
            known = getattr(variable, "bound", None) or getattr(variable, "default_value", None)
            return context.annotated(module, known, uses) if known else context.guessed(uses)
        case ast.Constant(value=None):
            return NONE
        case ast.Constant(value=str(text)):
            try:
                return context.annotated(module, parse_call(text), uses)
            except InputError:
                return context.guessed(uses)
        case ast.BinOp(left=left, right=right):
            return _union(context, module, [left, right], uses)
        case ast.Tuple(elts=members):  # As in `isinstance`.
            return _union(context, module, members, uses)
        case ast.List(elts=[item]):
            return Repeated("list", context.annotated(module, item, items_of(uses)))
        case ast.Call(func=function):  # Such as pydantic's `conint(gt=0)`.
            return context.annotated(module, function, uses)
    inner = node.slice if isinstance(node, ast.Subscript) else None
    arguments = inner.elts if isinstance(inner, ast.Tuple) else [inner] if inner else []
    name = last_name(node.value if isinstance(node, ast.Subscript) else node)
    meaning = context.names.meaning(module, node)
    if meaning is None:  # A type parameter, or a name of `typing` that was never imported.
        meaning = Meaning(("typing", name if len(name) > 2 else "Any"))
    if isinstance(meaning.node, TypeAlias) and meaning.module:
        # The alias is read in its own module, where another's names would mean something else.
        names = (n.id for one in arguments for n in ast.walk(one) if isinstance(n, ast.Name))
        is_shared = meaning.module is module or PREDEFINED.issuperset(names)
        value = _filled(meaning.node, arguments) if arguments and is_shared else meaning.node.value
        return context.annotated(meaning.module, value, uses)
    if meaning.node and meaning.module:
        return _defined(context, meaning, meaning.module, uses)
    if name in (*_WRAPPERS, "Mapped") and arguments:
        return context.annotated(module, arguments[0], uses)
    is_typing = meaning.path[0] in _TYPING
    special = _special(context, module, meaning.path[-1], arguments, uses) if is_typing else None
    return special or _of_library(context, module, meaning, arguments, uses)


def _filled(alias: TypeAlias, arguments: list[ast.expr]) -> ast.expr:
    """`tuple[int, int]` for `Pair[int]`, given `type Pair[T] = tuple[T, T]`."""
    plain = takewhile(lambda one: isinstance(one, TypeVariable), type_parameters(alias))
    given = dict(zip((one.name for one in plain), arguments, strict=False))
    names = (one for one in ast.walk(alias.value) if isinstance(one, ast.Name))
    # `deepcopy` takes a node that is in its memo to be copied already.
    return deepcopy(alias.value, {id(one): given.get(one.id, one) for one in names})


def _union(context: Context, module: Module, members: list[ast.expr], uses: Uses) -> Shape:
    shapes = (context.annotated(module, member, uses) for member in members)
    return either(sorted(options_of(either(shapes)), key=lambda one: one == NONE))


def _defined(context: Context, meaning: Meaning, module: Module, uses: Uses) -> Shape:
    """A class of the project, or an alias."""
    if isinstance(meaning.node, ast.ClassDef):
        found = context.instance(meaning)
        if is_buildable(found) or not Lineage(context.names, meaning).is_protocol:
            return found
        return stand_in(context, uses)
    match value := getattr(meaning.node, "value", None):
        case ast.Call(func=maker, args=[_, *types]) if last_name(maker) in ("TypeVar", "NewType"):
            types += [keyword.value for keyword in value.keywords if keyword.arg == "bound"]
            return _union(context, module, types, uses) if types else context.guessed(uses)
        case ast.Call() if meaning.node and last_name(value.func) in ("namedtuple", "Enum"):
            return _made_by_function(context, meaning, value)
        case ast.Call() | None:  # A class that is chosen as the program loads.
            return context.guessed(replace(uses, name=meaning.path[-1].lower()))
    assert value
    return context.annotated(module, value, uses)


def _made_by_function(context: Context, meaning: Meaning, call: ast.Call) -> Shape:
    listed = (n for one in call.args[1:2] for n in ast.walk(one) if isinstance(n, ast.Constant))
    names = " ".join(n.value for n in listed if isinstance(n.value, str)).replace(",", " ").split()
    spelling = context.names.spelling(meaning)
    if last_name(call.func) == "Enum":
        return either(Fixed(f"{spelling}.{name}") for name in names)
    uses = (Uses(context.names.project.entry, name=name) for name in names)
    return Form(f"{spelling}(", tuple(Field(context.guessed(u), u.name) for u in uses), ")")


def _special(
    context: Context, module: Module, name: str, arguments: list[ast.expr], uses: Uses
) -> Shape | None:
    match name, arguments:
        case "Any" | "object" | "Self", _:
            return context.guessed(uses)
        case "Optional" | "Union", [_, *_]:
            none = [ast.Constant(None)] * (name == "Optional")
            return _union(context, module, [*arguments, *none], uses)
        case "Literal", _:
            return either(Fixed(unparse(one)) for one in arguments)
        case "tuple" | "Tuple", [*_, last] if getattr(last, "value", None) is not Ellipsis:
            return tuple_of([context.annotated(module, one, Uses(module)) for one in arguments])
        case "type" | "Type", [of_class]:
            meaning = context.names.meaning(module, of_class)
            return Fixed(context.names.spelling(meaning)) if meaning else NOTHING
        case "Callable", [ast.List(elts=taken), result]:
            names = ", ".join("xyzuvw"[: len(taken)])
            opening = f"lambda {names}: " if names else "lambda: "
            constant = wrapped(opening, context.annotated(module, result, Uses(module)), closing="")
            alike = [
                n for n, t in zip("xyz", taken, strict=False) if ast.dump(t) == ast.dump(result)
            ]
            return either([*(Fixed(opening + one) for one in alike), constant])
        case "Callable" | "callable", _:
            return FUNCTION
    return None


def _of_library(
    context: Context, module: Module, meaning: Meaning, arguments: list[ast.expr], uses: Uses
) -> Shape:
    name = meaning.path[-1]
    is_mapping, keyed = name.lower() in _MAPPINGS, keyed_values(uses)

    def argument(index: int) -> Shape:
        within = items_of(uses, values=is_mapping and index == 1)
        if index < len(arguments):
            return context.annotated(module, arguments[index], within)
        return TEXT if is_mapping and index == 0 and not within.nodes else context.guessed(within)

    if is_mapping and keyed:
        return record(context, uses, module, arguments[1] if arguments[1:] else None)
    existing = [Fixed(one.text) for one in context.existing if name in one.classes]
    known = library_shape(meaning.dotted, argument, context.names.library, [*keyed])
    if meaning.dotted in ("argparse.Namespace", "types.SimpleNamespace"):
        known = Form(f"{context.names.spelling(meaning)}(", attribute_fields(context, uses), ")")
    if known or existing:
        return either([*existing, known or NOTHING])
    if len(meaning.path) < 2:
        return NOTHING
    # Its source is not read, so whether it takes no arguments is left to the engine to find.
    bare = Fixed(f"{context.names.spelling(meaning)}()")
    own = context.instance(meaning)
    return either([own, bare]) if is_buildable(own) else bare
