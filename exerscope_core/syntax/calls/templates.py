"""A call made from a function's signature, with a constructor call for a method's object."""

import ast
from collections.abc import Iterator

from exerscope_core.errors import InputError
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.functions import (
    Function,
    FunctionNode,
    decorator_names,
    definition_of,
    last_name,
    lineage,
    member,
)
from exerscope_core.syntax.unparsing import unparse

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
_RECORD_DECORATORS = {"dataclass", "define", "frozen", "mutable"}
_RECORD_BASES = {"NamedTuple", "TypedDict", "BaseModel", "SQLModel"}
_DEFAULTS = {"default", "default_factory", "factory", "init"}
_DEEPEST = 3


def template(tree: ast.Module, function: Function, instance: str | None = None) -> str:
    """It holds `...` for each value of no known type. `instance` is the object of a method."""
    named = callee(tree, function, instance)
    if is_property(function):
        return named
    is_bound = function.owner is not None and "staticmethod" not in decorator_names(function.node)
    return f"{named}({_arguments(tree, function.node, int(is_bound), ())})"


def callee(tree: ast.Module, function: Function, instance: str | None = None) -> str:
    """What stands before the arguments: `f`, `Stack`, `Stack.of` or `Stack(items=[1]).pop`."""
    owner = function.qualname.rpartition(".")[0]
    if function.owner is None or function.name == "__init__":
        return owner or function.name
    if needs_instance(function):
        owner = instance or _instance(tree, function.owner, owner, ())
    return f"{owner}.{function.name}"


def needs_instance(function: Function) -> bool:
    on_class = {"staticmethod", "classmethod"} & set(decorator_names(function.node))
    return function.owner is not None and function.name != "__init__" and not on_class


def is_property(function: Function) -> bool:
    return bool({"property", "cached_property"} & set(decorator_names(function.node)))


def instance_in(call: str, function: Function) -> str | None:
    """The object on which a call calls a method: `Stack([1])` in `Stack([1]).pop()`."""
    for node in ast.walk(parse_call(call)):
        if isinstance(node, ast.Attribute) and node.attr == function.name:
            return unparse(node).removesuffix(f".{function.name}")
    return None


def has_gap(call: str) -> bool:
    """Whether an argument of a template is still to be filled in."""
    for node in ast.walk(parse_call(call)):
        if isinstance(node, ast.Call):
            values = [*node.args, *(keyword.value for keyword in node.keywords)]
            if any(isinstance(value, ast.Constant) and value.value is ... for value in values):
                return True
    return False


def _instance(tree: ast.Module, owner: ast.ClassDef, name: str, around: tuple[str, ...]) -> str:
    """`around` names the classes whose constructors this object is an argument of."""
    classes, around = lineage(tree, owner), (*around, name)
    bases = {last_name(base) for each in classes for base in each.bases}
    if any(base.endswith(("Enum", "Flag")) for base in bases):
        targets = (node.targets[0] for node in owner.body if isinstance(node, ast.Assign))
        first = next((n for n in map(last_name, targets) if n and not n.startswith("_")), None)
        return f"{name}.{first}" if first else f"{name}(...)"
    constructor = member(tree, owner, "__init__")
    is_record = bases & _RECORD_BASES or _RECORD_DECORATORS & set(decorator_names(owner))
    if isinstance(constructor, FunctionNode) and (constructor in owner.body or not is_record):
        return f"{name}({_arguments(tree, constructor, 1, around)})"
    fields = dict(pair for each in reversed(classes) for pair in _fields(each)) if is_record else {}
    given = (f"{field}={_sample(tree, kind, around)}" for field, kind in fields.items() if kind)
    return f"{name}({', '.join(given)})"


def _fields(owner: ast.ClassDef) -> Iterator[tuple[str, ast.expr | None]]:
    """Each field with its type, or with `None` if it need not be given."""
    for node in owner.body:
        if not isinstance(node, ast.AnnAssign) or last_name(node.target).startswith("_"):
            continue
        value = node.value
        is_required = value is None
        if isinstance(value, ast.Call) and last_name(value.func).lower() == "field":
            defaults = [one for one in value.args if unparse(one) != "..."]
            is_required = not defaults and _DEFAULTS.isdisjoint(k.arg for k in value.keywords)
        is_required &= "ClassVar" not in unparse(node.annotation)
        yield last_name(node.target), node.annotation if is_required else None


def _arguments(tree: ast.Module, node: FunctionNode, skip: int, around: tuple[str, ...]) -> str:
    """A value for each parameter that has no default."""
    signature = node.args
    positional = [*signature.posonlyargs, *signature.args]
    required = positional[skip : len(positional) - len(signature.defaults)]
    keywords = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    required += [parameter for parameter, default in keywords if default is None]
    return ", ".join(
        ("" if one in signature.posonlyargs else f"{one.arg}=")
        + _sample(tree, one.annotation, around)
        for one in required
    )


def _sample(tree: ast.Module, annotation: ast.expr | None, around: tuple[str, ...]) -> str:
    def sample(part: ast.expr) -> str:
        return _sample(tree, part, around)

    match annotation:
        case ast.BinOp(left=first):
            return sample(first)
        case ast.Constant(value=str(quoted)):
            try:
                return sample(parse_call(quoted))
            except InputError:
                return "..."
        case ast.Subscript(value=container, slice=ast.Tuple(elts=[key, value])):
            is_mapping = last_name(container).lower() in ("dict", "mapping")
            pair = f"{{{sample(key)}: {sample(value)}}}"
            return pair if is_mapping and "..." not in pair else "..."
        case ast.Subscript(value=container, slice=item):
            if last_name(container) == "Optional":
                return sample(item)
            whole, one = sample(container), sample(item)
            if last_name(item) == "int":
                return whole
            return "..." if one == "..." else whole.replace("1, 2, 3", one)
        case ast.Name() | ast.Attribute():
            found, name = definition_of(tree, annotation), unparse(annotation)
            if isinstance(found, ast.ClassDef):
                is_endless = name in around or len(around) >= _DEEPEST
                return "..." if is_endless else _instance(tree, found, name, around)
            return _SAMPLES.get(last_name(annotation).lower(), "...")
    return "..."
