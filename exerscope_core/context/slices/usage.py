"""What a top-level statement reads, calls and changes, by the names of its module."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from exerscope_core.context.slices.imports import Chain, Import, chain_of, read_import
from exerscope_core.context.slices.scopes import ARGUMENT, Origin, Origins, Scope, Value
from exerscope_core.errors import InputError
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.functions import FunctionNode, decorator_names, last_name, statements_in
from exerscope_core.syntax.names import Comprehension, bindings, parameters

IMPORTS_BY_NAME = "import()"
"""A mark: a module whose name the text does not show is imported for what it does on import."""

_IMPORTERS = ("import_module", "__import__", "exec_module")


@dataclass
class NamedCall:
    name: str
    """The last word of what is called."""
    is_method: bool
    callees: set[Origin]
    receivers: set[Origin]
    """For a method: the objects that it is called on."""
    arguments: set[Origin]


@dataclass
class Usage:
    reads: set[Chain] = field(default_factory=set)
    types: set[Chain] = field(default_factory=set)
    """Annotations and base classes, which are needed but not run."""
    imports: list[Import] = field(default_factory=list)
    rebinds: set[Chain] = field(default_factory=set)
    """The globals and attributes that are assigned."""
    writes: set[Origin] = field(default_factory=set)
    """The objects that get an item or an attribute, or lose one."""
    calls: list[NamedCall] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    """The attributes that it uses, and marks such as `yield` and `def name`."""


def usage_now(node: ast.AST, package: str) -> Usage:
    """What a statement does when its module is imported."""
    return _Reader(package, into_functions=False).read([(node, Scope())])


def usage_later(node: ast.AST, package: str) -> Usage:
    """What the functions that a statement defines do when they are called."""
    definitions = _Reader(package, into_functions=False)
    definitions.read([(node, Scope())])
    reader = _Reader(package, into_functions=True)
    return reader.read([part for one in definitions.functions for part in reader.body(*one)])


_Part = tuple[ast.AST, Scope]


class _Reader:
    """Walks without recursion, since an expression may be nested a thousand deep."""

    def __init__(self, package: str, *, into_functions: bool) -> None:
        self.functions: list[tuple[FunctionNode | ast.Lambda, Scope]] = []
        self._package = package
        self._into_functions = into_functions
        self._usage = Usage()
        # Followed at the end, when all that each variable may hold is known.
        self._reads: list[tuple[Chain, Scope]] = []
        self._writes: list[Value] = []
        self._calls: list[tuple[ast.expr, list[ast.expr], Scope]] = []

    def read(self, pending: list[_Part]) -> Usage:
        while pending:
            pending += self._visit(*pending.pop())
        usage = self._usage
        for chain, scope in self._reads:
            usage.reads.update(scope.outside(chain))
        origins = Origins()
        usage.writes = {origin for value in self._writes for origin in origins.of(value)}
        usage.calls = [_followed(*call, origins) for call in self._calls]
        return usage

    def _visit(self, node: ast.AST, scope: Scope) -> Iterable[_Part]:
        if isinstance(node, FunctionNode | ast.Lambda):
            return self._function(node, scope)
        if isinstance(node, ast.ClassDef):
            return self._class(node, scope)
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            return self._place(node, scope)
        if isinstance(node, ast.AnnAssign):
            self._type(node.annotation, scope)
            if node.value:
                self._assign(node.target, Value(node.value, scope))
            return [(part, scope) for part in (node.target, node.value) if part]
        if isinstance(node, Comprehension):
            return self._comprehension(node, scope)
        self._note(node, scope)
        return [(child, scope) for child in ast.iter_child_nodes(node)]

    def _note(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Call():
                self._call(node, scope)
            case ast.Expr(value=ast.Call() as call) if _imports_by_name(call):
                self._usage.words.add(IMPORTS_BY_NAME)
            case ast.Expr(value=ast.BinOp(op=ast.LShift() | ast.RShift()) as linking):
                operands = (one for one in ast.walk(linking) if isinstance(one, ast.Name))
                self._writes += [Value(one, scope) for one in operands]  # `first >> second`
            case ast.Assign():
                for target in node.targets:
                    self._assign(target, Value(node.value, scope))
            case ast.AugAssign(target=ast.Name() as target):
                self._reads.append(((target.id,), scope))
                is_display = isinstance(node.value, ast.List | ast.Set | ast.Dict | Comprehension)
                if is_display or scope.holder(target.id) is None:
                    self._writes.append(Value(target, scope))
            case ast.NamedExpr():
                self._assign(node.target, Value(node.value, scope))
            case ast.For() | ast.AsyncFor():
                self._assign(node.target, Value(node.iter, scope, 1))
            case ast.withitem(optional_vars=ast.expr() as target):
                self._assign(target, Value(node.context_expr, scope))
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self._import(read_import(node, alias, self._package), scope)
            case ast.Yield() | ast.YieldFrom():
                self._usage.words.add("yield")

    def _import(self, imported: Import, scope: Scope) -> None:
        self._usage.imports.append(imported)
        if holder := scope.holder(imported.name):
            holder.imports[imported.name].append(imported)
        elif scope.parent:
            self._usage.reads.add(imported.target)

    def _place(self, node: ast.Name | ast.Attribute | ast.Subscript, scope: Scope) -> list[_Part]:
        chain = chain_of(node)
        changed = not isinstance(node.ctx, ast.Load)
        if changed and (len(chain) > 1 or (chain and chain[0] in scope.declared_global)):
            self._usage.rebinds.update(scope.outside(chain))
        if changed and not isinstance(node, ast.Name):
            if chain and not scope.is_receiver(chain[0]):
                self._usage.words.add("setattr")
            if len(chain) != 2 or scope.holder(chain[0]):
                self._writes.append(Value(node.value, scope))
        if not chain:
            self._usage.words.add(last_name(node))
            return [(child, scope) for child in ast.iter_child_nodes(node)]
        self._usage.words.update(chain[1:])
        if len(chain) > 1 or not isinstance(node.ctx, ast.Store):
            self._reads.append((chain, scope))
        return []

    def _assign(self, target: ast.expr, value: Value) -> None:
        scope = value.scope
        match target:
            case ast.Name(id=name) if holder := scope.holder(name):
                holder.values[name].append(value)
            case ast.Attribute(value=ast.Name(id=name)) if scope.is_receiver(name):
                scope.outermost().values[f".{target.attr}"].append(value)
            case ast.Subscript(value=whole) | ast.Attribute(value=whole):
                self._assign(whole, Value(value.node, scope, -1))
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                for part in parts:
                    self._assign(part, value.part(value.node, 1))

    def _call(self, node: ast.Call, scope: Scope) -> None:
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        self._calls.append((node.func, arguments, scope))
        name = last_name(node.func)
        if isinstance(node.func, ast.Attribute) and name in ("append", "add", "setdefault"):
            for argument in arguments:
                self._assign(node.func.value, Value(argument, scope, -1))
        uses_globals = {"globals": 0, "eval": 1, "exec": 1}.get(name) == len(arguments)
        at_the_top = name in ("locals", "vars") and not arguments and not scope.parent
        if isinstance(node.func, ast.Name) and (uses_globals or at_the_top):
            self._usage.words.add(f"{name}()" if name in ("eval", "exec") else "globals()")
        if _imports_by_name(node) and not self._into_functions:
            self._usage.words.add(IMPORTS_BY_NAME)
        match node.args:
            case [ast.Constant(value=str(module))] if name in ("import_module", "__import__"):
                self._usage.imports.append(Import("", (f"{module}:",), module))
                self._usage.reads.add((f"{module}:",))

    def _type(self, annotation: ast.expr | None, scope: Scope) -> None:
        pending: list[ast.AST] = [annotation] if annotation else []
        while pending:
            node = pending.pop()
            if chain := chain_of(node):
                self._usage.types.update(scope.outside(chain))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                pending += _quoted_type(node.value)
            else:
                pending += ast.iter_child_nodes(node)

    def _decorators(self, node: FunctionNode | ast.ClassDef, scope: Scope) -> list[_Part]:
        self._calls += [(decorator, [], scope) for decorator in node.decorator_list]
        return [(decorator, scope) for decorator in node.decorator_list]

    def _function(self, node: FunctionNode | ast.Lambda, scope: Scope) -> list[_Part]:
        defaults = [*node.args.defaults, *node.args.kw_defaults]
        parts: list[_Part] = [(default, scope) for default in defaults if default]
        if isinstance(node, FunctionNode):
            self._usage.words.add(f"def {node.name}")
            for annotation in [*(one.annotation for one in parameters(node.args)), node.returns]:
                self._type(annotation, scope)
            parts += self._decorators(node, scope)
        self.functions.append((node, scope))
        if self._into_functions or isinstance(node, ast.Lambda):
            parts += self.body(node, scope)
        return parts

    def body(self, node: FunctionNode | ast.Lambda, outer: Scope) -> list[_Part]:
        code: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
        statements = [] if isinstance(node, ast.Lambda) else list(statements_in(node))
        declared = {n for one in statements if isinstance(one, ast.Global) for n in one.names}
        shared = {n for one in statements if isinstance(one, ast.Nonlocal) for n in one.names}
        given = {one.arg: (ARGUMENT,) for one in parameters(node.args)}
        names = {*given, *(name for name, _ in bindings(code))} - declared - shared
        scope = Scope(outer, frozenset(names), frozenset(declared), outer.owner, given=dict(given))
        if isinstance(node, FunctionNode):
            self._parameters(node, scope, is_method=bool(outer.owner) and not outer.names)
        return [(part, scope) for part in code]

    def _parameters(self, node: FunctionNode, scope: Scope, *, is_method: bool) -> None:
        positional = [one.arg for one in (*node.args.posonlyargs, *node.args.args)]
        defaults = [
            *zip(reversed(positional), reversed(node.args.defaults), strict=False),
            *zip((one.arg for one in node.args.kwonlyargs), node.args.kw_defaults, strict=True),
        ]
        outer = scope.parent or scope
        for name, default in defaults:
            if default and not isinstance(default, ast.Constant):
                # A default is made once, so a change to it is a change to the function.
                function = ast.Name(scope.owner or node.name, ast.Load())
                scope.values[name] += [Value(default, outer), Value(function, outer)]
        kinds = decorator_names(node)
        if is_method and positional and "staticmethod" not in kinds:
            del scope.given[positional[0]]
            if "classmethod" in kinds or node.name in ("__new__", "__init_subclass__"):
                scope.given[positional[0]] = (scope.owner,)
            else:
                scope.receiver = positional[0]

    def _class(self, node: ast.ClassDef, scope: Scope) -> list[_Part]:
        parts = self._decorators(node, scope)
        for base in node.bases:
            if isinstance(base, ast.Call):
                parts.append((base, scope))
            self._type(base, scope)
        parts += [(keyword.value, scope) for keyword in node.keywords]
        if node.keywords:
            self._usage.words.add("metaclass=")
        inside = Scope(scope, owner=scope.owner or node.name)
        return parts + [(statement, inside) for statement in node.body]

    def _comprehension(self, node: Comprehension, outer: Scope) -> list[_Part]:
        names = frozenset(name for name, _ in bindings(one.target for one in node.generators))
        scope = Scope(outer, names, owner=outer.owner)
        for generator in node.generators:
            self._assign(generator.target, Value(generator.iter, scope, 1))
        if isinstance(node, ast.GeneratorExp) and not outer.parent:
            self._usage.words.add("yield")
        return [(node.generators[0].iter, outer), *((c, scope) for c in ast.iter_child_nodes(node))]


def _imports_by_name(call: ast.Call) -> bool:
    is_written_out = bool(call.args) and isinstance(call.args[0], ast.Constant)
    return last_name(call.func) in _IMPORTERS and not is_written_out


def _followed(
    callee: ast.expr, arguments: list[ast.expr], scope: Scope, origins: Origins
) -> NamedCall:
    def origins_of(nodes: list[ast.expr]) -> set[Origin]:
        return {origin for node in nodes for origin in origins.of(Value(node, scope))}

    receivers = [callee.value] if isinstance(callee, ast.Attribute) else []
    found = map(origins_of, ([callee], receivers, arguments))
    return NamedCall(last_name(callee), bool(receivers), *found)


def _quoted_type(text: str) -> list[ast.AST]:
    try:
        return [parse_call(text)]
    except InputError:
        return []
