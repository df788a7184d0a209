"""Arguments that are given alone, such as `[1, 2, 3]`, made into a call of their function."""

import ast
from contextlib import suppress

from exerscope_core.errors import InputError
from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.checking import check_call
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.calls.templates import callee, is_property
from exerscope_core.syntax.functions import (
    Function,
    FunctionNode,
    definition_of,
    functions,
    last_name,
)


def as_call(text: str, function: Function, typed: str, instance: str | None = None) -> str:
    """`f([1, 2])` for `[1, 2]`, and `f(1, by=2)` for `1, by=2`. A whole call stays as it is.

    A method is called on `instance`, or else on an object that its constructor's signature gives.
    """
    text, typed = normalize(text), typed.strip()
    tree = parse(text)
    if not typed or _is_whole(tree, function, typed):
        return typed
    named = callee(tree, function, instance)
    if is_property(function):
        return named if typed == "()" else typed
    if _arguments(typed) is None:
        return typed
    call = f"{named}({typed})"
    # `(1, 2)` is one tuple where that fits, and else the brackets are the call's own.
    if typed.startswith("(") and not _fits(text, call) and _fits(text, named + typed):
        return named + typed
    return call


def are_literals(typed: str) -> bool:
    """Whether the text is only literal arguments, which by themselves would run no code."""
    values = _arguments(typed.strip()) or []
    try:
        return bool([ast.literal_eval(value) for value in values])
    except (ValueError, TypeError, RecursionError):
        return False


def sole_function(text: str) -> Function | None:
    """A file's only function, which bare literals are for when no function is named."""
    with suppress(InputError):
        outer = [one for one in functions(parse(normalize(text))) if not one.inner]
        return outer[0] if len(outer) == 1 else None
    return None


def _arguments(typed: str) -> list[ast.expr] | None:
    """The values in a list of arguments. `None` if the text is no such list."""
    with suppress(InputError):
        match parse_call(f"f({typed})"):
            case ast.Call(func=ast.Name(), args=values, keywords=keywords):
                return [*values, *(keyword.value for keyword in keywords)]
    return None


def _is_whole(tree: ast.Module, function: Function, typed: str) -> bool:
    """Whether it names the function, or is a call of another function of the file."""
    try:
        expression = parse_call(typed)
    except InputError:
        return False
    # Python calls a special method unasked, as in `Money(1) + Money(2)`, so its class counts.
    names = function.qualname.split(".")[-2 if function.name.endswith("__") else -1 :]
    nodes = (node for node in ast.walk(expression) if isinstance(node, ast.expr))
    return any(last_name(node) in names for node in nodes) or (
        isinstance(expression, ast.Call)
        and isinstance(definition_of(tree, expression.func), FunctionNode)
    )


def _fits(text: str, call: str) -> bool:
    try:
        check_call(text, call)
    except InputError:
        return False
    return True
