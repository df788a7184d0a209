"""Removes what would give answers away: comments, docstrings, and a solution's own tests.

The rest keeps its author's layout, since the study compares how models read each other's style.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import astuple

from exerscope_core.source import lines_of, normalize, parse, span_of
from exerscope_core.syntax.names import bindings
from exerscope_core.syntax.strings import comments_in

_CUT = "\0"  # Marks removed text. Python source cannot hold this character.
_TEST_MODULES = {"doctest", "unittest", "pytest"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def strip_documentation(code: str) -> str:
    """The code without comments and without statements that are only a string."""
    code = normalize(code)
    tree = parse(code)
    lines = lines_of(code)
    edited = list(lines)
    for row, column, _ in comments_in(code):
        edited[row - 1] = edited[row - 1][:column].rstrip() + _CUT
    cuts = []
    for block in _blocks(tree):
        strings = [statement for statement in block if is_string(statement)]
        empties = len(strings) == len(block) and block is not tree.body
        cuts += [(each, empties and each is strings[0]) for each in strings]
    return _cut(lines, edited, cuts)


def strip_own_tests(code: str, wanted: Collection[str]) -> str:
    """The code without the top-level statements that try out the wanted names, or are unused."""
    tree = parse(code)
    stubs = _replaced_stubs(tree.body)
    unneeded = stubs + _unneeded([s for s in tree.body if s not in stubs], wanted)
    lines = lines_of(code)
    return _cut(lines, list(lines), [(statement, False) for statement in unneeded])


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def bound_by(statement: ast.stmt) -> set[str]:
    """The module's names that a top-level statement binds."""
    return {name for name, _ in bindings([statement])}


def _replaced_stubs(body: list[ast.stmt]) -> list[ast.stmt]:
    """Empty functions that are defined again, as when a solution is appended to its prompt."""
    functions = [each for each in body if isinstance(each, ast.FunctionDef)]
    last = {function.name: function for function in functions}
    return [
        function
        for function in functions
        if function is not last[function.name]
        and not function.decorator_list
        and all(isinstance(statement, ast.Pass) for statement in function.body)
    ]


def _unneeded(body: list[ast.stmt], wanted: Collection[str]) -> list[ast.stmt]:
    """Grows the needed names until no statement that is left binds or may change one."""
    needed, rest, testing = set(wanted), list(body), _testing_names(body, wanted)
    while found := [each for each in rest if _is_needed(each, needed, testing)]:
        for statement in found:
            rest.remove(statement)
            needed |= names_in(statement)
    return rest


def _testing_names(body: list[ast.stmt], wanted: Collection[str]) -> set[str]:
    """The names whose use at the top level shows that a statement tries the solution out."""
    definitions = [each for each in body if isinstance(each, _DEFINITIONS)]
    names = {each.name for each in definitions if each.name in wanted}
    while users := {each.name for each in definitions if names_in(each) & names} - names:
        names |= users
    return names | _TEST_MODULES | {"__name__", "print"}


def _is_needed(statement: ast.stmt, needed: set[str], testing: set[str]) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom():
            return not bound_by(statement) <= _TEST_MODULES
        case ast.Assign(targets=targets):
            return any(names_in(target) & needed for target in targets)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.AnnAssign():
            return bool(bound_by(statement) & needed)
    asserts = any(isinstance(node, ast.Assert) for node in ast.walk(statement))
    return not asserts and not names_in(statement) & testing


def _blocks(tree: ast.Module) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(tree):
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                yield block


def is_string(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.Expr)
        and isinstance(statement.value, ast.Constant)
        and isinstance(statement.value.value, str | bytes)
    )


def _cut(lines: list[str], edited: list[str], cuts: Iterable[tuple[ast.stmt, bool]]) -> str:
    """Removes statements from `edited`, leaving `pass` where asked or where a line is shared."""
    for statement, leave_pass in sorted(cuts, key=lambda cut: (-cut[0].lineno, -cut[0].col_offset)):
        first, start, last, end = astuple(span_of(statement, lines))
        decorators = getattr(statement, "decorator_list", ())
        first = min([first, *(decorator.lineno for decorator in decorators)])
        before, after = edited[first - 1][:start], edited[last - 1][end:]
        shared = (before + after).replace(_CUT, "").strip()
        edited[first - 1 : last] = [_CUT] * (last - first + 1)
        if leave_pass or shared:
            edited[first - 1] = f"{before}pass{after}"
    return _without_cuts(edited)


def _without_cuts(lines: list[str]) -> str:
    """Drops the emptied lines, and the blank lines that would pile up in their place."""
    kept: list[str] = []
    after_cut = False
    for line in lines:
        if _CUT in line and not line.replace(_CUT, "").strip():
            after_cut = True
        elif line.strip() or not (after_cut and kept and kept[-1].rstrip()[-1:] in ("", ":")):
            kept.append(line.replace(_CUT, ""))
            after_cut = False
    return "\n".join(kept).lstrip("\n").rstrip() + "\n"
