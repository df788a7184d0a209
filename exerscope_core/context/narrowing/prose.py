"""Takes the comments and docstrings out of code, so that every line keeps its number."""

import ast

from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.strings import comments_in


def without_prose(text: str, *, keep_docstrings: bool = False) -> list[str]:
    """The lines of the code."""
    lines = lines_of(text)
    for number, column, _ in comments_in(text):
        lines[number - 1] = lines[number - 1][:column].rstrip()
    for node in () if keep_docstrings else ast.walk(parse(text)):
        if isinstance(node, FunctionNode | ast.ClassDef):
            _blank_strings(node.body, lines)
    return lines


def _blank_strings(body: list[ast.stmt], lines: list[str]) -> None:
    """Blanks the strings that stand alone on their lines. An empty body gets `...`."""
    indents = []
    for node in body:
        match node:
            case ast.Expr(value=ast.Constant(value=str()), end_lineno=int(last)):
                before = lines[node.lineno - 1].encode()[: node.col_offset]
                after = lines[last - 1].encode()[node.end_col_offset :]
                if before.isspace() and not after.strip():
                    lines[node.lineno - 1 : last] = [""] * (last - node.lineno + 1)
                    indents.append(before.decode())
    if len(indents) == len(body):
        lines[body[0].lineno - 1] = f"{indents[0]}..."
