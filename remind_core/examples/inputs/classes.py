"""The ways to get an object of a class: from its constructor, its fields or its members."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from exerscope_core.context.slices.modules import Module
from exerscope_core.syntax.functions import FunctionNode, decorator_names, last_name
from exerscope_core.syntax.names import bindings, chain_of, name_set
from exerscope_core.syntax.unparsing import unparse
from remind_core.examples.inputs.context import Context
from remind_core.examples.inputs.library_types import EMAIL, URL, library_shape
from remind_core.examples.inputs.names import Meaning, Names
from remind_core.examples.inputs.shapes import (
    BOOLEAN,
    FLOAT,
    INTEGER,
    NOTHING,
    TEXT,
    Field,
    Fixed,
    Form,
    Shape,
    either,
)
from remind_core.examples.inputs.uses import (
    Uses,
)

_WITH_FIELDS = name_set("dataclass define frozen mutable attrs s")
_FIELD_MAKERS = name_set("field Field ib attrib")
_BASES_WITH_FIELDS = name_set("NamedTuple BaseModel BaseSettings SQLModel Struct TypedDict")
_ORMS = ("django", "sqlalchemy", "flask_sqlalchemy", "peewee", "tortoise")
_COLUMNS: dict[str, Shape | str] = {
    "Bool": BOOLEAN,
    "Int": INTEGER,
    "Auto": INTEGER,
    "Float": FLOAT,
    "Email": EMAIL,
    "URL": URL,
    "DateTime": "datetime.datetime",
    "Date": "datetime.date",
    "Decimal": "decimal.Decimal",
    "Numeric": "decimal.Decimal",
    "UUID": "uuid.UUID",
    **dict.fromkeys(("Char", "Text", "Slug", "String"), TEXT),
}
"""By a part of the name of a column's type, in any of the common ORMs."""

Ancestor = tuple[Module, ast.ClassDef]


class Lineage:
    """A class and its ancestors in the project, nearest first, and those of libraries."""

    def __init__(self, names: Names, of_class: Meaning) -> None:
        self.own: list[Ancestor] = []
        self.foreign: list[Meaning] = []
        self.paths: set[tuple[str, ...]] = set()
        self._add(names, of_class)

    def _add(self, names: Names, meaning: Meaning) -> None:
        if meaning.path in self.paths:
            return
        self.paths.add(meaning.path)
        if not (meaning.module and isinstance(meaning.node, ast.ClassDef)):
            self.foreign.append(meaning)
            return
        self.own.append((meaning.module, meaning.node))
        for base in meaning.node.bases:
            self._add(names, names.meaning(meaning.module, base) or Meaning(("", last_name(base))))

    def has_base(self, *endings: str) -> bool:
        return any(base.path[-1].endswith(endings) for base in self.foreign)

    def statements(self) -> Iterator[tuple[Module, ast.stmt]]:
        return ((module, node) for module, owner in self.own for node in owner.body)

    def methods(self) -> dict[str, tuple[Module, FunctionNode]]:
        found: dict[str, tuple[Module, FunctionNode]] = {}
        for module, node in self.statements():
            if isinstance(node, FunctionNode):
                found.setdefault(node.name, (module, node))
        return found

    def members(self) -> set[str]:
        """Its methods and variables, and the attributes that its methods assign."""
        found = {name for _, owner in self.own for name, _ in bindings(owner.body)}
        return found.union(*(assigned_attributes(owner) for _, owner in self.own))

    def uses(self, attribute: str) -> Uses:
        module, owner = self.own[0]
        named = (n for n in ast.walk(owner) if isinstance(n, ast.Attribute))
        return Uses(module, [n for n in named if chain_of(n) == ("self", attribute)], attribute)

    @property
    def is_abstract(self) -> bool:
        methods = (method for _, method in self.methods().values())
        is_model = "abstract = True" in map(unparse, _meta_statements(self.own[0][1]))
        has_gaps = any("abstractmethod" in decorator_names(method) for method in methods)
        return is_model or self.is_protocol or has_gaps

    @property
    def is_protocol(self) -> bool:
        bases = (
            one.value if isinstance(one, ast.Subscript) else one for one in self.own[0][1].bases
        )
        return "Protocol" in map(last_name, bases)


def _meta_statements(owner: ast.ClassDef) -> list[ast.stmt]:
    metas = (n for n in owner.body if isinstance(n, ast.ClassDef) and n.name == "Meta")
    return [statement for meta in metas for statement in meta.body]


def assigned_attributes(code: ast.AST) -> set[str]:
    stored = (n for n in ast.walk(code) if isinstance(getattr(n, "ctx", None), ast.Store))
    return {chain[1] for n in stored if (chain := chain_of(n))[:1] == ("self",) and chain[1:]}


def constructed(context: Context, of_class: Meaning) -> Shape:
    """Objects of this very class."""
    lineage = Lineage(context.names, of_class)
    if lineage.is_abstract:
        return NOTHING
    if lineage.has_base("TypedDict"):
        entries = (replace(f, label=f"{f.name!r}: ") for f in _annotated_fields(context, lineage))
        return Form("{", (*entries,), "}")
    spelling = context.names.spelling(of_class)
    if lineage.has_base("Enum", "Flag", "Choices"):
        assigned = (node for _, node in lineage.statements() if isinstance(node, ast.Assign))
        names = (name for node in assigned for name, _ in reversed([*bindings([node])]))
        return either(Fixed(f"{spelling}.{name}") for name in names if name[:1] not in "_")
    has_fields = [_WITH_FIELDS.intersection(decorator_names(owner)) for _, owner in lineage.own]
    is_generated = has_fields[0] and "__init__" not in dict(bindings(lineage.own[0][1].body))
    if not is_generated and (constructor := _constructor(context, lineage, spelling)):
        return constructor
    if any(has_fields) or lineage.has_base(*_BASES_WITH_FIELDS):
        return Form(f"{spelling}(", _annotated_fields(context, lineage), ")")
    columns = tuple(_columns(context, lineage))
    is_model = lineage.has_base("Model", "Base") or any(b.path[0] in _ORMS for b in lineage.foreign)
    if columns and is_model:
        return Form(f"{spelling}(", columns, ")")
    # A library's constructor is not read. It may take nothing, or one of the set-up's objects.
    prepared = [Fixed(one.text) for one in context.existing if one.is_set_up]
    first = Field(either([*prepared, TEXT]), is_optional=True)
    is_plain = all(base.path[0] in ("abc", "typing") for base in lineage.foreign)
    return Form(f"{spelling}(", () if is_plain else (first,), ")")


def _constructor(context: Context, lineage: Lineage, spelling: str) -> Form | None:
    """One that takes `**kwargs` is taken to pass them on to the next in its lineage."""
    defined = [(m, node) for m, node in lineage.statements() if isinstance(node, FunctionNode)]
    chain = [one for one in defined if one[1].name == "__init__"]
    fields: dict[str, Field] = {}
    for index, (module, node) in enumerate(chain or [d for d in defined if d[1].name == "__new__"]):
        is_passed_on = node.args.kwarg is not None and index + 1 < len(chain)
        for field in context.call(module, node, spelling, skip=1).fields:
            is_starred = node.args.vararg is not None and field.name == node.args.vararg.arg
            if not (is_starred and (is_passed_on or index)):
                fields.setdefault(
                    field.name, replace(field, label=f"{field.name}=") if index else field
                )
        if not is_passed_on:
            return Form(f"{spelling}(", (*fields.values(),), ")")
    return None


def _annotated_fields(context: Context, lineage: Lineage) -> tuple[Field, ...]:
    fields = {}
    for module, owner in reversed(lineage.own):
        is_partial = "total=False" in map(unparse, owner.keywords)
        for node in owner.body:
            if not (isinstance(node, ast.AnnAssign) and (name := last_name(node.target))):
                continue
            written, options = unparse(node.annotation), _field_options(node.value)
            if "ClassVar" in written or "KW_ONLY" in written or options.get("init") == "False":
                continue
            shape = context.annotated(module, node.annotation, lineage.uses(name))
            has_default = options.get("default", "...") != "..." or "factory" in "".join(options)
            is_optional = has_default or is_partial or "NotRequired" in written
            alias = options.get("alias", "").strip("'")
            label = f"{alias if alias.isidentifier() else name}="
            fields[name] = Field(shape, name, label, is_optional)
    return (*fields.values(),)


def _field_options(value: ast.expr | None) -> dict[str, str]:
    if not (isinstance(value, ast.Call) and last_name(value.func) in _FIELD_MAKERS):
        return {"default": unparse(value)} if value else {}
    options = {"default": unparse(value.args[0])} if value.args else {}
    return options | {str(keyword.arg): unparse(keyword.value) for keyword in value.keywords}


def _columns(context: Context, lineage: Lineage) -> Iterator[Field]:
    """The fields of a database's model, whose objects are made without being saved."""
    seen = set()
    for module, node in lineage.statements():
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as call)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.Call() as call)
            ) if name not in seen:
                seen.add(name)
                annotation = getattr(node, "annotation", None)
                shape = annotation and context.annotated(module, annotation, lineage.uses(name))
                if shape := shape or _column_shape(context, module, call):
                    yield Field(shape, name, f"{name}=", is_optional=True)


def _column_shape(context: Context, module: Module, call: ast.Call) -> Shape | None:
    kind = last_name(call.func)
    if kind in ("ForeignKey", "OneToOneField") and call.args:
        target = context.names.meaning(module, call.args[0])
        return context.instance(target) if target and target.node else None
    if kind in ("Column", "mapped_column"):
        kind = " ".join(map(unparse, call.args))
    elif not kind.endswith("Field"):
        return None
    shape = next((shape for part, shape in _COLUMNS.items() if part in kind), None)
    if isinstance(shape, str):
        return library_shape(shape, lambda _: NOTHING, context.names.library)
    return shape
