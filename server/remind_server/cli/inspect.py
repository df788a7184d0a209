"""`remind inspect`."""

import argparse
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from exerscope_core.context import load_program
from exerscope_core.context.slices.widening import with_traced_code
from exerscope_core.datasets.textfiles import BadRow, json_lines, open_text, read_json, read_text
from exerscope_core.errors import InputError
from exerscope_core.evaluation.assumed_values import check_assumed_values
from exerscope_core.program import EngineSettings, Program
from exerscope_core.traces.trace import Trace
from exerscope_core.traces.trace_format import read_trace, trace_in_reply, unread_fields
from remind_server.cli import terminal
from remind_server.cli.inspection import Inspection, inspect_trace
from remind_server.cli.options import (
    add_call_options,
    add_depth_option,
    add_engine_options,
    engine_settings,
    whole_call,
)
from remind_server.cli.status import Exit

_AT_ONCE = 3
_READ_AHEAD = 48


def configure(parser: argparse.ArgumentParser) -> None:
    add_call_options(parser, needs_file=False)
    add_depth_option(parser)
    parser.add_argument(
        "--trace",
        type=Path,
        metavar="TRACE.json",
        help="the trace to check, or a reply that holds it",
    )
    parser.add_argument(
        "--batch", type=Path, metavar="ROWS.jsonl", help="check rows of {id, code, call, trace}"
    )
    parser.add_argument(
        "--structure-only", action="store_true", help="check against the graph; evaluate nothing"
    )
    parser.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="EXPRESSION=VALUE",
        help="your own value for something in the outside world; may be repeated",
    )
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    settings = engine_settings(arguments)
    if arguments.batch:
        if arguments.file or arguments.trace or arguments.stdin:
            raise InputError("With --batch, each row has its own code, call, trace and stdin.")
        return _run_batch(arguments, settings)
    if not (arguments.file and arguments.trace):
        raise InputError("Give a FILE and its --trace, or a --batch of rows.")
    program = load_program(
        arguments.file,
        whole_call(arguments.file, arguments.call, arguments.function),
        workspace=arguments.workspace,
        stdin=read_text(arguments.stdin) if arguments.stdin else "",
        assume=arguments.assume,
        settings=settings,
    )
    check_assumed_values(program)
    data = _trace_in(arguments.trace)
    try:
        trace = read_trace(data)
    except InputError as error:
        raise InputError(f"{arguments.trace}: {error}") from None
    inspection = _inspect(with_traced_code(program, trace), trace, unread_fields(data), arguments)
    if arguments.json:
        terminal.print_json({"version": 1, **inspection.as_json()})
    else:
        inspection.show(arguments.depth)
    return _status(inspection)


def _trace_in(path: Path) -> Any:
    """The file holds a trace, a reply with one, or a result of `predict --json` or `run --json`."""
    try:
        data = read_json(path)
    except InputError as error:
        text = read_text(path)
        if (pasted := trace_in_reply(text)) is not None:
            return pasted
        cause = str(error).removesuffix(".")
        raise InputError(f"{cause}, and its text has no complete object with `steps`.") from None
    if isinstance(data, dict) and "steps" not in data and data.get("trace"):
        return data["trace"]
    return data


def _inspect(
    program: Program, trace: Trace, unread: list[str], arguments: argparse.Namespace
) -> Inspection:
    if arguments.structure_only:
        return inspect_trace(program, trace, unread, evaluates=False)
    terminal.prepare_sandbox(program)
    return inspect_trace(program, trace, unread)


def _run_batch(arguments: argparse.Namespace, settings: EngineSettings) -> Exit:
    from concurrent.futures import ThreadPoolExecutor

    def inspect_row(placed: tuple[str, object]) -> tuple[dict[str, Any], Exit]:
        place, row = placed
        result = {"id": row.get("id") if isinstance(row, dict) else None}
        try:
            inspection = _inspect(*_read_row(row, arguments.assume, settings), arguments)
        except InputError as error:
            return result | {"error": f"{arguments.batch}, {place}: {error}"}, Exit.BAD_INPUT
        return result | inspection.as_json(), _status(inspection)

    status, rows, waiting = Exit.OK, 0, _rows(arguments.batch)
    # While one row is evaluated in another process, the next is aligned here.
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        while some := list(islice(waiting, _READ_AHEAD if rows else 1)):
            for result, row_status in threads.map(inspect_row, some):
                rows, status = rows + 1, max(status, row_status)
                if "error" in result:
                    terminal.notice(f"remind: {result['error']}")
                print(json.dumps(result), flush=True)
    if not rows:
        raise InputError(f"{arguments.batch} has no rows.")
    return status


def _rows(path: Path) -> Iterator[tuple[str, object]]:
    """Each row with its place. The file has one to a line, or is one JSON list of them."""
    with open_text(path) as file:
        is_list = file.read(100).lstrip().startswith("[")
    whole = None
    if is_list:
        with suppress(InputError):
            whole = read_json(path)
    if isinstance(whole, list):
        return ((f"row {number}", row) for number, row in enumerate(whole, 1))
    return ((f"line {number}", row) for number, row in json_lines(path))


def _read_row(
    row: object, assume: list[str], settings: EngineSettings
) -> tuple[Program, Trace, list[str]]:
    if isinstance(row, BadRow):
        raise InputError(f"{row.message}.")
    if not isinstance(row, dict):
        raise InputError("A row is a JSON object with `id`, `code`, `call` and `trace`.")
    for name in ("code", "trace"):
        if row.get(name) is None:
            raise InputError(f"The row has no `{name}`.")
    for name in ("code", "call", "stdin"):
        if not isinstance(row.get(name), str | None):
            raise InputError(f"The row's `{name}` is not text.")
    program = load_program(
        None,
        row.get("call") or None,
        text=row["code"],
        stdin=row.get("stdin") or "",
        assume=assume,
        settings=settings,
    )
    trace = row["trace"]
    if isinstance(trace, str):  # A whole reply, or nested JSON that a table's export keeps as text.
        trace = trace_in_reply(trace) or trace
    return program, read_trace(trace), unread_fields(trace)


def _status(inspection: Inspection) -> Exit:
    return Exit.CHECK_FAILED if inspection.is_wrong else Exit.OK
