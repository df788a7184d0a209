"""What `explore` and `diff` share: options, a progress line and Ctrl-C."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from remind_core.examples.search.budget import DEFAULT_SECONDS, Progress, SearchOptions
from remind_server.cli.options import add_engine_options
from remind_server.cli.terminal import notice, progress
from remind_server.search_wording import activity


def add_search_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--seconds",
        metavar="N",
        type=float,
        default=DEFAULT_SECONDS,
        help="for each function; default: 5",
    )
    add("--seed", metavar="N", type=int, default=0, help="another number tries other calls")
    add("--workspace", metavar="DIR", type=Path, help="the folder in which imports are followed")
    add("--assume", metavar="EXPR=VALUE", action="append", default=[], help="fix an outside value")
    add_engine_options(parser)


@contextmanager
def search_options(arguments: argparse.Namespace, label: str) -> Iterator[SearchOptions]:
    """While it lasts, a first Ctrl-C only ends the search, and a second one ends the command."""
    cancel, latest = threading.Event(), [Progress("", 0, 0, 0)]

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cancel.set()

    def detail() -> str:
        return activity(latest[0])

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with progress(label, detail) as show:

            def report(state: Progress) -> None:
                latest[0] = state
                show(state.done, state.total)

            yield SearchOptions(arguments.seconds, arguments.seed, report, cancel)
    finally:
        signal.signal(signal.SIGINT, before)
    if cancel.is_set():
        sys.stdout.flush()
        notice("Cancelled. This is what had been found.")
