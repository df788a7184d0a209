"""`remind.compareWithCommit`: looks for calls on which the buffers differ from git's `HEAD`."""

import asyncio
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types

from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import read_source
from remind_core.examples.diff.comparison import Comparison, Difference, FunctionComparison
from remind_core.examples.search.budget import SearchOptions
from remind_server import diff_report
from remind_server.lsp import dialogs
from remind_server.lsp.commands import Position, command
from remind_server.lsp.features.exploring import Search, search
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import Document, code_of, key_of
from remind_server.lsp.state.placement import location_of
from remind_server.lsp.state.results import DifferenceResult
from remind_server.lsp.state.snapshot import Query, Snapshot


class _Scope(Search):
    uri: str | None = None
    position: Position | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.compareWithCommit", _Scope)(_compare)


async def _compare(server: ReMindServer, asked: _Scope) -> dict[str, Any]:
    server.require_trust("Comparing with the last commit")
    folder, file, names = await _scope_of(server, asked)
    for old in server.results.differences():
        if not names or old.watch.subject == (key_of(asked.uri or ""), names[0]):
            server.results.clear(old.watch)
    loop, engine = asyncio.get_running_loop(), server.settings.engine_for(folder)
    texts = {each.path: each.lines for each in server.documents.files() if each.path}
    shown: list[Future[DifferenceResult | None]] = []

    def show_latest(so_far: Comparison) -> None:
        if difference := (latest := so_far.functions[-1]).difference:
            work = _show(server, folder, latest, difference)
            shown.append(asyncio.run_coroutine_threadsafe(work, loop))

    def compare_buffers(options: SearchOptions) -> Comparison:
        from remind_core.examples.diff.comparing import compare  # Hypothesis is slow to load.

        root = real_path(folder)
        return compare(
            # A folder may hold several repositories, of which the file's own is meant.
            file.parent if file and file.parent.is_dir() else folder,
            paths=[file] if file and names else [],
            functions=names,
            workspace=folder,
            buffers={path: code_of(lines, cell=False) for path, lines in texts.items()},
            settings=engine,
            calls=lambda path, name: [one.call for one in server.kept.files.calls(path, name)],
            options=replace(options, may_use=lambda path: path.is_relative_to(root)),
            on_result=show_latest,
        )

    comparison = await search(
        server, "Comparing with the last commit", asked, engine, compare_buffers
    )
    found = [await asyncio.wrap_future(one) for one in shown]
    report = diff_report.report(comparison, diff_report.TEXT)
    message = _message(comparison, names, is_outdated=None in found)
    server.tell(message, types.MessageType.Warning if found else types.MessageType.Info)
    if len(comparison.functions) > max(len(found), 1):
        await dialogs.show_text(server, "comparison.txt", report)
    differences = [
        {"id": one.watch.id, "location": location_of(one.place, server.columns)}
        for one in found
        if one
    ]
    return comparison.as_json() | {"message": message, "report": report, "differences": differences}


async def _scope_of(server: ReMindServer, asked: _Scope) -> tuple[Path, Path | None, list[str]]:
    """The workspace, the file in view and, if it alone is compared, the name of its function."""
    snapshot = server.snapshot(asked.uri) if asked.uri else None
    folder = snapshot.project_root if snapshot else server.root
    if snapshot and asked.position:
        if not (folder and snapshot.path) or snapshot.is_notebook:
            raise InputError("Only the functions of a .py file can be compared with a commit.")
        function = await server.analyse(snapshot.function_at, asked.position.line)
        return folder, snapshot.path, [function.qualname]
    if folder is None:
        raise InputError("Open a folder of a git repository first.")
    return folder, snapshot.path if snapshot else None, []


def _message(comparison: Comparison, names: list[str], *, is_outdated: bool) -> str:
    message = diff_report.summary(comparison, diff_report.TEXT)
    if len(comparison.functions) == 1 and not comparison.differs:
        heading, *details = diff_report.about(comparison, comparison.functions[0], diff_report.TEXT)
        message = " ".join([f"{heading}.", *map(str.strip, details)])
    elif names and not (comparison.functions or comparison.cancelled):
        is_new = any(name == names[0] for _, name in comparison.added)
        message = f"{names[0]} is new" if is_new else f"No edit touches {names[0]}"
        message += " since the last commit."
    return message + " The code has changed meanwhile, so compare again." * is_outdated


async def _show(
    server: ReMindServer, folder: Path, function: FunctionComparison, difference: Difference
) -> DifferenceResult | None:
    """`None` if the code is no longer that which was compared."""
    reread = partial(_snapshot_of, server, folder / function.file)
    try:
        snapshot = await reread()
        query = Query(snapshot.parts[-1].uri, difference.call)
        basis = await server.analyse(snapshot.load, query)
    except InputError:
        return None
    now, then = _texts(basis.program), _texts(difference.after.program)
    if any(now[name] != then[name] for name in now.keys() & then):
        return None
    basis = replace(basis, subject=(snapshot.scope, function.function))
    watch = server.results.adopt(query, snapshot, basis, turn=0)
    watch.reread = reread
    watch.note_read(snapshot.root, difference.after.execution.files_read)
    await server.results.settled()
    if watch.outdated:
        return None
    server.results.show(result := DifferenceResult(watch, difference))
    return result


def _texts(program: Program) -> dict[str, str]:
    return {file.name: (file.whole or file.text).rstrip() for file in program.files}


async def _snapshot_of(server: ReMindServer, path: Path) -> Snapshot:
    """Of the file's buffer if it is open, and else of its text on the disk."""
    documents = server.documents.files()

    def find() -> Document:
        real = real_path(path)
        opened = next((one for one in documents if one.path and real_path(one.path) == real), None)
        return opened or Document(
            types.TextDocumentItem(path.as_uri(), "python", 0, read_source(path))
        )

    edits, document = server.results.edits, await server.analyse(find)
    return replace(server.snapshot_of(document), edits=edits)
