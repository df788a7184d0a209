"""A table of a study, and its CSV and LaTeX forms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    value: float | None
    format: str = ".1f"
    complete: bool = True
    is_accuracy: bool = False
    link: str | None = None
    """The page that shows what is behind it, in the report."""

    def __str__(self) -> str:
        text = "–" if self.value is None else format(self.value, self.format)
        return text if self.complete else text + "*"


Entry = str | Number


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of the table's CSV and LaTeX files."""
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]

    @property
    def full_note(self) -> str:
        numbers = (entry for row in self.rows for entry in row if isinstance(entry, Number))
        if all(number.complete for number in numbers):
            return self.note
        return f"{self.note} * Incomplete: over the problems that have finished."


def percent(share: float | None, complete: bool = True) -> Number:
    return Number(None if share is None else 100 * share, complete=complete)


def accuracy(share: float | None, complete: bool, link: str | None = None) -> Number:
    if share is None:
        return Number(None, complete=complete, is_accuracy=True)
    return Number(100 * share, complete=complete, is_accuracy=True, link=link)


def count(number: int) -> Number:
    return Number(number, "d")


_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # They could follow a row's end.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "†": r"\dag{}",
}


def as_latex(table: Table) -> str:
    """A `table` environment that needs no package."""

    def escaped(entry: Entry) -> str:
        return re.sub(r"[\s\x00-\x1f]+", " ", str(entry)).translate(str.maketrans(_LATEX))

    def line(entries: Sequence[Entry]) -> str:
        return " & ".join(map(escaped, entries)) + r" \\"

    columns = "".join("r" if isinstance(entry, Number) else "l" for entry in table.rows[0])
    caption = re.sub(r"^Table [\d.]+ ", "", table.title)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}. {escaped(table.full_note)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        line(table.header),
        r"\hline",
        *map(line, table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
