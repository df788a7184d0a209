"""The plain form, and the benchmarks whose rows are special cases of it.

CRUXEval's `input` holds the arguments of `f`. LiveCodeBench's holds a whole call, and its
`question_id` groups the rows of one problem.
"""

import ast
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from exerscope_core.datasets.livecodebench import with_imports
from exerscope_core.datasets.records import (
    Case,
    Dataset,
    Language,
    Result,
    Results,
    Task,
    VariableValue,
)
from exerscope_core.datasets.rows import (
    Row,
    RowError,
    parse_rows,
    row_of,
    value_text,
)
from exerscope_core.datasets.syntax import defined_names, expression
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError
from exerscope_core.source import is_python, normalize, parse

VERSION = 1

_LANGUAGES: dict[str, Language] = {"python": "python", "java": "java"}
_VERDICTS = {"right": True, "wrong": False}
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_CALLED = re.compile(r"(\w+)[\w.]*\s*\(")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_PREDICTION = ("prediction", "predicted")
_SAMPLES = ("predictions", "pred_list")
_REPLY = ("reply", "response", "completion")
_REPLIES = ("replies", "responses", "completions")
_TASKS: dict[str, Task] = {"output": "output", "input": "input"}


def read_cases(path: Path, name: str) -> Dataset:
    """A case may stand in many rows, as it does in a file that also holds results."""
    bad_rows: list[BadRow] = []
    seen: dict[tuple[str, str], tuple[Case, int]] = {}

    def read(row: Row) -> Case:
        case = case_of(row, name)
        first, line = seen.setdefault(case.key, (case, row.line))
        if first != case:
            raise RowError(f"line {line} gives {case.id} another program, input or output")
        return case

    return Dataset(list(dict.fromkeys(parse_rows(path, read, bad_rows))), bad_rows)


def read_predictions(path: Path, model: str) -> Results:
    """Rows that differ only in `sample` become one result, with the samples in the file's order."""
    bad_rows: list[BadRow] = []
    groups: dict[tuple[str | None, ...], dict[str | None, Result]] = {}

    def read(row: Row) -> Result | None:
        """Adds a prediction to its group, or returns a result that has no prediction."""
        result = _result(row, path, model)
        if not result.predictions:
            return result if result.variables or row.name("model") else None
        key = result.model, result.framework, result.dataset, result.id, result.task
        first = groups.setdefault(key, {}).setdefault(row.name("sample"), result)
        if first is not result:
            raise RowError(
                f"line {first.line} already has a prediction for {result.id}; "
                "number further ones in a `sample` field"
            )
        return None

    without_output = [*filter(None, parse_rows(path, read, bad_rows))]
    answered = [_with_all_samples([*group.values()]) for group in groups.values()]
    return Results(answered + without_output, bad_rows)


def write_plain(path: Path, rows: Iterable[tuple[Case, Result | None]]) -> None:
    """Writes JSON Lines that serve as a data set and as results. `None` is a missing prediction."""
    try:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            for case, result in rows:
                file.write(json.dumps(_fields(case, result)) + "\n")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _fields(case: Case, result: Result | None) -> dict[str, object]:
    fields: dict[str, object] = {"version": VERSION, **asdict(case), "prediction": None}
    if result is None:
        return fields
    fields["model"] = result.model
    if len(result.predictions) == 1:
        fields["prediction"] = result.predictions[0]
    else:
        fields["predictions"] = result.predictions
    if result.framework:
        fields["framework"] = result.framework
    if result.task == "input":
        fields["task"] = result.task
    if result.variables:
        fields["variables"] = [*map(asdict, result.variables)]
    if result.verdict is not None:
        fields["verdict"] = "right" if result.verdict else "wrong"
    return fields


def _check_version(row: Row) -> None:
    version = row.name("version") or ""
    if version.isdecimal() and version != str(VERSION):
        raise RowError(f"has version {version} of the plain form, and this release reads {VERSION}")


def case_of(row: Row, default_name: str) -> Case:
    _check_version(row)
    code = row.text("code")
    if not code or not code.strip():
        raise RowError("there is no `code`")
    code = normalize(code)
    language = _LANGUAGES.get((row.name("language") or "python").casefold())
    if language is None:
        raise RowError("`language` must be python or java")
    call, stdin = _input(row, code, language)
    if language == "python":
        _check_input(code, call)
    printed = _flag(row, "printed")
    expected = row.get("expected", "output")
    if expected is None or (call and not printed and not value_text(expected).strip()):
        raise RowError("there is no `expected` output")
    return Case(
        id=row.id(),
        dataset=row.name("dataset") or default_name,
        problem=row.name("problem", "question_id") or row.id(),
        code=with_imports(code) if row.name("function_name") else code,
        call=call,
        stdin=normalize(stdin),
        expected=value_text(expected),
        language=language,
        printed=printed,
    )


def _input(row: Row, code: str, language: Language) -> tuple[str | None, str]:
    """The call, if any, and the standard input."""
    call, stdin, given = row.name("call"), row.text("stdin"), row.text("input")
    if call or given is None:
        return call, stdin or ""
    if language == "java":
        return None, given
    defined = defined_names(code)
    called = _CALLED.match(given.strip())
    if "f" in defined and not row.name("function_name") and not (called and called[1] == "f"):
        return f"f({given})", stdin or ""
    if called and (called[1] in defined or row.name("function_name")):
        return given.strip(), stdin or ""
    raise RowError("`input` is neither a call nor arguments for `f`: name it `call` or `stdin`")


def _check_input(code: str, call: str | None) -> None:
    if call is not None and expression(call) is None:
        raise RowError("the call is not a Python expression")
    if call is None and _only_defines(code):
        raise RowError("there is no `call`, and the code does nothing without one")


def _only_defines(code: str) -> bool:
    return is_python(code) and all(isinstance(each, _DEFINITIONS) for each in parse(code).body)


def _flag(row: Row, name: str) -> bool:
    flag = _FLAGS.get((row.name(name) or "false").casefold())
    if flag is None:
        raise RowError(f"`{name}` must be true or false")
    return flag


def _result(row: Row, path: Path, default_model: str) -> Result:
    _check_version(row)
    variables = tuple(map(_variable, row.items("variables") or ()))
    are_replies = not row.has_any(*_PREDICTION, *_SAMPLES)
    one_name, list_name = (_REPLY, _REPLIES) if are_replies else (_PREDICTION, _SAMPLES)
    if not variables and not row.has_any(*one_name, *list_name):
        raise RowError("there is no `prediction`, and no whole `reply`")
    samples = row.items(*list_name)
    if samples is None and (single := row.get(*one_name)) is not None:
        samples = [single]
    verdict = row.name("verdict")
    if verdict and verdict.casefold() not in _VERDICTS:
        raise RowError("`verdict` must be right or wrong")
    return Result(
        model=row.name("model") or default_model,
        dataset=row.name("dataset"),
        id=row.id(),
        predictions=tuple("" if one is None else value_text(one) for one in samples or ()),
        framework=row.name("framework") or path.as_posix(),
        variables=variables,
        verdict=_VERDICTS[verdict.casefold()] if verdict else None,
        file=str(path),
        line=row.line,
        expected=_stated_output(row),
        task=_TASKS.get(str(row.get("task")).strip().casefold()),
        are_replies=are_replies and bool(samples),
    )


def _stated_output(row: Row) -> str | None:
    """In a row that gives no program, `output` may as well be the model's whole reply."""
    gives_case = row.get("code") and row.get("call", "input", "stdin") is not None
    stated = row.get("expected", "output") if gives_case else row.get("expected")
    return None if stated in (None, "") else value_text(stated)


def _variable(item: object) -> VariableValue:
    entry = row_of(item)
    line, name, expected = entry.name("line") or "", entry.name("name"), entry.get("expected")
    if not (line.isdecimal() and len(line) < 10 and name) or expected is None:
        raise RowError("each of `variables` needs `line`, `name` and `expected`")
    prediction = entry.get(*_PREDICTION)
    return VariableValue(
        int(line),
        name,
        value_text(expected),
        "" if prediction is None else value_text(prediction),
    )


def _with_all_samples(rows: list[Result]) -> Result:
    return replace(rows[0], predictions=tuple(text for row in rows for text in row.predictions))
