"""Which of the program's code changes something beyond itself, if it runs unseen."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from exerscope_core.evaluation.guest.instrument.purity import CHANGING
from exerscope_core.syntax.functions import FunctionNode, decorator_names, last_name
from remind_core.checks.call_sites import foreign_methods
from remind_core.checks.callees import METHOD, OUTSIDE, OWN, Callees
from remind_core.checks.names import root_of

_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod", "property", "setter"})
_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")
_FRESH = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Constant)


class Effects:
    """Finds the program's own functions by their names, and errs towards finding an effect."""

    def __init__(self, modules: Iterable[ast.Module], callees: Callees) -> None:
        self._callees = callees
        self._nodes = [node for module in modules for node in ast.walk(module)]
        self._foreign = set(foreign_methods(self._nodes))
        self._definitions: dict[str, list[FunctionNode]] = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, FunctionNode):
                self._definitions[node.name].append(node)
            elif isinstance(node, ast.ClassDef):
                members = (member for member in node.body if isinstance(member, FunctionNode))
                self._definitions[node.name] += [m for m in members if m.name in _CONSTRUCTORS]

    def of_expression(self, node: ast.expr) -> bool:
        binds = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))
        return binds or any(self._changed_roots([node])) or self._of_callees(node)

    def of_function(self, function: ast.AST | None) -> bool:
        if not isinstance(function, FunctionNode):
            return True
        return self._changes_others(function) or any(map(self._of_callees, function.body))

    @cached_property
    def may_be_called_back(self) -> bool:
        """Whether outside code may get hold of something with an effect, and run it."""
        called = {node.func for node in self._nodes if isinstance(node, ast.Call)}
        handed = [
            node
            for node in self._nodes
            if isinstance(node, ast.Name | ast.Attribute)
            and isinstance(node.ctx, ast.Load)
            and node not in called
            and not self._callees.is_outside(node)
        ]
        if any(isinstance(node, ast.Attribute) and node.attr in CHANGING for node in handed):
            return True
        names = {last_name(node) for node in handed}
        return any(
            self.of_function(node)
            for node in self._nodes
            if isinstance(node, FunctionNode)
            and (node.name in names or node in self._foreign or _is_run_by_others(node))
        )

    def _of_callees(self, code: ast.AST) -> bool:
        reached, seen = [code], set[ast.AST]()
        for caller in reached:
            for call in ast.walk(caller):
                if isinstance(call, ast.Call) and self._callees.of(call) != OUTSIDE:
                    new = [
                        f for f in self._definitions.get(last_name(call.func), ()) if f not in seen
                    ]
                    if any(self._changes_others(f) or _is_generator(f) for f in new):
                        return True
                    seen.update(new)
                    reached += new
        return False

    def _changes_others(self, function: FunctionNode) -> bool:
        if any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(function)):
            return True
        own = _fresh_names(function)
        if function in self._foreign or function.name == "__init__":
            own.add("self")  # A new object, or one that is unknown as a whole.
        return not own.issuperset(self._changed_roots(function.body))

    def _changed_roots(self, code: Iterable[ast.AST]) -> Iterator[str]:
        """The variables through which the code changes an object. `?` stands for any other way."""
        for node in (part for one in code for part in ast.walk(one)):
            if isinstance(node, ast.Attribute | ast.Subscript):
                if not isinstance(node.ctx, ast.Load):
                    yield root_of(node) or "?"
            elif isinstance(node, ast.Call) and self.may_change(node):
                yield root_of(node.func) or "?" if isinstance(node.func, ast.Attribute) else "?"

    def may_change(self, call: ast.Call) -> bool:
        """Whether it may change what it is given, other than through the program's own code."""
        callee = self._callees.of(call)
        if callee == METHOD:
            is_own = last_name(call.func) in self._definitions
            return not (is_own and ast.unparse(call.func).startswith(("self.", "super().")))
        return callee not in (OUTSIDE, OWN) and callee.rpartition(".")[2] in CHANGING


def _fresh_names(function: FunctionNode) -> set[str]:
    """The variables that only ever hold what the function itself made."""
    fresh: set[str] = set()
    shared = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = {target.id for target in targets if isinstance(target, ast.Name)}
            (fresh if isinstance(node.value, _FRESH) else shared).update(names)
    return fresh - shared


def _is_generator(function: FunctionNode) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))


def _is_run_by_others(function: FunctionNode) -> bool:
    return _is_generator(function) or not _PLAIN_DECORATORS.issuperset(decorator_names(function))
