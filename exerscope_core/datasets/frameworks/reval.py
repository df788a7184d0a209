"""REval's programs, the probes that it asks about them, and the results that it writes.

A case is one input of one program, and its id is `DREval/0#1`: the task's id and the input's index.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from exerscope_core.datasets.frameworks.unit_tests import first_tests
from exerscope_core.datasets.records import Case, Dataset, ProbeVerdict, Result, Results
from exerscope_core.datasets.rows import Row, RowError, first_row, parse_rows, row_of, value_text
from exerscope_core.datasets.syntax import expression
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError
from exerscope_core.source import normalize

FORMAT = "a file of REval"
_RUN_FOLDER = re.compile(r"(?:coverage|state|path|output)@(.+)")


@dataclass(frozen=True)
class Probe:
    """REval asks whether this line runs, what the variable is after it, and which line is next."""

    line: int
    variable: str


def recognises(row: Row) -> bool:
    return _has_programs(row) or has_probes(row) or _has_results(row)


def has_probes(row: Row) -> bool:
    return row.has_all("task_id", "idx", "tasks")


def files_under(folder: Path) -> list[Path]:
    """The latest run of each task and model, as REval's own consistency score takes them."""
    runs = sorted(p for p in folder.rglob("*.jsonl*") if _RUN_FOLDER.fullmatch(_folder_name(p)))
    return [*{path.parent: path for path in runs}.values()]


def read_cases(path: Path, name: str) -> Dataset:
    if not _has_programs(first := first_row(path)):
        raise _lacks(path, first, "programs: give DREval_data.jsonl with --dataset")
    bad_rows: list[BadRow] = []
    problems = parse_rows(path, lambda row: _cases(row, name), bad_rows)
    return Dataset([*dict.fromkeys(case for cases in problems for case in cases)], bad_rows)


def read_probes(path: Path, bad_rows: list[BadRow]) -> dict[str, tuple[Probe, ...]]:
    """From `DREval_tasks.jsonl`, by the case's id. REval asks nothing about the other cases."""

    def probe(item: Row) -> Probe:
        line, variable = item.name("lineno") or "", item.name("var")
        if not (line.isdecimal() and len(line) < 10 and variable):
            raise RowError("each probe needs `lineno` and `var`")
        return Probe(int(line), variable)

    def read(row: Row) -> list[tuple[str, tuple[Probe, ...]]]:
        return [(key, (*map(probe, items),)) for key, items in _inputs(row, "tasks", "task")]

    return dict(pair for pairs in parse_rows(path, read, bad_rows) for pair in pairs)


def read_results(path: Path, model: str) -> Results:
    """A file has one task, and only its folder names the model. REval's own verdicts stand."""
    if not _has_results(first := first_row(path)):
        raise _lacks(path, first, "predictions: REval writes those under model_generations/")
    run = _RUN_FOLDER.fullmatch(_folder_name(path))
    blank = Result(run[1] if run else model, None, "", (), path.as_posix(), file=str(path))

    def read(row: Row) -> list[Result]:
        if "acc" in row.fields:  # The last line has the totals.
            return []
        return [
            _with_answers(replace(blank, id=key, line=row.line, format=FORMAT), answers)
            for key, answers in _inputs(row, "generation", "results")
        ]

    bad_rows: list[BadRow] = []
    return Results([one for rows in parse_rows(path, read, bad_rows) for one in rows], bad_rows)


def _has_programs(row: Row) -> bool:
    return row.has_all("task_id", "entry_point", "inputs", "outputs")


def _has_results(row: Row) -> bool:
    match row.get("generation"):
        case [] | [{"input_idx": _}, *_]:
            return "task_id" in row.fields
    return False


def _folder_name(path: Path) -> str:
    return path.absolute().parent.name


def _lacks(path: Path, first: Row, missing: str) -> InputError:
    held = "programs" if _has_programs(first) else "probes" if has_probes(first) else "results"
    return InputError(f"{path} is {FORMAT} with {held}, but no {missing}.")


def _inputs(row: Row, inputs: str, items: str) -> Iterator[tuple[str, list[Row]]]:
    """The id of each case of a problem's row, with the items that are listed for it."""
    if (entries := row.items(inputs)) is None:
        raise RowError(f"there is no `{inputs}`")
    for entry in map(row_of, entries):
        if not (index := entry.name("input_idx")):
            raise RowError(f"each of `{inputs}` needs `input_idx`")
        yield f"{row.id()}#{index}", [*map(row_of, entry.items(items) or ())]


def _cases(row: Row, dataset: str) -> list[Case]:
    code, entry = normalize(row.text("code") or ""), row.name("entry_point")
    if not (code.strip() and entry):
        raise RowError("there is no `code` or no `entry_point`")
    if tests := row.text("test"):
        programs = first_tests(code, normalize(tests), f"{entry}Test")
    else:
        inputs, outputs = row.items("inputs") or [], row.items("outputs") or []
        if len(inputs) != len(outputs):
            raise RowError("`inputs` and `outputs` differ in length")
        calls = (entry + re.sub(r",\)$", ")", str(arguments).strip()) for arguments in inputs)
        programs = [(code, call, value_text(out)) for call, out in zip(calls, outputs, strict=True)]
    if not programs or not all(expression(call) for _, call, _ in programs):
        raise RowError("there is no input, or one is not a tuple of arguments")
    return [
        Case(f"{row.id()}#{index}", dataset, row.id(), source, call, "", expected)
        for index, (source, call, expected) in enumerate(programs)
    ]


def _with_answers(result: Result, answers: list[Row]) -> Result:
    match [answer.fields for answer in answers]:
        case [{"pass": bool(passed), "generated": str(reply)}]:
            return replace(
                result, predictions=(reply,), verdict=passed, task="output", are_replies=True
            )
    return replace(result, probes=tuple(map(_probe_verdict, answers)))


def _probe_verdict(answer: Row) -> ProbeVerdict:
    match answer.fields:
        case {"eq": bool(right)}:
            return ProbeVerdict("state", right)
        case {"response": bool(said), "expected": bool(runs)}:
            return ProbeVerdict("coverage", said == runs, runs)
        case {"response": list(said_lines), "expected": list(lines)}:
            return ProbeVerdict("path", any(line in lines for line in said_lines))
    raise RowError("an answer has no `pass`, no `eq`, and no `response` with `expected`")
