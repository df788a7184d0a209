"""Which of the modules' names may rest on a condition that was met while they were loaded."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import parse
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.names import bindings, nodes_in_scope, root_of
from exerscope_core.traces.execution import SLICES_ALONE, Condition
from remind_core.checks.read.names import handed_over, local_names, words_in


@dataclass
class Suspects:
    """Names that may rest on a condition. Each counts in every module, and as an attribute too."""

    values: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    """The functions that use a suspect value, or that meet a condition themselves."""
    defaults: set[tuple[str, str]] = field(default_factory=set)
    """Parameters with a suspect default value, each after the name of its function."""
    places: list[tuple[str | None, int | None]] = field(default_factory=list)
    """Where an unset variable was read. A library may have done that during the call."""


class _Loaded(NamedTuple):
    """A statement at the top level of a module, or of a class there."""

    file: str
    statement: ast.stmt
    owner: ast.ClassDef | None


def suspects_of(program: Program, conditions: list[Condition]) -> Suspects:
    return _Loading(program).suspects(conditions) if conditions else Suspects()


class _Loading:
    def __init__(self, program: Program) -> None:
        self._entry = program.entry.name
        self._loaded: list[_Loaded] = []
        imported = program.project.imported if program.project else ()
        for name, file in {file.name: file for file in (*imported, *program.files)}.items():
            with suppress(InputError):  # It is in the syntax of a newer Python than ours.
                self._loaded += _loaded(name, parse(file.whole or file.text, name).body, None)
        statements = [one.statement for one in self._loaded]
        self._functions = [
            (node, one.owner)
            for one in self._loaded
            if not isinstance(one.statement, ast.ClassDef)
            for node in ast.walk(one.statement)
            if isinstance(node, FunctionNode)
        ]
        self._assigned = {n for n, node in bindings(statements) if isinstance(node, ast.Name)}
        self._changeable = {
            name
            for statement in statements
            if not isinstance(getattr(statement, "value", None), ast.Constant)
            for name, node in bindings([statement])
            if isinstance(node, ast.Name)
        }
        self._found = Suspects()
        self._uses: dict[tuple[ast.AST, bool], tuple[set[str], bool]] = {}
        self._readers: set[ast.AST] = set()
        """The nodes that read an environment variable which was taken to be unset."""

    def suspects(self, conditions: list[Condition]) -> Suspects:
        for condition in conditions:
            if condition.kind == "environment":
                self._note_readers(condition)
            elif condition.text == SLICES_ALONE:
                self._found.values |= self._changeable
            else:
                self._note_changes(condition)
        found, size = self._found, -1
        while size < (size := len(found.values) + len(found.functions)):
            for function, owner in self._functions:
                self._spread_to_function(function, owner)
            for one in self._loaded:
                if not isinstance(one.statement, FunctionNode):
                    self._spread_to_statement(one)
        return found

    def _at(self, condition: Condition) -> list[_Loaded]:
        file, line = condition.file or self._entry, condition.line or 0
        return [
            one
            for one in self._loaded
            if one.file == file and one.statement.lineno <= line <= (one.statement.end_lineno or 0)
        ]

    def _note_readers(self, condition: Condition) -> None:
        """A variable is listed once, so its other readers are found by its name."""
        name = condition.text.partition(" ")[0]
        placed = [
            node
            for one in self._at(condition)
            for node in ast.walk(one.statement)
            if isinstance(node, ast.expr) and node.lineno == condition.line
        ]
        self._found.places.append((condition.file, condition.line))
        self._readers.update(placed)
        self._readers.update(
            node
            for one in self._loaded
            for node in ast.walk(one.statement)
            if isinstance(node, ast.Constant) and node.value == name
        )
        if not placed:  # It was read where no source shows what became of it.
            self._found.values |= self._assigned

    def _note_changes(self, condition: Condition) -> None:
        """What such a statement binds is unknown to the evaluation, and needs no suspicion."""
        for one in self._at(condition):
            code = [one.statement]
            if isinstance(function := one.statement, FunctionNode):
                # The call is in its body, and may be given what its callers pass to it.
                inside = [
                    n for n in ast.walk(function) if getattr(n, "lineno", 0) == condition.line
                ]
                if any(isinstance(node, ast.Call) for node in inside):
                    callers = (other.statement for other in self._loaded)
                    code += [c for c in callers if function.name in words_in([c])]
                    code += function.body
            self._found.values |= self._changed_by(code)

    def _is_suspect(self, code: ast.AST, *, when_called: bool = False) -> bool:
        """Whether the code uses a suspect name. `when_called` looks into a function's body."""
        if (code, when_called) not in self._uses:
            nodes = list(ast.walk(code) if when_called else nodes_in_scope([code]))
            words = {node.id for node in nodes if isinstance(node, ast.Name)}
            words -= local_names(code) if when_called and isinstance(code, FunctionNode) else set()
            words |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            self._uses[code, when_called] = words, not self._readers.isdisjoint(nodes)
        words, is_reader = self._uses[code, when_called]
        found = self._found
        return is_reader or not (
            words.isdisjoint(found.values) and words.isdisjoint(found.functions)
        )

    def _spread_to_function(self, function: FunctionNode, owner: ast.ClassDef | None) -> None:
        found, arguments = self._found, function.args
        positional = [*arguments.posonlyargs, *arguments.args]
        for parameter, default in (
            *zip(positional[::-1], arguments.defaults[::-1], strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ):
            if default and self._is_suspect(default):
                found.defaults.add((function.name, parameter.arg))
                found.functions.add(function.name)
        if any(map(self._is_suspect, function.decorator_list)):
            found.values.add(function.name)
        if self._is_suspect(function, when_called=True):
            is_constructor = owner and function.name.startswith("__")
            found.functions.add(owner.name if owner and is_constructor else function.name)

    def _spread_to_statement(self, one: _Loaded) -> None:
        values, statement = self._found.values, one.statement
        for node in nodes_in_scope([statement]):
            if isinstance(node, ast.alias) and node.asname:
                for names in (values, self._found.functions):
                    names.update([node.asname] if node.name in names else [])
        if self._is_suspect(statement):
            values |= {name for name, _ in bindings([statement])} | self._changed_by([statement])
            if one.owner and (one.owner.bases or one.owner.decorator_list):
                values.add(one.owner.name)  # The statement may be a field of its instances.

    def _changed_by(self, code: list[ast.stmt]) -> set[str]:
        """The modules' names that the code may change, itself or through the functions it calls."""
        changed: set[str] = set()
        reached, seen = [code], set[ast.AST]()
        for body in reached:
            for node in nodes_in_scope(body):
                if isinstance(node, ast.Global):
                    changed.update(node.names)
                elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                    changed.add(node.attr)
                elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
                    changed |= self._changeable & {root_of(node), *words_in([node.value])}
                elif isinstance(node, ast.Call):
                    changed |= self._changeable & words_in(handed_over(node))
                    called = words_in([node.func])
                    new = [f for f, _ in self._functions if f.name in called and f not in seen]
                    seen.update(new)
                    reached += [function.body for function in new]
        return changed


def _loaded(file: str, body: list[ast.stmt], owner: ast.ClassDef | None) -> Iterator[_Loaded]:
    for statement in body:
        yield _Loaded(file, statement, owner)
        if isinstance(statement, ast.ClassDef):
            yield from _loaded(file, statement.body, statement)
