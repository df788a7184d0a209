"""The rules by which LiveCodeBench's grader, `testing_util.py`, passes a solution.

A reasoner has to see a program that stands alone. So what the grader does around a solution is
written into the solution, where it needs it.
"""

import ast
from decimal import Decimal

from exerscope_core.datasets.livecodebench import with_imports
from exerscope_core.errors import InputError
from exerscope_core.source import check_compiles, parse, parse_module
from exerscope_core.syntax.names import bindings
from exerscope_core.syntax.unparsing import unparse

FUNCTIONAL_CHECK = """
def check(candidate):
    for arguments, wanted in DATA:
        got = candidate(*arguments)
        assert (list(got) if isinstance(got, tuple) else got) == wanted
"""

_RAISED_LIMITS = {
    "RecursionError": "sys.setrecursionlimit(50000)",
    "ValueError": "sys.set_int_max_str_digits(50000)",
}
"""The line that lifts each of Python's limits, by the exception that the limit causes."""


def same_output(printed: str, expected: str) -> bool:
    """Lines are stripped, and then agree as text or as exact decimal numbers."""
    ours, theirs = (text.strip().split("\n") for text in (printed, expected))
    return len(ours) == len(theirs) and all(map(_same_line, ours, theirs))


def with_solution_class(code: str, callee: str) -> str:
    """With no class `Solution`, the grader calls the function of the method's name."""
    name = callee.rpartition(".")[2]
    defined = dict(bindings(parse(code).body))
    if "Solution" in defined or name not in defined:
        return code
    return f"{code}\n\nclass Solution:\n    {name} = staticmethod({name})\n"


def standing_alone(code: str, *, is_script: bool) -> str:
    """With its imports. The grader runs a script in a function, where it may use `nonlocal`."""
    if is_script and not _compiles(code) and _compiles(wrapped := _in_function(code)):
        code = wrapped
    return with_imports(code, generated=True)


def with_raised_limit(code: str, exception: str) -> str:
    """The code with the grader's higher limit, if the exception may come from the lack of it."""
    line = _RAISED_LIMITS.get(exception)
    if line is None or line in code:
        return code
    return f"import sys\n{line}\n{code}"


def _same_line(ours: str, theirs: str) -> bool:
    if ours.strip() == theirs.strip():
        return True
    try:
        return [*map(Decimal, ours.split())] == [*map(Decimal, theirs.split())]
    except ArithmeticError:
        return False


def _compiles(code: str) -> bool:
    try:
        check_compiles(code)
    except InputError:
        return False
    return True


def _in_function(code: str) -> str:
    body = parse(code).body
    imports = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
    rest = [each for each in body if each not in imports]
    function = parse_module("def script(): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = rest
    return "\n".join([*map(unparse, (*imports, function)), "script()\n"])
