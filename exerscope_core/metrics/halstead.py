"""Halstead's measures, as radon computes them."""

import ast
from dataclasses import dataclass

from radon.metrics import halstead_visitor_report
from radon.visitors import CodeVisitor, HalsteadVisitor

_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.AugAssign, ast.Compare)
_LEAVES = (ast.Name, ast.Constant)


@dataclass(frozen=True)
class Halstead:
    volume: float
    difficulty: float


class _NoDescent(CodeVisitor):  # type: ignore[misc]
    def generic_visit(self, node: ast.AST) -> None:
        """Leaves a node's children to the caller."""


class _OneNodeAtATime(HalsteadVisitor, _NoDescent):  # type: ignore[misc]
    """radon's visitor without its recursion, which overflows on a sum of a few hundred terms."""


def halstead(root: ast.AST) -> Halstead:
    """Measures a function, a whole class or a module."""
    visitor = _OneNodeAtATime()
    pending: list[tuple[ast.AST, str | None]] = [(root, None)]
    while pending:
        node, function = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            pending += [(statement, node.name) for statement in node.body]
            continue
        if isinstance(node, _OPERATIONS):
            visitor.context = function
            visitor.visit(node)
        children = ast.iter_child_nodes(node)
        pending += [(child, function) for child in children if not isinstance(child, _LEAVES)]
    report = halstead_visitor_report(visitor)
    return Halstead(round(report.volume, 2), round(report.difficulty, 2))
