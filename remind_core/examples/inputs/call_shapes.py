"""The shape of a whole call of a function, with the object that a method needs."""

import ast
import keyword
import re
from collections.abc import Iterator
from dataclasses import replace

from exerscope_core.syntax.effects import changed_objects
from exerscope_core.syntax.functions import Function, FunctionNode, decorator_names
from exerscope_core.syntax.names import PREDEFINED, chain_of, root_of
from remind_core.examples.inputs.builder import Builder
from remind_core.examples.inputs.classes import Lineage, assigned_attributes
from remind_core.examples.inputs.names import Meaning
from remind_core.examples.inputs.shapes import (
    NOTHING,
    Fixed,
    Form,
    Repeated,
    Shape,
    either,
    is_buildable,
    member_of,
    options_of,
    wrapped,
)

_PROPERTIES = {"property", "cached_property"}


def call_shape(builder: Builder, function: Function, positional: frozenset[str]) -> Shape:
    """The parameters in `positional` are never given by name."""
    module, node, kinds = builder.names.project.entry, function.node, decorator_names(function.node)

    def call(callee: str, skip: int) -> Form:
        form = builder.call(module, node, callee, skip=skip)
        last = max((n for n, f in enumerate(form.fields) if f.name in positional), default=-1)
        fields = (replace(f, label="") if n <= last else f for n, f in enumerate(form.fields))
        return replace(form, fields=(*fields,))

    def entered(shape: Shape) -> Shape:
        """Calling a context manager runs none of its code."""
        for kind, method in (
            ("contextmanager", "__enter__"),
            ("asynccontextmanager", "__aenter__"),
        ):
            if kind in kinds:
                return member_of(shape, Fixed(f"{method}()"))
        return shape

    if function.owner is None:
        plain = call(function.name, 0)
        if {"command", "group"}.intersection(kinds):  # Click keeps the function as `callback`.
            return either([call(f"{function.name}.callback", 0), plain])
        return entered(plain)
    path = function.qualname.split(".")[:-1]
    owner, spelling = (
        Meaning((*module.name.split("."), *path), module, function.owner),
        ".".join(path),
    )
    name = function.name
    if name.startswith("__") and not name.endswith("__"):
        name = f"_{path[-1].lstrip('_')}{name}"
    if {"staticmethod", "classmethod"}.intersection(kinds):
        return entered(call(f"{spelling}.{name}", int("classmethod" in kinds)))
    if name in ("__init__", "__new__"):
        is_abstract = Lineage(builder.names, owner).is_abstract
        return builder.instance(owner) if is_abstract else call(spelling, 1)
    if name == "__post_init__":
        return builder.instance(owner)
    receiver = _receiver(builder, owner, node)
    if _PROPERTIES.intersection(kinds):
        return member_of(receiver, Fixed(name))
    if accessor := {"setter": "fset", "deleter": "fdel"}.get(kinds[0] if kinds else ""):
        value = call("", 1).fields
        return wrapped(f"{spelling}.{name}.{accessor}(", receiver, *(one.shape for one in value))
    return entered(member_of(receiver, call(name, 1)))


def _receiver(builder: Builder, owner: Meaning, method: FunctionNode) -> Shape:
    """A new object, or one that other methods have changed: `(s := Stack(), s.push(1))[0]`."""
    plain = builder.instance(owner)
    taken = {*builder.names.project.entry.binders, *builder.names.project.setup.binders}
    last_word = re.findall("[A-Z]?[^A-Z]*", owner.path[-1])[-2].lower().strip("_")
    name = last_word if last_word.isidentifier() else "it"
    while name in taken or name in PREDEFINED or keyword.iskeyword(name):
        name += "_"
    steps = either(_steps(builder, Lineage(builder.names, owner), method, name))
    # An object that is already there would keep its changes for later calls.
    new = either(one for one in options_of(plain) if not isinstance(one, Fixed))
    if not (is_buildable(steps) and is_buildable(new)):
        return plain if is_buildable(plain) else NOTHING
    prepared = wrapped(f"({name} := ", new, steps, Repeated("bare", steps), closing=")[0]")
    return either([plain, prepared])


def _steps(builder: Builder, lineage: Lineage, method: FunctionNode, name: str) -> Iterator[Shape]:
    """The public methods that change the object, and values for attributes that nothing sets."""
    methods = lineage.methods()
    for module, other in methods.values():
        is_plain = isinstance(other, ast.FunctionDef) and not other.decorator_list
        if is_plain and not other.name.startswith("_") and _changes_self(other):
            yield builder.call(module, other, f"{name}.{other.name}", skip=1)
    read = {c[1] for n in ast.walk(method) if (c := chain_of(n))[:1] == ("self",) and c[1:]}
    for attribute in sorted(read - lineage.members() - assigned_attributes(method)):
        uses = lineage.uses(attribute)
        is_called = any(getattr(uses.parent(n), "func", None) is n for n in uses.nodes)
        if not (is_called or attribute.startswith("__")):
            yield wrapped(f"setattr({name}, {attribute!r}, ", builder.guessed(uses))


def _changes_self(method: FunctionNode) -> bool:
    nodes = list(ast.walk(method))
    dropped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    changed = [*changed_objects(nodes), *changed_objects(nodes, dropped.__contains__)]
    return any(root_of(one) == "self" for one in changed)
