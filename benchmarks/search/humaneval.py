"""HumanEval's problems and four models' solutions, and how a found call is judged.

Neither tool sees the benchmark's tests. They serve only to say which types are intended.
"""

import ast
import gzip
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from exerscope_core.syntax.functions import find_function
from remind_core.examples.inputs.seeds import docstring_calls

MODELS = ("gpt-4", "gpt-3.5", "codellama", "starcoder")


@dataclass(frozen=True)
class Problem:
    name: str
    function: str
    canonical: str
    test: str
    solution: str = ""
    is_solved: bool = True

    def has_intended_types(self, call: str) -> bool:
        """Whether each type in the arguments, at each depth, occurs there in a test, or in the
        problem's examples or annotations. A whole number may stand for a float."""
        intended = {kind for one in _calls(self.test, "candidate") for kind in _types(one)}
        tree = ast.parse(self.canonical)
        for example in docstring_calls(tree, find_function(tree, self.function)):
            intended |= {kind for one in _calls(example, self.function) for kind in _types(one)}
        intended |= set(_annotated_types(self.canonical, self.function))
        intended |= {(*place, "int") for *place, kind in intended if kind == "float"}
        calls = list(_calls(call, self.function))
        return bool(calls) and set(_types(calls[0])) <= intended


def problems(data: Path) -> list[Problem]:
    with gzip.open(data / "HumanEval.jsonl.gz", "rt") as file:
        return [_problem(json.loads(line)) for line in file]


def solutions(data: Path, model: str) -> list[Problem]:
    lines = (data / "humaneval-solutions" / f"{model}.jsonl").read_text().splitlines()
    found = [_problem(json.loads(line)) for line in lines]
    return sorted(found, key=lambda one: int(one.name.partition("/")[2]))


def _problem(row: dict) -> Problem:
    canonical = row["prompt"] + row["canonical_solution"]
    solution = _without_own_tests(row.get("solution", ""))
    is_solved = str(row.get("is_solved")) == "True"
    return Problem(row["task_id"], row["entry_point"], canonical, row["test"], solution, is_solved)


def _without_own_tests(code: str) -> str:
    """Many solutions end in assertions, which would give calls away, and fail on import."""
    lines = code.split("\n")
    with suppress(SyntaxError):
        for node in reversed(ast.parse(code).body):
            if isinstance(node, ast.Assert | ast.Expr | ast.If | ast.For):
                del lines[node.lineno - 1 : node.end_lineno]
    return "\n".join(lines)


def _calls(code: str, name: str) -> Iterator[ast.Call]:
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == name:
                yield node


def _types(call: ast.Call) -> Iterator[tuple]:
    for position, node in enumerate([*call.args, *(one.value for one in call.keywords)]):
        try:
            yield from _types_of(ast.literal_eval(node), (position,))
        except ValueError:
            yield position, "computed"


def _types_of(value: object, place: tuple) -> Iterator[tuple]:
    yield *place, type(value).__name__
    if isinstance(value, list | tuple | set | dict):
        for item in value:
            yield from _types_of(item, (*place, "item"))
    for item in value.values() if isinstance(value, dict) else ():
        yield from _types_of(item, (*place, "value"))


def _annotated_types(code: str, name: str) -> Iterator[tuple]:
    function = next(n for n in ast.parse(code).body if getattr(n, "name", "") == name)
    for position, parameter in enumerate(function.args.args):
        node, place = parameter.annotation, (position,)
        while isinstance(node, ast.Subscript):
            yield *place, ast.unparse(node.value).lower()
            node, place = node.slice, (*place, "item")
        if isinstance(node, ast.Name):
            yield *place, node.id
