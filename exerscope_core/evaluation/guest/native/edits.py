"""Puts edited functions into a project that is already loaded, which spares loading it again.

That is done only where loading the new text would end in the same state: nothing but the bodies
of functions has changed, and loading neither ran those functions nor looked into their code.
"""

import ast
import gc
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any, NamedTuple

from ....tracer.modules import Modules, Source, compiling
from ..instrument.every_program import hook, uses_views
from ..state import Need, module_of, state

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Position = tuple[int, ...]
"""Where a code object lies in its module's: which inner one it is, at each level."""

_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}
_NO_CELLS = 0x40
"""A flag of Python 3.10 that depends on a function's body alone."""
_READ_SIGNATURES = ("inspect", "asyncio.coroutines")
"""These modules read a code object for its parameters and flags, which an edit has to keep."""


def definitions(node: ast.AST) -> Iterator[Definition]:
    """The functions and methods that lie in no other function, in the order of the text."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition):
            yield child
        elif not isinstance(child, ast.expr):
            yield from definitions(child)


class _Function(NamedTuple):
    key: tuple[str, int]
    """Its name and first line, as its code object has them."""
    lines: list[str]
    node: Definition
    body: list[ast.stmt]


class _Outline:
    """A module's text, as its functions and all the rest."""

    def __init__(self, source: Source) -> None:
        self.lines = source.text.split("\n")
        self.tree = ast.parse(source.text, source.path)
        self.functions = []
        for node in definitions(self.tree):
            first = min(one.lineno for one in (node, *node.decorator_list))
            lines = self.lines[first - 1 : node.end_lineno]
            self.functions.append(_Function((node.name, first), lines, node, node.body))
            node.body = [*node.body[: _body_start(node)], ast.copy_location(ast.Pass(), node)]
        self.rest = ast.dump(self.tree)
        self.starts = [getattr(node, "lineno", 0) for node in ast.walk(self.tree)]


class Edits:
    def __init__(self, hooks: Any) -> None:
        self._entered: set[tuple[str, int]] = set()
        """The path and number of each function that has run."""
        self._inspected: dict[int, FunctionType] = {}
        self._outlines: dict[str, _Outline] = {}
        self._loaded: dict[str, dict[Position, CodeType]] = {}
        hooks.entered = self._entered.add

    @staticmethod
    def watch(functions: Iterable[Definition], path: str) -> None:
        """Makes each function of a module say that it has run."""
        for number, node in enumerate(functions):
            note = ast.Expr(hook("entered", node, (path, number)))
            node.body.insert(_body_start(node), ast.copy_location(note, node))

    def note_inspection(self, _event: str, arguments: Any) -> None:
        """For the audit event of reading `function.__code__` while the project loads."""
        if arguments[1] == "__code__":
            reader = sys._getframe(2)
            is_harmless = module_of(reader) in _READ_SIGNATURES
            if not is_harmless or reader.f_code.co_name == "getclosurevars":
                self._inspected[id(arguments[0])] = arguments[0]

    def apply(self, modules: Modules, text: str, path: str, lines_in_use: list[int]) -> bool:
        """False if the project has to be loaded again.

        `lines_in_use` are the lines of the file that a record of the loading names.
        """
        source = modules.paths[path]
        edited = source._replace(text=text)
        if path in modules.code:
            with compiling():
                old = self._outlines[path] = self._outlines.get(path) or _Outline(source)
                new = _Outline(edited)
            if old.rest != new.rest or uses_views(source.text) != uses_views(text):
                return False
            if old.starts != new.starts and self._names_a_moved_line(
                modules, source, _first_difference(old.lines, new.lines), lines_in_use
            ):
                return False
            if not self._replace_functions(modules, edited, old, new):
                return False
            self._outlines[path] = new
        modules.sources[source.module] = modules.paths[path] = edited
        modules.entry = modules.paths[modules.entry.path]
        return True

    def _names_a_moved_line(
        self, modules: Modules, source: Source, first: int, lines: list[int]
    ) -> bool:
        needs = [one for one in self._objects if type(one) is Need and one.file == source.file]
        may_keep_lines = any("lineno" in one.text for one in modules.sources.values())
        return may_keep_lines or any(n >= first for n in [*lines, *(n.line or 0 for n in needs)])

    def _replace_functions(
        self, modules: Modules, source: Source, old: _Outline, new: _Outline
    ) -> bool:
        path, changed, untouched = source.path, set(), set()
        for number, (before, after) in enumerate(zip(old.functions, new.functions, strict=True)):
            if before.lines != after.lines:
                if (path, number) in self._entered:
                    return False
                changed.add(after.key)
            elif before.key == after.key:
                untouched.add(after.key)
            # The rewriter for unknown values has to see the whole module.
            if after.key not in untouched or state.tracks_unknowns:
                after.node.body = after.body
        if path not in self._loaded:
            self._loaded[path] = dict(_positions(modules.code[path], set()))
        loaded = self._loaded[path]
        replaced = [one.node for one in new.functions if one.key not in untouched]
        fresh = dict(_positions(_compile(modules, source, new.tree, replaced), changed | untouched))
        places = {id(code): place for place, code in loaded.items()}
        swaps = []
        for holder in self._holders.get(path, ()):
            if (place := places.get(id(code := _code_of(holder)))) is None:
                return False  # A library has made a copy of the code.
            way = [place[:length] for length in range(len(place) + 1)]
            if any(_key(fresh[step]) in untouched for step in way if step in fresh):
                continue
            if not isinstance(holder, FunctionType) or id(holder) in self._inspected:
                return False
            if place not in fresh or _interface(fresh[place]) != _interface(code):
                return False
            if any(len(_inner(fresh[step])) != len(_inner(loaded[step])) for step in way[:-1]):
                return False
            swaps.append((holder, place))
        for function, place in swaps:
            function.__code__ = loaded[place] = fresh[place]
        return True

    @cached_property
    def _holders(self) -> dict[str, list[Any]]:
        """By path: the functions, and the generators and coroutines that have not ended."""
        holders: dict[str, list[Any]] = {}
        for one in self._objects:
            if type(one) is not Need and (code := _code_of(one)):
                holders.setdefault(code.co_filename, []).append(one)
        return holders

    @cached_property
    def _objects(self) -> list[Any]:
        """Loading is over, and this process runs no more of the program, so they stay the same."""
        kinds = {FunctionType, Need, *_SUSPENDED}
        is_frozen = gc.get_freeze_count() > 0
        gc.unfreeze()
        everything = gc.get_objects()
        if is_frozen:
            gc.freeze()
        return [one for one in everything if type(type(one)) is type and type(one) in kinds]


def _compile(
    modules: Modules, source: Source, tree: ast.Module, used: list[Definition]
) -> CodeType:
    """Only the `used` functions of the code will run, so no other statement's marker is kept."""
    table, first = modules.markers.table, len(modules.markers.table)
    lines = {line for node in used for line in range(node.lineno, (node.end_lineno or 0) + 1)}
    code = modules.compile(source, tree)
    table[first:] = [one if one.statement.line in lines else table[0] for one in table[first:]]
    return code


def _code_of(holder: object) -> Any:
    return getattr(holder, _SUSPENDED.get(type(holder), "__code__"))


def _body_start(node: Definition) -> int:
    return 0 if ast.get_docstring(node, clean=False) is None else 1


def _first_difference(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False), 1)
    return next((number for number, (one, other) in pairs if one != other), 1)


def _key(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def _positions(
    code: CodeType, leaves: set[tuple[str, int]], place: Position = ()
) -> Iterator[tuple[Position, CodeType]]:
    yield place, code
    for number, inner in enumerate(() if _key(code) in leaves else _inner(code)):
        yield from _positions(inner, leaves, (*place, number))


def _interface(code: CodeType) -> tuple[object, ...]:
    """What a function's object and its decorators rely on: its kind, and its closure."""
    return code.co_name, code.co_flags & ~_NO_CELLS, code.co_freevars
