"""The kind of thing that a function returns, as far as its text shows."""

import ast
import re
from collections.abc import Iterator

from exerscope_core.syntax.functions import FunctionNode, last_name, statements_in
from exerscope_core.syntax.names import Comprehension, chain_of, name_set, parameters

_PREDICATES = name_set(
    "all any bool callable hasattr isinstance issubclass startswith endswith "
    "isalnum isalpha isascii isdecimal isdigit islower isnumeric isspace istitle isupper"
)
_QUESTION = re.compile(r"_*(is|has|can)_")
_COLLECTIONS = name_set("dict frozenset list set sorted tuple")
_TEXTS = name_set("format join repr str")


def returned(function: FunctionNode, local: set[str]) -> Iterator[tuple[str | ast.Call, int]]:
    """A kind and a line for each value that a `return` gives.

    A kind is a feature's name, or nothing if it is unclear, or a call whose result is handed on.
    """
    arguments = {each.arg for each in parameters(function.args)}
    assigned: dict[str, ast.AST] = {}
    for statement in statements_in(function):
        match statement:
            case ast.Return():
                for value in _alternatives(statement.value):
                    name = value.id if isinstance(value, ast.Name) else ""
                    kind = _kind(assigned.get(name, value), arguments, local)
                    yield kind, statement.lineno
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=given)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as given)
            ):
                # A variable that starts as `0` or `None` is mostly computed from there on.
                is_start = isinstance(given, ast.Constant) and not isinstance(given.value, bool)
                assigned[name] = statement if is_start else given
            case ast.AugAssign(target=ast.Name(id=name)) if name in arguments:
                assigned[name] = statement


def can_fall_through(block: list[ast.stmt]) -> bool:
    """Whether the end of a function's body can be reached, where it returns `None`."""
    pending = [block]
    while pending:
        match (pending.pop() or [ast.Pass()])[-1]:
            case ast.Return() | ast.Raise() | ast.While(test=ast.Constant(value=True)):
                pass
            case ast.If(body=body, orelse=orelse):
                pending += [body, orelse]
            case ast.With(body=body) | ast.AsyncWith(body=body):
                pending.append(body)
            case ast.Try(body=body, orelse=orelse, handlers=handlers):
                pending += [orelse or body, *(handler.body for handler in handlers)]
            case ast.Match(cases=cases):
                pending += [case.body for case in cases]
            case _:
                return True
    return False


def _alternatives(value: ast.expr | None) -> Iterator[ast.expr | None]:
    while isinstance(value, ast.IfExp):
        yield value.body
        value = value.orelse
    yield value


def _kind(value: ast.AST | None, arguments: set[str], local: set[str]) -> str | ast.Call:
    if isinstance(value, ast.Await):
        value = value.value
    if _is_boolean(value):
        return "returns-boolean"
    if isinstance(value, ast.Tuple | ast.List | ast.Set | ast.Dict | Comprehension):
        return "returns-collection"
    match value:
        case None | ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return "returns-constant"
        case ast.Name(id="self"):
            return "returns-self"
        case ast.Name() | ast.Attribute() if chain := chain_of(value):
            if chain[0] in arguments:
                return "returns-argument"
            return "" if chain[0] in local else "returns-constant"
        case ast.JoinedStr() | ast.BinOp(left=ast.Constant(value=str())):
            return "returns-text"
        case ast.BinOp():
            return "returns-arithmetic"
        case ast.Call(func=ast.Name(id=name)) if name in _COLLECTIONS:
            return "returns-collection"
        case ast.Call(func=callee):
            return "returns-text" if last_name(callee) in _TEXTS else value
    return ""


def _is_boolean(value: ast.AST | None) -> bool:
    match value:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Constant(value=bool()):
            return True
        case ast.BoolOp(values=operands):
            return any(map(_is_boolean, operands))
        case ast.Call(func=callee):
            return last_name(callee) in _PREDICATES or _is_boolean(callee)
        case ast.Name() | ast.Attribute():
            return bool(_QUESTION.match(last_name(value)))
    return False
