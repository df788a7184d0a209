"""Finds where a run leaves the part of Python that is known to be the same everywhere.

The answer is then conditional on the project's Python behaving like this one. What counts is the
text of each function that started, and the few values that differ under a portable name.
"""

import ast
import builtins
import re
import sys
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from operator import add
from types import CodeType
from typing import Any
from unicodedata import ucd_3_2_0

from ....tracer.modules import Source
from ....tracer.objects import ATOMS
from ..state import state
from ..unknowns.exceptions import is_the_programs_own
from ..unknowns.value import parts_of
from .portable_names import (
    ATTRIBUTES,
    BUILTINS,
    KEYWORDS,
    MODULES,
    MOST_ARGUMENTS,
    SPECIAL_ATTRIBUTES,
    TYPES,
)

_BUILT_IN = frozenset(dir(builtins)) | {"__annotations__", "__file__"}
_OF_BUILT_IN_TYPES = frozenset(
    name
    for kind in (str, bytes, bytearray, int, float, complex, list, dict, set, range, BaseException)
    for name in dir(kind)
)
_STDLIB = sys.stdlib_module_names - {"__future__"}
_SAME_MESSAGES = re.compile(r"invalid literal for int\(\)|could not convert string to float")
_CHUNK = 4096

Departure = tuple[str, str | None, int | None]
"""What is not known to be portable, with its file and line."""


class Portability:
    def __init__(self) -> None:
        self.departures: list[Departure] = []
        self._by_line: dict[str, dict[int, str]] = {}

    def read(self, tree: ast.AST, source: Source, *, defers_annotations: bool) -> None:
        """`defers_annotations` is true if the project's Python is known to do so, as ours does."""
        self._by_line[source.path] = dict(_Reader(tree, defers_annotations).departures())

    def enter(self, code: CodeType) -> None:
        if not state.is_program(code) or not (by_line := self._by_line.get(code.co_filename)):
            return
        if lines := [line for _, _, line in code.co_lines() if line and line in by_line]:
            source, line = state.source_of(code), min(lines)
            file, shown_line = (source.file, line) if source else (None, None)
            self.departures.append((by_line[line], file, shown_line))

    def depart(self, what: str) -> None:
        self.departures.append((what, *state.place()))

    def read_error(self, error: BaseException) -> None:
        """Python rewords its own messages from version to version."""
        texts = [part for part in error.args if type(part) is str]
        is_worded = texts and not isinstance(error, KeyError) and not _SAME_MESSAGES.match(texts[0])
        if is_worded and not is_the_programs_own(error):
            self.depart("the text of an exception")

    def show(self, value: object, depth: int = 3) -> None:
        if issubclass(type(value), BaseException):
            self.read_error(value)  # type: ignore[arg-type]
        elif depth and type(value) not in ATOMS:
            for part in parts_of(value, 50):
                self.show(part, depth - 1)

    def check_text(self, text: str) -> None:
        if _has_new_characters(text):
            self.depart("a character of a recent Unicode version")

    def checked_chr(self, number: int, /) -> str:
        self.check_text(character := chr(number))
        return character

    def checked_sum(self, values: Iterable[Any], /, start: Any = 0) -> Any:
        """Python 3.12 began to correct for rounding as it adds floats."""
        if type(values) is range or isinstance(start, str | bytes | bytearray):
            return sum(values, start)
        rest = iter(values)
        while True:
            chunk = list(islice(rest, _CHUNK))
            if not (kinds := {type(start), *map(type, chunk)}).isdisjoint((float, complex)):
                break
            start = sum(chunk, start)
            if len(chunk) < _CHUNK:
                return start
        chunk += rest
        total = sum(chunk, start)
        is_numbers = {*kinds, *map(type, chunk)} <= {int, float, bool, complex}
        if not is_numbers or repr(total) != repr(reduce(add, chunk, start)):
            self.depart("the rounding in `sum`")
        return total


class _Reader:
    """Lists, by line, the names in one file that are neither its own nor portable."""

    def __init__(self, tree: ast.AST, defers_annotations: bool) -> None:
        self._nodes = list(ast.walk(tree))
        self._bound: dict[str, int] = {}
        """The first line after which each of the file's own names exists."""
        self._modules: dict[str, str] = {}
        self._members: dict[str, tuple[str, str]] = {}
        self._defers_annotations = defers_annotations
        self._has_star = False
        for node in self._nodes:
            self._note(node)

    def _note(self, node: ast.AST) -> None:
        name: str | None = None
        for parameter in getattr(node, "type_params", ()):
            self._bound[parameter.name] = 0
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    self._bound.setdefault(alias.asname or top, node.lineno)
                    if self._is_library(top):
                        self._modules[alias.asname or top] = alias.name if alias.asname else top
            case ast.ImportFrom(module=module, names=aliases):
                self._defers_annotations |= module == "__future__"
                for alias in aliases:
                    self._has_star |= alias.name == "*"
                    self._bound.setdefault(alias.asname or alias.name, node.lineno)
                    if module and not node.level and self._is_library(module):
                        self._members[alias.asname or alias.name] = (module, alias.name)
            case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
                pass
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.arg(arg=name):
                pass
            case ast.ClassDef(name=name):
                pass
        if name:
            self._bound.setdefault(name, getattr(node, "end_lineno", 0))

    def _is_library(self, module: str) -> bool:
        return module.partition(".")[0] in _STDLIB and not state.is_own_module(module)

    def departures(self) -> Iterator[tuple[int, str]]:
        in_annotations: set[ast.AST] = set()
        for node in self._nodes:
            if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
                in_annotations.update(parts := list(ast.walk(annotation)))
                if any(map(self._is_undefined, parts)) and not self._defers_annotations:
                    yield getattr(node, "lineno", 1), "an annotation with an undefined name"
            if type(node).__name__ == "TypeAlias":  # Its value and the bounds are not evaluated.
                in_annotations.update(ast.walk(node))
            for parameter in getattr(node, "type_params", ()):
                in_annotations.update(ast.walk(parameter))
            if node not in in_annotations and (what := self._departure(node)):
                yield _first_line(node), what

    def _is_undefined(self, node: ast.AST) -> bool:
        """Only from Python 3.14 may an annotation name what does not exist yet."""
        if not isinstance(node, ast.Name) or node.id in _BUILT_IN:
            return False
        return self._bound.get(node.id, 0 if self._has_star else sys.maxsize) >= node.lineno

    def _departure(self, node: ast.AST) -> str | None:
        match node:
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner in self._modules:
                return _of_module(self._modules[owner], name)
            case ast.Name(id=name, ctx=ast.Load()) if name in self._members:
                return _of_module(*self._members[name])
            case ast.Name(id=name, ctx=ast.Load()) if name in _BUILT_IN:
                return None if name in BUILTINS or name in self._bound else f"`{name}`"
            case ast.Attribute(attr=name) if name[:2] == "__" == name[-2:]:
                return None if name in SPECIAL_ATTRIBUTES else f"`{name}`"
            case ast.Attribute(attr=name) if name in _OF_BUILT_IN_TYPES:
                return None if name in ATTRIBUTES or name in self._bound else f"`{name}`"
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), keywords=keywords):
                if len(node.args) > MOST_ARGUMENTS.get(name, sys.maxsize):
                    return f"these arguments of `{name}`"
                new = [k.arg for k in keywords if k.arg and k.arg not in KEYWORDS]
                is_pythons = name not in self._bound and (name in BUILTINS or name in ATTRIBUTES)
                takes_any = name in ("dict", "format", "update")
                return f"`{name}({new[0]}=)`" if new and is_pythons and not takes_any else None
            case ast.ImportFrom(module=str(module), level=0) if self._is_library(module):
                # Only the import itself can fail. Where a name is used, it is looked at again.
                names = [alias.name for alias in node.names]
                is_certain = TYPES.get(module, frozenset()).issuperset(names)
                found = (_of_module(module, name) for name in names)
                return None if is_certain else next(filter(None, found), None)
            case ast.FunctionDef(decorator_list=[ast.Name(id="classmethod"), _, *_]):
                return "a decorator under `@classmethod`"
            case ast.Constant(value=str(text)) if _has_new_characters(text):
                return "a character of a recent Unicode version"
            case ast.Constant(value=complex()):
                return "complex numbers"
        return None


def _first_line(node: Any) -> int:
    decorators = getattr(node, "decorator_list", None)
    return int((decorators[0] if decorators else node).lineno)


def _of_module(module: str, name: str) -> str | None:
    return None if name in MODULES.get(module, ()) else f"`{module}.{name}`"


def _has_new_characters(text: str) -> bool:
    return not text.isascii() and any(ucd_3_2_0.category(one) == "Cn" for one in set(text))


portability = Portability()
