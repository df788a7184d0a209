"""Chooses the lines and variables to ask about, from the code alone."""

import ast
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.source import parse
from remind_core.study.validating.stripping import is_string, strip_documentation

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_ASKED = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)


@lru_cache(maxsize=64)
def choose_probes(code: str, is_script: bool, most: int) -> Sequence[Probe]:
    """As in REval, the last statement with a variable in each stretch of straight-line code.

    Of more than `most`, an even spread is kept. A call's probes lie inside functions.
    """
    tree = parse(code)
    nodes = list(ast.walk(tree))
    starts = Counter(n.lineno for n in nodes if isinstance(n, ast.stmt | ast.ExceptHandler))
    variables = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    scopes = [tree] if is_script else [node for node in nodes if isinstance(node, _FUNCTIONS)]
    found: dict[int, Probe] = {}
    for block in (block for scope in scopes for block in _blocks(scope)):
        for is_straight, stretch in groupby(block, lambda node: not any(_blocks(node))):
            probes = [
                Probe(node.lineno, variable)
                for node in stretch
                if is_straight and isinstance(node, _ASKED) and starts[node.lineno] == 1
                if (variable := next(_variables_in(node, variables), None))
            ]
            found |= {probe.line: probe for probe in probes[-1:]}
    lines = sorted(found)
    kept = min(most, len(lines))
    return [found[lines[index * len(lines) // kept]] for index in range(kept)]


def after_stripping(probes: Iterable[Probe], code: str) -> list[Probe]:
    """The same probes in the code without its comments and docstrings, which a model is shown.

    A probe on a line where no statement starts is left out.
    """
    before, after = (_statement_lines(each) for each in (code, strip_documentation(code)))
    moved = dict(zip(before, after, strict=True))
    return [replace(probe, line=moved[probe.line]) for probe in probes if probe.line in moved]


def _statement_lines(code: str) -> list[int]:
    """Without the statements that stripping may take out or put in."""
    return sorted(
        node.lineno
        for node in ast.walk(parse(code))
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Pass) and not is_string(node)
    )


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for part in ast.walk(node):
        for _, value in ast.iter_fields(part):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                yield value


def _variables_in(node: ast.AST, variables: Container[str]) -> Iterator[str]:
    """From left to right, so that what a statement assigns or calls a method of comes first."""
    parts: list[ast.AST]
    match node:
        case ast.Name(id=name):
            parts = []
            if name in variables and name not in ("self", "cls", "_"):
                yield name
        case ast.Attribute(value=ast.Name(id="self"), attr=attribute):
            parts = []
            yield f"self.{attribute}"
        case ast.Call(func=ast.Attribute(value=receiver)):
            parts = [receiver, *node.args, *node.keywords]
        case ast.Call():
            parts = [*node.args, *node.keywords]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            parts = [node.generators[0].iter]
        case ast.Lambda() | ast.AnnAssign(value=None):
            parts = []
        case _:
            parts = list(ast.iter_child_nodes(node))
    for part in parts:
        yield from _variables_in(part, variables)
