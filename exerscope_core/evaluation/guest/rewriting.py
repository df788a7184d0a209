"""Changes that every program gets, so that it meets the sandbox's sets and varying built-ins."""

import ast
from typing import Any

HOOKS = "__sandbox__"
REPLACED = frozenset({"set", "frozenset", "sum", "id", "hash"})

_SET_OPERATORS = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.Sub)
_ANNOTATIONS = frozenset({"annotation", "returns"})
_MAY_GIVE_SETS = frozenset({"eval", "literal_eval", "loads"})


def hook(name: str, at: ast.AST, *arguments: Any) -> ast.Call:
    """A call to a method of the world's hooks. An argument that is no node is a constant."""
    base = ast.copy_location(ast.Name(HOOKS, ast.Load()), at)
    nodes = [a if isinstance(a, ast.AST) else _constant(a, at) for a in arguments]
    # On one line, as the compiler puts a method's call on the line of its name.
    method = ast.copy_location(ast.Attribute(base, name, ast.Load()), at)
    method.end_lineno, method.end_col_offset = method.lineno, method.col_offset
    return ast.copy_location(ast.Call(method, nodes, []), at)  # type: ignore[arg-type]


def _constant(value: Any, at: ast.AST) -> ast.expr:
    return ast.copy_location(ast.Constant(value), at)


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
    def __init__(self, text: str) -> None:
        self._has_views = ".keys()" in text or ".items()" in text
        self._reads_exceptions = "exc_info" in text or ".exception()" in text
        self._functions = 0
        self._has_lazy_annotations = "from __future__ import annotations" not in text

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_replaced = node.id in REPLACED and type(node.ctx) is ast.Load
        return hook("builtin", node, node) if is_replaced else node

    def visit_Set(self, node: ast.expr) -> ast.AST:
        return hook("watched", node, self.generic_visit(node))

    visit_SetComp = visit_Set

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ops[0], ast.In | ast.NotIn):
            node.left = self._key(node.left)
        match node:
            case ast.Compare(
                ops=[ast.In() | ast.NotIn()],
                comparators=[ast.Call(args=[ast.Set() as members]) as call],
            ) if hook_name(call) == "watched":
                node.comparators = [members]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if self._has_views and isinstance(node.op, _SET_OPERATORS):
            is_arithmetic = any(isinstance(side, ast.Constant) for side in (node.left, node.right))
            return node if is_arithmetic else hook("watched", node, node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        self.generic_visit(node)
        if name in ("dir", "vars") and isinstance(node.func, ast.Name) and _has_one(node):
            node.args[0] = hook("listed", node, node.args[0], name == "dir")
        if name in ("eval", "exec") and isinstance(node.func, ast.Name) and node.args:
            node.args[0] = _through("source", node.args[0])
        if name in ("OSError", "IOError") and len(node.args) > 1:
            node.args[0] = _through("error_number", node.args[0])
        if name in ("get", "pop", "setdefault") and node.args:
            node.args[0] = self._key(node.args[0])
        if name in ("getattr", "hasattr") and node.args[1:] and self._is_key(node.args[1]):
            node.args[0] = _through("attribute_owner", node.args[0])
        if name == "exec" and self._functions and len(node.args) == 1:
            node.args[0] = _through("local_exec", node.args[0])
        return hook("watched", node, node) if name in _MAY_GIVE_SETS else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if type(node.ctx) is not ast.Load:
            return node
        if node.attr == "__dict__":
            node.value = hook("listed", node.value, node.value, False)
        return hook("docstring", node, node) if node.attr == "__doc__" else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if type(node.ctx) is ast.Load:
            node.slice = self._key(node.slice)
        return node

    def _is_key(self, node: ast.expr) -> bool:
        """Since Python 3.14, a class's namespace does not hold its annotations."""
        is_key = isinstance(node, ast.Constant) and node.value == "__annotations__"
        return is_key and self._has_lazy_annotations

    def _key(self, node: ast.expr) -> ast.expr:
        return hook("annotations_key", node, node) if self._is_key(node) else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self._functions += 1
        self.generic_visit(node)
        self._functions -= 1
        match node.decorator_list:
            case [ast.Name(id="classmethod") as first, ast.Name(id="property"), *_]:
                node.decorator_list.insert(0, hook("class_property", first).func)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        if node.name or self._reads_exceptions:
            node.body.insert(0, ast.copy_location(ast.Expr(hook("caught", node)), node))
        return node


def _has_one(call: ast.Call) -> bool:
    return len(call.args) == 1 and not isinstance(call.args[0], ast.Starred)


def _through(name: str, argument: ast.expr) -> ast.expr:
    return argument if isinstance(argument, ast.Starred) else hook(name, argument, argument)


def hook_name(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=base), attr=name)) if base == HOOKS:
            return name
    return None
