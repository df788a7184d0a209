"""Follows what a top-level statement changes through a project's calls, imports and aliases.

Leaving out `TABLE[key] = value` or a registering decorator would give a wrong answer with no
sign of it, so every doubt is settled by saying that a change is possible.
"""

import ast
import sys
from collections.abc import Iterable, Iterator

from exerscope_core.context.slices.linking import LIBRARY, WHOLE, Project, Symbol, remembered
from exerscope_core.context.slices.modules import TopStatement
from exerscope_core.context.slices.usage import NamedCall, Usage
from exerscope_core.syntax import effects
from exerscope_core.syntax.effects import CALLED
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.names import Chain, chain_of
from exerscope_core.syntax.reachability import closure

INTERPRETER = Symbol("builtins", LIBRARY)
"""Settings that bear on all code, such as the recursion limit."""
OUTPUT = Symbol("", "<output>")
LOG_SETTINGS = Symbol("", "<log settings>")

# Reading such an object changes it: an iterator moves on, and a defaultdict gains a key.
_CHANGE_WHEN_READ = {*effects.MAKING_ITERATORS, "yield", "defaultdict"} | {
    f"def __{name}__" for name in ("next", "missing", "getitem", "iter", "enter")
}


class SideEffects:
    def __init__(self, project: Project) -> None:
        self._project = project

    @remembered
    def on_import(self, statement: TopStatement) -> set[Symbol]:
        """What may change when the statement runs."""
        changed = self._changes(statement.module.name, statement.now)
        return changed.union(*map(self._when_used, self.run_by(statement)))

    @remembered
    def when_called(self, statement: TopStatement) -> set[Symbol]:
        """What the functions that a statement defines may change by themselves."""
        return self._changes(statement.module.name, statement.later)

    @remembered
    def by_name(self, statement: TopStatement) -> set[Symbol]:
        """What the statement's own code may change, among the things that it names."""
        module, usage = statement.module.name, statement.now
        if isinstance(statement.node, ast.Assign | ast.AnnAssign) and statement.binds:
            return set()
        named = self._project.symbols(module, usage.reads)
        if any(map(self._project.is_definition, named)):  # It only tells a library of that code.
            named = {symbol for symbol in named if symbol.name != LIBRARY}
        settings = {INTERPRETER, LOG_SETTINGS, Symbol(module, WHOLE)}
        return (named | settings) & self._changes(module, usage)

    @remembered
    def by_calls(self, statement: TopStatement) -> set[Symbol]:
        """What the statement may change by itself, or through the functions that it calls."""
        if isinstance(statement.node, ast.ClassDef):
            return self.on_import(statement)  # Its bases and its metaclass may have hooks.
        called = closure(self._called(statement, statement.now), lambda f: self._called(f, f.later))
        changed = self._changes(statement.module.name, statement.now)
        return changed.union(*map(self.when_called, called))

    def run_by(self, statement: TopStatement) -> set[Symbol]:
        """The symbols whose code may run when the statement does."""
        module, usage = statement.module.name, statement.now
        runs_code = usage.calls or usage.writes or "metaclass=" in usage.words
        found = self._project.symbols(module, usage.reads if runs_code else ())
        bases = self._project.symbols(module, _bases(statement))
        hooks = {"def __init_subclass__", "metaclass="}
        return found | {base for base in bases if hooks & self._project.words(base)}

    def _called(self, caller: TopStatement, usage: Usage) -> list[TopStatement]:
        callees = (chain for call in usage.calls for chain in call.callees)
        symbols = self._project.symbols(caller.module.name, callees)
        binders = (one for symbol in symbols for one in self._project.binders(symbol))
        return [one for one in binders if isinstance(one.node, FunctionNode)]

    @remembered
    def _when_used(self, symbol: Symbol) -> set[Symbol]:
        return set().union(*map(self.when_called, self._project.reach(symbol)))

    def _changes(self, module: str, usage: Usage) -> set[Symbol]:
        changed = set(self._objects(module, usage.writes))
        for call in usage.calls:
            changed.update(self._changed_by_call(module, call))
        for chain in usage.reads:
            for symbol, rest in self._project.resolve(module, chain):
                if self._project.is_state(symbol) and self._changes_when_read(symbol, rest):
                    changed.add(symbol)
        if any(call.name in effects.SETTING_UP_LOGGING for call in usage.calls):
            changed.add(LOG_SETTINGS)
        if usage.words & {"globals()", "exec()"}:
            changed.add(Symbol(module, WHOLE))
        if ("print",) in usage.reads or "stdout" in usage.words:
            changed.add(OUTPUT)
        return closure(changed, self._held_by)

    def _changes_when_read(self, symbol: Symbol, attributes: Chain) -> bool:
        """A method that is only named, as in `map(ITEMS.append, ...)`, may yet be called."""
        words = self._project.words(symbol)
        if not attributes:
            return bool(_CHANGE_WHEN_READ & words)
        takes_from_a_queue = attributes[-1] == "get" and "queue" in words
        is_own_code = f"def {attributes[0]}" in words
        return attributes[-1] in effects.CHANGING_METHODS or takes_from_a_queue or is_own_code

    def _changed_by_call(self, module: str, call: NamedCall) -> Iterator[Symbol]:
        project = self._project
        changes_arguments = sets_attributes = call.name in effects.CHANGING_ARGUMENTS
        for symbol, rest in (one for c in call.callees for one in project.resolve(module, c)):
            if symbol.name in (LIBRARY, *effects.MAKING_CONTAINERS):
                changes_arguments |= call.is_statement and symbol.module not in effects.PRINTING
            if symbol.name == LIBRARY and _sets_up(symbol.module, rest, call):
                yield INTERPRETER if symbol.module == "sys" else symbol
            elif project.is_state(symbol) and rest == (CALLED,):
                yield symbol  # A closure or a partial may hold state.
            changes_arguments |= self._changes_arguments(symbol)
            sets_attributes |= "setattr" in project.words(symbol)
        for symbol in self._objects(module, call.arguments if changes_arguments else ()):
            if sets_attributes or project.is_state(symbol):
                yield symbol
        for chain in call.receivers:
            for symbol in self._objects(module, [chain]):
                is_own = f"def {call.name}" in project.words(symbol)
                is_its_method = is_own and chain[-1] == symbol.name
                can_change = project.is_definition(symbol) and not is_its_method
                only_reads = call.name in effects.READING_METHODS and not is_own
                if (can_change or project.is_state(symbol)) and not only_reads:
                    yield symbol

    @remembered
    def _changes_arguments(self, symbol: Symbol) -> bool:
        return any(one.later.changes_arguments for one in self._project.reach(symbol))

    def _objects(self, module: str, chains: Iterable[Chain]) -> Iterator[Symbol]:
        """The symbols whose objects some chains stand for, or are part of."""
        for symbol, rest in (one for c in chains for one in self._project.resolve(module, c)):
            if CALLED not in rest or self._project.is_state(symbol) or "getcontext" in rest:
                yield symbol
            else:
                yield from self._returned_by(symbol)

    @remembered
    def _returned_by(self, symbol: Symbol) -> set[Symbol]:
        """The variables whose objects a call may return. A function's cache counts as one."""
        reached = self._project.reach(symbol)
        bound = (Symbol(one.module.name, name) for one in reached for name in one.binds)
        is_cached = {"cache", "lru_cache"} & self._project.words(symbol)
        return set(filter(self._project.is_state, bound)) | ({symbol} if is_cached else set())

    @remembered
    def _held_by(self, symbol: Symbol) -> set[Symbol]:
        """The symbols whose objects this one's may be, hold or inherit from."""
        project, found = self._project, set[Symbol]()
        for statement in project.binders(symbol):
            module, node = statement.module.name, statement.node
            called = {chain for call in statement.now.calls for chain in call.callees}
            chains = {chain for chain in statement.now.reads if (*chain, CALLED) not in called}
            chains.update(_bases(statement))
            # A package's object, as in `app = Flask(NAME)`, is taken to leave `NAME` alone.
            maker = chain_of(getattr(getattr(node, "value", node), "func", node))
            if not any(map(_is_package, project.symbols(module, [maker]))):
                found.update(self._objects(module, chains | called))
        own = {one for one in found if project.is_state(one) or project.is_definition(one)}
        return own | (found & {Symbol("decimal", LIBRARY)})  # As in `context = getcontext()`.


def _bases(statement: TopStatement) -> list[Chain]:
    bases = statement.node.bases if isinstance(statement.node, ast.ClassDef) else []
    named = (base.value if isinstance(base, ast.Subscript) else base for base in bases)
    return list(filter(None, map(chain_of, named)))


def _is_package(symbol: Symbol) -> bool:
    return symbol.name == LIBRARY and symbol.module not in sys.stdlib_module_names


def _sets_up(library: str, attributes: Chain, call: NamedCall) -> bool:
    """Whether a call may change how a library behaves from then on."""
    if library not in sys.stdlib_module_names:
        return call.is_statement
    sets_environment = "environ" in attributes and call.name not in effects.READING_METHODS
    return library == "random" or sets_environment or call.name in effects.SETTING_UP
