"""Rows with named fields, from JSON Lines, JSON or CSV, each with its line."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from exerscope_core.datasets.textfiles import (
    MAX_TEXT,
    BadRow,
    json_lines,
    open_text,
    read_json,
    read_text,
)
from exerscope_core.errors import InputError
from exerscope_core.source import normalize

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_ID_FIELDS = ("id", "task_id")
_SPREADSHEET_TRUTHS = {"TRUE": "True", "FALSE": "False"}
_SEPARATORS = re.compile(r"[\s,:]*")
_T = TypeVar("_T")


class RowError(Exception):
    """Says why one row cannot be used. The other rows of the file are still read."""


@dataclass(frozen=True)
class Row:
    line: int
    fields: Mapping[str, object]
    """Names are in lower case, with underscores between words."""

    def get(self, *names: str) -> object:
        """The first of these fields that has a value."""
        return next((v for name in names if (v := self.fields.get(name)) is not None), None)

    def has_all(self, *names: str) -> bool:
        return all(name in self.fields for name in names)

    def has_any(self, *names: str) -> bool:
        return any(name in self.fields for name in names)

    def text(self, *names: str) -> str | None:
        """A field that must be text, or a whole number such as an id."""
        value = self.get(*names)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if value is not None and not isinstance(value, str | int):
            raise RowError(f"`{names[0]}` must be text")
        return None if value is None else str(value)

    def name(self, *names: str) -> str | None:
        """A field that names something. Space around it means nothing, and blank is absent."""
        return (self.text(*names) or "").strip() or None

    def id(self) -> str:
        if not (name := self.name(*_ID_FIELDS)):
            raise RowError("there is no `id`")
        return name

    def items(self, *names: str) -> list[object] | None:
        """A field that holds a list. In a CSV cell that is JSON text."""
        value = self.get(*names)
        if isinstance(value, str):
            try:
                value = json.loads(value) if value.strip() else None
            except (ValueError, RecursionError):
                raise RowError(f"`{names[0]}` must be a JSON list") from None
        if value is not None and not isinstance(value, list):
            raise RowError(f"`{names[0]}` must be a JSON list")
        return value


def read_rows(path: Path) -> Iterator[Row | BadRow]:
    """The file's rows. The content tells the format, whatever the file is called."""
    return _listed_rows(path) or _document_rows(path)


def first_row(path: Path) -> Row:
    """The first readable row, or the whole of a JSON object. It tells whose file this is."""
    if rows := _listed_rows(path):
        return next((row for row in rows if isinstance(row, Row)), Row(1, {}))
    document = read_json(path)
    items = document if isinstance(document, list) else [document]
    return row_of(next((item for item in items if isinstance(item, dict)), None), 1)


def _listed_rows(path: Path) -> Iterator[Row | BadRow] | None:
    """The rows of CSV or JSON Lines, or `None` for one JSON document."""
    with open_text(path) as file:
        lines = filter(None, map(str.strip, iter(lambda: file.readline(MAX_TEXT), "")))
        head = list(islice(lines, _LINES_ABOVE_HEADER))
    if not head:
        raise InputError(f"{path} is empty.")
    if not head[0].startswith(("{", "[")) and (delimiter := _delimiter(head)):
        return _csv_rows(path, delimiter)
    if not any(line.startswith(("{", "[")) for line in head):
        raise InputError(f"{path} is not JSON, JSON Lines, or CSV with a column named `id`.")
    if _is_json_lines(head):
        return (_json_row(path, line, value) for line, value in json_lines(path))
    return None


def parse_rows(path: Path, parse: Callable[[Row], _T], bad_rows: list[BadRow]) -> Iterator[_T]:
    """Yields `parse(row)` for each row. Adds to `bad_rows` those that are unreadable or refused."""
    for row in read_rows(path):
        if isinstance(row, BadRow):
            bad_rows.append(row)
            continue
        try:
            yield parse(row)
        except RowError as error:
            bad_rows.append(BadRow(str(path), row.line, str(error)))


def row_of(value: object, line: int = 0) -> Row:
    """A JSON object as a row. Any other value gives a row with no fields."""
    fields = value if isinstance(value, dict) else {}
    return Row(line, {_field_name(name): item for name, item in fields.items()})


def value_text(value: object) -> str:
    """Text is taken as `repr` text already. Any other JSON value stands for itself."""
    return normalize(value) if isinstance(value, str) else repr(value)


def _field_name(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.strip().casefold())


def _is_json_lines(head: list[str]) -> bool:
    if head[0].startswith("[") or head[0] == "{":
        return False
    for line in head:
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            return len(head) > 1 or _samples_by_id(value) is None
    return len(head) == 1 or head[1].startswith("{")


def _json_row(path: Path, line: int, value: object) -> Row | BadRow:
    if isinstance(value, BadRow):
        return value
    if not isinstance(value, dict):
        return BadRow(str(path), line, "is not a JSON object")
    return row_of(value, line)


def _samples_by_id(document: dict[str, object]) -> dict[str, object] | None:
    """CRUXEval's `generations.json`, also inside the file that its evaluator writes."""
    if isinstance(inner := document.get("raw_generations"), dict):
        return inner
    is_row = any(_field_name(name).rpartition("_")[2] == "id" for name in document)
    return None if is_row else document


def _document_rows(path: Path) -> Iterator[Row | BadRow]:
    document = read_json(path)
    text = read_text(path)
    if isinstance(document, list):
        for line, value in _members(text):
            yield _json_row(path, line, value)
    elif isinstance(document, dict) and (samples := _samples_by_id(document)) is not None:
        entries = _entries(text) if samples is document else ((1, *e) for e in samples.items())
        for line, name, value in entries:
            field = "predictions" if isinstance(value, list) else "prediction"
            yield Row(line, {"id": name, field: value})
    else:
        yield _json_row(path, 1, document)


def _members(text: str) -> Iterator[tuple[int, object]]:
    """The line and value of each item, or each key and value in turn, of a valid JSON document."""
    decoder = json.JSONDecoder()
    line, counted, position = 1, 0, len(text) - len(text.lstrip()) + 1
    while (gap := _SEPARATORS.match(text, position)) and text[gap.end()] not in "]}":
        line += text.count("\n", counted, gap.end())
        counted = gap.end()
        value, position = decoder.raw_decode(text, counted)
        yield line, value


def _entries(text: str) -> Iterator[tuple[int, object, object]]:
    """Each key's line, the key and its value. Unlike `json.loads`, this keeps a repeated key."""
    members = _members(text)
    return ((line, key, value) for (line, key), (_, value) in zip(members, members, strict=True))


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(_field_name(cell) in _ID_FIELDS for cell in cells)


def _delimiter(head: list[str]) -> str | None:
    """The delimiter that splits the header row, with the space that follows it there, if any.

    Code in the cells misleads `csv.Sniffer`, which counts characters.
    """
    for line in head:
        for delimiter in _DELIMITERS:
            if _is_header([cell.strip().strip('"') for cell in line.split(delimiter)]):
                return f"{delimiter} " if f"{delimiter} " in line else delimiter
    return None


def _csv_rows(path: Path, delimiter: str) -> Iterator[Row | BadRow]:
    records = _csv_records(path, delimiter)
    titles = next((r[1] for r in records if not isinstance(r, BadRow) and _is_header(r[1])), [])
    names = [*map(_field_name, titles)]
    while names and not names[-1]:
        names.pop()
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path} has two columns named `{repeated[0]}`.")
    for record in records:
        if isinstance(record, BadRow):
            yield record
            continue
        line, cells = record
        if len(cells) < len(names) or any(cells[len(names) :]):
            yield BadRow(
                str(path), line, f"the header has {len(names)} cells, and this row {len(cells)}"
            )
        elif cells != titles:
            values = (_SPREADSHEET_TRUTHS.get(cell, cell) for cell in cells)
            yield Row(line, dict(zip(names, values, strict=False)))


def _csv_records(path: Path, delimiter: str) -> Iterator[tuple[int, list[str]] | BadRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    with open_text(path) as file:
        reader = csv.reader(
            file, delimiter=delimiter[0], skipinitialspace=" " in delimiter, strict=True
        )
        while True:
            line = reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield BadRow(
                    str(path), line, f"is not valid CSV up to line {reader.line_num}: {error}"
                )
                continue
            if any(cell.strip() for cell in cells):
                yield line, cells
