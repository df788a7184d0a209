"""What top-level names stand for: the code that they reach, and the objects that they share."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import TypeVar

from exerscope_core.context.slices.imports import Chain, chain_of
from exerscope_core.context.slices.linking import LIBRARY, WHOLE, Project, Symbol
from exerscope_core.context.slices.modules import TopStatement
from exerscope_core.syntax.functions import last_name
from exerscope_core.syntax.names import name_set

MAKE_CONTAINERS = name_set("OrderedDict defaultdict deque dict list set")
_MAKE_CONSTANTS = name_set(
    """
    Decimal Fraction NewType Path TypeVar bool compile date datetime float frozenset
    getLogger getenv int len object range str timedelta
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


class Objects:
    def __init__(self, project: Project) -> None:
        self._project = project

    @remembered
    def sharing(self, symbol: Symbol) -> set[Symbol]:
        """A symbol, and the others whose objects its own may be or hold."""
        return _closure([symbol], self._held)

    @remembered
    def _held(self, symbol: Symbol) -> set[Symbol]:
        return set(self._held_by(symbol))

    def _held_by(self, symbol: Symbol) -> Iterator[Symbol]:
        for statement in self._project.binders(symbol):
            module, usage = statement.module.name, statement.now
            if isinstance(statement.node, ast.ClassDef):
                # Through a class, the attributes of its bases can be changed.
                bases = self.symbols(module, map(chain_of, statement.node.bases))
                yield from (base for base in bases if base.name != LIBRARY)
            if self._is_built_by_a_library(statement):
                continue
            called = {origin.chain for call in usage.calls for origin in call.callees}
            for chain in usage.reads:
                for other, rest in self._project.resolve(module, chain):
                    if other.name == LIBRARY:
                        yield from [other] if rest[-1:] == ("getcontext",) else ()
                    elif chain in called:
                        yield from self.returned_by(other)
                    elif self.is_state(other) or (self.is_definition(other) and not rest):
                        yield other

    @remembered
    def returned_by(self, symbol: Symbol) -> set[Symbol]:
        """The variables whose objects a call may return."""
        found = set().union(*map(self._variables, self.reach(symbol)))
        return found | {symbol} if {"cache", "lru_cache"} & self.words(symbol) else found

    @remembered
    def _variables(self, statement: TopStatement) -> set[Symbol]:
        bound = (Symbol(statement.module.name, name) for name in statement.binds)
        return set(filter(self.is_state, bound))

    @remembered
    def reach(self, symbol: Symbol) -> set[TopStatement]:
        """The statements that define a symbol, and all that they use."""
        found = self._project.binders(symbol)
        if symbol.name == WHOLE and (whole := self._project.module(symbol.module)):
            found = [statement for statement in whole.statements if statement.binds]
        return _closure(found, self._used_by)

    @remembered
    def _used_by(self, statement: TopStatement) -> set[TopStatement]:
        bases = statement.now.types if isinstance(statement.node, ast.ClassDef) else ()
        chains = {*statement.now.reads, *statement.later.reads, *bases}
        symbols = self.symbols(statement.module.name, chains)
        return {binder for symbol in symbols for binder in self._project.binders(symbol)}

    @remembered
    def words(self, symbol: Symbol) -> set[str]:
        """The names and marks in all the code behind a symbol."""
        return set().union(*(statement.words for statement in self.reach(symbol)))

    def is_definition(self, symbol: Symbol) -> bool:
        return any(statement.is_definition for statement in self._project.binders(symbol))

    @remembered
    def is_state(self, symbol: Symbol) -> bool:
        """True for a variable that may hold an object that can change."""
        binders = self._project.binders(symbol)
        variables = [one for one in binders if not one.is_definition and not one.imports]
        variables += [one for one in binders if _assigns(one, symbol.name)]
        return not all(_is_constant(getattr(one.node, "value", one.node)) for one in variables)

    def _is_built_by_a_library(self, statement: TopStatement) -> bool:
        """True for `app = Flask(NAME)`, whose methods are taken to leave `NAME` alone."""
        value = getattr(statement.node, "value", None)
        chains = [chain_of(value.func)] if isinstance(value, ast.Call) else []
        return any(
            symbol.name == LIBRARY and symbol.module not in sys.stdlib_module_names
            for symbol in self.symbols(statement.module.name, chains)
        )

    def symbols(self, module: str, chains: Iterable[Chain]) -> set[Symbol]:
        resolve = self._project.resolve
        return {found.symbol for chain in chains if chain for found in resolve(module, chain)}


def _closure(start: list[Key], following: Callable[[Key], set[Key]]) -> set[Key]:
    found, pending = set(start), list(start)
    while pending:
        added = following(pending.pop()) - found
        found |= added
        pending += added
    return found


def _assigns(statement: TopStatement, name: str) -> bool:
    """True if a statement that holds imports, such as a `try`, binds this name in another way."""
    return bool(statement.imports) and all(one.name != name for one in statement.imports)


def _is_constant(value: ast.AST | None) -> bool:
    """True for a value that nothing can change. `None` itself may be replaced by anything."""
    match value:
        case ast.Constant():
            return value.value is not None
        case ast.Call():
            return last_name(value.func) in _MAKE_CONSTANTS
        case ast.Tuple():
            return all(isinstance(one, ast.Constant) or _is_constant(one) for one in value.elts)
        case ast.UnaryOp() | ast.BinOp():
            kinds = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.operator, ast.unaryop)
            return all(isinstance(node, kinds) for node in ast.walk(value))
    return isinstance(value, ast.JoinedStr | ast.Compare | ast.Lambda)
