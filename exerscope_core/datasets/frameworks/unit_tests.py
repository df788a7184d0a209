"""Turns a unit test of a class into a call with a recorded output, as REval's ClassEval part needs.

The test becomes a method that returns what its assertions look at. Their literals are the output.
"""

import ast
import textwrap

from exerscope_core.datasets.rows import RowError
from exerscope_core.errors import InputError
from exerscope_core.source import parse
from exerscope_core.syntax.unparsing import unparse

_CALL = "Test().run_test()"
_NOT_A_LITERAL = (ValueError, TypeError, RecursionError)


def first_tests(code: str, tests: str, prefix: str) -> list[tuple[str, str, str]]:
    """Code, call and output for the first test of each test class whose name has the prefix.

    The test stands below `code`, which keeps its line numbers.
    """
    try:
        body = parse(tests, "`test`").body
    except InputError as error:
        raise RowError(str(error).removesuffix(".")) from None
    imports = [unparse(node) for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    classes = [n for n in body if isinstance(n, ast.ClassDef) and n.name.startswith(prefix)]
    return [_program(code, imports, node) for node in classes]


def _program(code: str, imports: list[str], tests: ast.ClassDef) -> tuple[str, str, str]:
    methods = [node for node in tests.body if isinstance(node, ast.FunctionDef)]
    test = next((method for method in methods if method.name.startswith("test")), None)
    if test is None:
        raise RowError(f"{tests.name} has no test")
    set_up = [node for method in methods if method.name == "setUp" for node in method.body]
    lines, outputs = _observing(set_up + test.body)
    if any("self.assert" in line for line in lines):
        header = "class Test(unittest.TestCase):"
    else:
        header, imports = "class Test:", [line for line in imports if line != "import unittest"]
    if len(outputs) > 1:
        imports = ["from copy import deepcopy", *imports]
    method = "    def run_test(self):\n" + textwrap.indent("\n".join(lines), " " * 8)
    source = "\n".join([code.rstrip("\n"), "", "", *imports, header, method, ""])
    return source, _CALL, outputs[0] if len(outputs) == 1 else f"[{', '.join(outputs)}]"


def _observing(statements: list[ast.stmt]) -> tuple[list[str], list[str]]:
    """The method's lines, and the values that it finds. An assertion in a block stays as it is."""
    observations = [*map(_observation, statements)]
    outputs = [observation[1] for observation in observations if observation]
    # A later statement may change a value that was already looked at.
    noting = "seen_.append(deepcopy({}))" if len(outputs) > 1 else "seen_ = {}"
    lines = [] if len(outputs) == 1 else ["seen_ = []"]
    for statement, observation in zip(statements, observations, strict=True):
        lines.append(noting.format(observation[0]) if observation else unparse(statement))
    if len(outputs) == 1 and (last := observations[-1]):
        return [*lines[:-1], f"return {last[0]}"], outputs
    return [*lines, "return seen_"], outputs


def _observation(statement: ast.stmt) -> tuple[str, str] | None:
    """An expression, and the value that the assertion says it has."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("self"), name), arguments, keywords)):
            texts = [*map(unparse, arguments)]
            options = {keyword.arg: unparse(keyword.value) for keyword in keywords}
        case _:
            return None
    match name, texts:
        case "assertEqual", [left, right, *_]:
            for side, other in ((arguments[1], left), (arguments[0], right)):
                if (literal := _literal(side)) is not None:
                    return other, literal
            return f"({left}) == ({right})", "True"
        case "assertAlmostEqual", [left, right, *_] if "delta" in options:
            return f"abs(({left}) - ({right})) <= {options['delta']}", "True"
        case "assertAlmostEqual", [left, right, *more]:
            places = more[0] if more else options.get("places", "7")
            return f"round(({left}) - ({right}), {places}) == 0", "True"
        case "assertTrue" | "assertFalse", [value, *_]:
            return f"bool({value})", name.removeprefix("assert")
        case "assertIsNone", [value, *_]:
            return value, "None"
        case "assertIn" | "assertNotIn", [member, container, *_]:
            return f"({member}) in ({container})", str(name == "assertIn")
    return None


def _literal(node: ast.expr) -> str | None:
    try:
        return repr(ast.literal_eval(node))
    except _NOT_A_LITERAL:
        return None
