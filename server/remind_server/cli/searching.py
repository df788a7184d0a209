"""What `explore` and `diff` share: options, a progress line, Ctrl-C, and an answer's words."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from exerscope_core.traces.execution import Execution
from remind_core.examples.search.budget import DEFAULT_SECONDS, Progress, SearchOptions
from remind_server.cli.options import add_engine_options
from remind_server.cli.terminal import notice, progress
from remind_server.wording import clipped, counted, raising

_VALUE_WIDTH = 300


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
        return f"{latest[0].function}, {counted(latest[0].calls, 'call')}"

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


def answer_parts(execution: Execution) -> list[tuple[str, str]]:
    """All that a call did, as pairs of our words and the program's text."""
    if not execution.decided:
        parts = [("is undecided:", execution.reason.message if execution.reason else "")]
    elif execution.raises:
        verb, _, what = raising(execution.raises, execution.message).partition(" ")
        parts = [(verb, what)]
    else:
        parts = [("→", execution.output or "None")]
    parts += [("prints", repr(execution.stdout))] if execution.stdout else []
    parts += [("leaves", f"{name} = {value}") for name, value in execution.mutated.items()]
    parts += [("would call", effect.call) for effect in execution.effects]
    return [(verb, clipped(" ".join(text.split("\n")), _VALUE_WIDTH)) for verb, text in parts]
