"""Which names a piece of code binds, and which it takes from outside.

The guest loads this file too, so it needs only Python 3.10 and the standard library.
"""

import ast
import builtins
from collections.abc import Iterable, Iterator

Chain = tuple[str, ...]
"""A name and the attributes taken from it. A first part such as `a.b:` is that module itself."""
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef

PREDEFINED = frozenset(dir(builtins)) | {"__file__", "exit", "quit"}
"""Names that every module can use."""
PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod", "property"})
"""These hand a function to no other code, so it runs only where it is named."""


def name_set(text: str) -> frozenset[str]:
    """Names written with spaces between them."""
    return frozenset(text.split())


def chain_of(node: ast.AST) -> Chain:
    """`("a", "b", "c")` for `a.b.c`. Empty for any other expression."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return (node.id, *reversed(attributes)) if isinstance(node, ast.Name) else ()


def root_of(node: ast.expr) -> str | None:
    """`rows`, of `rows[0].cells`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = [one for one in (arguments.vararg, arguments.kwarg) if one]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def header_of(node: _Definition) -> list[ast.expr]:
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
        if isinstance(node, _Definition):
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
