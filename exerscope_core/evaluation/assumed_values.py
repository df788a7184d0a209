"""What kind of value fits an expression of the outside world, as far as reading the code tells."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any
from uuid import UUID

from exerscope_core.errors import InputError
from exerscope_core.evaluation.guest.outside.call_effects import as_typed, misfit, sample_result
from exerscope_core.program import Program
from exerscope_core.source import parse, parse_expression
from exerscope_core.syntax.calls.parsing import CALL_NUMBER, shortened
from exerscope_core.syntax.unparsing import unparse

_CLASSES: dict[str, Any] = {kind.__name__: kind for kind in (date, datetime, time, timedelta, UUID)}
_OF_TYPE = {
    "int": "1",
    "float": "1.5",
    "str": "'text'",
    "bytes": "b'bytes'",
    "bool": "True",
    "list": "[1, 2]",
    "tuple": "(1, 2)",
    "set": "{1, 2}",
    "dict": "{'key': 1}",
    "date": "date(2030, 1, 2)",
    "datetime": "datetime(2030, 1, 2, 9, 30)",
    "timedelta": "timedelta(hours=1)",
    "Decimal": "Decimal('1.5')",
    "None": "None",
}
_USUALLY_TEXT = ("os.getenv", "os.environ.get", "os.environ", "open")
"""A value for these is mostly text, but need not be, so nothing is refused."""
_FROM_THEIR_ARGUMENTS = ("random.randint", "random.uniform", "random.choice", "secrets.choice")


def check_assumed_values(program: Program) -> None:
    """Refuses a value that its expression can never have, such as text for `datetime.now()`."""
    for expression, value in program.assumed_for_call.items():
        sample = _sample(program, _syntax(expression))
        if problem := misfit(_written_out(value), sample):
            raise InputError(f"The value assumed for {shortened(expression)} {problem}.")


def example_for(program: Program, expression: str) -> str | None:
    """A value of the right type, as the user would write it. `None` if the type is not known."""
    node = _syntax(expression)
    head = node.func if isinstance(node, ast.Call) else getattr(node, "value", node)
    meaning = _meaning(program, head) if isinstance(node, ast.Call | ast.Subscript) else None
    if isinstance(meaning, ast.FunctionDef | ast.AsyncFunctionDef):
        return _of_annotation(meaning.returns)
    if meaning in _USUALLY_TEXT:
        return _OF_TYPE["str"]
    if meaning in _FROM_THEIR_ARGUMENTS and isinstance(node, ast.Call):
        with suppress(ValueError, TypeError, LookupError):
            first = ast.literal_eval(node.args[0])
            return repr(first if node.args[1:] else first[0])
    sample = _sample(program, node)
    return None if sample is None else as_typed(sample)


def _syntax(expression: str) -> ast.expr:
    try:
        return parse_expression(CALL_NUMBER.sub("", expression).strip())
    except (SyntaxError, ValueError, RecursionError):
        return ast.Constant(None)


def _sample(program: Program, node: ast.expr) -> object:
    """Of `datetime.now().hour` too: an attribute or a method is tried on its owner's sample."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Call()) as method, args=arguments):
            texts = [getattr(argument, "value", None) for argument in arguments]
            function = _member(program, method)
            with suppress(Exception):
                is_plain = callable(function) and all(isinstance(text, str) for text in texts)
                return function(*texts) if is_plain else None
        case ast.Call(func=callee) if isinstance(name := _meaning(program, callee), str):
            return sample_result(name if "." in name else f"builtins.{name}")
        case ast.Attribute() if not callable(member := _member(program, node)):
            return member
    return None


def _member(program: Program, node: ast.Attribute) -> Any:
    owner = _sample(program, node.value)
    is_fixed = isinstance(owner, date | UUID | str | float) and not node.attr.startswith("_")
    return getattr(owner, node.attr, None) if is_fixed else None


def _meaning(program: Program, node: ast.AST) -> str | ast.AST | None:
    """A dotted name's qualified name, or the program's own definition of it."""
    root, *rest = parts = unparse(node).split(".")
    if not all(part.isidentifier() for part in parts):
        return None
    nodes = [each for file in program.files for each in ast.walk(parse(file.text))]
    imported = {".".join([name, *rest]) for each in nodes for name in _imported_as(each, root)}
    own = tuple(f"{file.module.partition('.')[0]}." for file in program.files)
    if foreign := [name for name in imported if not name.startswith((".", *own))]:
        return foreign[0] if len(imported) == 1 else None
    definitions = [
        each
        for each in nodes
        if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef) and each.name == parts[-1]
    ]
    if imported or definitions:
        return definitions[0] if len(definitions) == 1 else None
    is_variable = any(
        (isinstance(each, ast.Name) and each.id == root and isinstance(each.ctx, ast.Store))
        or (isinstance(each, ast.arg) and each.arg == root)
        for each in nodes
    )
    return None if is_variable else ".".join(parts)


def _imported_as(node: ast.AST, name: str) -> Iterator[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        source = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if alias.asname == name:
                yield source + alias.name
            elif alias.asname is None and alias.name.partition(".")[0] == name:
                yield source + name


def _of_annotation(annotation: ast.expr | None) -> str | None:
    match annotation:
        case ast.BinOp(left=part) | ast.Subscript(value=ast.Name(id="Optional"), slice=part):
            return _of_annotation(part)
        case ast.Subscript(value=ast.Name(id="list" | "List"), slice=part):
            return f"[{_of_annotation(part) or ''}]"
        case ast.Subscript(value=ast.Name(id=name)):
            return _OF_TYPE.get(name.lower())
        case ast.Name(id=name) | ast.Attribute(attr=name) if name != "Any":
            return _OF_TYPE.get(name, f"{name}(attribute=1)" if name[0].isupper() else None)
    return None


def _written_out(value: str) -> object:
    """What a literal or a date stands for. `...` for what only evaluation can work out."""
    node = _syntax(value)
    try:
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _CLASSES:
                arguments = [ast.literal_eval(argument) for argument in node.args]
                keywords = {str(k.arg): ast.literal_eval(k.value) for k in node.keywords}
            case _:
                return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return ...
    if name == "time" and not (arguments or keywords):
        return ...  # It is the clock, and not a time of day.
    try:
        return _CLASSES[name](*arguments, **keywords)
    except (ValueError, TypeError, OverflowError, AttributeError) as error:
        raise InputError(f"The assumed value {shortened(value)} is not valid: {error}.") from None
