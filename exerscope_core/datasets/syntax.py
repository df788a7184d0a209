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
