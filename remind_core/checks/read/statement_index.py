"""The program as a trace sees it: which statement of which function a line stands for."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from exerscope_core.cfg import build_cfg
from exerscope_core.cfg.graph import ENTRY, EXIT, Cfg, Node
from exerscope_core.program import Program, SourceFile
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.effects import Effects
from exerscope_core.syntax.reachability import called_once, foreign_methods
from remind_core.checks.read.callees import Callees
from remind_core.checks.read.names import Names, names_in

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_SET_CLASSES = ("set", "frozenset")
_UNSTEADY_METHODS = ("__del__", "__eq__", "__hash__", "__lt__")
"""When and how often Python calls these differs between its versions."""


@dataclass(eq=False)
class Scope:
    """A function or a module."""

    code: "StatementIndex" = field(repr=False)
    file: SourceFile
    cfg: Cfg
    is_setup: bool
    """True of a module's top level that runs on import, before the call does."""
    statements: dict[int, "Statement"] = field(default_factory=dict)
    """By node id. Nodes that a trace may list or leave out at will, such as `try`, have none."""
    nodes_on_line: dict[int, tuple[int, ...]] = field(default_factory=dict)
    loop_lines: dict[int, range] = field(default_factory=dict)
    """By line: the lines of the innermost loop, from its header to the end of its body."""

    @property
    def syntax(self) -> ast.AST:
        return self.cfg.nodes[ENTRY].syntax

    @property
    def lines(self) -> range:
        return range(self.cfg.nodes[ENTRY].line, self.cfg.nodes[EXIT].line + 1)

    @property
    def is_module(self) -> bool:
        return isinstance(self.syntax, ast.Module)


@dataclass(eq=False)
class Statement:
    """One node of a graph, or several where statements share a line."""

    scope: Scope
    nodes: list[Node]
    enclosing: tuple[Node, ...]
    """The loops, `try` and `with` statements around it, the innermost last."""

    @cached_property
    def loop(self) -> "Statement | None":
        """The header of the innermost loop whose body holds it."""
        loops = (self.scope.statements[n.id] for n in self.enclosing if n.kind in ("for", "while"))
        return next((loop for loop in [*loops][::-1] if loop.holds(self)), None)

    @cached_property
    def context(self) -> "Statement | None":
        """The innermost `with` around it."""
        nodes = [node for node in self.enclosing if node.kind == "with"]
        return self.scope.statements[nodes[-1].id] if nodes else None

    @cached_property
    def is_guarded(self) -> bool:
        """Whether a `try` or a `with` around it may catch its exception."""
        return any(node.kind in ("try", "with") for node in (*self.enclosing, *self.nodes))

    @cached_property
    def head(self) -> Node:
        return next(node for node in self.nodes if not _is_declaration(node))

    @cached_property
    def line(self) -> int:
        return self.head.line

    @cached_property
    def names(self) -> Names:
        expressions = (part for node in self.nodes for part in node.expressions)
        return names_in(expressions, lambda call: self.scope.code.callees.of(call))

    @cached_property
    def is_loop(self) -> bool:
        """Whether it is the header of a loop whose body is on lines of its own."""
        return self.head.kind in ("for", "while") and len(self.nodes) == 1

    @cached_property
    def is_decision(self) -> bool:
        return self.is_loop or self.head.kind in ("if", "case", "assert")

    @cached_property
    def is_multiline(self) -> bool:
        return self.nodes[-1].span.end_line > self.line

    @cached_property
    def is_composite(self) -> bool:
        """Whether CPython may report it more than once each time that it runs."""
        return self.is_multiline or len(self.nodes) > 1 or self.names.has_frames

    @cached_property
    def suspends(self) -> bool:
        return any(node.suspends for node in self.nodes)

    @cached_property
    def may_wait(self) -> bool:
        """Whether other calls may run before it ends."""
        return self.suspends or self.names.has_calls

    @cached_property
    def is_optional(self) -> bool:
        """Whether a trace may leave it out, as it may a loop's header, `break` or `pass`."""
        return self.is_loop or all(
            node.kind in ("except", "case", "break", "continue")
            or isinstance(node.syntax, ast.Pass)
            for node in self.nodes
        )

    @cached_property
    def opens_scope(self) -> bool:
        return self is next(iter(self.scope.statements.values()))

    @cached_property
    def shares_def_line(self) -> bool:
        return not self.scope.is_module and self.line == self.scope.lines.start

    @cached_property
    def floats(self) -> bool:
        """Whether a true trace may list it when it does not start, as when its lambda runs."""
        match self.head.syntax:
            case ast.ExceptHandler() | ast.match_case() | ast.While(test=ast.Constant()):
                return True
        unsteady = self.scope.cfg.name in _UNSTEADY_METHODS
        return unsteady or self.shares_def_line or self.names.escapes

    def holds(self, other: "Statement") -> bool:
        """Whether `other` is in this statement's first block."""
        body = getattr(self.head.syntax, "body", None)
        return body is not None and self.line < other.line <= body[-1].end_lineno

    def encloses(self, other: "Statement") -> bool:
        """Whether `other` is in any of this statement's blocks."""
        return self.line < other.line <= _last_line(self.head)


class StatementIndex:
    """Finds statements by file and line. Raises `InputError` for a file that does not parse."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.scopes: list[Scope] = []
        self._statements: dict[tuple[str, int], Statement] = {}
        self._modules: list[ast.Module] = []
        self._top_levels: dict[str, Scope] = {}
        self._functions: dict[tuple[str, int], Scope] = {}
        self._line_counts: dict[str, int] = {}
        self._files: dict[str | None, SourceFile | None] = {None: program.entry}
        for file in program.files:
            self._add_file(file)

    def file(self, name: str | None) -> SourceFile | None:
        """The file that a step names, by its whole name or by an end of its path."""
        if name not in self._files:
            path = "/" + str(name).replace("\\", "/").removeprefix("./")
            files = self.program.files
            longer = [file for file in files if f"/{file.name}".endswith(path)]
            shorter = [file for file in files if path.endswith(f"/{file.name}")]
            matches = sorted(shorter, key=lambda file: len(file.name))[-1:] or longer
            self._files[name] = matches[0] if len(matches) == 1 else None
        return self._files[name]

    def statement(self, name: str | None, line: int | None) -> Statement | None:
        file = self.file(name)
        return self._statements.get((file.name, line or 0)) if file else None

    def is_setup(self, name: str | None, line: int | None) -> bool:
        """Whether a line outside every function runs before the call. It may be blanked out."""
        file = self.file(name)
        if file is None or (self.program.call is None and file is self.program.entry):
            return False
        return (file.name, line) not in self._functions

    def scope_at(self, name: str | None, line: int) -> Scope | None:
        """The innermost function that holds a line, or else its module."""
        file = self.file(name)
        return self._functions.get((file.name, line), self._top_levels[file.name]) if file else None

    def line_count(self, file: SourceFile) -> int:
        return self._line_counts[file.name]

    def makes_sets(self) -> bool:
        """Whether the code or the call writes a set, or names its class."""
        trees = [*self._modules, parse(f"({self.program.call or 0}\n)", "The call")]
        return any(
            isinstance(node, ast.Set | ast.SetComp) or getattr(node, "id", "") in _SET_CLASSES
            for tree in trees
            for node in ast.walk(tree)
        )

    def runs_once(self, scope: Scope) -> bool:
        """Whether the code proves that the scope is entered at most once."""
        return scope.syntax in self._called_once

    def is_unique(self, statement: Statement) -> bool:
        """Whether the code proves that the statement runs at most once."""
        repeats = statement.loop or statement.head.kind in ("for", "while")
        return not repeats and self.runs_once(statement.scope)

    @cached_property
    def effects(self) -> Effects:
        callees, foreign = self.callees, foreign_methods(self._modules)
        return Effects(self._modules, callees.may_change, callees.is_outside, foreign)

    @cached_property
    def callees(self) -> Callees:
        return Callees(self.program, self._modules)

    @cached_property
    def _called_once(self) -> set[ast.AST]:
        return called_once(self.program)

    def _add_file(self, file: SourceFile) -> None:
        lines = lines_of(file.text)
        every = lines if file.whole is None else lines_of(file.whole)
        self._line_counts[file.name] = len(every) - (len(every) > 1 and not every[-1])
        self._modules.append(parse(file.text, file.name))
        pending: list[ast.Module | _Definition] = [self._modules[-1]]
        while pending:
            syntax = pending.pop()
            cfg = build_cfg(syntax, lines)
            pending += [n.syntax for n in cfg.nodes[2:] if isinstance(n.syntax, _Definition)]
            if not isinstance(syntax, ast.ClassDef):
                is_script = self.program.call is None and file is self.program.entry
                is_setup = isinstance(syntax, ast.Module) and not is_script
                self._add_scope(Scope(self, file, cfg, is_setup))

    def _add_scope(self, scope: Scope) -> None:
        self.scopes.append(scope)
        if scope.is_module:
            self._top_levels[scope.file.name] = scope
        else:
            self._functions.update({(scope.file.name, line): scope for line in scope.lines})
        for node in scope.cfg.nodes[2:]:
            for line in range(node.line, max(node.line, node.span.end_line) + 1):
                scope.nodes_on_line[line] = (*scope.nodes_on_line.get(line, ()), node.id)
            if isinstance(node.syntax, ast.For | ast.AsyncFor | ast.While):
                loop = range(node.line, (node.syntax.body[-1].end_lineno or node.line) + 1)
                scope.loop_lines.update(dict.fromkeys(loop, loop))
        enclosing: list[Node] = []
        for nodes in _by_line(scope.cfg):
            while enclosing and _last_line(enclosing[-1]) < nodes[0].line:
                enclosing.pop()
            if not all(map(_is_declaration, nodes)):
                statement = Statement(scope, nodes, (*enclosing,))
                scope.statements.update((node.id, statement) for node in nodes)
                for line in range(nodes[0].line, nodes[-1].span.end_line + 1):
                    self._statements[scope.file.name, line] = statement
            enclosing += [node for node in nodes if node.kind in ("for", "while", "try", "with")]


def _by_line(cfg: Cfg) -> Iterator[list[Node]]:
    """The graph's nodes, grouped where they share a line."""
    group: list[Node] = []
    for node in cfg.nodes[2:]:
        if group and node.line > group[-1].span.end_line:
            yield group
            group = []
        group.append(node)
    if group:
        yield group


def _last_line(node: Node) -> int:
    return getattr(node.syntax, "end_lineno", node.span.end_line)


def _is_declaration(node: Node) -> bool:
    match node.syntax:
        case ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None):
            return True
        case ast.Expr(value=ast.Constant()):
            return True
    return node.kind in ("def", "class", "try")
