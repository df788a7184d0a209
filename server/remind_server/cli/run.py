"""`remind run`."""

import argparse

from exerscope_core.context import load_program
from exerscope_core.datasets.textfiles import read_text
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.runs import single
from exerscope_core.syntax.notebooks import is_notebook
from exerscope_core.traces.execution import Execution, Limits
from remind_server.cli.display import show_printed, show_sections, show_trace
from remind_server.cli.narrow_encodings import verbatim
from remind_server.cli.options import (
    add_call_options,
    add_depth_option,
    add_engine_options,
    engine_settings,
    whole_call,
)
from remind_server.cli.status import Exit
from remind_server.cli.terminal import notice, plain, print_json, style

_MAX_STDIN = 5_000_000
_MAX_SECONDS, _MAX_MEMORY_MB = 86_400, 1_000_000
_SHOWN_OF_A_STOPPED_RUN = 2_000


def configure(parser: argparse.ArgumentParser) -> None:
    add_call_options(parser)
    add_depth_option(parser)
    add = parser.add_argument
    add("--timeout", metavar="SECONDS", type=float, default=10.0, help="default: 10")
    add("--memory", metavar="MB", type=int, default=1024, help="default: 1024")
    add("--no-trace", action="store_true", help="record no steps, and run at full speed")
    add_engine_options(parser, engine=False)


def run(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.timeout <= _MAX_SECONDS:
        raise InputError(f"--timeout must be above 0 and at most {_MAX_SECONDS:,} seconds.")
    if not 0 < arguments.memory <= _MAX_MEMORY_MB:
        raise InputError(f"--memory must be from 1 to {_MAX_MEMORY_MB:,} MB.")
    stdin = read_text(arguments.stdin, _MAX_STDIN) if arguments.stdin else ""
    program, execution = _run(arguments, stdin, whole=not is_notebook(arguments.file))
    notes = []
    if program.call and execution.status == "crashed" and _place(program, execution):
        # Loading failed on some line, which may be one that the call does not need.
        note = f"{_why(program, execution)} Only what the call needs was then loaded."
        program, execution = _run(arguments, stdin, whole=False)
        notes += [note] if execution.decided else []
    notes += [*execution.notes, *_hints(execution)]
    if arguments.json:
        print_json(_as_json(execution, notes))
    else:
        _show(program, execution, notes, arguments.depth)
    return Exit.OK if execution.decided else Exit.NO_ANSWER


def _run(arguments: argparse.Namespace, stdin: str, *, whole: bool) -> tuple[Program, Execution]:
    program = load_program(
        arguments.file,
        whole_call(arguments.file, arguments.call, arguments.function),
        workspace=arguments.workspace,
        stdin=stdin,
        whole=whole,
        settings=engine_settings(arguments),
    )
    return program, single.run(
        program,
        limits=Limits(seconds=arguments.timeout, memory_mb=arguments.memory),
        traced=not arguments.no_trace,
    )


def _hints(execution: Execution) -> list[str]:
    """Notes on failures that may come from how the run was set up, and not from the code."""
    failure = execution.raises or (execution.reason.message if execution.reason else "")
    if "FileNotFoundError" in failure:
        return ["The run's working folder is new and empty, so a relative path finds no file."]
    return []


def _as_json(execution: Execution, notes: list[str]) -> dict[str, object]:
    return {
        "version": 1,
        "status": execution.status,
        "output": execution.output,
        "raises": execution.raises,
        "stdout": execution.stdout,
        "mutated": execution.mutated,
        "reason": execution.reason.message if execution.reason else None,
        "notes": notes,
        "trace": execution.trace().model_dump(mode="json"),
    }


def _show(program: Program, execution: Execution, notes: list[str], depth: int | None) -> None:
    printed = execution.stdout if execution.decided else execution.stdout[:_SHOWN_OF_A_STOPPED_RUN]
    subject = " ".join((program.call or program.entry.name).split("\n"))
    print(style(plain(subject + _ending(execution)), "bold"))
    if printed and not execution.decided:
        print("It began by printing:")
    show_printed(printed, after_value=bool(execution.output or execution.raises))
    if execution.decided:
        print(f"{style('ran', 'green')}: CPython ran the code in a child process.")
    else:
        notice(f"remind: {_why(program, execution)}")
    changed = [f"{name} = {value}" for name, value in execution.mutated.items()]
    show_sections({"Arguments that the call changes": changed, "Notes": notes})
    if execution.events:
        print()
        show_trace(program, execution.trace(), depth=depth)


def _ending(execution: Execution) -> str:
    if not execution.decided:
        return ": no result"
    if execution.raises:
        return f" raises {execution.raises}"
    if execution.output is not None:
        return f" → {verbatim(execution.output)}"
    return " prints:" if execution.stdout else " prints nothing"


def _why(program: Program, execution: Execution) -> str:
    place = _place(program, execution)
    message = execution.reason.message if execution.reason else ""
    return f"{place}: {message}" if place else message


def _place(program: Program, execution: Execution) -> str:
    reason = execution.reason
    return f"{reason.file or program.entry.name}:{reason.line}" if reason and reason.line else ""
