"""The folders that a file adds to `sys.path`, as far as its text shows them."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

from exerscope_core.source import parse
from exerscope_core.syntax.functions import statements_in
from exerscope_core.syntax.names import chain_of


def added_folders(text: str, above: list[Path]) -> tuple[list[Path], list[Path]]:
    """Those that go before the usual ones, and those that go after.

    The strings in `os.path.join(HERE, "..", "lib")` name the folder. It is looked for in each of
    the folders `above` the file, nearest first.
    """
    first: list[Path] = []
    last: list[Path] = []
    for statement in statements_in(parse(text)):
        match statement:
            case ast.Expr(value=ast.Call(func=callee, args=[*_, folder])):
                if chain_of(callee) == ("sys", "path", "insert"):
                    first[:0] = _found(folder, above)
                elif chain_of(callee) == ("sys", "path", "append"):
                    last += _found(folder, above)
    return first, last


def _found(folder: ast.expr, above: list[Path]) -> list[Path]:
    written = "/".join(_strings(folder)).replace("\\", "/").split("/")
    parts = [part for part in written if part not in ("", ".", "..")]
    candidates = (one.joinpath(*parts) for one in above[written.count("..") :] if parts)
    return [one for one in candidates if os.path.isdir(one)][:1]


def _strings(expression: ast.expr) -> Iterator[str]:
    constants = [node for node in ast.walk(expression) if isinstance(node, ast.Constant)]
    for node in sorted(constants, key=lambda one: (one.lineno, one.col_offset)):
        if isinstance(node.value, str):
            yield node.value
