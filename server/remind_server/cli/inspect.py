"""`remind inspect`."""

import argparse
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings, Program
from exerscope_core.textfiles import BadRow, json_lines, open_text, read_json, read_text
from exerscope_core.trace import Trace
from exerscope_core.trace_format import read_trace
from remind_core.checks import Verdict, check, check_structure
from remind_core.findings import Finding
from remind_server.cli import terminal
from remind_server.cli.display import show_findings, show_trace
from remind_server.cli.engine_options import add_engine_options, engine_settings
from remind_server.cli.status import Exit
from remind_server.cli.terminal import plain, style


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
    parser.add_argument("call", nargs="?", metavar="CALL", help="without one, FILE is a script")
    parser.add_argument("--trace", type=Path, metavar="TRACE.json", help="the trace to check")
    parser.add_argument(
        "--batch", type=Path, metavar="ROWS.jsonl", help="check rows of {id, code, call, trace}"
    )
    parser.add_argument(
        "--structure-only", action="store_true", help="check against the graph; evaluate nothing"
    )
    parser.add_argument("--stdin", type=Path, metavar="FILE", help="the program's standard input")
    parser.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="EXPRESSION=VALUE",
        help="your own value for something in the outside world; may be repeated",
    )
    parser.add_argument("--workspace", type=Path, metavar="DIR", help="where imports are followed")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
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
        arguments.call,
        workspace=arguments.workspace,
        stdin=read_text(arguments.stdin) if arguments.stdin else "",
        assume=arguments.assume,
        settings=settings,
    )
    trace = _trace_in(arguments.trace)
    findings, verdict = _inspect(program, trace, arguments)
    if arguments.json:
        terminal.print_json({"version": 1, **_as_json(findings, verdict)})
    else:
        _show(program, trace, findings, verdict)
    return _status(findings)


def _trace_in(path: Path) -> Trace:
    """The file holds a trace, or a result of `predict --json` or `run --json` with one in it."""
    data = read_json(path)
    if isinstance(data, dict) and "steps" not in data and data.get("trace"):
        data = data["trace"]
    try:
        return read_trace(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _inspect(
    program: Program, trace: Trace, arguments: argparse.Namespace
) -> tuple[list[Finding], Verdict | None]:
    if program.call is None and trace.output not in (None, "None"):
        raise InputError("The trace has an `output`, so give the call that it is a trace of.")
    if arguments.structure_only:
        return check_structure(program, trace), None
    terminal.prepare_sandbox()
    verdict = check(program, trace)
    return verdict.findings, verdict


def _run_batch(arguments: argparse.Namespace, settings: EngineSettings) -> Exit:
    status, rows = Exit.OK, 0
    for place, row in _rows(arguments.batch):
        rows += 1
        result = {"id": row.get("id") if isinstance(row, dict) else None}
        try:
            findings, verdict = _inspect(*_read_row(row, arguments.assume, settings), arguments)
        except InputError as error:
            result["error"] = f"{arguments.batch}, {place}: {error}"
            terminal.notice(f"remind: {result['error']}")
            status = Exit.BAD_INPUT
        else:
            result |= _as_json(findings, verdict)
            status = max(status, _status(findings))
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


def _read_row(row: object, assume: list[str], settings: EngineSettings) -> tuple[Program, Trace]:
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
    if isinstance(trace, str):  # A table's export keeps nested JSON as text.
        with suppress(ValueError, RecursionError):
            trace = json.loads(trace)
    return program, read_trace(trace)


def _status(findings: list[Finding]) -> Exit:
    return Exit.CHECK_FAILED if any(f.severity == "error" for f in findings) else Exit.OK


def _as_json(findings: list[Finding], verdict: Verdict | None) -> dict[str, Any]:
    data: dict[str, Any] = {"findings": [f.model_dump(mode="json") for f in findings]}
    if verdict is None:
        return data
    execution = verdict.execution
    return data | {
        "confirmed": verdict.confirmed,
        "checked_steps": verdict.checked_steps,
        "evaluated_output": execution.output,
        "evaluated_raises": execution.raises,
        "assumptions": [assumption.model_dump() for assumption in verdict.assumptions],
        "reason": execution.reason and execution.reason.model_dump(),
        "engine": execution.engine,
        "python": execution.python,
        "conditions": [condition.model_dump() for condition in execution.conditions],
        "message": execution.message,
        "raised_at": execution.raised_at and execution.raised_at.model_dump(),
        "returns": execution.returns,
        "unknowns": [unknown.model_dump() for unknown in execution.unknowns],
        "notes": execution.notes,
    }


def _show(program: Program, trace: Trace, findings: list[Finding], verdict: Verdict | None) -> None:
    if _status(findings) is Exit.CHECK_FAILED:
        print(style("The trace is wrong.", "red"))
    elif verdict and verdict.confirmed:
        print(style("The trace is confirmed.", "green"))
    else:
        print(style("No error was found, but the trace's answer is not proven.", "yellow"))
    for sentence in _basis(program, trace, verdict):
        print(plain(sentence).replace("\n", "\\n"))
    if findings:
        print()
        show_findings(program, findings)
    if trace.steps:
        print()
        show_trace(program, trace, findings)


def _basis(program: Program, trace: Trace, verdict: Verdict | None) -> list[str]:
    """What the verdict rests on."""
    if verdict is None:
        return ["It was checked against the control-flow graph alone. Nothing was evaluated."]
    execution = verdict.execution
    listed = sum(not step.skip for step in trace.steps)
    sentences = [f"Steps checked against an evaluation: {verdict.checked_steps} of {listed}."]
    if execution.raises or execution.output:
        ending = f"raises {execution.raises}" if execution.raises else f"returns {execution.output}"
        sentences.append(f"Evaluated, the code {ending}.")
    elif reason := execution.reason:
        where = f" at {reason.file or program.entry.name}:{reason.line}" if reason.line else ""
        sentences.append(f"Evaluation stopped{where}. {reason.message}")
    for a in verdict.assumptions:
        origin = "your value" if a.source == "user" else "from the trace"
        where = f"{a.file or program.entry.name}:{a.line}"
        sentences.append(f"Assumed at {where}: {a.expression} = {a.value} ({origin})")
    return sentences
