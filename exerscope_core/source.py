"""Reading and parsing Python source, within stated limits."""

import ast
import re
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from typing import TypeVar

from exerscope_core.errors import InputError
from exerscope_core.syntax.newer.nodes import with_older_nodes
from exerscope_core.syntax.newer.parsing import NewerCode
from exerscope_core.syntax.spans import Span

MAX_SOURCE_BYTES = 5_000_000

QUIET_FILENAME = "<remind>"
"""Warnings about code that is compiled under this name are not ours to print."""

# One standing filter, because `warnings.catch_warnings` is not safe across threads.
warnings.filterwarnings("ignore", module=QUIET_FILENAME)

# In Python 3.11.5 to 3.11.7, two threads in `ast.parse` at once can raise `SystemError`.
_PARSING = threading.RLock()

_Tree = TypeVar("_Tree", bound=ast.AST)


def read_source(path: Path) -> str:
    """The text of a Python file, decoded as Python would, with `\\n` line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_SOURCE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_SOURCE_BYTES // 10**6} MB.")
    try:
        # Python's compiler takes a lone `\r` as the end of a `coding:` line. This call does not.
        return decode_source(re.sub(rb"\r\n?", b"\n", data))
    except (SyntaxError, UnicodeError, LookupError):
        raise InputError(
            f"{path} is not UTF-8 text: save it as UTF-8. Python reads another encoding only if a "
            "`coding:` line names it, and never reads UTF-16."
        ) from None


def normalize(text: str) -> str:
    """Text with no byte order mark, and with `\\n` line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@lru_cache(maxsize=16)
def parse(text: str, name: str = "The code") -> ast.Module:
    """The syntax tree of normalized text. Trees are shared, so never change one."""
    if len(text) > MAX_SOURCE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_SOURCE_BYTES // 10**6} MB.")
    try:
        return parse_module(text)
    except SyntaxError as error:
        where = f" on line {error.lineno}" if error.lineno else ""
        raise InputError(f"{name} has a syntax error{where}: {error.msg}.") from None
    except (RecursionError, MemoryError):
        raise InputError(f"{name} is nested more deeply than Python's parser allows.") from None
    except ValueError as error:
        raise InputError(f"{name} is not Python source: {error}.") from None


def is_python(text: str) -> bool:
    """Whether the text parses."""
    try:
        parse(text)
    except InputError:
        return False
    return True


def check_compiles(text: str, name: str = "The code") -> None:
    """Raises `InputError` for what only the compiler objects to, such as a stray `break`."""
    try:
        _compile(text, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        raise InputError(
            f"{name} has a syntax error on line {error.lineno}: {error.msg}."
        ) from None
    except (RecursionError, MemoryError):
        pass  # The limits of this process are not those of the one that is to run the code.


def is_one_entry(text: str) -> bool:
    """Whether Python's prompt takes the text as one entry, as doctest needs of an example."""
    try:
        _compile(text, "single", 0)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _compile(text: str, mode: str, flags: int) -> None:
    with _PARSING:
        try:
            compile(text, QUIET_FILENAME, mode, flags, dont_inherit=True)
        except SyntaxError:
            tree = _in_any_syntax(text, lambda code: ast.parse(code, QUIET_FILENAME, mode))
            compile(with_older_nodes(tree), QUIET_FILENAME, mode, flags, dont_inherit=True)


def parse_module(text: str) -> ast.Module:
    """`ast.parse` for syntax up to 3.14, quiet and safe across threads. The tree is not shared."""
    return _in_any_syntax(text, _own_module)


def parse_expression(text: str) -> ast.expr:
    """`parse_module` for one expression."""
    return _in_any_syntax(text, _own_expression)


def _in_any_syntax(text: str, parser: Callable[[str], _Tree]) -> _Tree:
    try:
        return parser(text)
    except SyntaxError:
        if sys.version_info >= (3, 14):
            raise
        code = NewerCode(normalize(text), _own_expression)
        if not code.may_be_newer():
            raise
    tree: _Tree = code.parse(parser)
    return tree


def _own_module(text: str) -> ast.Module:
    with _PARSING:
        return ast.parse(text, QUIET_FILENAME)


def _own_expression(text: str) -> ast.expr:
    with _PARSING:
        return ast.parse(text, QUIET_FILENAME, "eval").body


def lines_of(text: str) -> list[str]:
    """Lines as Python counts them. `str.splitlines` would also split at a form feed."""
    return text.split("\n")


def text_of(node: ast.AST) -> str:
    """The value of a string or bytes literal, and for any other node, nothing."""
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return value if isinstance(value, str) else ""


def span_of(node: ast.AST, lines: Sequence[str]) -> Span:
    """A node's place, in characters where `ast` counts UTF-8 bytes."""
    first, start, last, end = (
        getattr(node, name) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset")
    )
    return Span(first, _column(lines[first - 1], start), last, _column(lines[last - 1], end))


def _column(line: str, offset: int) -> int:
    if line.isascii():
        return offset
    return len(line.encode(errors="replace")[:offset].decode(errors="ignore"))
