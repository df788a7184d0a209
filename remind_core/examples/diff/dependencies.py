"""All the code that one function depends on, down to single methods, in any module."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from exerscope_core.context.slices.linking import WHOLE, Project, Symbol, remembered
from exerscope_core.context.slices.modules import Module, TopStatement
from exerscope_core.syntax.effects import READING_METHODS
from exerscope_core.syntax.functions import Function, FunctionNode
from exerscope_core.syntax.reachability import PROTOCOL_METHODS, extent_of
from remind_core.examples.diff.fingerprints import fingerprint


class Part(NamedTuple):
    """A function, a method, a class's header, or any other statement of a module or a class."""

    file: str
    name: str
    """What it binds, after the name of its class."""
    node: ast.stmt
    text: str
    """Its fingerprint. For a variable or a field it includes the position, as order matters."""


class Dependencies:
    def __init__(self, project: Project, edited_files: Iterable[str]) -> None:
        self._project = project
        self._edited = [f"/{name}" for name in edited_files]
        """From the top of the repository, which may lie above the workspace."""

    def of(self, function: Function) -> list[Part]:
        """A method counts once any of that code has its name, or if Python may call it unasked."""
        found: dict[TopStatement, str] = {}
        waiting = defaultdict[str, list[tuple[TopStatement, str]]](list)
        words, line = {function.name, *PROTOCOL_METHODS}, function.node.lineno
        own = [one for one in self._project.entry.statements if line in extent_of(one.node)]
        pending = [(statement, "") for statement in own]
        classes = set()
        while pending:
            statement, prefix = pending.pop()
            if statement in found or statement in classes:
                continue
            if isinstance(statement.node, ast.ClassDef):
                classes.add(statement)
                for member in statement.members:
                    name = _awaited_name(member.node)
                    is_due = not name or not words.isdisjoint((name, "getattr"))
                    (pending if is_due else waiting[name]).append(
                        (member, f"{statement.node.name}.")
                    )
                statement = statement.header
            found[statement] = prefix
            words |= statement.words
            for name in [*waiting] if "getattr" in words else statement.words & waiting.keys():
                pending += waiting.pop(name)
            pending += ((one, "") for one in self._used_by(statement))
        ordered = sorted(found, key=lambda one: (one.module.file.name, one.first_line))
        parts, counts = [], Counter[tuple[str, str]]()
        for statement in ordered:
            part = self._part(statement, found[statement])
            if not (statement.is_definition or statement.alias):
                group = part.file, found[statement] or part.name
                counts[group] += 1
                part = part._replace(text=f"{counts[group]} {part.text}")
            parts.append(part)
        return parts

    def _part(self, statement: TopStatement, prefix: str) -> Part:
        node, name = statement.node, prefix + ", ".join(sorted(statement.binds))
        if not statement.alias:
            return Part(statement.module.file.name, name, node, prefix + fingerprint(node))
        # Where in the project a name comes from says nothing, as its code is a part too.
        imported = statement.imports[0]
        target = imported.target[bool(self._project.module(imported.module)) :]
        return Part(statement.module.file.name, name, node, repr((name, target)))

    @remembered
    def _used_by(self, statement: TopStatement) -> list[TopStatement]:
        now, later = statement.now, statement.later
        symbols = self._project.symbols(statement.module.name, now.reads | later.reads | now.types)
        found = []
        for symbol in symbols:
            whole = self._project.module(symbol.module) if symbol.name == WHOLE else None
            found += whole.statements if whole else self._project.binders(symbol)
            found += self._fillers(symbol) if self._project.is_state(symbol) else ()
        return found

    @remembered
    def _fillers(self, symbol: Symbol) -> list[TopStatement]:
        """What may change a variable on import, such as `TABLE[key] = 1` or a `@register`."""
        project = self._project
        home = project.module(symbol.module)
        modules = {home, project.entry, *self._edited_modules}
        return [
            statement
            for module in filter(None, modules)
            for statement in module.statements
            if (statement.is_definition or not statement.binds) and not statement.imports
            for used in project.symbols(module.name, _acting(statement))
            if (used == symbol and not statement.is_definition) or symbol in self._changed_by(used)
        ]

    @remembered
    def _changed_by(self, definition: Symbol) -> set[Symbol]:
        """The variables that calling a function or a class may change."""
        project, found = self._project, set[Symbol]()
        for one in project.reach(definition) if project.is_definition(definition) else ():
            changing = (call for call in one.later.calls if call.name not in READING_METHODS)
            chains = one.later.writes.union(*(call.receivers for call in changing))
            found |= project.symbols(one.module.name, chains)
        return found

    @cached_property
    def _edited_modules(self) -> list[Module | None]:
        files = self._project.other_files()
        edited = (f for f in files if any(name.endswith(f"/{f.name}") for name in self._edited))
        return [self._project.module(file.module) for file in edited]


def _acting(statement: TopStatement) -> Iterator[tuple[str, ...]]:
    """What a statement calls or changes as its module is imported."""
    yield from statement.now.writes
    for call in statement.now.calls:
        yield from (*call.callees, *call.receivers, *call.arguments)


def _awaited_name(node: ast.stmt) -> str:
    """A method's name, unless Python or a decorator such as a validator's may call it unasked."""
    if not isinstance(node, FunctionNode) or node.name.endswith("__"):
        return ""
    return "" if any(isinstance(one, ast.Call) for one in node.decorator_list) else node.name
