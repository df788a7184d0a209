"""What a function's own text says. An editor keeps this for as long as that text is unchanged."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exerscope_core.metrics.complexity import complexity
from exerscope_core.metrics.constructs import constructs
from exerscope_core.metrics.halstead import halstead
from exerscope_core.metrics.lines import count_lines
from exerscope_core.risk import version_1
from exerscope_core.risk.features import BY_CHANCE, Measures
from exerscope_core.risk.likelihood import line_chances
from exerscope_core.risk.returns import can_fall_through, returned
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.names import chain_of, name_set

SELF = "self"
OBJECT = "?"

_CALLS = {
    name: feature
    for feature, names in {
        "position": "find rfind index rindex count center ljust rjust zfill expandtabs ord chr",
        "text": "split rsplit splitlines partition rpartition join replace translate "
        "strip lstrip rstrip removeprefix removesuffix sub findall",
        "reorder": "sort sorted reverse reversed insert pop popitem remove",
        "mapping": "get keys items values update clear copy",
    }.items()
    for name in names.split()
}
_PLAIN_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult)
_PLAIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))
_TYPE_TESTS = name_set("callable hasattr isinstance issubclass type")


class Use(NamedTuple):
    """A call, or an attribute of `self` that may be a property."""

    owner: str
    """Empty for `f()`, and `np` for `np.linalg.norm()`. Else `SELF`, or any other `OBJECT`."""
    name: str
    line: int
    is_call: bool = True


class Return(NamedTuple):
    kind: str | Use
    """A feature, or nothing for a computed value, or the call whose result is handed on."""
    line: int


@dataclass(frozen=True, eq=False)
class Body:
    measures: Measures
    uses: list[Use]
    returns: list[Return]
    chances: dict[int, float]
    """How likely each line is to run."""


def read_body(node: ast.AST, lines: Sequence[str]) -> Body:
    """Reads a function, with those inside it, or a module."""
    tags, size, operations = constructs(node, lines), complexity(node, lines), halstead(node)
    nodes = _code_nodes(node)
    local = {n.arg for n in nodes if isinstance(n, ast.arg)}
    local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    called = {n.func for n in nodes if isinstance(n, ast.Call)}
    places: dict[str, list[int]] = defaultdict(list)
    uses = []
    for tag in tags:
        places[tag.construct].append(tag.span.start_line)
    for child in nodes:
        if child in called:
            if use := _use(child, local):
                uses.append(use)
            if isinstance(child, ast.Attribute):
                continue
        elif isinstance(child, ast.Attribute) and _is_self(child.value):
            uses.append(Use(SELF, child.attr, child.lineno, is_call=False))
        for name in _operations(child):
            places[name].append(getattr(child, "lineno", 1))
    returns = _returns(node, nodes, local) if isinstance(node, FunctionNode) else []
    places["early-return"] = sorted({each.line for each in returns} - {getattr(node, "lineno", 0)})[
        :-1
    ]
    chances, usual_lines = line_chances(node)
    amounts = counted(places, chances)
    amounts |= version_1.retired_amounts(node, nodes, lines) | {
        "logical-lines": count_lines(node, lines).logical,
        "usual-lines": usual_lines,
        "cyclomatic": size.cyclomatic,
        "cognitive": size.cognitive,
        "volume": operations.volume,
        "difficulty": operations.difficulty,
    }
    distinct = {name: sorted({*at}) for name, at in places.items()}
    return Body(Measures(tags, size, operations, amounts, distinct), uses, returns, chances)


def counted(places: dict[str, list[int]], chances: dict[int, float]) -> dict[str, float]:
    """Each feature's amount, from the lines where it occurs."""
    return {
        name: sum(chances.get(line, 1) for line in lines) if name in BY_CHANCE else len(lines)
        for name, lines in places.items()
    }


def _code_nodes(root: ast.AST) -> list[ast.AST]:
    """All nodes but type annotations, whose `list[int]` and `int | None` compute nothing."""
    nodes = [root]
    for node in nodes:
        for name in node._fields:
            if name not in ("annotation", "returns", "ctx"):
                child = getattr(node, name, None)
                children = child if isinstance(child, list) else (child,)
                nodes.extend(item for item in children if isinstance(item, ast.AST))
    return nodes


def _operations(node: ast.AST) -> tuple[str, ...]:
    match node:
        case ast.Name() | ast.Constant():
            return ()
        case ast.Attribute(ctx=context):
            return ("attribute" if isinstance(context, ast.Load) else "state",)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _CALLS:
            return ("call", _CALLS[name])
        case ast.Call(func=ast.Name(id=name)) if name in _TYPE_TESTS:
            return ("call", "type-test")
        case ast.Call():
            return ("call",)
        case ast.keyword():
            return ("keyword",)
        case ast.Assign() | ast.AnnAssign(value=ast.expr()):
            return ("assignment",)
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            return ("arithmetic" if isinstance(operator, _PLAIN_ARITHMETIC) else "division",)
        case ast.Dict() | ast.DictComp():
            return ("mapping",)
        case ast.Subscript(slice=index, value=owner, ctx=context):
            is_state = isinstance(owner, ast.Attribute) and not isinstance(context, ast.Load)
            return ("slice" if isinstance(index, ast.Slice) else "subscript", *["state"] * is_state)
    return ()


def _is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


def _use(callee: ast.AST, local: set[str]) -> Use | None:
    """`None` for a built-in function, and for what may be a method of a built-in type."""
    line = getattr(callee, "lineno", 1)
    match callee:
        case ast.Name(id=name) if name not in local:
            return None if hasattr(builtins, name) else Use("", name, line)
        case ast.Attribute(value=owner, attr=name) if _is_self(owner):
            return Use(SELF, name, line)
        case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))):
            return Use(SELF, "", line)
        case ast.Attribute(attr=name) if name not in _PLAIN_METHODS:
            chain = chain_of(callee)
            return Use(chain[0] if chain and chain[0] not in local else OBJECT, name, line)
        case ast.Attribute():
            return None
    return Use(OBJECT, "", line)


def _returns(function: FunctionNode, nodes: list[ast.AST], local: set[str]) -> list[Return]:
    if yields := [node for node in nodes if isinstance(node, ast.Yield | ast.YieldFrom)]:
        return [Return("returns-collection", node.lineno) for node in yields]
    found = [
        Return(kind if isinstance(kind, str) else _use(kind.func, local) or "", line)
        for kind, line in returned(function, local)
    ]
    if can_fall_through(function.body):
        found.append(Return("returns-constant", function.lineno))
    return found
