"""Picks the reader for a path, and refuses a path that gives nothing."""

from dataclasses import replace
from pathlib import Path

from exerscope_core.datasets.codemind import read_case_folders, read_result_folders
from exerscope_core.datasets.plain import read_cases, read_predictions
from exerscope_core.datasets.records import Dataset, Results
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError

_ENDINGS = (".gz", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt")
_PACKED = (".tar", ".tar.gz", ".tgz", ".zip")
_TABLES = (".xlsx", ".xls", ".ods", ".parquet")
NOT_TEXT = _PACKED + _TABLES
_ONE_FILE = "For JSON or CSV, name the file itself"


def read_dataset(path: Path | str, name: str | None = None) -> Dataset:
    """The cases in a file or under a folder. `name` replaces the data set's own."""
    path = _readable(path)
    dataset = read_case_folders(path) if path.is_dir() else read_cases(path, name_of(path))
    if not dataset.cases:
        layout = f"no folder in it has main.py or Main.java beside output.txt. {_ONE_FILE}"
        raise _nothing_in(path, "programs", dataset.bad_rows, layout)
    if name:
        _check_one(path, "data sets", {case.dataset for case in dataset.cases})
        dataset.cases = [replace(case, dataset=name) for case in dataset.cases]
    return dataset


def read_results(path: Path | str, model: str | None = None) -> Results:
    """The predictions in a file or under a folder. `model` replaces the model's own name."""
    path = _readable(path)
    if path.is_dir():
        results = read_result_folders(path)
    else:
        # CRUXEval and LiveCodeBench name the folder after the run, and every run's file alike.
        unnamed = name_of(path) == "generations" or path.name.startswith("Scenario.")
        results = read_predictions(path, (unnamed and path.resolve().parent.name) or name_of(path))
    if not any(row.predictions or row.variables for row in results.rows):
        layout = f"no folder in it has predict.txt. {_ONE_FILE}"
        raise _nothing_in(path, "predictions", results.bad_rows, layout)
    if model:
        _check_one(path, "models", {row.model for row in results.rows})
        results.rows = [replace(row, model=model) for row in results.rows]
    return results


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


def _nothing_in(path: Path, what: str, bad_rows: list[BadRow], layout: str) -> InputError:
    if bad_rows:
        return InputError(f"No {what} could be read. The first bad row is {bad_rows[0]}.")
    return InputError(f"{path} holds no {what}{f': {layout}' if path.is_dir() else ''}.")


def _check_one(path: Path, what: str, names: set[str]) -> None:
    if len(names) > 1:
        raise InputError(f"{path} holds {len(names)} {what}, so it cannot be given one name.")
