"""The pages that the report links to: their names, and how much goes on one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from markupsafe import Markup

from exerscope_core.report import page
from remind_core.study.storage.digest import digest

T = TypeVar("T")

_DIGITS = 12
FOLDER = "transcripts"
OWN_FILES = (f"{FOLDER}/{'[0-9a-f]' * _DIGITS}-*.html", f"{FOLDER}/flipped-*.html")


def transcript_page(place: Sequence[str], number: int = 1) -> str:
    """Its address from the report. No name from the data is part of it."""
    return f"{FOLDER}/{digest(*place)[:_DIGITS]}-{number}.html"


def flips_page(number: int) -> str:
    return f"{FOLDER}/flipped-{number}.html"


def in_pages(
    items: Iterable[T], weight: Callable[[T], float]
) -> Iterator[tuple[int, list[T], bool]]:
    """Each page's number, its items, and whether one follows. A full page weighs 1."""
    number, held, total = 1, list[T](), 0.0
    for item in items:
        if total >= 1:
            yield number, held, True
            number, held, total = number + 1, [], 0.0
        held.append(item)
        total += weight(item)
    if held:
        yield number, held, False


def write_page(path: Path, title: str, body: Markup) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(page.page(title, body), "utf-8", errors="backslashreplace")
