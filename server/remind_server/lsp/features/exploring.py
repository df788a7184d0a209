"""Runs a search for inputs on the editor's buffers."""

import asyncio
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import Field

from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings
from exerscope_core.source import parse
from exerscope_core.syntax.functions import functions
from exerscope_core.syntax.reachability import extent_of
from remind_core.examples.explore.exploration import Exploration
from remind_core.examples.search.budget import DEFAULT_SECONDS, Progress, SearchOptions
from remind_server.lsp.commands import Arguments, AtFunction
from remind_server.lsp.progress import progress
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.snapshot import Snapshot
from remind_server.search_wording import activity, coverage

_T = TypeVar("_T")


class Search(Arguments):
    seconds: float = Field(default=DEFAULT_SECONDS, gt=0, allow_inf_nan=False)


class SearchAt(AtFunction, Search):
    pass


async def search(
    server: ReMindServer,
    title: str,
    asked: Search,
    engine: EngineSettings,
    work: Callable[[SearchOptions], _T],
) -> _T:
    """Runs blocking work with progress, whose Cancel only makes it return what it has found."""
    stop = threading.Event()
    async with progress(server, title, on_cancel=stop.set) as report:

        def show(state: Progress) -> None:
            report(activity(state), 100 * state.done / max(state.total, 1))

        def blocking() -> _T:
            if not evaluator.is_ready(engine):
                report("Compiling the sandbox, which is done once")
                evaluator.prepare(engine)
            return work(SearchOptions(asked.seconds, progress=show, cancel=stop))

        try:
            return await asyncio.to_thread(blocking)
        finally:
            stop.set()


async def find_inputs(
    server: ReMindServer, at: SearchAt, *, for_line: bool = False
) -> tuple[Exploration, str]:
    """Calls of the function at a position or, `for_line`, one that gets there. And a message."""
    snapshot, line = server.snapshot(at.uri), at.position.line
    function = await server.analyse(snapshot.function_at, line)
    reach = snapshot.source_line(line) if for_line else None
    work = partial(_explore, server, snapshot, function.qualname, reach)
    found = await search(server, "Finding inputs", at, snapshot.engine, work)
    sentences = [coverage(found)] * bool(found.calls) + found.notes
    return found, _with_cells_lines(" ".join(sentences), snapshot)


def _explore(
    server: ReMindServer, snapshot: Snapshot, name: str, reach: int | None, options: SearchOptions
) -> Exploration:
    from remind_core.examples.explore.exploring import explore  # Hypothesis is slow to load.

    snapshot.refuse_gaps(name)
    text, kept = snapshot.source.text, server.kept.completed(snapshot, name, None)
    around = [one for one in functions(parse(text)) if reach in extent_of(one.node)]
    inner = [one.qualname for one in around if reach and reach > one.node.lineno]
    folder = snapshot.project_root or Path(server.scratch.name)
    path = snapshot.path or folder / "untitled.py"
    return explore(
        path,
        inner[-1] if inner else name,
        reach=reach,
        workspace=folder,
        buffers=snapshot.buffers() | {path: text},
        settings=replace(snapshot.engine, setup=kept.setup),
        assume=[f"{expression}={value}" for expression, value in kept.assume.items()],
        calls=lambda _, function: [one.call for one in server.kept.calls(snapshot, function)],
        options=options,
    )


def _with_cells_lines(message: str, snapshot: Snapshot) -> str:
    """A search counts lines through a notebook's cells, and the editor within each."""
    above = snapshot.source_line(0) - 1

    def in_cell(found: re.Match[str]) -> str:
        return str(int(found[0]) - above) if int(found[0]) > above else found[0]

    return re.sub(r"(?<=\bline )\d{1,9}", in_cell, message)
