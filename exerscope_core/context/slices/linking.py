"""Links names across modules: through imports, re-exports and `import *`."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import NamedTuple, TypeVar

from exerscope_core.context.slices.imports import Import
from exerscope_core.context.slices.modules import Module, TopStatement, read_module
from exerscope_core.program import Program, SourceFile
from exerscope_core.source import normalize
from exerscope_core.syntax.effects import MAKING_CONSTANTS
from exerscope_core.syntax.functions import last_name
from exerscope_core.syntax.names import PREDEFINED, Chain, name_set
from exerscope_core.syntax.reachability import closure

WHOLE = "*"
"""As a symbol's name: the module itself, and so anything in it."""
LIBRARY = "<library>"
"""As a symbol's name: a package that is not part of the project."""

_SETUP = "__setup__"

# The builtins that `import *` replaces, from numpy, math, operator, os, re and their like.
_OFTEN_REPLACED = name_set(
    """
    abs all any bool compile divmod filter hash map max min open pow print round slice sum
    """
)

Owner = TypeVar("Owner")
Key = TypeVar("Key")
Answer = TypeVar("Answer")


def remembered(method: Callable[[Owner, Key], Answer]) -> Callable[[Owner, Key], Answer]:
    """Keeps a method's answers in its object. `functools.cache` would keep the object alive."""
    attribute = f"_answers_of_{method.__name__}"

    @wraps(method)
    def remembering(self: Owner, key: Key) -> Answer:
        answers: dict[Key, Answer] = vars(self).setdefault(attribute, {})
        if key not in answers:
            answers[key] = method(self, key)
        return answers[key]

    return remembering


class Symbol(NamedTuple):
    module: str
    name: str


class Reference(NamedTuple):
    symbol: Symbol
    rest: Chain
    """The attributes that are then taken from it."""


class Star(NamedTuple):
    """An `import *` that may supply a name."""

    statement: TopStatement
    imported: Import
    certain: bool


class Project:
    """The modules that an entry file can import. Each is read when it is first asked for."""

    def __init__(self, program: Program, find: Callable[[str], SourceFile | None]) -> None:
        self.entry = read_module(program.entry, program.call is None)
        code = normalize("\n".join(program.settings.setup))
        self.setup = read_module(SourceFile("The set-up", _SETUP, code), True)
        """The user's set-up code, as a module that no file holds."""
        self._find = find
        self._modules: dict[str, Module | None] = {self.entry.name: self.entry, _SETUP: self.setup}
        self._resolved: dict[tuple[str, Chain], list[Reference]] = {}

    def module(self, name: str) -> Module | None:
        if name not in self._modules:
            file = self._find(name)
            self._modules[name] = read_module(file) if file else None
        return self._modules[name]

    def other_files(self) -> tuple[SourceFile, ...]:
        """The files that have been read so far, besides the entry file."""
        own = (self.entry, self.setup)
        return tuple(m.file for m in self._modules.values() if m and m not in own)

    def has_member(self, name: str) -> bool:
        """Whether a class in the modules that have been read so far has a member of this name."""
        return any(name in module.member_names for module in self._modules.values() if module)

    def home_of(self, name: str) -> Module:
        """Where a name in the call is looked up. The entry file's names hide the set-up's."""
        symbol = Symbol(self.entry.name, name)
        if self.binders(symbol) or any(star.certain for star in self.stars(symbol)):
            return self.entry
        symbol = Symbol(_SETUP, name)
        return self.setup if self.binders(symbol) or self.stars(symbol) else self.entry

    def binders(self, symbol: Symbol) -> list[TopStatement]:
        module = None if symbol.name in (LIBRARY, WHOLE) else self.module(symbol.module)
        return module.binders.get(symbol.name, []) if module else []

    def is_definition(self, symbol: Symbol) -> bool:
        return any(statement.is_definition for statement in self.binders(symbol))

    @remembered
    def is_state(self, symbol: Symbol) -> bool:
        """True for a variable that may hold an object that can change."""
        return any(
            not _is_constant(getattr(one.node, "value", one.node))
            for one in self.binders(symbol)
            if not one.is_definition and all(i.name != symbol.name for i in one.imports)
        )

    @remembered
    def reach(self, symbol: Symbol) -> set[TopStatement]:
        """The statements that define a symbol, and all that they use, in any module."""
        found = self.binders(symbol)
        if symbol.name == WHOLE and (whole := self.module(symbol.module)):
            found = [statement for statement in whole.statements if statement.binds]
        return closure(found, self._used_by)

    @remembered
    def _used_by(self, statement: TopStatement) -> set[TopStatement]:
        bases = statement.now.types if isinstance(statement.node, ast.ClassDef) else ()
        chains = {*statement.now.reads, *statement.later.reads, *bases}
        return {one for s in self.symbols(statement.module.name, chains) for one in self.binders(s)}

    @remembered
    def words(self, symbol: Symbol) -> set[str]:
        """The names and marks in all the code that a symbol reaches."""
        return set().union(*(statement.words for statement in self.reach(symbol)))

    def symbols(self, module: str, chains: Iterable[Chain]) -> set[Symbol]:
        return {one.symbol for chain in chains if chain for one in self.resolve(module, chain)}

    def resolve(self, module: str, chain: Chain) -> list[Reference]:
        """All that a chain may mean in a module, with each import on the way."""
        start = (module, chain)
        if start not in self._resolved:
            found = []
            visits = [start]
            for visit in visits:
                for step in self._follow(*visit):
                    if isinstance(step, Reference):
                        found.append(step)
                    elif step not in visits and len(step[1]) <= len(chain) + 8:
                        visits.append(step)
            self._resolved[start] = found
        return self._resolved[start]

    def _follow(self, name: str, chain: Chain) -> Iterator[Reference | tuple[str, Chain]]:
        if chain[0].endswith(":"):
            yield from self._attribute(chain[0][:-1], chain[1:])
            return
        symbol = Symbol(name, chain[0])
        yield Reference(symbol, chain[1:])
        for statement in self.binders(symbol):
            for imported in statement.imports:
                if imported.name == symbol.name:
                    yield name, imported.target + chain[1:]
        for star in self.stars(symbol):
            yield name, star.imported.target[:1] + chain

    def _attribute(self, name: str, chain: Chain) -> Iterator[Reference | tuple[str, Chain]]:
        module = self.module(name)
        if module is None:
            top, *below = name.split(".")
            yield Reference(Symbol(top, LIBRARY), (*below, *chain))
        elif not chain or chain[0] == "__dict__":
            yield Reference(Symbol(name, WHOLE), ())
        else:
            yield name, chain
            if module.file.is_package and self.module(f"{name}.{chain[0]}"):
                # `from .sort import sort` in a package makes `sort` mean the function.
                inner = f"{name}.{chain[0]}:"
                binders = module.binders.get(chain[0], [])
                if not any(i.target[0] == inner for one in binders for i in one.imports):
                    yield name, (inner, *chain[1:])
            elif chain[0] not in module.binders and "__getattr__" in module.binders:
                yield name, ("__getattr__",)

    def stars(self, symbol: Symbol) -> list[Star]:
        """The `import *` statements of a symbol's module that may bind its name."""
        module = None if symbol.name in (LIBRARY, WHOLE) else self.module(symbol.module)
        return self._stars(module, symbol.name, {symbol.module}) if module else []

    def _stars(self, module: Module, name: str, seen: set[str]) -> list[Star]:
        found = []
        bound = [one.first_line for one in module.binders.get(name, ())]
        for statement in module.binders.get("*", ()):
            for imported in statement.imports:
                if imported.name != "*" or imported.module in seen:
                    continue
                exported = self._exports(imported.module, name, {*seen, imported.module})
                # A library is taken to supply only the names that nothing else explains.
                explained = bound and self.module(imported.module) is None
                if explained and (max(bound) > statement.first_line or _is_standard(imported)):
                    continue
                if exported is not False:
                    found.append(Star(statement, imported, certain=exported is True))
        return found

    def _exports(self, source: str, name: str, seen: set[str]) -> bool | None:
        """Whether `from source import *` binds a name. None if the text cannot tell."""
        module = self.module(source)
        if module and module.public_names is not None:
            return name in module.public_names
        listed = module is not None and "__all__" in module.binders
        if name.startswith("_") and not listed:
            return False
        if module is None:
            return None if name not in PREDEFINED or name in _OFTEN_REPLACED else False
        binders, stars = module.binders.get(name, []), self._stars(module, name, seen)
        if not binders and not stars:
            return None if module.file.is_package and self.module(f"{source}.{name}") else False
        plain = all(one.is_plain for one in binders) and all(star.certain for star in stars)
        return True if plain and not listed else None


def _is_constant(value: ast.AST | None) -> bool:
    """True for a value that nothing can change. `None` itself may be replaced by anything."""
    match value:
        case ast.Constant():
            return value.value is not None
        case ast.Call():
            return last_name(value.func) in MAKING_CONSTANTS
        case ast.Tuple():
            return all(isinstance(one, ast.Constant) or _is_constant(one) for one in value.elts)
        case ast.UnaryOp() | ast.BinOp():
            kinds = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.operator, ast.unaryop)
            return all(isinstance(node, kinds) for node in ast.walk(value))
    return isinstance(value, ast.JoinedStr | ast.Compare | ast.Lambda)


def _is_standard(imported: Import) -> bool:
    return imported.module.partition(".")[0] in sys.stdlib_module_names
