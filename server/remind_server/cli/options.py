"""The options that commands share: the call, where its code runs, and what is set up first."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from exerscope_core.errors import InputError
from exerscope_core.program import EngineName, EngineSettings
from exerscope_core.source import parse
from exerscope_core.syntax.calls.bare_arguments import are_literals, as_call, sole_function
from exerscope_core.syntax.calls.templates import has_gap
from exerscope_core.syntax.functions import find_function
from exerscope_core.syntax.notebooks import read_code


def add_call_options(parser: argparse.ArgumentParser, *, needs_file: bool = True) -> None:
    add = parser.add_argument
    count = None if needs_file else "?"
    add("file", metavar="FILE", nargs=count, type=Path, help="a Python file or a notebook")
    add("call", metavar="CALL", nargs="?", help="such as 'f([1, 2])'; without it, FILE is a script")
    add("--function", metavar="NAME", help="CALL may then be its arguments alone, such as '[1, 2]'")
    add("--stdin", metavar="FILE", type=Path, help="the code's standard input")
    add("--workspace", metavar="DIR", type=Path, help="the folder in which imports are followed")
    add("--json", action="store_true", help="print JSON alone")


def add_depth_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--depth",
        metavar="N",
        type=_levels,
        help="open N levels of calls in the trace; default: as many as there is room for",
    )


def _levels(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"takes a number from 0, and not {text!r}")
    return int(text)


def whole_call(file: Path, typed: str | None, name: str | None = None) -> str | None:
    """The call that `typed` stands for, if it is bare arguments and their function is known."""
    if name is None and not (typed and are_literals(typed)):
        return typed
    text = read_code(file)
    function = sole_function(text) if name is None else find_function(parse(text, file.name), name)
    if function is None:
        return typed
    call = as_call(text, function, typed or "()")
    if name is not None and has_gap(call):
        raise InputError(f"Give the whole call, with a value in place of each `...`: {call}")
    return typed if has_gap(call) else call


def add_engine_options(parser: argparse.ArgumentParser, *, engine: bool = True) -> None:
    """Adds `--python`, `--setup`, `--env` and, unless `engine` is false, `--engine`."""
    add = parser.add_argument_group("where the code runs").add_argument
    add("--python", metavar="PATH", help="the interpreter; default: the project's own")
    parser.set_defaults(engine="auto")
    if engine:
        add(
            "--engine",
            choices=["auto", *get_args(EngineName)],
            default="auto",
            help="default: auto, which is native where the kernel can confine it, and else wasm; "
            "guarded has no boundary that native code must keep to",
        )
    add("--setup", metavar="CODE", action="append", default=[], help="run before the file loads")
    add("--env", metavar="NAME=VALUE", action="append", default=[], help="set a variable")


def add_model_options(parser: argparse.ArgumentParser, about: str) -> Callable[..., object]:
    """`about` is the help for `--model`. Gives the function that adds to the same group."""
    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="NAME", help=about)
    add("--base-url", metavar="URL", help="default: OPENAI_BASE_URL, which gets OPENAI_API_KEY")
    add("--api-key-env", metavar="NAME", help="the variable that holds the endpoint's key")
    add("--timeout", metavar="SECONDS", type=float, help="the longest silence; default: 300")
    add("--no-cache", action="store_true", help="neither read nor keep replies")
    return add


def check_timeout(arguments: argparse.Namespace) -> None:
    if arguments.timeout is not None and not 0 < arguments.timeout < math.inf:
        raise InputError("--timeout must be a positive number of seconds.")


def add_unconfined_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-unconfined",
        action="store_true",
        help="where the kernel cannot confine the programs, run them with all your rights",
    )


def engine_settings(arguments: argparse.Namespace) -> EngineSettings:
    """What the options ask for. `[tool.remind]` is added when the program is loaded."""
    if arguments.python is not None and not arguments.python.strip():
        raise InputError("--python takes the path of an interpreter.")
    for code in arguments.setup:
        parse(code, "The code given to --setup")
    return EngineSettings(
        engine=arguments.engine,
        python=arguments.python,
        setup=tuple(arguments.setup),
        env=dict(map(_variable, arguments.env)) if arguments.env else None,
    )


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or name.split() != [name]:
        raise InputError(f"--env takes NAME=VALUE, such as DEBUG=0, and not {text!r}.")
    return name, value
