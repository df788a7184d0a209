"""Reads a benchmark by its path or its name, one problem at a time."""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files
from itertools import islice
from pathlib import Path

from exerscope_core.datasets.detect import NOT_TEXT, name_of
from exerscope_core.datasets.frameworks import reval
from exerscope_core.datasets.rows import Row, RowError, parse_rows, read_rows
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
        """The rows that could not be read in the latest iteration."""
        self._paths: list[Path] = []
        self._name = config.dataset.lower()
        path = Path(config.dataset)
        has_releases = self._name == "livecodebench" and not path.is_file()
        if self._name in NAMES and not path.is_file():
            if self._name != "builtin":
                self._paths = downloads.fetch(self._name, config.release, notify)
        elif path.exists():
            self._name = name_of(path)
            release = livecodebench.release_in(path, config.release)
            self._paths, has_releases = release or [path], bool(release)
        else:
            raise InputError(f"{path} does not exist, and is not one of {', '.join(NAMES)}.")
        if config.release and not has_releases:
            notify(f"{config.dataset} is not split into releases, so all of it is read.")
            self.config = config.model_copy(update={"release": None})

    @property
    def has_dates(self) -> bool:
        rows = _first_rows(self._paths[0]) if self._paths else ()
        return any("contest_date" in row.fields for row in rows)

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
        if read := _reader_for(self._paths[0]):
            return self._from_rows(read)
        return recorded.read(self._paths[0], self._name, self.config, self.bad_rows)

    def _from_rows(self, read: _RowReader) -> Iterator[Problem]:
        lines: dict[str, int] = {}

        def read_wanted(row: Row) -> Problem | None:
            if not livecodebench.in_window(row, self.config):
                return None
            problem = read(row, self._name)
            if problem.id in lines:
                raise RowError(f"line {lines[problem.id]} already has the id {problem.id}")
            lines[problem.id] = row.line
            return problem

        for path in self._paths:
            yield from filter(None, parse_rows(path, read_wanted, self.bad_rows))

    def _nothing_found(self) -> InputError:
        if self.bad_rows:
            return InputError(f"No problem could be read. The first bad row is {self.bad_rows[0]}.")
        window = " in that date window" if self.config.since or self.config.until else ""
        return InputError(f"{self.config.dataset} has no problems{window}.")


def _reader_for(path: Path) -> _RowReader | None:
    """None if the rows are programs with recorded outputs, which ExeRScope's readers take."""
    for row in _first_rows(path):
        if reval.has_probes(row):
            raise InputError(
                f"{path} is {reval.FORMAT} with probes, but no programs: give it with --probes, "
                "and DREval_data.jsonl with --dataset."
            )
        is_recorded = "code" in row.fields and row.get("expected", "output") is not None
        if is_recorded or reval.recognises(row):
            return None
        if field := next((name for name in _READERS if name in row.fields), None):
            return _READERS[field]
    return None


def _first_rows(path: Path) -> Iterator[Row]:
    """Enough rows to tell the format by, or none for a folder or an archive."""
    if path.is_file() and not path.name.casefold().endswith(NOT_TEXT):
        rows = islice(read_rows(path), _ROWS_TO_RECOGNISE)
        yield from (row for row in rows if isinstance(row, Row))
