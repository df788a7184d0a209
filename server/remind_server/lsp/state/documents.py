"""The text of open documents and notebook cells.

pygls has a store too, but it splits lines at form feeds and falls back on the disk.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from exerscope_core.errors import InputError
from exerscope_core.source import normalize
from remind_server.lsp.positions import Columns
from remind_server.lsp.state.edits import Edit, edit_between
from remind_server.lsp.state.function_risks import Analysis

_LINE_END = re.compile(r"\r\n|\r|\n")
_DRIVE = re.compile(r"^file:///[A-Z]:")


def key_of(uri: str) -> str:
    """One spelling for all of a document's URIs."""
    if sys.platform == "win32" and uri.startswith("file:"):
        return unquote(uri).lower()
    return _DRIVE.sub(lambda drive: drive[0].lower(), unquote(uri))


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return Path(path) if path else None


class Document:
    def __init__(self, item: types.TextDocumentItem, notebook: str | None = None) -> None:
        self.uri = item.uri
        self.key = key_of(item.uri)
        self.notebook = notebook
        """The URI of the notebook, if this is a cell."""
        self.is_python = notebook is None or item.language_id == "python"
        self.lines = tuple(_LINE_END.split(item.text))
        """Replaced by each edit and never changed, so that other threads can read it."""
        self.analysis = Analysis()

    @property
    def path(self) -> Path | None:
        return path_of(self.notebook or self.uri)

    def apply(self, change: types.TextDocumentContentChangeEvent, columns: Columns) -> Edit:
        old, first = self.lines, 0
        if isinstance(change, types.TextDocumentContentChangeWholeDocument):
            self.lines = tuple(_LINE_END.split(change.text))
        else:
            first, start = self._locate(change.range.start, columns)
            last, end = self._locate(change.range.end, columns)
            new = _LINE_END.split(old[first][:start] + change.text + old[last][end:])
            self.lines = (*old[:first], *new, *old[last + 1 :])
        return edit_between(self.key, old, self.lines, first)

    def _locate(self, position: types.Position, columns: Columns) -> tuple[int, int]:
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        return position.line, columns.index(self.lines[position.line], position.character)


def code_of(lines: Iterable[str], *, cell: bool) -> str:
    """A document's lines as Python source, with the same line numbers."""
    text = normalize("\n".join(lines))
    if not cell:
        return text
    from exerscope_core.syntax.magics import without_magics

    return without_magics(text)


class Documents:
    def __init__(self) -> None:
        self._open: dict[str, Document] = {}
        self._cells: dict[str, list[str]] = {}

    def open(self, item: types.TextDocumentItem, notebook: str | None = None) -> Document:
        document = Document(item, notebook)
        self._open[document.key] = document
        return document

    def close(self, uri: str) -> None:
        self._open.pop(key_of(uri), None)

    def find(self, uri: str) -> Document | None:
        return self._open.get(key_of(uri))

    def get(self, uri: str) -> Document:
        document = self.find(uri)
        if document is None:
            raise InputError(f"{unquote(uri)} is not open in the editor.")
        return document

    def all(self) -> list[Document]:
        return list(self._open.values())

    def files(self) -> list[Document]:
        return [each for each in self._open.values() if each.notebook is None]

    def splice_cells(self, notebook: str, start: int, removed: int, added: Iterable[str]) -> None:
        cells = self._cells.setdefault(key_of(notebook), [])
        cells[start : start + removed] = map(key_of, added)

    def close_notebook(self, notebook: str) -> None:
        for cell in self._cells.pop(key_of(notebook), []):
            self._open.pop(cell, None)

    def with_earlier_cells(self, document: Document) -> list[Document]:
        """The Python cells up to a cell, or a file alone."""
        cells = self._cells.get(key_of(document.notebook or ""), [])
        earlier = cells[: cells.index(document.key)] if document.key in cells else []
        found = (self._open.get(cell) for cell in earlier)
        return [*(cell for cell in found if cell and cell.is_python), document]
