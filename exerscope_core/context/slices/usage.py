"""What a top-level statement reads, calls and changes, by the names of its module."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from exerscope_core.context.slices.imports import Import, read_import
from exerscope_core.errors import InputError
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.effects import (
    CHANGING_ARGUMENTS,
    READING_METHODS,
    Variables,
    arguments_of,
    changed_objects,
)
from exerscope_core.syntax.functions import FunctionNode, last_name, statements_in
from exerscope_core.syntax.names import Chain, Comprehension, bindings, chain_of, parameters
from exerscope_core.syntax.newer.nodes import type_parameters

_ARGUMENT = ("<argument>",)
"""Stands for whatever a function was passed."""
IMPORTS_BY_NAME = "import()"
"""A mark: the code imports a module whose name it computes."""


class NamedCall(NamedTuple):
    name: str
    """The last word of what is called."""
    callees: set[Chain]
    receivers: set[Chain]
    """For a method: the objects that it is called on."""
    arguments: set[Chain]
    is_statement: bool
    """Its result is thrown away, so it is made for its effect."""


@dataclass
class Usage:
    reads: set[Chain] = field(default_factory=set)
    types: set[Chain] = field(default_factory=set)
    """Annotations and base classes, which are needed but not run."""
    imports: list[Import] = field(default_factory=list)
    writes: set[Chain] = field(default_factory=set)
    """The globals that are assigned, and the objects whose items or attributes are."""
    calls: list[NamedCall] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    """The attributes that it uses, and marks such as `yield` and `def name`."""

    @cached_property
    def changes_arguments(self) -> bool:
        return _ARGUMENT in self.writes or any(
            (_ARGUMENT in call.receivers and call.name not in READING_METHODS)
            or (_ARGUMENT in call.arguments and call.name in CHANGING_ARGUMENTS)
            for call in self.calls
        )


def usage_of(node: ast.AST, package: str, *, later: bool = False) -> Usage:
    """What a statement does on import, or `later`, when the functions that it defines run."""
    reader = _Reader(node, package, into_functions=False)
    reader.walk([(node, frozenset())])
    if later:
        functions, reader = reader.functions, _Reader(node, package, into_functions=True)
        reader.walk([part for function in functions for part in reader.body(*function)])
    return reader.usage()


_Locals = frozenset[str]
_Part = tuple[ast.AST, _Locals]


class _Reader:
    """Walks without recursion, since an expression may be nested a thousand deep."""

    def __init__(self, statement: ast.AST, package: str, *, into_functions: bool) -> None:
        self.functions: list[tuple[FunctionNode | ast.Lambda, _Locals]] = []
        self._statement = statement
        self._package = package
        self._into_functions = into_functions
        self._usage = Usage()
        self._nodes: list[ast.AST] = []
        self._free: set[str] = set()
        self._local_reads: set[Chain] = set()
        self._parameters: set[str] = set()
        self._lasting: set[str] = set()
        """The parameters whose objects may belong to the definition: `cls`, or a default."""

    def walk(self, pending: list[_Part]) -> None:
        while pending:
            node, local = pending.pop()
            self._nodes.append(node)
            if isinstance(node, FunctionNode | ast.Lambda | ast.ClassDef):
                pending += self._definition(node, local)
            else:
                pending += self._visit(node, local)

    def usage(self) -> Usage:
        usage, variables = self._usage, Variables(self._nodes)

        def origins(objects: Iterable[ast.expr]) -> set[Chain]:
            return {c for one in variables.origins(objects) for c in self._outside(one, variables)}

        usage.reads.update(found for one in self._local_reads for found in self._imported(one))
        usage.writes |= origins(changed_objects(self._nodes, lambda call: False))
        statements = {node.value for node in self._nodes if isinstance(node, ast.Expr)}
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            name = last_name(call.func)
            receivers = [call.func.value] if isinstance(call.func, ast.Attribute) else []
            found = origins([call.func]), origins(receivers), origins(arguments_of(call))
            usage.calls.append(NamedCall(name, *found, call in statements))
            self._note_lookups(call, name, is_now=call in statements or not self._into_functions)
        # An operation whose result is thrown away, such as `first >> second`, has an effect.
        for operation in (one for one in statements if isinstance(one, ast.BinOp)):
            usage.writes |= origins(n for n in ast.walk(operation) if isinstance(n, ast.Name))
        return usage

    def _imported(self, chain: Chain) -> list[Chain]:
        return [one.target + chain[1:] for one in self._usage.imports if one.name == chain[0]]

    def _outside(self, chain: Chain, variables: Variables) -> Iterator[Chain]:
        """What a chain may mean beyond the statement's functions."""
        root = chain[0]
        yield from [chain] if root in self._free else self._imported(chain)
        is_self = root == "self" and not isinstance(self._statement, FunctionNode)
        if root in self._parameters and not is_self:
            yield _ARGUMENT
        is_of_class = is_self and len(chain) > 1 and chain[:2] not in variables.values
        if is_of_class or (root in self._lasting and not is_self):
            yield from ((name, *chain[1:]) for name, _ in bindings([self._statement]))
        elif root == "type" and isinstance(self._statement, ast.ClassDef):
            yield (self._statement.name,)

    def _visit(self, node: ast.AST, local: _Locals) -> list[_Part]:
        match node:
            case ast.Name() | ast.Attribute() if chain := chain_of(node):
                is_stored = isinstance(node.ctx, ast.Store)
                if len(chain) > 1 or not is_stored:
                    self._read(chain, local)
                if len(chain) > 1 and is_stored and chain[0] != "self":
                    self._usage.words.add("setattr")
                    self._usage.writes.update([chain] if chain[0] not in local else [])
                return []
            case ast.Attribute():
                self._usage.words.add(node.attr)
            case ast.AnnAssign():
                self._type(node.annotation, local)
                return [(part, local) for part in (node.target, node.value) if part]
            case ast.AugAssign(target=ast.Name(id=name)):
                self._read((name,), local)
                self._usage.writes.update([(name,)] if name not in local else [])
            case ast.Import() | ast.ImportFrom():
                for imported in (read_import(node, one, self._package) for one in node.names):
                    self._usage.imports.append(imported)
                    if self._into_functions and imported.name not in local:
                        self._usage.reads.add(imported.target)
        is_lazy = isinstance(node, ast.GeneratorExp) and not self._into_functions
        if is_lazy or isinstance(node, ast.Yield | ast.YieldFrom):
            self._usage.words.add("yield")
        if isinstance(node, Comprehension):
            inner = local | {name for name, _ in bindings(g.target for g in node.generators)}
            children = ((child, inner) for child in ast.iter_child_nodes(node))
            return [(node.generators[0].iter, local), *children]
        return [(child, local) for child in ast.iter_child_nodes(node)]

    def _read(self, chain: Chain, local: _Locals) -> None:
        self._usage.words.update(chain[1:])
        if chain[0] in local:
            self._local_reads.add(chain)
        else:
            self._free.add(chain[0])
            self._usage.reads.add(chain)

    def _note_lookups(self, call: ast.Call, name: str, *, is_now: bool) -> None:
        """Notes a call that gets at names or modules which the text does not show."""
        match name, call.args:
            case "eval" | "exec", [_] if isinstance(call.func, ast.Name):
                self._usage.words.add(f"{name}()")
            case "globals" | "locals" | "vars", [] if name == "globals" or not self._into_functions:
                self._usage.words.add("globals()")
            case "import_module" | "__import__", [ast.Constant(value=str(module)), *_]:
                self._usage.imports.append(Import("", (f"{module}:",), module))
                self._usage.reads.add((f"{module}:",))
            case "import_module" | "__import__" | "exec_module", _ if is_now:
                self._usage.words.add(IMPORTS_BY_NAME)

    def _type(self, annotation: ast.AST | None, local: _Locals) -> None:
        pending: list[ast.AST] = [annotation] if annotation else []
        for node in pending:
            if chain := chain_of(node):
                (self._local_reads if chain[0] in local else self._usage.types).add(chain)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                with suppress(InputError):
                    pending.append(parse_call(node.value))
            else:
                pending += ast.iter_child_nodes(node)

    def _definition(
        self, node: FunctionNode | ast.Lambda | ast.ClassDef, local: _Locals
    ) -> list[_Part]:
        run: list[ast.AST] = [ast.Call(d, [], []) for d in getattr(node, "decorator_list", ())]
        for parameter in type_parameters(node):
            self._type(parameter, local)
        if isinstance(node, ast.ClassDef):
            for base in node.bases:
                self._type(base, local)
            if any(last_name(keyword.value) != "ABCMeta" for keyword in node.keywords):
                self._usage.words.add("metaclass=")
            run += [*node.keywords, *node.body, *(b for b in node.bases if isinstance(b, ast.Call))]
            return [(part, local) for part in run]
        if isinstance(node, FunctionNode):
            self._usage.words.add(f"def {node.name}")
            for annotation in [*(one.annotation for one in parameters(node.args)), node.returns]:
                self._type(annotation, local)
        self.functions.append((node, local))
        run += filter(None, [*node.args.defaults, *node.args.kw_defaults])
        is_entered = self._into_functions or isinstance(node, ast.Lambda)
        return [(part, local) for part in run] + (self.body(node, local) if is_entered else [])

    def body(self, node: FunctionNode | ast.Lambda, outer: _Locals) -> list[_Part]:
        code: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
        statements = [] if isinstance(node, ast.Lambda) else statements_in(node)
        declared = {n for one in statements if isinstance(one, ast.Global) for n in one.names}
        bound = {name for name, _ in bindings(code)}
        self._usage.writes.update((name,) for name in declared & bound)
        given = [one.arg for one in parameters(node.args)]
        self._parameters.update(given)
        if isinstance(self._statement, ast.ClassDef) and not outer:
            self._lasting.update(given[:1])
        positional = [*node.args.posonlyargs, *node.args.args]
        for parameter, default in [
            *zip(reversed(positional), reversed(node.args.defaults), strict=False),
            *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
        ]:
            if default and not isinstance(default, ast.Constant):
                self._lasting.add(parameter.arg)
        local = outer.union(given, bound) - declared
        return [(part, local) for part in code]
