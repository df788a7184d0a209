"""Which of a project's variables a top-level statement may change, beyond those that it binds.

Leaving out `TABLE[key] = value` or a registering decorator would give a wrong answer with no
sign of it, so every doubt is settled by saying that a change is possible.
"""

import ast
import re
from collections.abc import Iterable, Iterator

from exerscope_core.context.slices.aliasing import Objects, remembered
from exerscope_core.context.slices.imports import Chain
from exerscope_core.context.slices.linking import LIBRARY, WHOLE, Project, Reference, Symbol
from exerscope_core.context.slices.modules import TopStatement
from exerscope_core.context.slices.scopes import ARGUMENT, Origin
from exerscope_core.context.slices.usage import NamedCall, Usage
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.names import name_set

INTERPRETER = Symbol("builtins", LIBRARY)
"""Settings that bear on all code, such as the recursion limit."""
OUTPUT = Symbol("", "<output>")
LOG_SETTINGS = Symbol("", "<log settings>")

_READING_METHODS = frozenset(
    {*dir(str), *dir(frozenset), *dir(int), *dir(re.Pattern), *dir(re.Match)}
    | {"get", "items", "keys", "values", "most_common", "elements", "_replace", "_asdict"}
)
_CHANGE_AN_ARGUMENT = re.compile(
    r"shuffle|heap\w+|insort\w*|(set|del)(attr|item)|i(add|concat|or)|update_wrapper|exec"
    r"|total_ordering|dataclass|read(into)?|copyto"
)
# For the functions of libraries alone: a method of this name changes its object, not its argument.
_FILL_AN_ARGUMENT = re.compile(
    r"(fill|populate|update|merge|extend|append|insert|sort|clear)(_\w+)?|\w+_(into|in_?place)"
)
_CHANGING_METHODS = name_set(
    "add append appendleft clear close discard extend insert pop put remove setdefault update write"
)
_SET_UP_LOGGING = name_set(
    """
    addFilter addHandler addLevelName basicConfig dictConfig disable fileConfig removeHandler
    setFormatter setLevel
    """
)
_SET_UP_A_LIBRARY = re.compile(
    r"set[a-z_]+|seed|register\w*|add_type|simplefilter|filterwarnings|field_size_limit"
)
# Reading what these make changes it: an iterator moves on, and a defaultdict gains a key.
_CHANGE_WHEN_READ = name_set(
    """
    yield iter map filter zip enumerate reversed defaultdict itertools open StringIO BytesIO
    reader finditer
    """
) | {"def __next__", "def __missing__", "def __getitem__", "def __iter__", "def __enter__"}


class SideEffects:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._objects = Objects(project)

    @remembered
    def on_import(self, statement: TopStatement) -> set[Symbol]:
        """What may change when the statement runs."""
        used = self._objects.symbols(statement.module.name, self._run_by(statement))
        changed = set(self._changes(statement.module.name, statement.now))
        return changed.union(*map(self._when_used, used))

    @remembered
    def by_name(self, statement: TopStatement) -> set[Symbol]:
        """What the statement's own code may change, among the things that it names."""
        module, usage = statement.module.name, statement.now
        if isinstance(statement.node, ast.Assign | ast.AnnAssign) and statement.binds:
            return set()
        named = self._objects.symbols(module, {*usage.reads, *usage.rebinds})
        settings = {INTERPRETER, LOG_SETTINGS, Symbol(module, WHOLE)}
        return (named | settings).intersection(self._changes(module, usage))

    @remembered
    def by_calls(self, statement: TopStatement) -> set[Symbol]:
        """What the statement may change by itself, or through the definitions that it calls."""
        changed = set(self._changes(statement.module.name, statement.now))
        pending = [(statement, statement.now)]
        if isinstance(statement.node, ast.ClassDef):
            # Its bases and its metaclass may have hooks, which get the new class.
            hooked = self._objects.symbols(statement.module.name, self._run_by(statement))
            changed.update(*map(self._when_used, hooked))
        for caller, usage in pending:
            for call in usage.calls:
                for symbol, _ in self._references(caller.module.name, call.callees):
                    for binder in self._project.binders(symbol):
                        is_new = all(binder is not one for one, _ in pending)
                        if is_new and isinstance(binder.node, FunctionNode):
                            pending.append((binder, binder.later))
                            changed |= self._changed_directly(binder)
        return changed

    def words_on_import(self, statement: TopStatement) -> set[str]:
        """The names and marks in all the code that may run when the statement does."""
        used = self._objects.symbols(statement.module.name, self._run_by(statement))
        names = {chain[0] for chain in statement.now.reads}
        return statement.now.words.union(names, *map(self._objects.words, used))

    def when_run(self, statement: TopStatement) -> set[Symbol]:
        """What may change when the functions that the statement defines are called."""
        used = self._objects.symbols(statement.module.name, statement.later.reads)
        return self._changed_directly(statement).union(*map(self._when_used, used))

    @remembered
    def _when_used(self, symbol: Symbol) -> set[Symbol]:
        return set().union(*map(self._changed_directly, self._objects.reach(symbol)))

    @remembered
    def _changed_directly(self, statement: TopStatement) -> set[Symbol]:
        return set(self._changes(statement.module.name, statement.later))

    def _run_by(self, statement: TopStatement) -> Iterator[Chain]:
        usage = statement.now
        if usage.calls or usage.writes or usage.rebinds or "metaclass=" in usage.words:
            yield from usage.reads
        if isinstance(statement.node, ast.ClassDef):
            for chain in usage.types:
                for symbol in self._objects.symbols(statement.module.name, [chain]):
                    if {"def __init_subclass__", "metaclass="} & self._objects.words(symbol):
                        yield chain

    def _changes(self, module: str, usage: Usage) -> Iterator[Symbol]:
        for chain in usage.rebinds:
            for reference in self._project.resolve(module, chain):
                yield from (
                    self._objects.sharing(reference.symbol)
                    if reference.rest
                    else [reference.symbol]
                )
        for origin in usage.writes:
            yield from self._written(module, origin)
        for call in usage.calls:
            yield from self._changed_by_call(module, call)
        for chain in usage.reads:
            for symbol, rest in self._project.resolve(module, chain):
                if self._objects.is_state(symbol) and self._changes_when_read(symbol, rest):
                    yield from self._objects.sharing(symbol)
        if any(call.name in _SET_UP_LOGGING for call in usage.calls):
            yield LOG_SETTINGS
        if usage.words & {"globals()", "exec()"}:
            yield Symbol(module, WHOLE)
        if ("print",) in usage.reads or "stdout" in usage.words:
            yield OUTPUT

    def _changes_when_read(self, symbol: Symbol, attributes: Chain) -> bool:
        """A method that is only named, as in `map(ITEMS.append, ...)`, may yet be called."""
        words = self._objects.words(symbol)
        if not attributes:
            return bool(_CHANGE_WHEN_READ & words)
        takes_from_a_queue = attributes[-1] == "get" and "queue" in words
        may_be_a_property = f"def {attributes[0]}" in words
        return attributes[-1] in _CHANGING_METHODS or takes_from_a_queue or may_be_a_property

    def _changed_by_call(self, module: str, call: NamedCall) -> Iterator[Symbol]:
        changes_arguments = bool(_CHANGE_AN_ARGUMENT.fullmatch(call.name))
        sets_attributes = changes_arguments
        for symbol, rest in self._references(module, call.callees):
            if symbol.name in (LIBRARY, "dict", "list", "set"):
                changes_arguments |= bool(_FILL_AN_ARGUMENT.fullmatch(call.name))
            if symbol.name == LIBRARY:
                if symbol.module == "random" or _SET_UP_A_LIBRARY.fullmatch(call.name):
                    yield INTERPRETER if symbol.module == "sys" else symbol
                continue
            changes_arguments |= self._changes_arguments(symbol)
            sets_attributes |= "setattr" in self._objects.words(symbol)
            if (
                not rest
                and self._objects.is_state(symbol)
                and (not call.is_method or call.name == symbol.name)
            ):
                yield from self._objects.sharing(symbol)  # A closure or a partial may hold state.
        for origin in call.receivers:
            yield from self._changed_by_method(module, origin, call.name)
        for origin in call.arguments if changes_arguments else ():
            for symbol in self._written(module, origin):
                if sets_attributes or self._objects.is_state(symbol):
                    yield symbol

    def _changed_by_method(self, module: str, origin: Origin, method: str) -> Iterator[Symbol]:
        for symbol, rest in self._project.resolve(module, origin.chain):
            if symbol.name in (LIBRARY, WHOLE):
                if "environ" in rest and method not in _READING_METHODS:
                    yield symbol
                continue
            is_own = f"def {method}" in self._objects.words(symbol)
            if method in _READING_METHODS and not is_own:
                continue
            if origin.called:
                yield from self._objects.returned_by(symbol)
            elif self._objects.is_state(symbol) or (
                self._objects.is_definition(symbol) and (rest or not is_own)
            ):
                yield from self._objects.sharing(symbol)

    def _written(self, module: str, origin: Origin) -> Iterator[Symbol]:
        for symbol, rest in self._project.resolve(module, origin.chain):
            if not origin.called:
                yield from self._objects.sharing(symbol)
            elif symbol.name != LIBRARY:
                yield from self._objects.returned_by(symbol)
            elif rest[-1:] == ("getcontext",):
                yield symbol

    @remembered
    def _changes_arguments(self, symbol: Symbol) -> bool:
        return any(map(self._changes_own_arguments, self._objects.reach(symbol)))

    @remembered
    def _changes_own_arguments(self, statement: TopStatement) -> bool:
        changed = set(statement.later.writes)
        for call in statement.later.calls:
            changed |= call.receivers if call.name not in _READING_METHODS else set()
            changed |= call.arguments if _CHANGE_AN_ARGUMENT.fullmatch(call.name) else set()
        return any(origin.chain == (ARGUMENT,) for origin in changed)

    def _references(self, module: str, origins: Iterable[Origin]) -> list[Reference]:
        return [found for one in origins for found in self._project.resolve(module, one.chain)]
