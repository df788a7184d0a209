"""Which of the program's code changes something beyond itself, if it runs unseen."""

import ast
from collections.abc import Iterable
from functools import cached_property

from exerscope_core.evaluation.guest.instrument.purity import CHANGING, Purity, changed_roots
from exerscope_core.functions import FunctionNode, decorator_names, last_name
from remind_core.checks.call_sites import foreign_methods

_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod", "property", "setter"})


class Effects:
    """Goes by names, and errs towards finding an effect."""

    def __init__(self, scopes: Iterable[ast.AST | None]) -> None:
        modules = [scope for scope in scopes if isinstance(scope, ast.Module)]
        self._harmless = Purity(modules)
        self._nodes = [node for module in modules for node in ast.walk(module)]
        self._foreign = set(foreign_methods(self._nodes))

    def of_expression(self, node: ast.expr) -> bool:
        binds = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))
        return binds or not self._harmless.expression(node)

    def of_function(self, function: ast.AST | None) -> bool:
        if not isinstance(function, FunctionNode):
            return True
        parts = [part for statement in function.body for part in ast.walk(statement)]
        if any(isinstance(part, ast.Global | ast.Nonlocal) for part in parts):
            return True
        changed = set(changed_roots(function))
        if function in self._foreign or function.name == "__init__":
            changed.discard("self")  # A new object, or one that is unknown as a whole.
        if changed and not self._harmless.function(function.name):
            return True
        called = {last_name(part.func) or "" for part in parts if isinstance(part, ast.Call)}
        return not all(map(self._harmless.function, called - CHANGING - {"__init__"}))

    @cached_property
    def may_be_called_back(self) -> bool:
        """Whether outside code may get hold of something with an effect, and run it."""
        called = {node.func for node in self._nodes if isinstance(node, ast.Call)}
        handed = [
            node
            for node in self._nodes
            if isinstance(node, ast.Name | ast.Attribute) and node not in called
        ]
        if any(isinstance(node, ast.Attribute) and node.attr in CHANGING for node in handed):
            return True
        names = {last_name(node) for node in handed if isinstance(node.ctx, ast.Load)}
        return any(
            self.of_function(node)
            for node in self._nodes
            if isinstance(node, FunctionNode)
            and (node.name in names or node in self._foreign or _is_run_by_others(node))
        )


def _is_run_by_others(function: FunctionNode) -> bool:
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    return is_generator or not _PLAIN_DECORATORS.issuperset(decorator_names(function))
