"""What one statement contributes to its node: kind, place, text and expressions."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from exerscope_core.cfg.graph import Node, NodeKind
from exerscope_core.source import span_of
from exerscope_core.syntax.spans import Span

_TEXT_LIMIT = 120
_KINDS: dict[type[ast.AST], NodeKind] = {
    ast.FunctionDef: "def",
    ast.AsyncFunctionDef: "def",
    ast.ClassDef: "class",
    ast.If: "if",
    ast.While: "while",
    ast.For: "for",
    ast.AsyncFor: "for",
    ast.Try: "try",
    ast.TryStar: "try",
    ast.ExceptHandler: "except",
    ast.With: "with",
    ast.AsyncWith: "with",
    ast.Match: "match",
    ast.match_case: "case",
    ast.Assert: "assert",
    ast.Return: "return",
    ast.Raise: "raise",
    ast.Break: "break",
    ast.Continue: "continue",
}
_INERT = (ast.Pass, ast.Break, ast.Continue, ast.Global, ast.Nonlocal, ast.Try, ast.TryStar)


def make_node(number: int, syntax: ast.AST, lines: Sequence[str]) -> Node:
    kind = _KINDS.get(type(syntax), "statement")
    expressions = _expressions(syntax)
    span = _span(syntax, expressions, lines)
    text = _excerpt(span, lines)
    if kind == "case":
        text = f"case {text}"
    suspends = isinstance(syntax, ast.AsyncFor | ast.AsyncWith) or (
        _has_word(span, lines, "yield", "await")
        and any(isinstance(n, ast.Yield | ast.YieldFrom | ast.Await) for n in _walk(expressions))
    )
    line = getattr(syntax, "lineno", span.start_line)
    return Node(number, kind, line, span, text, syntax, expressions, suspends)


def may_raise(node: Node) -> bool:
    match node.syntax:
        case ast.Expr(value=ast.Constant()) | ast.Return(value=None | ast.Constant()):
            return False
        case ast.While(test=ast.Constant()) | ast.ExceptHandler(type=None):
            return False
    return not isinstance(node.syntax, _INERT)


def calls(node: Node, name: str, lines: Sequence[str]) -> bool:
    """Whether the node calls `name(...)`, `self.name(...)` or `cls.name(...)`."""
    if not _has_word(node.span, lines, name):
        return False
    for part in _walk(node.expressions):
        match part:
            case ast.Call(
                func=ast.Name(id=called) | ast.Attribute(ast.Name(id="self" | "cls"), called)
            ) if called == name:
                return True
    return False


def _expressions(syntax: ast.AST) -> tuple[ast.AST, ...]:
    match syntax:
        case ast.If() | ast.While():
            return (syntax.test,)
        case ast.For() | ast.AsyncFor():
            return (syntax.target, syntax.iter)
        case ast.With() | ast.AsyncWith():
            parts = (part for item in syntax.items for part in ast.iter_child_nodes(item))
            return tuple(parts)
        case ast.Match():
            return (syntax.subject,)
        case ast.match_case():
            return (syntax.pattern, syntax.guard) if syntax.guard else (syntax.pattern,)
        case ast.ExceptHandler():
            return (syntax.type,) if syntax.type else ()
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return (*syntax.decorator_list, syntax.args)
        case ast.ClassDef():
            return (*syntax.decorator_list, *syntax.bases, *syntax.keywords)
        case ast.Try() | ast.TryStar():
            return ()
    return (syntax,)


def _span(syntax: ast.AST, expressions: tuple[ast.AST, ...], lines: Sequence[str]) -> Span:
    if isinstance(syntax, ast.If | ast.While):
        return span_of(syntax.test, lines)
    start = span_of(expressions[0] if isinstance(syntax, ast.match_case) else syntax, lines)
    if isinstance(syntax, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        line = lines[start.start_line - 1]
        end = line.find(syntax.name, line.find(" ", start.start_column)) + len(syntax.name)
        return replace(start, end_line=start.start_line, end_column=max(end, start.start_column))
    if not expressions:
        keyword = "except" if isinstance(syntax, ast.ExceptHandler) else "try"
        end = start.start_column + len(keyword)
        return replace(start, end_line=start.start_line, end_column=end)
    if expressions[-1] is syntax:
        return start
    last = span_of(expressions[-1], lines)
    return Span(start.start_line, start.start_column, last.end_line, last.end_column)


def _excerpt(span: Span, lines: Sequence[str]) -> str:
    """The span's text on one line, cut at the limit."""
    parts = list(lines[span.start_line - 1 : span.end_line])
    parts[-1] = parts[-1][: span.end_column]
    parts[0] = parts[0][span.start_column :]
    text = " ".join(part.strip() for part in parts)
    return text if len(text) <= _TEXT_LIMIT else text[: _TEXT_LIMIT - 1] + "…"


def _has_word(span: Span, lines: Sequence[str], *words: str) -> bool:
    """A test on the text, which spares most statements a walk of their syntax."""
    return any(
        word in line for line in lines[span.start_line - 1 : span.end_line] for word in words
    )


def _walk(expressions: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for expression in expressions:
        yield from ast.walk(expression)
