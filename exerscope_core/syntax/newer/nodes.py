"""The nodes of Python 3.14's `ast` that an older one lacks, under the same names and fields."""

import ast
import sys
from typing import Any, ClassVar, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)

if sys.version_info >= (3, 12):
    TypeAlias = ast.TypeAlias
    TypeParameter = ast.type_param
    TypeVariable = ast.TypeVar
    TypeVarTuple = ast.TypeVarTuple
    ParamSpec = ast.ParamSpec
else:

    class TypeAlias(ast.stmt):
        _fields = ("name", "type_params", "value")
        name: ast.Name
        value: ast.expr

    class TypeParameter(ast.AST):
        _attributes = ast.expr._attributes
        _fields: ClassVar[tuple[str, ...]] = ("name",)

    class TypeVariable(TypeParameter):
        """`ast.TypeVar`, whose name is too easily taken for that of `typing`."""

        _fields = ("name", "bound")

    class TypeVarTuple(TypeParameter):
        pass

    class ParamSpec(TypeParameter):
        pass


if sys.version_info >= (3, 14):
    TemplateStr = ast.TemplateStr
    Interpolation = ast.Interpolation
else:

    class TemplateStr(ast.expr):
        _fields = ("values",)
        values: list[ast.expr]

    class Interpolation(ast.expr):
        _fields = ("value", "str", "conversion", "format_spec")
        value: ast.expr
        conversion: int
        format_spec: ast.expr | None


StringWithFields = ast.JoinedStr | TemplateStr
ReplacementField = ast.FormattedValue | Interpolation


def new_node(kind: type[_Node], **fields: Any) -> _Node:
    return kind(**fields)


def set_field(node: ast.AST, name: str, value: object) -> None:
    """Gives a node a field that its class may lack here, so that walks and visitors find it."""
    setattr(node, name, value)
    if name not in node._fields:
        vars(node)["_fields"] = (*node._fields, name)


def type_parameters(node: ast.AST) -> list[Any]:
    """Each has a `name`, and may have a `bound` and a `default_value`."""
    return getattr(node, "type_params", [])


def with_older_nodes(tree: ast.AST) -> Any:
    """Changes a tree so that our own compiler can check it. It is not fit to be run."""
    return _Older().visit(tree)


class _Older(ast.NodeTransformer):
    def visit_TypeAlias(self, node: TypeAlias) -> ast.AST:
        return ast.copy_location(ast.Assign([node.name], self.visit(node.value)), node)

    def visit_TemplateStr(self, node: TemplateStr) -> ast.AST:
        return ast.copy_location(ast.JoinedStr([*map(self.visit, node.values)]), node)

    def visit_Interpolation(self, node: Interpolation) -> ast.AST:
        field = ast.FormattedValue(node.value, node.conversion, node.format_spec)
        return self.generic_visit(ast.copy_location(field, node))
