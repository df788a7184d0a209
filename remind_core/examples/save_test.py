"""Turns a prediction into a pytest case that says where its expected value came from."""

import ast
import json
import keyword
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import check_compiles, lines_of, normalize, parse
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.functions import FunctionNode, called_function, definition_of
from exerscope_core.syntax.names import PREDEFINED, bindings, free_names, nodes_in_scope
from exerscope_core.syntax.unparsing import unparse
from exerscope_core.traces.execution import Execution
from remind_core.examples.pytest_paths import (
    added_by_pytest,
    ambiguous_modules,
    as_expression,
    import_folders,
)
from remind_core.prediction import Answer, Prediction

_DEFAULT_REPR = re.compile(r"<[\w.<>]+ [^<>]*?(?=( at 0x\w+)?>)")


@dataclass
class _Case:
    imports: list[str] = field(default_factory=list)
    fixtures: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    unfinished: str | None = None
    """What the user has to do before the case can run."""


def check_test_file(path: Path, existing: str) -> None:
    """Raises `InputError` unless a case can be added to this file, which now holds `existing`."""
    if path.suffix != ".py":
        raise InputError(f"A test is saved in a .py file, and {path.name} is not one.")
    if _is_json(existing):  # Most JSON, and so a notebook, also parses as Python.
        raise InputError(f"No test was added: {path.name} holds JSON.")
    try:
        parse(normalize(existing), path.name)
        check_compiles(normalize(existing), path.name)
    except InputError as error:
        raise InputError(f"No test was added: {error}") from None


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def as_pytest(
    program: Program,
    prediction: Prediction,
    ran: Execution | None = None,
    *,
    existing: str = "",
    path: Path | None = None,
) -> str:
    """The text to add at the end of the test file at `path`, which now holds `existing`.

    A real run, if given, supplies the expected value. A case that would reach the outside world
    is marked as skipped, so that saving it cannot make the next test run send or write anything.
    """
    ran = ran if ran and ran.decided else None
    answer = _answer(prediction, ran)
    case = _Case()
    if path:
        _find_modules(case, program, path)
    (_add_script if program.call is None else _add_call)(case, program, answer)
    head = [f"def {_new_name(program, existing)}({', '.join(dict.fromkeys(case.fixtures))}):"]
    assumed = [
        *program.assumed_for_call.items(),
        *((a.expression, a.value) for a in prediction.assumptions),
    ]
    outside = [f"Assumes {expression} = {value}" for expression, value in dict.fromkeys(assumed)]
    outside += [f"Would call {effect.call}" for effect in prediction.effects]
    supposed = {f"Holds if {each.text}": each.kind for each in prediction.conditions}
    # Where the test runs, a package that evaluation lacked is there, or the import says so.
    unmade = [text for text, kind in supposed.items() if kind in ("call", "loading")]
    outside += [text for text in unmade if not text.startswith("Holds if importing ")]
    outside += [prediction.reason] if prediction.stopped_at and prediction.reason else []
    present = lines_of(normalize(existing))
    imports = sorted(set(case.imports) - set(present), key=lambda line: (line[0] == "f", line))
    # In a file that has begun, imports stand in the case and not between other cases.
    above, inside = ([], imports) if existing.strip() else (imports, [])
    if first := "patch the outside world" if outside and not ran else case.unfinished:
        head.insert(0, f'@pytest.mark.skip(reason="{first} first")')
        above = above if "import pytest" in above + present else ["import pytest", *above]
    comments = [
        _provenance(prediction, ran),
        *([] if ran else dict.fromkeys([*outside, *supposed])),
    ]
    body = [f"    {line}" for line in (*map(_comment, comments), *inside, *case.body)]
    text = "\n\n\n".join("\n".join(part) for part in (above, head + body) if part) + "\n"
    if not existing.strip():
        return text
    return "\n" * max(0, 3 - (len(existing) - len(existing.rstrip("\n")))) + text


def _answer(prediction: Prediction, ran: Execution | None) -> Answer:
    if ran:
        return Answer.of(ran)
    if prediction.status in ("undecided", "failed") and not prediction.evaluated:
        raise InputError("There is no answer to save as a test.")
    return prediction.evaluated or prediction


def _provenance(prediction: Prediction, ran: Execution | None) -> str:
    if ran:
        return "The expected value is from a real run."
    if prediction.status == "evaluated" or prediction.evaluated:
        python = f", with Python {prediction.python}" if prediction.python else ""
        return f"Only predicted, not run for real: ReMind evaluated the value{python}."
    return f"Only predicted, not run: a model's answer ({prediction.method}, {prediction.status})."


def _comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return "# " + textwrap.shorten(printable, 200, placeholder=" ...")


def _new_name(program: Program, existing: str) -> str:
    function = called_function(parse(program.entry.text), program.call)
    subject = function.qualname if function else program.entry.module.rpartition(".")[2]
    stem = "test_" + re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", subject)).strip("_")
    taken = set(re.findall(r"def (test_\w+)", existing))
    names = [stem.lower(), *(f"{stem.lower()}_{number + 2}" for number in range(len(taken)))]
    return next(name for name in names if name not in taken)


def _find_modules(case: _Case, program: Program, path: Path) -> None:
    ambiguous = ambiguous_modules(program)
    for folder in reversed(import_folders(program)):
        if ambiguous or folder != added_by_pytest(path):
            case.fixtures += ["monkeypatch", "request"]
            case.body.append(f"monkeypatch.syspath_prepend({as_expression(folder, path)})")
    for name in ambiguous:
        case.imports.append("import sys")
        case.body.append(f"monkeypatch.delitem(sys.modules, {name!r}, raising=False)")


def _add_call(case: _Case, program: Program, answer: Answer) -> None:
    tree, expression = parse(program.entry.text), parse_call(program.call or "")
    own = {name for name, _ in bindings(tree.body)}
    elsewhere = PREDEFINED | _set_up(case, program)
    names = [name for name in free_names(expression) if name in own or name not in elsewhere]
    _import_names(case, program.entry.module, names)
    if program.stdin:
        case.imports.append("import io")
        case.fixtures.append("monkeypatch")
        case.body.append(f"typed = io.BytesIO({program.stdin.encode()!r})")
        case.body.append('monkeypatch.setattr("sys.stdin", io.TextIOWrapper(typed, "utf-8"))')
    call = _awaited(case, program, expression)
    if answer.raises:
        call = f"list({call})" if _is_generator(tree, expression) else call
        case.body += _raises(case, call, answer.raises.rpartition(".")[2])
    else:
        case.body += [f"result = {call}", f"assert {_comparison(case, answer.output or 'None')}"]
    if answer.stdout:
        case.fixtures.append("capsys")
        case.body.append(f"assert capsys.readouterr().out == {answer.stdout!r}")


def _set_variables(case: _Case, program: Program) -> None:
    for name, value in (program.settings.env or {}).items():
        case.fixtures.append("monkeypatch")
        case.body.append(f"monkeypatch.setenv({name!r}, {value!r})")


def _set_up(case: _Case, program: Program) -> set[str]:
    """Repeats the evaluation's environment and set-up, and gives the names that those bind."""
    _set_variables(case, program)
    statements = [each for code in program.settings.setup for each in parse(code).body]
    lines = [line for each in statements for line in lines_of(unparse(each))]
    try:
        check_compiles("".join(f"{line}\n " for line in ["def case():", *lines, "pass"]))
    except InputError:  # `from app import *` cannot stand in a function.
        case.unfinished = "repeat the set-up"
        lines = [_comment(f"Set-up: {line}") for line in lines]
    case.body += lines
    return {name for name, _ in bindings(statements)}


def _import_names(case: _Case, module: str, names: list[str]) -> None:
    if all(part.isidentifier() and not keyword.iskeyword(part) for part in module.split(".")):
        # Pytest would collect an imported `test_x` or `TestX`, so those stay inside the case.
        # A set-up, and a folder for `sys.path`, come before the import too.
        inside = bool(case.body) or any(
            name.lower().startswith("test") or name == "result" for name in names
        )
        for name in names:
            (case.body if inside else case.imports).append(f"from {module} import {name}")
    else:
        case.imports.append("import importlib")
        case.body += [f"{name} = importlib.import_module({module!r}).{name}" for name in names]


def _callee(tree: ast.Module, expression: ast.expr) -> ast.AST | None:
    return definition_of(tree, expression.func) if isinstance(expression, ast.Call) else None


def _is_generator(tree: ast.Module, expression: ast.expr) -> bool:
    callee = _callee(tree, expression)
    code = callee.body if isinstance(callee, FunctionNode) else []
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes_in_scope(code))


def _awaited(case: _Case, program: Program, expression: ast.expr) -> str:
    tree, call = parse(program.entry.text), unparse(expression)
    if isinstance(_callee(tree, expression), ast.AsyncFunctionDef):
        yields = _is_generator(tree, expression)
        call = f"[item async for item in {call}]" if yields else f"await {call}"
        case.imports.append("import asyncio")
        case.body += ["async def awaited():", f"    return {call}"]
        return "asyncio.run(awaited())"
    if not any("async def " in file.text for file in program.files):
        return call
    # A plain function may hand on a coroutine, and the prediction is then of what that returns.
    case.imports.append("import asyncio")
    case.body += [
        "def finished(value):",
        "    return asyncio.run(value) if asyncio.iscoroutine(value) else value",
    ]
    return f"finished({call})"


def _raises(case: _Case, call: str, name: str) -> list[str]:
    case.imports.append("import pytest")
    if name in PREDEFINED and name[0].isupper():
        return [f"with pytest.raises({name}):", f"    {call}"]
    check = f"assert caught.type.__name__ == {name!r}"
    return ["with pytest.raises(BaseException) as caught:", f"    {call}", check]


def _comparison(case: _Case, output: str) -> str:
    """The test's condition. The output becomes code only if it is a literal, and else a string."""
    result = "list(result)" if output.startswith("[") else "result"  # An iterator shows as a list.
    try:
        node = parse_call(output)
        value = ast.literal_eval(node)
    except (InputError, ValueError, TypeError, RecursionError):
        if start := _DEFAULT_REPR.search(output):
            return f"repr({result}).startswith({output[: start.end()]!r})"
        if _holds_a_set(output):
            return f"sorted(repr({result})) == sorted({output!r})  # A set has no fixed order."
        return f"repr({result}) == {output!r}"
    if value is None or isinstance(value, bool):
        return f"result is {value}"
    items = value if isinstance(value, list | tuple) else [value]
    if isinstance(value, list) and value[-1:] == [...]:
        case.imports.append("import itertools")
        return f"list(itertools.islice(result, {len(value) - 1})) == {value[:-1]!r}"
    if any(isinstance(one, float) for one in items) and all(map(_is_number, items)):
        case.imports.append("import pytest")
        return f"{result} == pytest.approx({unparse(node)})"
    return f"{result} == {unparse(node)}"


def _holds_a_set(output: str) -> bool:
    try:
        return any(isinstance(n, ast.Set) and len(n.elts) > 1 for n in ast.walk(parse_call(output)))
    except InputError:
        return False


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _add_script(case: _Case, program: Program, answer: Answer) -> None:
    module, settings = program.entry.module, program.settings
    command = f'"-m", {module!r}'
    if settings.setup:
        start = f"import runpy; runpy.run_module({module!r}, run_name='__main__')"
        code = "\n".join([*settings.setup, start])
        command = f'"-c", {code!r}'
    case.imports += ["import os", "import subprocess", "import sys"]
    _set_variables(case, program)
    case.body += [
        "result = subprocess.run(",
        f"    [sys.executable, {command}],",
        f"    input={program.stdin!r},",
        '    env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"},',
        "    capture_output=True,",
        '    encoding="utf-8",',
        ")",
        f"assert result.stdout == {answer.stdout or ''!r}",
    ]
    if answer.raises and answer.raises != "SystemExit":
        case.body.append(f"assert {answer.raises!r} in result.stderr")
