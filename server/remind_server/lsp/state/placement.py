"""Where the lines of a program are in the editor now."""

import re
from dataclasses import replace

from lsprotocol import types

from exerscope_core.syntax.reachability import extent_of
from exerscope_core.syntax.spans import Span
from remind_server.lsp.positions import Columns
from remind_server.lsp.state.documents import key_of
from remind_server.lsp.state.edits import Edit
from remind_server.lsp.state.snapshot import Basis, LineId, Place

_LINE_NUMBERS = re.compile(r"`[^`]*`|\b[Ll]ines? \d+(?:(?:, | and | or | to |[–-])\d+)*")


class Placement:
    """A result keeps the line numbers that it was made with, and this translates them."""

    def __init__(self, basis: Basis, uri: str) -> None:
        self._entry = basis.program.entry.name
        self._function = basis.function
        self._top = Place(uri, 0, "")
        self._ids = list(basis.places)
        self._places: dict[LineId, Place] = {}
        self._by_position: dict[tuple[str, int], LineId] = {}
        self.uris: dict[str, str] = {}
        """The URIs of the documents that hold the result's lines, by their keys."""
        self.move(basis)

    def move(self, basis: Basis) -> bool:
        """Follows the same code to its new lines, and says whether any is new."""
        return self._put(dict(zip(self._ids, basis.places.values(), strict=True)))

    def is_changed_by(self, edit: Edit) -> bool:
        """True if an edit plainly changes the code of its lines. If false, it still may."""
        if edit.within and edit.changes_code and self.is_touched_by(edit):
            return True
        return any((edit.key, line) in self._by_position for line in edit.lost)

    def is_touched_by(self, edit: Edit) -> bool:
        return any((edit.key, line) in self._by_position for line in edit.touched)

    def shift(self, edit: Edit) -> bool:
        """Follows an edit that touched none of its lines, and says whether any has moved."""
        uri = self.uris.get(edit.key)
        below = {
            line: replace(place, line=place.line + edit.added_lines)
            for line, place in self._places.items()
            if edit.added_lines and place.uri == uri and place.line >= edit.touched.stop
        }
        return bool(below) and self._put(self._places | below)

    def _put(self, places: dict[LineId, Place]) -> bool:
        if places == self._places and self.uris:
            return False
        keys = {uri: key_of(uri) for uri in {self._top.uri, *(p.uri for p in places.values())}}
        self._places = places
        self._by_position = {(keys[p.uri], p.line): line for line, p in places.items()}
        self.uris = {key: uri for uri, key in keys.items()}
        return True

    @property
    def anchor(self) -> Place:
        """The line that has the result's lens."""
        return self.place(None, self._function.node.lineno if self._function else None) or self._top

    def is_about(self, key: str, line: int) -> bool:
        """Whether a line of a document is in the function that was called."""
        extent = extent_of(self._function.node) if self._function else range(0)
        places = [place for number in extent if (place := self.place(None, number))] or [self._top]
        return key_of(places[0].uri) == key and places[0].line <= line <= places[-1].line

    def line_id(self, file: str | None, line: int) -> LineId:
        return None if file == self._entry else file, line

    def place(self, file: str | None, line: int | None) -> Place | None:
        return None if line is None else self._places.get(self.line_id(file, line))

    def line_at(self, key: str, line: int) -> LineId | None:
        return self._by_position.get((key, line))

    def line(self, file: str | None, line: int | None, columns: Columns) -> types.Location | None:
        place = self.place(file, line)
        return location_of(place, columns) if place else None

    def span(self, file: str | None, span: Span, columns: Columns) -> types.Location | None:
        first, last = self.place(file, span.start_line), self.place(file, span.end_line)
        if first is None or last is None or first.uri != last.uri:
            return self.line(file, span.start_line, columns)
        start = types.Position(first.line, columns.units(first.text, span.start_column))
        end = types.Position(last.line, columns.units(last.text, span.end_column))
        return types.Location(first.uri, types.Range(start, end))

    def renumbered(self, message: str, file: str | None = None) -> str:
        """A message whose "line 4" names the line by the number that it has now."""

        def number(old: re.Match[str]) -> str:
            place = self.place(file, int(old[0][:9]))
            return str(place.line + 1) if place else old[0]

        def mention(found: re.Match[str]) -> str:
            return found[0] if found[0][0] == "`" else re.sub(r"\d+", number, found[0])

        return _LINE_NUMBERS.sub(mention, message)


def location_of(place: Place, columns: Columns) -> types.Location:
    return types.Location(place.uri, columns.code_range(place.line, place.text))
