"""Picks the reader for a path, and refuses a path that gives nothing."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from exerscope_core.datasets import plain
from exerscope_core.datasets.codemind import read_case_folders, read_result_folders
from exerscope_core.datasets.frameworks import inspect_ai, lm_eval, reval, zeroeval
from exerscope_core.datasets.records import Dataset, Results
from exerscope_core.datasets.rows import Row, first_row
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_ENDINGS = (*_COMPRESSED, ".jsonl", ".ndjson", ".json", ".eval", ".csv", ".tsv", ".txt")
_PACKED = (".tar", *(f".tar{ending}" for ending in _COMPRESSED), ".tgz", ".zip")
_TABLES = (".xlsx", ".xls", ".ods", ".parquet")
NOT_TEXT = _PACKED + _TABLES
_ONE_FILE = "For JSON or CSV, name the file itself"

NamedPath = tuple[str | None, Path]


class _Framework(Protocol):
    """A module of `frameworks`. The names are for what a file does not name itself."""

    FORMAT: str

    def recognises(self, row: Row) -> bool: ...
    def read_cases(self, path: Path, name: str) -> Dataset: ...
    def read_results(self, path: Path, model: str) -> Results: ...


_FRAMEWORKS: tuple[_Framework, ...] = (zeroeval, lm_eval, inspect_ai, reval)


def read_dataset(path: Path | str, name: str | None = None) -> Dataset:
    """The cases in a file or under a folder. `name` replaces the data set's own."""
    path = _readable(path)
    framework = _framework_of(path)
    if path.is_dir():
        dataset = read_case_folders(path)
        if not dataset.cases and (logs := _logs_under(path)):
            dataset = read_datasets((None, log) for log in logs)
    else:
        dataset = (framework.read_cases if framework else plain.read_cases)(path, name_of(path))
    if not dataset.cases:
        layout = f"no folder in it has main.py or Main.java beside output.txt. {_ONE_FILE}"
        raise _nothing_in(path, framework, "programs", dataset.bad_rows, layout)
    if name:
        _check_one(path, "data sets", {case.dataset for case in dataset.cases})
        dataset.cases = [replace(case, dataset=name) for case in dataset.cases]
    return dataset


def read_datasets(sources: Iterable[NamedPath]) -> Dataset:
    """A case that several files repeat counts once. REval's probes keep the cases that have any."""
    sources = [(name, _readable(path)) for name, path in sources]
    probes = [p for _, p in sources if _framework_of(p) is reval and reval.has_probes(first_row(p))]
    programs = [(name, path) for name, path in sources if path not in probes]
    parts = [read_dataset(path, name) for name, path in programs or sources]
    bad_rows = [row for part in parts for row in part.bad_rows]
    asked = {key for path in probes for key in reval.read_probes(path, bad_rows)}
    problems = {key.rpartition("#")[0] for key in asked}
    cases = dict.fromkeys(case for part in parts for case in part.cases)
    return Dataset([c for c in cases if c.id in asked or c.problem not in problems], bad_rows)


def read_results(path: Path | str, model: str | None = None) -> Results:
    """The predictions in a file or under a folder. `model` replaces the model's own name."""
    path = _readable(path)
    framework = _framework_of(path)
    if path.is_dir():
        results = read_result_folders(path)
        if not results.rows and (logs := _logs_under(path)):
            results = read_all_results((None, log) for log in logs)
    elif framework:
        results = framework.read_results(path, name_of(path))
    else:
        # CRUXEval and LiveCodeBench name the folder after the run, and every run's file alike.
        unnamed = name_of(path) == "generations" or path.name.startswith("Scenario.")
        default = (unnamed and path.resolve().parent.name) or name_of(path)
        results = plain.read_predictions(path, default)
    if not any(row.states_something for row in results.rows):
        layout = f"no folder in it has predict.txt, or a framework's logs. {_ONE_FILE}"
        raise _nothing_in(path, framework, "predictions", results.bad_rows, layout)
    if model:
        _check_one(path, "models", {row.model for row in results.rows})
        results.rows = [replace(row, model=model) for row in results.rows]
    return results


def read_all_results(sources: Iterable[NamedPath]) -> Results:
    parts = [read_results(path, name) for name, path in sources]
    rows = [row for part in parts for row in part.rows]
    return Results(rows, [row for part in parts for row in part.bad_rows])


def _framework_of(path: Path) -> _Framework | None:
    """`None` for a folder, and for the plain form, which a row with a `prediction` always is."""
    if path.is_dir():
        return None
    if inspect_ai.is_archive(path):
        return inspect_ai
    row = first_row(path)
    if row.has_any("prediction", "predictions"):
        return None
    return next((framework for framework in _FRAMEWORKS if framework.recognises(row)), None)


def _logs_under(folder: Path) -> list[Path]:
    return [
        *lm_eval.files_under(folder),
        *inspect_ai.files_under(folder),
        *reval.files_under(folder),
    ]


def _readable(given: Path | str) -> Path:
    path = Path(given)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        return path
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device: save it as a file first.")
    if path.name.casefold().endswith(_PACKED):
        raise InputError(f"{path} is an archive: unpack it, and name the folder.")
    if path.name.casefold().endswith(_TABLES):
        raise InputError(f"{path} is not a text file: save it as CSV or JSON Lines.")
    return path


def name_of(path: Path) -> str:
    """What a data set or a model is called by default: the name of its file, without endings."""
    name = path.absolute().name
    for ending in _ENDINGS:
        if name.casefold().endswith(ending) and name.casefold() != ending:
            name = name[: -len(ending)]
    return name


def _nothing_in(
    path: Path, framework: _Framework | None, what: str, bad_rows: list[BadRow], layout: str
) -> InputError:
    first = f" The first bad row is {bad_rows[0]}." if bad_rows else ""
    if framework:
        return InputError(f"{path} is {framework.FORMAT}, but has no {what}.{first}")
    if bad_rows:
        return InputError(f"No {what} could be read.{first}")
    return InputError(f"{path} holds no {what}{f': {layout}' if path.is_dir() else ''}.")


def _check_one(path: Path, what: str, names: set[str]) -> None:
    if len(names) > 1:
        raise InputError(f"{path} holds {len(names)} {what}, so it cannot be given one name.")
