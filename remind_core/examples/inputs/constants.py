"""The numbers and texts in some code, which are the likeliest to decide its conditions."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from exerscope_core.syntax.functions import last_name
from exerscope_core.syntax.names import chain_of
from remind_core.examples.inputs.written_values import atom_of

_MOST, _MOST_PATTERNS = 60, 3
_LONGEST_TEXT = 40


@dataclass(frozen=True)
class Constants:
    numbers: tuple[int | float, ...] = ()
    texts: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    """Regular expressions."""


def constants_in(code: Iterable[ast.AST]) -> Constants:
    """Those of the first nodes come first. Docstrings and messages are left out."""
    numbers: dict[int | float, None] = {}
    texts: dict[str, None] = {}
    patterns: dict[str, None] = {}
    for top in code:
        for node in (pending := [top]):
            match node:
                case ast.Call(func=function, args=[ast.Constant(value=str(pattern)), *_]):
                    patterns |= {pattern: None} if chain_of(function)[:1] == ("re",) else {}
            if (atom := atom_of(node)) is None:
                pending += () if _is_prose(node) else ast.iter_child_nodes(node)
            elif isinstance(atom, int | float):
                numbers[atom] = None
            elif len(atom) <= _LONGEST_TEXT:
                texts[atom.decode("latin-1") if isinstance(atom, bytes) else atom] = None
    return Constants((*numbers,)[:_MOST], (*texts,)[:_MOST], (*patterns,)[:_MOST_PATTERNS])


def _is_prose(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Raise():
            return True
        case ast.Expr(value=ast.Call(func=function)):
            return last_name(function) in ("print", "debug", "info", "warning", "warn", "error")
    return False
