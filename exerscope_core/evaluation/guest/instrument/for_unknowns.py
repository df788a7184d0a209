"""Changes for a program that meets the outside world, so that it can go on with unknown values.

Each hook that this puts in is explained in `Hooks`, `OutsideCalls` or `TraceClaims`.
"""

import ast
import re
from typing import Any, NamedTuple

from ....syntax.effects import Effects
from ..outside.import_failures import possible_changes
from ..unknowns.assume_keys import Keys
from .every_program import Transformer, hook, hook_member, hook_name

_READ_THEIR_FRAME = frozenset({"super", "locals", "vars", "globals", "dir", "eval", "exec"})
_TIED_TO_THEIR_FRAME = (ast.Yield, ast.YieldFrom, ast.Await, ast.NamedExpr)
_LAZY_COMPARISONS = {ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"}
_ATTEMPTED = (ast.Call, ast.BoolOp, ast.IfExp, ast.Compare, ast.BinOp, ast.UnaryOp, ast.Subscript)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)


class Site(NamedTuple):
    """The source text of one call in the program."""

    text: str
    callee: str
    name: str
    """The last part of `callee`."""
    arguments: tuple[str, ...]
    use: str
    """What becomes of its result: it is used as a `value`, `dropped` or `raised`."""


class UnknownsRewriter(Transformer):
    def __init__(
        self, text: str, sites: list[Site], keys: Keys, effects: Effects, *, follows: bool
    ) -> None:
        """`follows` says that there is a trace to take values from."""
        self.guarded_lines: set[int] = set()
        self.exception_names: set[str] = set()
        self._lines = [line.encode() for line in text.split("\n")]
        self._sites = sites
        self._keys = keys
        self._effects = effects
        self._follows = follows
        self._uses: dict[ast.AST, str] = {}
        self._may_attempt = follows
        self._has_text_annotations = False

    def rewrite(self, tree: ast.Module | ast.Expression, *, is_imported: bool) -> None:
        if isinstance(tree, ast.Expression):
            self._may_attempt = False
            self.generic_visit(tree)
            return
        self._has_text_annotations = any(map(_is_future, tree.body))
        tree.body = [self._contained(s) if is_imported else self.visit(s) for s in tree.body]

    def _source(self, node: Any) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        if not lines:
            return "..."
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return " ".join(line.decode(errors="replace").strip() for line in lines)

    def _contained(self, statement: ast.stmt) -> ast.stmt:
        """Wraps a top-level statement, so that an abort in it makes only its effects unknown."""
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if is_text or isinstance(statement, ast.Pass) or _is_future(statement, any_feature=True):
            return statement
        lost = hook("abandon", statement, *possible_changes(statement, self._effects))
        body = [self.visit(statement), _statement(hook("loaded", statement))]
        handler = ast.ExceptHandler(hook_member("Abort", statement), None, [_statement(lost)])
        ast.copy_location(handler, statement)
        return ast.copy_location(ast.Try(body, [handler], [], []), statement)

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.expr) or type(getattr(node, "ctx", ast.Load())) is not ast.Load:
            return super().visit(node)
        key = self._key(node)
        attempts = self._may_attempt and self._can_be_abandoned(node)
        self._may_attempt &= not attempts
        changed = super().visit(node)
        self._may_attempt |= attempts
        if attempts:
            nothing = ast.arguments([], [], None, [], [], None, [])
            later = ast.copy_location(ast.Lambda(nothing, changed), node)
            changed = hook("attempt", node, self._source(node), later)
        return hook("given", node, key, changed) if key else changed

    def _key(self, node: ast.expr) -> str | None:
        """The `--assume` key for this expression. Calls are matched later, with their arguments."""
        if not self._keys.values or hook_name(node) or isinstance(node, ast.Call | ast.Constant):
            return None
        is_field = hasattr(node, "format_spec")  # Of an f-string, or of a template string.
        if is_field or isinstance(node, ast.Starred | ast.Slice | ast.Tuple):
            return None
        if isinstance(node, ast.Name):
            return self._keys.find([node.id])
        # In brackets, `1 + now().hour` cannot pass for something that ends in `.hour`.
        is_whole = isinstance(node, ast.Attribute | ast.Subscript | ast.Await)
        return self._keys.find([self._source(node) if is_whole else f"({self._source(node)})"])

    def _can_be_abandoned(self, node: ast.expr) -> bool:
        if not isinstance(node, (*_ATTEMPTED, *_COMPREHENSIONS)) or hook_name(node) == "builtin":
            return False
        for part in ast.walk(node):
            if isinstance(part, _TIED_TO_THEIR_FRAME) or getattr(part, "is_async", False):
                return False
            if getattr(part, "id", None) in _READ_THEIR_FRAME:
                return False
        return not self._effects.of_expression(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if hook_name(node):
            node.args = [self.visit(argument) for argument in node.args]
            return node
        function = node.func.args[0] if hook_name(node.func) == "builtin" else node.func  # type: ignore[attr-defined]
        name = getattr(function, "id", None) or getattr(function, "attr", "")
        arguments = tuple(map(self._source, [*node.args, *(k.value for k in node.keywords)]))
        use = self._uses.get(node, "value")
        site = Site(self._source(node), self._source(function), name, arguments, use)
        self.generic_visit(node)
        if not (isinstance(function, ast.Name) and name in _READ_THEIR_FRAME):
            node.func = hook("callee", node, len(self._sites), node.func)
            self._sites.append(site)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        signs = [_LAZY_COMPARISONS.get(type(operator)) for operator in node.ops]
        if len(signs) == 1 and signs[0]:
            return hook("operate", node, signs[0], node.left, node.comparators[0])
        if any(signs):
            node.left = hook("known", node.left, node.left)
            node.comparators = [hook("known", side, side) for side in node.comparators]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        is_format = isinstance(node.op, ast.Mod) and not isinstance(node.right, ast.Constant)
        return hook("operate", node, "%", node.left, node.right) if is_format else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        parts: list[Any] = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                style = self.visit(part.format_spec) if part.format_spec else ""
                parts.append(hook("field", node, self.visit(part.value), part.conversion, style))
            else:
                parts.append(part)
        return hook("joined", node, self._source(node), *parts)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        value = node.value.value if isinstance(node.value, ast.Await) else node.value
        self._uses[value] = "dropped"
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if node.exc:
            self._uses[node.exc] = "raised"
            self.generic_visit(node)
            node.exc = hook("raisable", node.exc, node.exc)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if len(node.targets) == 1 and (shape := _shape(node.targets[0])):
            node.value = hook("unpackable", node.value, node.value, shape)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if not self._has_text_annotations:
            node.annotation = _Annotation().visit(node.annotation)
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        if node.value and self._follows:
            node.value = hook("returned", node.value, node.value)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        if self._follows:
            node.iter = hook("items", node.iter, node.iter, _shape(node.target))
        return node

    def visit_If(self, node: ast.If | ast.While | ast.Assert) -> ast.AST:
        test = self._condition(node.test, outcome=True)
        node.test = ast.Constant(True)
        self.generic_visit(node)
        node.test = test
        return node

    visit_While = visit_Assert = visit_If

    def _condition(self, node: ast.expr, *, outcome: bool) -> ast.expr:
        """`outcome` is what this part has to be for the whole condition to be true."""
        if not self._follows or isinstance(node, ast.Constant) or self._key(node):
            return self.visit(node)  # type: ignore[no-any-return]
        if isinstance(node, ast.BoolOp):
            node.values = [self._condition(part, outcome=outcome) for part in node.values]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._condition(node.operand, outcome=not outcome)
        else:
            return hook("truth", node, self.visit(node), outcome)
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        self.generic_visit(node)
        node.subject = hook("known", node.subject, node.subject)
        return node

    def visit_Try(self, node: Any) -> Any:
        if node.handlers:
            self.guarded_lines.update(range(node.lineno, node.handlers[0].lineno))
        for kinds in filter(None, (handler.type for handler in node.handlers)):
            self.exception_names.update(re.findall(r"\w+", self._source(kinds)))
        self.generic_visit(node)
        for handler in node.handlers:
            everything = ast.copy_location(ast.Name("BaseException", ast.Load()), handler)
            handler.type = hook("catches", handler, handler.type or everything)
        return node

    visit_TryStar = visit_Try

    def visit_With(self, node: ast.With) -> ast.AST:
        self.generic_visit(node)
        for item in node.items:
            at = item.context_expr
            item.context_expr = hook("managed", at, at, node.lineno + 1, node.end_lineno)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._scope(node, may_attempt=False)  # A lambda does not see a class's names.
        if node.bases and not any(isinstance(base, ast.Starred) for base in node.bases):
            node.bases = [hook("base", base, base) for base in node.bases]
            node.decorator_list.append(hook_member("built", node))
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        return self._scope(node, may_attempt=self._follows)

    visit_AsyncFunctionDef = visit_FunctionDef

    def _scope(self, node: Any, *, may_attempt: bool) -> ast.AST:
        texts = [self._source(decorator) for decorator in node.decorator_list]
        before, body = self._may_attempt, node.body
        node.body, self._may_attempt = [], False
        self.generic_visit(node)
        self._may_attempt = may_attempt
        node.body = [self.visit(statement) for statement in body]
        self._may_attempt = before
        pairs = zip(texts, node.decorator_list, strict=True)
        node.decorator_list = [hook("decorator", d, text, d) for text, d in pairs]
        return node  # type: ignore[no-any-return]


class _Annotation(ast.NodeTransformer):
    """A class reads its annotations, so an unknown type in one has to pass for a type."""

    def visit_Name(self, node: ast.expr) -> ast.AST:
        return hook("annotation", node, node)

    visit_Attribute = visit_Name


def _statement(call: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Expr(call), call)


def _is_future(node: ast.stmt, *, any_feature: bool = False) -> bool:
    if not (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
        return False
    return any_feature or any(alias.name == "annotations" for alias in node.names)


def _shape(target: ast.expr) -> tuple[Any, ...]:
    """`((), ((), ()))` for `a, (b, c)`. Empty for one name, and where a star takes the rest."""
    if not isinstance(target, ast.Tuple | ast.List):
        return ()
    has_star = any(isinstance(part, ast.Starred) for part in target.elts)
    return () if has_star else tuple(map(_shape, target.elts))
