"""Finds the top-level statements that a call needs, in every module of a project."""

import ast
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from exerscope_core.context.slices.imports import Import, with_parents
from exerscope_core.context.slices.linking import LIBRARY, WHOLE, Project, Symbol
from exerscope_core.context.slices.modules import Module, TopStatement
from exerscope_core.context.slices.side_effects import (
    INTERPRETER,
    LOG_SETTINGS,
    OUTPUT,
    SideEffects,
)
from exerscope_core.context.slices.usage import Usage, usage_of
from exerscope_core.program import Program
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.names import Chain, bindings, chain_of

_FIND_MODULES_BY_NAME = {("sys", "modules"), ("importlib", "import_module")}
_READ_LOG_SETTINGS = {"isEnabledFor", "getEffectiveLevel", "getLevelName", "hasHandlers"}


class Slice:
    """The statements that bind a name that the call needs, or that may change its value."""

    def __init__(self, project: Project, program: Program, effects: SideEffects | None = None):
        """`effects` may be those of an earlier slice of the project, which saves time."""
        call, assumed = program.call, program.assume.values()
        self.project = project
        self.effects = effects or SideEffects(project)
        self.modules: dict[str, Module] = {}
        self.kept: dict[TopStatement, None] = {}
        """In order of their distance from the call."""
        self.starred: dict[TopStatement, set[str]] = defaultdict(set)
        """The names that each `import *` is kept for. With `*` among them, it stays as it is."""
        self.needed: set[Symbol] = {INTERPRETER}
        self.imported: set[str] = set()
        """The modules that the kept code imports, whether or not they were found."""
        self.words: set[str] = set()
        """The attributes and marks in the kept code."""
        self._pending: deque[TopStatement] = deque()
        self._loaded: dict[str, TopStatement | None] = {}
        """Each module that a real import would load, and the statement that first does so."""
        self._finds_modules = False

        self._load(project.setup.name, None)
        self._load(project.entry.name, None)
        self._include(project.entry.name)
        if call is None:
            self.needed.add(OUTPUT)
            self._keep(project.entry.statements)
        for expression in [call, *assumed] if call is not None else assumed:
            self._start_from(parse_call(expression))
        self._follow_pending()
        self._keep_setup()
        self._complete()

    def _complete(self) -> None:
        count = -1
        while count < len(self.kept):
            count = len(self.kept)
            self._follow_pending()
            self._keep_side_effects()
        self.modules.pop(self.project.setup.name, None)

    def loaded_statements(self) -> Iterator[TopStatement]:
        """Those of every module that a real import would load, whether or not they are kept."""
        for name in list(self._loaded):
            module = self.project.module(name)
            yield from module.statements if module else ()

    def _start_from(self, expression: ast.expr) -> None:
        entry = self.project.entry
        usage = usage_of(expression, entry.package)
        self._use(entry, usage, None)
        for chain in sorted(usage.reads):
            self._read(self.project.home_of(chain[0]), chain)
        if any(self.project.home_of(chain[0]) is not entry for chain in usage.reads):
            # An object from the set-up may be of any class, such as the one whose method is called.
            named = {f"def {word}" for word in usage.words}
            classes = (one for one in entry.statements if isinstance(one.node, ast.ClassDef))
            self._keep(one for one in classes if named & one.now.words)

    def _keep_setup(self) -> None:
        """All of the set-up runs, so it needs all that it uses."""
        self._keep(self.project.setup.statements)

    def _keep(self, statements: Iterable[TopStatement]) -> None:
        for statement in statements:
            if statement not in self.kept:
                self.kept[statement] = None
                self._pending.append(statement)

    def _follow_pending(self) -> None:
        while self._pending:
            statement = self._pending.popleft()
            module = statement.module
            self._include(module.name)
            self._keep(statement.neighbours)
            for imported in statement.imports:
                self._import(module, imported, statement)
            self._follow(statement)

    def _follow(self, statement: TopStatement) -> None:
        self._use(statement.module, statement.now, statement)
        self._use(statement.module, statement.later, statement)

    def _use(self, module: Module, usage: Usage, user: TopStatement | None) -> None:
        for imported in usage.imports:
            self._import(module, imported, user)
        own = _own_variables(user) if user and usage is user.now else set()
        for chain in sorted(usage.reads) + sorted(usage.types):
            if chain[0] not in own:
                self._read(module, chain)
        self.words |= usage.words
        if usage.words & {"globals()", "eval()", "exec()"}:
            self._need(Symbol(module.name, WHOLE))

    def _import(self, module: Module, imported: Import, importer: TopStatement | None) -> None:
        for name in self._loads(imported):
            self._load(name, importer)
            self._include(name)
        if imported.name != "*":
            self._read(module, imported.target, only_binds=True)
        elif importer and not (importer.alias and self.starred[importer] - {"*"}):
            # Without `__all__`, the import takes whatever the slice has left in the module.
            self.starred[importer].add("*")
            if self.project.binders(Symbol(imported.module, "__all__")):
                self._keep_star(importer, imported)

    def _keep_star(self, statement: TopStatement, imported: Import) -> None:
        self.starred[statement].add("*")
        if self.project.module(imported.module):
            self._need(Symbol(imported.module, WHOLE))

    def _read(self, module: Module, chain: Chain, *, only_binds: bool = False) -> None:
        for symbol, rest in self.project.resolve(module.name, chain):
            if symbol.name == LIBRARY and not only_binds and module is not self.project.setup:
                self._finds_modules |= (symbol.module, *rest[:1]) in _FIND_MODULES_BY_NAME
            if symbol.name != WHOLE:
                self._need(symbol)
            elif not only_binds:
                self._use_as_value(symbol)

    def _use_as_value(self, module: Symbol) -> None:
        self._need(module)

    def _need(self, symbol: Symbol) -> None:
        if symbol in self.needed:
            return
        self.needed.add(symbol)
        module = None if symbol.name == LIBRARY else self.project.module(symbol.module)
        if module is None:
            return
        self._include(module.name)
        if symbol.name == WHOLE:
            self._need_whole(module)
        self._keep(self.project.binders(symbol))
        for star in self.project.stars(symbol):
            self.starred[star.statement].add(symbol.name)
            self._keep([star.statement])
            if not star.certain:
                self._keep_star(star.statement, star.imported)
        if not self.project.binders(symbol) and module.file.is_package:
            # `package.part` is bound by whichever import first loads that part.
            self._keep_importers(f"{module.name}.{symbol.name}", unless_imported=True)

    def _need_whole(self, module: Module) -> None:
        for name in sorted(
            module.binders.keys() - {"*", "__doc__"} | (module.public_names or set())
        ):
            self._read(module, (name,), only_binds=True)
        for name in module.public_names or ():
            self._include(f"{module.name}.{name}")
        for statement in module.binders.get("*", ()):
            self._keep([statement])
            for imported in statement.imports:
                if imported.name == "*":
                    self._keep_star(statement, imported)

    def _include(self, name: str) -> None:
        for part in with_parents(name):
            self.imported.add(part)
            if part not in self.modules and (module := self.project.module(part)):
                self.modules[part] = module
                self._keep(
                    statement
                    for statement in module.statements
                    if statement.alias and statement.imports[0].module == "__future__"
                )

    def _loads(self, imported: Import) -> list[str]:
        """The modules that an import names: `from a import b` may load `a.b`."""
        source = self.project.module(imported.module)
        may_be_a_module = source and source.file.is_package and imported.name != "*"
        inner = imported.target[1:] if may_be_a_module else ()
        return [imported.module, *(f"{imported.module}.{name}" for name in inner)]

    def _load(self, name: str, importer: TopStatement | None) -> None:
        pending = [(part, importer) for part in reversed(with_parents(name))]
        while pending:
            name, importer = pending.pop()
            if name in self._loaded or (module := self.project.module(name)) is None:
                continue
            self._loaded[name] = importer
            pending += [
                (part, statement)
                for statement in module.statements
                for imported in statement.imports
                for loaded in self._loads(imported)
                for part in with_parents(loaded)
            ][::-1]

    def _keep_side_effects(self) -> None:
        setup = self.project.setup
        if self._finds_modules:
            for name in [one for one in self.modules if one != setup.name]:
                self._use_as_value(Symbol(name, WHOLE))
        used = self.needed | {Symbol(s.module, WHOLE) for s in self.needed if s.name != LIBRARY}
        may_print_a_log = {OUTPUT, Symbol("logging", LIBRARY)} <= self.needed
        if may_print_a_log or self.words & _READ_LOG_SETTINGS:
            used.add(LOG_SETTINGS)
        for statement in self.loaded_statements():
            if statement.module is setup:
                continue
            is_shown = OUTPUT in used and _may_print_or_stop(statement)
            if is_shown or self._changes(statement, used) or self._is_sought(statement):
                self._keep([statement])
                self._keep_importers(statement.module.name)
        if any(self._sets_in_another_module(one) for one in self.kept if one.module is not setup):
            # `from a import b` copies a value, so it matters when each module is first imported.
            for name in list(self.modules):
                self._keep_importers(name)

    def _changes(self, statement: TopStatement, used: set[Symbol]) -> bool:
        return not used.isdisjoint(self.effects.on_import(statement))

    def _sets_in_another_module(self, statement: TopStatement) -> bool:
        changed = self.effects.on_import(statement) & self.needed
        return any(s.module in self.modules.keys() - {statement.module.name} for s in changed)

    def _is_sought(self, statement: TopStatement) -> bool:
        """True for a subclass that needed code may find through `__subclasses__`."""
        if "__subclasses__" not in self.words or not isinstance(statement.node, ast.ClassDef):
            return False
        for base in filter(None, map(chain_of, statement.node.bases)):
            for symbol, _ in self.project.resolve(statement.module.name, base):
                if any(
                    one.is_definition and one in self.kept for one in self.project.binders(symbol)
                ):
                    return True
        return False

    def _keep_importers(self, name: str, *, unless_imported: bool = False) -> None:
        """Keeps the imports that lead from the entry file to a module."""
        if unless_imported and any(
            f"{loaded}.".startswith(f"{name}.")
            for statement in self.kept
            for imported in statement.imports
            for loaded in self._loads(imported)
        ):
            return
        while importer := self._loaded.get(name):
            self._keep([importer])
            name = importer.module.name


def _may_print_or_stop(statement: TopStatement) -> bool:
    """True for a statement that is not there to bind a name, such as a call or a guard."""
    return not statement.binds and not isinstance(statement.node, ast.Assign | ast.AugAssign)


def _own_variables(statement: TopStatement) -> set[str]:
    """The targets of a top-level loop or `with`, which it binds before it reads them."""
    match statement.node:
        case ast.For(target=target, iter=source, orelse=[]):
            read_first = {node.id for node in ast.walk(source) if isinstance(node, ast.Name)}
            return {name for name, _ in bindings([target])} - read_first
        case ast.With(items=[ast.withitem(context_expr=source, optional_vars=ast.Name(id=name))]):
            return {name} - {node.id for node in ast.walk(source) if isinstance(node, ast.Name)}
    return set()
