"""Reads a benchmark by its path or its name, one problem at a time."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib.resources import files
from itertools import islice
from pathlib import Path

from exerscope_core.datasets.rows import Row, RowError, read_rows
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError
from remind_core.study.benchmarks import downloads, humaneval, livecodebench, own, recorded
from remind_core.study.config import BenchmarkConfig
from remind_core.study.problems import Problem

NAMES = ("builtin", *downloads.HOMES)

_RowReader = Callable[[Row, str], Problem]
_READERS: dict[str, _RowReader] = {  # By a field that only that format has.
    "base_input": humaneval.read_plus,
    "public_test_cases": livecodebench.read,
    "tests": own.read,
    "entry_point": humaneval.read,
}
_ROWS_TO_RECOGNISE = 20


def needs_download(config: BenchmarkConfig) -> bool:
    name = config.dataset.lower()
    is_named = name in downloads.HOMES and not Path(config.dataset).is_file()
    return is_named and not downloads.is_fetched(name, config.release)


class BenchmarkReader:
    """Can be iterated many times. Holds one row at a time, since a benchmark can be gigabytes."""

    def __init__(self, config: BenchmarkConfig, notify: Callable[[str], None]) -> None:
        self.config = config
        self.bad_rows: list[BadRow] = []
        """Those met in the latest reading."""
        self._paths: list[Path] = []
        self._name = config.dataset.lower()
        path = Path(config.dataset)
        has_releases = self._name == "livecodebench" and not path.is_file()
        if self._name in NAMES and not path.is_file():
            if self._name != "builtin":
                self._paths = downloads.fetch(self._name, config.release, notify)
        elif path.exists():
            self._name = _stem(path)
            release = livecodebench.release_in(path, config.release)
            self._paths, has_releases = release or [path], bool(release)
        else:
            raise InputError(f"{path} does not exist, and is not one of {', '.join(NAMES)}.")
        if config.release and not has_releases:
            notify(f"{config.dataset} is not split into releases, so all of it is read.")
            self.config = config.model_copy(update={"release": None})

    @property
    def has_dates(self) -> bool:
        if not self._paths or not self._paths[0].is_file() or _is_packed(self._paths[0]):
            return False
        rows = islice(read_rows(self._paths[0]), _ROWS_TO_RECOGNISE)
        return any(isinstance(row, Row) and "contest_date" in row.fields for row in rows)

    def __iter__(self) -> Iterator[Problem]:
        self.bad_rows = []
        found = False
        for problem in islice(self._problems(), self.config.limit):
            found = True
            yield replace(problem, dataset=self.config.name or problem.dataset)
        if not found:
            raise self._nothing_found()

    def _problems(self) -> Iterator[Problem]:
        if not self._paths:
            text = files(__name__).joinpath("builtin.toml").read_text("utf-8")
            return (own.read(Row(1, row), self._name) for row in tomllib.loads(text)["problems"])
        if self._paths[0].is_file() and (read := _reader_for(self._paths[0])):
            return self._from_rows(read)
        return recorded.read(self._paths[0], self._name, self.config, self.bad_rows)

    def _from_rows(self, read: _RowReader) -> Iterator[Problem]:
        lines: dict[str, int] = {}
        for path in self._paths:
            for row in self._good(read_rows(path)):
                try:
                    if not livecodebench.in_window(row, self.config):
                        continue
                    problem = read(row, self._name)
                    if problem.id in lines:
                        raise RowError(f"line {lines[problem.id]} already has the id {problem.id}")
                except RowError as error:
                    self.bad_rows.append(BadRow(str(path), row.line, str(error)))
                    continue
                lines[problem.id] = row.line
                yield problem

    def _good(self, rows: Iterable[Row | BadRow]) -> Iterator[Row]:
        for row in rows:
            if isinstance(row, BadRow):
                self.bad_rows.append(row)
            else:
                yield row

    def _nothing_found(self) -> InputError:
        if self.bad_rows:
            return InputError(f"No problem could be read. The first bad row is {self.bad_rows[0]}.")
        window = " in that date window" if self.config.since or self.config.until else ""
        return InputError(f"{self.config.dataset} has no problems{window}.")


def _reader_for(path: Path) -> _RowReader | None:
    """None if the rows are programs with recorded outputs, which ExeRScope's readers take."""
    if _is_packed(path):
        return None
    for row in islice(read_rows(path), _ROWS_TO_RECOGNISE):
        if isinstance(row, Row):
            if "code" in row.fields and row.get("expected", "output") is not None:
                return None
            if field := next((name for name in _READERS if name in row.fields), None):
                return _READERS[field]
    return None


def _is_packed(path: Path) -> bool:
    return path.name.casefold().endswith((".tar", ".tar.gz", ".tgz", ".zip", ".parquet", ".xlsx"))


def _stem(path: Path) -> str:
    path = path.absolute()
    while path.suffix.casefold() in (".gz", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"):
        path = path.with_suffix("")
    return path.name
