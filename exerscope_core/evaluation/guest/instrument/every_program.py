"""Changes that a program gets even if it never meets the outside world.

Each hook gives back what it is given, or a value that behaves the same. They let evaluation vary
the order of sets, see what conditions look at, and look at an exception before a handler does.
"""

import ast
from typing import Any

HOOKS = "__sandbox__"
VARYING_BUILTINS = ("set", "frozenset", "id", "hash")

_REPLACED = frozenset({*VARYING_BUILTINS, "sum", "chr"})
_MAY_VARY = {*VARYING_BUILTINS, "object", "open", "eval", "exec", "getattr", "globals", "vars"}
"""Through these built-ins, a program can reach what differs between two processes."""
_SET_OPERATORS = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.Sub)
_ANNOTATIONS = frozenset({"annotation", "returns"})
_MAY_GIVE_SETS = frozenset({"eval", "literal_eval", "loads"})
_CHOOSING = frozenset({"min", "max", "bool"})
_NARROWING = {
    **dict.fromkeys(("year", "month", "day", "hour", "minute", "days"), "passed"),
    **dict.fromkeys(("weekday", "isoweekday", "isocalendar", "strftime"), "passed"),
    **dict.fromkeys(("startswith", "endswith"), "compared"),
}
"""These reduce many values to a few, as a condition does, so their operands are watched too."""
_SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SIGNS |= {ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"}


def hook(name: str, at: ast.AST, *arguments: Any) -> ast.Call:
    """A call to a method of `Hooks`. An argument that is no node is a constant."""
    nodes = [
        a if isinstance(a, ast.AST) else ast.copy_location(ast.Constant(a), at) for a in arguments
    ]
    method = hook_member(name, at)
    # On one line, as the compiler puts a method's call on the line of its name.
    method.end_lineno, method.end_col_offset = method.lineno, method.col_offset
    return ast.copy_location(ast.Call(method, nodes, []), at)  # type: ignore[arg-type]


def hook_member(name: str, at: ast.AST) -> ast.expr:
    base = ast.copy_location(ast.Name(HOOKS, ast.Load()), at)
    return ast.copy_location(ast.Attribute(base, name, ast.Load()), at)


def hook_name(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=base), attr=name)) if base == HOOKS:
            return name
    return None


def uses_views(text: str) -> bool:
    """Whether `&`, `|`, `^` and `-` in a module may make sets out of a dictionary's views."""
    return ".keys()" in text or ".items()" in text


class Transformer(ast.NodeTransformer):
    """Leaves patterns and annotations alone: Python reads their syntax, not just their value."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern):
            return node
        kept = {name: vars(node).pop(name) for name in _ANNOTATIONS & vars(node).keys()}
        super().generic_visit(node)
        vars(node).update(kept)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node


class Rewriter(Transformer):
    def __init__(self, text: str, file: str | None, *, watches_operands: bool) -> None:
        self.may_vary = False
        """Whether the code, even if it imports nothing, could go differently in another process."""
        self._has_views = uses_views(text)
        self._file = file
        self._watches_operands = watches_operands

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.may_vary |= node.id in _MAY_VARY or "__" in node.id
        is_replaced = node.id in _REPLACED and type(node.ctx) is ast.Load
        return hook("builtin", node, node) if is_replaced else node

    def visit_Set(self, node: ast.expr) -> ast.AST:
        return self._watched(self.generic_visit(node))

    visit_SetComp = visit_Set

    def visit_Lambda(self, node: ast.Lambda | ast.ClassDef) -> ast.AST:
        self.may_vary = True  # The default `repr` of a function or an instance has its address.
        return self.generic_visit(node)

    visit_ClassDef = visit_Lambda

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Compare(
                ops=[ast.In() | ast.NotIn()],
                comparators=[ast.Call(args=[ast.Set() as members]) as call],
            ) if hook_name(call) == "watched":
                node.comparators = [members]
        is_identity = isinstance(node.ops[0], ast.Is | ast.IsNot)
        if is_identity and hook_name(node.comparators[0]) == "builtin":
            # Our `set` is not Python's, but it compares equal to it.
            node.ops[0] = ast.Eq() if isinstance(node.ops[0], ast.Is) else ast.NotEq()
        elif not is_identity:
            node.left = self._operand(node.left, "compared")
            node.comparators = [self._operand(side, "compared") for side in node.comparators]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if self._has_views and isinstance(node.op, _SET_OPERATORS):
            is_arithmetic = any(isinstance(side, ast.Constant) for side in (node.left, node.right))
            return node if is_arithmetic else self._watched(node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        self.generic_visit(node)
        is_run = name in ("eval", "exec") and isinstance(node.func, ast.Name)
        if is_run and node.args and not isinstance(node.args[0], ast.Starred):
            node.args[0] = hook("source", node.args[0], node.args[0])
        if name in _CHOOSING or (name == "get" and node.args):
            node.args[:2] = [self._operand(argument, "passed") for argument in node.args[:2]]
        return self._watched(node) if name in _MAY_GIVE_SETS else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if type(node.ctx) is ast.Load and not isinstance(node.slice, ast.Slice | ast.Tuple):
            node.slice = self._operand(node.slice, "passed")
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        self.may_vary |= "__" in node.attr
        if type(node.ctx) is ast.Load and (use := _NARROWING.get(node.attr)):
            node.value = self._operand(node.value, use)
        return node

    def visit_If(self, node: ast.If | ast.While | ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        node.test = self._tested(node.test)
        return node

    visit_While = visit_IfExp = visit_If

    def visit_Match(self, node: ast.Match) -> ast.AST:
        self.generic_visit(node)
        node.subject = self._operand(node.subject, "compared")
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = self._tested(node.test)
        tests = node.test.values if isinstance(node.test, ast.BoolOp) else [node.test]
        for test in tests:
            if isinstance(test, ast.Compare):
                test.left = hook("asserted", test.left, node.lineno, "", test.left)
                test.comparators = [
                    hook("asserted", side, node.lineno, _SIGNS[type(sign)], side)
                    for sign, side in zip(test.ops, test.comparators, strict=True)
                ]
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        caught = hook("caught", node, node.name is not None)
        node.body.insert(0, ast.copy_location(ast.Expr(caught), node))
        return node

    def _watched(self, node: ast.AST) -> ast.AST:
        self.may_vary = True
        return hook("watched", node, node)

    def _tested(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            node.values = [self._tested(part) for part in node.values]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._tested(node.operand)
        elif isinstance(node, ast.Call) and not hook_name(node):
            if getattr(node.func, "id", None) not in ("isinstance", "hasattr", "callable"):
                node.args = [self._operand(argument, "passed") for argument in node.args]
            if isinstance(node.func, ast.Attribute):
                node.func.value = self._operand(node.func.value, "passed")
        elif not isinstance(node, ast.Compare):
            return self._operand(node, "tested")
        return node

    def _operand(self, node: ast.expr, use: str) -> ast.expr:
        if not self._watches_operands or isinstance(node, ast.Constant | ast.Starred | ast.Set):
            return node
        return hook("operand", node, (self._file, node.lineno, use), node)
