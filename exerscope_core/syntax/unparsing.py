"""Turns a tree back into code, whichever Python's syntax it has."""

import ast
from copy import copy
from typing import Any

from exerscope_core.syntax.newer import nodes
from exerscope_core.syntax.newer.nodes import ReplacementField, StringWithFields, type_parameters

_QUOTES = ("'", '"', '"""', "'''")
_STARS: dict[type, str] = {nodes.TypeVarTuple: "*", nodes.ParamSpec: "**"}
_NEED_PARENTHESES = (ast.Lambda, ast.IfExp)


def unparse(node: ast.AST) -> str:
    """`ast.unparse`, which knows only the syntax of the Python that we run on.

    That also writes f-strings for that Python alone. These need 3.12 only if their fields do.
    """
    return ast.unparse(_with_written_parts(node))


def _with_written_parts(node: Any) -> Any:
    """The tree, in which the code of each newer construct stands as if it were a name."""
    if isinstance(node, list):
        parts = [_with_written_parts(one) for one in node]
        return node if all(a is b for a, b in zip(node, parts, strict=True)) else parts
    if not isinstance(node, ast.AST) or isinstance(node, ast.Name | ast.Constant):
        return node
    if isinstance(node, StringWithFields):
        return ast.Name(_string(node))
    if isinstance(node, ReplacementField):
        return ast.Name(_parts([node], _QUOTES[0], _code_of_fields([node])))
    if isinstance(node, nodes.TypeParameter):
        return ast.Name(_type_parameter(node))
    if isinstance(node, nodes.TypeAlias):
        return ast.Expr(ast.Name(f"type {node.name.id}{_brackets(node)} = {unparse(node.value)}"))
    changed: dict[str, Any] = {}
    for name, value in ast.iter_fields(node):
        if name == "type_params" and value:
            changed |= {"name": vars(node)["name"] + _brackets(node), name: []}
        elif (written := _with_written_parts(value)) is not value:
            changed[name] = written
    if changed:
        node = copy(node)
        vars(node).update(changed)
    return node


def _brackets(node: ast.AST) -> str:
    written = ", ".join(map(_type_parameter, type_parameters(node)))
    return f"[{written}]" if written else ""


def _type_parameter(node: Any) -> str:
    text = _STARS.get(type(node), "") + str(node.name)
    for sign, field in ((": ", "bound"), (" = ", "default_value")):
        if value := getattr(node, field, None):
            text += sign + unparse(value)
    return text


def _string(node: StringWithFields) -> str:
    code = _code_of_fields(node.values)
    allowed = [q for q in _QUOTES if not any(q in one for one in code.values())] or [_QUOTES[0]]
    text = "".join(str(one.value) for one in node.values if isinstance(one, ast.Constant))
    quote = min(allowed, key=lambda one: (len(one), one in text))
    prefix = "f" if isinstance(node, ast.JoinedStr) else "t"
    return f"{prefix}{quote}{_parts(node.values, quote, code)}{quote}"


def _code_of_fields(values: list[ast.expr]) -> dict[ast.expr, str]:
    """By field, also for those in format specifications."""
    code: dict[ast.expr, str] = {}
    for field in values:
        if isinstance(field, ReplacementField):
            # A template hands its reader each field's code as it was written.
            text = getattr(field, "str", None)
            if not text:
                text = unparse(field.value)
                text = f"({text})" if isinstance(field.value, _NEED_PARENTHESES) else text
            code[field] = f" {text}" if text.startswith("{") else text
            code |= _code_of_fields(_spec_of(field))
    return code


def _spec_of(field: ReplacementField) -> list[ast.expr]:
    spec = field.format_spec
    return spec.values if isinstance(spec, ast.JoinedStr) else [spec] if spec else []


def _parts(
    values: list[ast.expr], quote: str, code: dict[ast.expr, str], *, is_spec: bool = False
) -> str:
    braces = {"{": r"\x7b", "}": r"\x7d"} if is_spec else {"{": "{{", "}": "}}"}
    escapes = braces | {quote[0]: f"\\{quote[0]}"}
    written = []
    for part in values:
        if isinstance(part, ReplacementField):
            conversion = f"!{chr(part.conversion)}" if part.conversion != -1 else ""
            spec = _parts(_spec_of(part), quote, code, is_spec=True)
            written.append(f"{{{code[part]}{conversion}{':' if part.format_spec else ''}{spec}}}")
        elif isinstance(part, ast.Constant):
            written += (escapes.get(one) or repr(one)[1:-1] for one in str(part.value))
    return "".join(written)
