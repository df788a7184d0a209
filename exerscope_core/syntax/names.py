"""Which names a piece of code binds, and which it takes from outside."""

import ast
import builtins
from collections.abc import Iterable, Iterator

from exerscope_core.syntax.functions import FunctionNode

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

PREDEFINED = frozenset(dir(builtins)) | {"__file__", "exit", "quit"}
"""Names that every module can use."""


def name_set(text: str) -> frozenset[str]:
    """Names written with spaces between them."""
    return frozenset(text.split())


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = [one for one in (arguments.vararg, arguments.kwarg) if one]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def header_of(node: FunctionNode | ast.Lambda | ast.ClassDef) -> list[ast.expr]:
    """The expressions of a definition that are evaluated in the scope around it."""
    if isinstance(node, ast.ClassDef):
        return [*node.decorator_list, *node.bases, *(keyword.value for keyword in node.keywords)]
    parts = [*node.args.defaults, *node.args.kw_defaults]
    if not isinstance(node, ast.Lambda):
        annotations = [parameter.annotation for parameter in parameters(node.args)]
        parts += [*node.decorator_list, *annotations, node.returns]
    return [part for part in parts if part]


def nodes_in_scope(code: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All nodes of this code, but not those in the bodies of its functions and classes."""
    pending = list(code)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, FunctionNode | ast.Lambda | ast.ClassDef):
            pending += header_of(node)
        elif isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        else:
            pending += ast.iter_child_nodes(node)


def bindings(code: Iterable[ast.AST]) -> Iterator[tuple[str, ast.AST]]:
    """Each name that this code binds or deletes in its own scope, with the node that does it."""
    for node in nodes_in_scope(code):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.MatchMapping(rest=str(name)):
                yield name, node
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name, node
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
                yield node.name, node
            case ast.alias():
                yield node.asname or node.name.partition(".")[0], node


def free_names(expression: ast.AST) -> list[str]:
    """The names that an expression takes from its module, in order."""
    nodes = list(ast.walk(expression))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    names.sort(key=lambda node: (node.lineno, node.col_offset))
    return list(dict.fromkeys(node.id for node in names if node.id not in own))
