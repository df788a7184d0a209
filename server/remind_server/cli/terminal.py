"""Writing for a terminal. Text from code, data or a model cannot steer it."""

import json
import os
import re
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from exerscope_core.program import EngineSettings, Program
from remind_server.cli.narrow_encodings import as_shown

Style = Literal["bold", "dim", "red", "green", "yellow"]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLING = re.compile("\x1b\\[\\d+m")
_LOG_EVERY_SECONDS = 10


def plain(text: str) -> str:
    """The text with control characters spelt out, but for tabs and line feeds."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def style(text: str, name: Style) -> str:
    """The text in a style, if standard output is a terminal that wants it."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_CODES[name]}m{text}\x1b[0m"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Columns in line. Cells may be styled, so callers pass foreign text through `plain`."""
    lines = [[style(title, "dim") for title in header], *rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def notice(text: str) -> None:
    """Says something beside the result, on standard error."""
    print(plain(text), file=sys.stderr, flush=True)


def prepare_sandbox(use: EngineSettings | Program | None = None) -> None:
    """Compiles the sandbox if this is its first use, and says why that takes a while."""
    from exerscope_core.evaluation import evaluator

    settings = evaluator.settings_for(use) if isinstance(use, Program) else use or EngineSettings()
    if not evaluator.is_ready(settings):
        notice("Preparing the sandbox. This happens once, and can take a minute.")
        evaluator.prepare(settings)


@contextmanager
def progress(label: str, detail: Callable[[], str] = str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total) that draws a bar or, into a log, a line now and then.

    Each call also shows what `detail` then says about the piece of work that is under way.
    """
    if not sys.stderr.isatty():
        yield _logged_progress(label, detail)
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[detail]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(plain(label), total=None, detail="")
        yield lambda done, total: bar.update(
            task, completed=done, total=total, detail=plain(detail())
        )


def _logged_progress(label: str, detail: Callable[[], str]) -> Callable[[int, int], None]:
    start = last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        now = time.monotonic()
        if (done or detail()) and now - last >= _LOG_EVERY_SECONDS:
            last = now
            left = f", about {(now - start) / done * (total - done):.0f} s left" if done else ""
            notice(f"{label}: {done} of {total}{left}" + (f" ({detail()})" if detail() else ""))

    return report


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in ("W", "F") else 1
        for c in _STYLING.sub("", as_shown(text))
    )
