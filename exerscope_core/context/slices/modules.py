"""A module as a list of top-level statements, each of which a slice keeps or leaves out."""

import ast
from collections import defaultdict, deque
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from exerscope_core.context.narrowing.prose import without_prose
from exerscope_core.context.slices.imports import Import, read_import
from exerscope_core.context.slices.usage import Usage, usage_of
from exerscope_core.program import SourceFile
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import FunctionNode, last_name, statements_in
from exerscope_core.syntax.names import bindings
from exerscope_core.syntax.newer.nodes import TypeAlias
from exerscope_core.syntax.reachability import extent_of

MAX_MODULES = 500
_KEPT_VERSIONS = 4


@dataclass(eq=False)
class TopStatement:
    """Each name of a plain import counts as a statement of its own."""

    module: "Module"
    node: ast.stmt
    binds: frozenset[str]
    imports: list[Import]
    """The imports that it carries out in the module's own scope."""
    alias: ast.alias | None = None
    neighbours: list["TopStatement"] = field(default_factory=list)
    """The statements that share a line with it, and so stay or go with it."""

    @property
    def first_line(self) -> int:
        return extent_of(self.node)[0]

    @property
    def last_line(self) -> int:
        return self.node.end_lineno or self.node.lineno

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, FunctionNode | ast.ClassDef)

    @property
    def is_plain(self) -> bool:
        """Its names are surely bound once it has run."""
        is_assignment = isinstance(self.node, ast.Assign | TypeAlias)
        return self.is_definition or is_assignment or self.alias is not None

    @cached_property
    def now(self) -> Usage:
        """What it does when its module is imported."""
        return Usage() if self.alias else self._usage(later=False)

    @cached_property
    def later(self) -> Usage:
        """What the functions that it defines do when they are called."""
        return self._usage(later=True)

    def _usage(self, *, later: bool) -> Usage:
        """A statement whose text is as in an earlier version of its file is not analysed again."""
        node, module = self.node, self.module
        text = "\n".join(module.lines[self.first_line - 1 : self.last_line])
        key = text, node.col_offset, bool(getattr(node, "body", ())), later
        usage = module.earlier_usages.get(key) or usage_of(
            _running(node), module.package, later=later
        )
        return module.usages.setdefault(key, usage)

    @cached_property
    def header(self) -> "TopStatement":
        """A class without its body: its decorators, bases and keywords."""
        assert isinstance(self.node, ast.ClassDef)
        node = copy(self.node)
        node.body = []
        return TopStatement(self.module, node, self.binds, [])

    @cached_property
    def members(self) -> list["TopStatement"]:
        """The statements in the body of a class, each with the attributes that it binds."""
        members = []
        for group in _sharing_lines(self.node.body) if isinstance(self.node, ast.ClassDef) else ():
            for node in group:
                names = frozenset(name for name, _ in bindings([_running(node)]))
                members.append(TopStatement(self.module, node, names, []))
            for member in members[-len(group) :]:
                member.neighbours = members[-len(group) :]
        return [one for one in members if len(one.neighbours) > 1 or not _is_inert(one.node)]

    @cached_property
    def words(self) -> set[str]:
        """The modules, names, attributes and marks that occur in it."""
        names = {chain[0] for chain in self.now.reads | self.later.reads}
        return names | self.now.words | self.later.words | {one.module for one in self.imports}


class Module:
    def __init__(self, file: SourceFile, *, is_script: bool) -> None:
        self.file = file
        self.name = file.module
        self.package = file.module if file.is_package else file.module.rpartition(".")[0]
        self.tree = parse(file.text, file.name)
        self.lines = lines_of(file.text)
        self.usages: dict[object, Usage] = {}
        self.earlier_usages: dict[object, Usage] = {}
        self.statements: list[TopStatement] = []
        self.binders: dict[str, list[TopStatement]] = defaultdict(list)
        for group in _sharing_lines(self.tree.body):
            if is_script or not _is_skipped_on_import(group[0]):
                self._add(group)

    def _add(self, group: list[ast.stmt]) -> None:
        node = group[0]
        if len(group) == 1 and isinstance(node, ast.Import | ast.ImportFrom):
            imports = [(alias, read_import(node, alias, self.package)) for alias in node.names]
            added = [
                TopStatement(self, node, frozenset([i.name]), [i], alias) for alias, i in imports
            ]
        else:
            added = [self._statement(one) for one in group]
            for statement in added:
                statement.neighbours = added
        self.statements += added
        for statement in added:
            for name in statement.binds:
                self.binders[name].append(statement)

    def _statement(self, node: ast.stmt) -> TopStatement:
        imports = [
            read_import(inner, alias, self.package)
            for inner in statements_in(ast.Module([_running(node)], []))
            if isinstance(inner, ast.Import | ast.ImportFrom)
            for alias in inner.names
        ]
        names = {name for name, _ in bindings([_running(node)])}
        if node is self.tree.body[0] and ast.get_docstring(self.tree) is not None:
            names.add("__doc__")
        return TopStatement(self, node, frozenset(names), imports)

    @cached_property
    def code(self) -> list[str]:
        """Its lines without comments and docstrings."""
        return without_prose(self.file.text)

    @cached_property
    def member_names(self) -> set[str]:
        return {name for one in self.statements for member in one.members for name in member.binds}

    @cached_property
    def public_names(self) -> frozenset[str] | None:
        """`__all__`, if it is a plain list that nothing changes."""
        nodes = [statement.node for statement in self.binders.get("__all__", ())]
        match nodes:
            case [ast.Assign(value=ast.List(elts=names) | ast.Tuple(elts=names))]:
                written = [str(one.value) for one in names if isinstance(one, ast.Constant)]
                if len(written) == len(names) and self.file.text.count("__all__") == 1:
                    return frozenset(written)
        return None


def read_module(file: SourceFile, is_script: bool = False) -> Module:
    versions = _versions(file.name, file.module, is_script)
    kept = list(versions)
    if known := next((module for module in kept if module.file == file), None):
        return known
    module = Module(file, is_script=is_script)
    module.earlier_usages = {key: one for old in kept for key, one in old.usages.copy().items()}
    versions.append(module)
    return module


@lru_cache(maxsize=MAX_MODULES)
def _versions(name: str, module: str, is_script: bool) -> deque[Module]:
    """The latest texts of one file. Keeping every one would grow with each edit."""
    return deque(maxlen=_KEPT_VERSIONS)


def _sharing_lines(body: list[ast.stmt]) -> list[list[ast.stmt]]:
    groups: list[list[ast.stmt]] = []
    for node in body:
        if groups and groups[-1][-1].end_lineno == node.lineno:
            groups[-1].append(node)
        else:
            groups.append([node])
    return groups


def _running(node: ast.stmt) -> ast.stmt:
    """A statement without the branch that only a type checker takes."""
    if isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING":
        node = copy(node)
        node.body = []
    return node


def _is_inert(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _is_skipped_on_import(node: ast.stmt) -> bool:
    """True for `if __name__ == "__main__":` and `if TYPE_CHECKING:`."""
    match node:
        case ast.If(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]), orelse=[]):
            sides = {getattr(side, "value", None) or last_name(side) for side in (left, right)}
            return sides == {"__name__", "__main__"}
        case ast.If(test=test, orelse=[]):
            return last_name(test) == "TYPE_CHECKING"
    return False
