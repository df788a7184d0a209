"""The little Python syntax that tells a call from standard input, and a value from text."""

import ast
import re

from exerscope_core.source import is_python, parse

_DEFINED = re.compile(r"^(?:async\s+def|def|class)\s+(\w+)|^(\w+)\s*=\s*lambda\b", re.MULTILINE)


def defined_names(code: str) -> set[str]:
    """The functions and classes at the top of Python code, even of code that does not parse."""
    return {keyword or assigned for keyword, assigned in _DEFINED.findall(code)}


def expression(text: str) -> ast.expr | None:
    body = parse(text.strip()).body if is_python(text.strip()) else []
    return body[0].value if len(body) == 1 and isinstance(body[0], ast.Expr) else None


def claim_in(text: str) -> tuple[str, str] | None:
    """The two sides of `assert f(1) == 2`, with or without its `assert`."""
    text = text.strip()
    match parse(text).body if "==" in text and is_python(text) else []:
        case [ast.Assert(test=claim) | ast.Expr(value=claim)]:
            match claim:
                case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
                    sides = [ast.get_source_segment(text, side) or "" for side in (left, right)]
                    return sides[0], sides[1]
    return None


def same_code(one: str, other: str) -> bool:
    """Whether two texts are the same expression, whatever their spaces and quotes."""
    left, right = expression(one), expression(other)
    return left is not None and right is not None and ast.dump(left) == ast.dump(right)
