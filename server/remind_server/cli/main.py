"""Finds the subcommand, and loads that one alone so that start-up stays quick."""

import argparse
import atexit
import errno
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from exerscope_core.errors import InputError
from remind_server.cli.narrow_encodings import fit_stream
from remind_server.cli.status import Exit

# Each is a module beside this one, with `configure(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "predict": "Predict what a call returns, without its side effects.",
    "inspect": "Check a trace against the code.",
    "run": "Run a call for real, in a child process, and show its trace.",
    "explore": "Find a few calls that cover a function's branches, or reach a line.",
    "diff": "Find a call on which your edit changed what a function does.",
    "cfg": "Print the control-flow graph of a function.",
    "risk": "Rank functions by how likely a model is to mispredict them.",
    "refit": "Fit a risk profile on recorded results.",
    "analyze": "Report how program properties bear on recorded results.",
    "study": "Compare models and methods on a benchmark.",
    "compare": "Compare two models, methods or runs of a study, problem by problem.",
    "doctor": "Say which interpreter and engine evaluate your code, and why.",
    "serve": "Start the language server on standard input and output.",
    "mcp": "Serve predict, inspect, explore and diff as tools for a coding agent.",
}
_WRITE_REPORTS = ("refit", "analyze", "study", "compare")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    _prepare_streams()
    if not words or words[0] not in COMMANDS:
        return _overview(words)
    try:
        status = _run(words[0], words[1:])
        sys.stdout.flush()
    except InputError as error:
        print(f"remind: {error}", file=sys.stderr)
        return Exit.BAD_INPUT
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except OSError as error:
        if not _has_lost_reader(error):
            raise
        # Python must not flush into the pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.OK
    return status


def _run(name: str, words: list[str]) -> int:
    if name in _WRITE_REPORTS:
        _require_libraries(name)
    try:
        command = _load(name)
        parser = argparse.ArgumentParser(prog=f"remind {name}", description=COMMANDS[name])
        command.configure(parser)
        status: int = command.run(parser.parse_intermixed_args(words))
    except ModuleNotFoundError:
        _require_libraries(name)
        raise
    return status


def _require_libraries(name: str) -> None:
    from remind_server.libraries import require_libraries

    require_libraries(f"`remind {name}`")


def _load(name: str) -> ModuleType:
    """Imports with the garbage collector off, which has nothing to find and slows start-up."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Spares a scan of all entry points.
    atexit.register(gc.freeze)
    gc.disable()
    try:
        return import_module(f"remind_server.cli.{name}")
    finally:
        gc.freeze()
        gc.enable()


def _overview(words: list[str]) -> int:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        prog="remind",
        description="Predict what Python code returns, and see where a model's reasoning left it.",
    )
    parser.add_argument("--version", action="version", version=f"remind {version('remind-lsp')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(words)
    parser.print_help(sys.stderr)
    return Exit.BAD_INPUT


def _prepare_streams() -> None:
    fit_stream(sys.stdout)
    fit_stream(sys.stderr)
    if sys.platform == "win32" and sys.stdout.isatty():
        from colorama import just_fix_windows_console

        just_fix_windows_console()  # The old console shows colours only if it is asked to.


def _has_lost_reader(error: OSError) -> bool:
    """Whether the pipe's reader has gone, as `head` does. Windows calls that a bad argument."""
    is_bad_argument = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and is_bad_argument)
