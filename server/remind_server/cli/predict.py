"""`remind predict`. With no model it starts quickly, since all else loads on first use."""

import argparse
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from exerscope_core.context import load_program
from exerscope_core.context.narrowing.budget import DEFAULT_BUDGET
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import read_source
from exerscope_core.syntax.notebooks import is_notebook, read_code
from remind_core.methods import DEFAULT_ROUNDS, MAX_ROUNDS, METHODS, Method, choose_method
from remind_core.prediction import Prediction
from remind_server.cli.display import show_doctests, show_prediction
from remind_server.cli.options import (
    add_call_options,
    add_depth_option,
    add_engine_options,
    add_model_options,
    check_timeout,
    engine_settings,
    whole_call,
)
from remind_server.cli.status import Exit
from remind_server.cli.terminal import notice, plain, prepare_sandbox, print_json

if TYPE_CHECKING:
    from remind_core.models.protocol import ChatModel

T = TypeVar("T")
MAX_STDIN = 5_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    add_call_options(parser)
    add_depth_option(parser)
    add = parser.add_argument
    add("--assume", metavar="EXPR=VALUE", action="append", default=[], help="fix an outside value")
    add_engine_options(parser)

    option = add_model_options(parser, "default: REMIND_MODEL; with none, the code is evaluated")
    option("--method", metavar="M", help=f"one of {', '.join(METHODS)}")
    option(
        "--rounds", metavar="N", type=int, default=DEFAULT_ROUNDS, help="of refinement; default: 2"
    )
    option("--budget", metavar="TOKENS", type=int, default=DEFAULT_BUDGET, help="for the code sent")

    add = parser.add_mutually_exclusive_group().add_argument
    add("--show-context", action="store_true", help="print what would be sent, and send nothing")
    add("--doctests", metavar="FUNCTION", nargs="?", const="", help="predict all its doctests")
    add("--save-test", metavar="FILE", type=Path, help="add the prediction to FILE, for pytest")


def run(arguments: argparse.Namespace) -> int:
    _check_numbers(arguments)
    if arguments.save_test and is_notebook(arguments.file):
        raise InputError("A test cannot import from a notebook: move the code to a .py file first.")
    if arguments.save_test:
        _test_file_text(arguments.save_test)  # A refusal comes before a model is paid for.
    has_model = bool(arguments.model or os.environ.get("REMIND_MODEL") or arguments.show_context)
    method = choose_method(arguments.method, has_model=has_model)
    if arguments.doctests is not None:
        return _run_doctests(arguments, method)
    call = whole_call(arguments.file, arguments.call, arguments.function)
    program = _loader(arguments, method)(call, None)
    if arguments.assume:
        from exerscope_core.evaluation.assumed_values import check_assumed_values

        check_assumed_values(program)
    if arguments.show_context:
        return _show_context(program, method, as_json=arguments.json)
    prediction = _predict(arguments, method, program)
    if arguments.json:
        print_json(prediction.model_dump(mode="json"))
    elif prediction.status == "failed":
        notice(f"remind: {prediction.reason}")
    else:
        show_prediction(program, prediction, arguments.depth)
    if prediction.status in ("undecided", "failed"):
        return Exit.NO_ANSWER
    if arguments.save_test:
        _save_test(arguments.save_test, program, prediction)
    return Exit.OK


def _check_numbers(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.rounds <= MAX_ROUNDS:
        raise InputError(f"--rounds must be from 0 to {MAX_ROUNDS}.")
    check_timeout(arguments)
    if arguments.budget <= 0:
        raise InputError("--budget must be a positive number of tokens.")


def _loader(
    arguments: argparse.Namespace, method: Method
) -> Callable[[str | None, str | None], Program]:
    settings, stdin = engine_settings(arguments), ""
    if arguments.stdin:
        from exerscope_core.datasets.textfiles import read_text

        stdin = read_text(arguments.stdin, MAX_STDIN)
    return lambda call, text: load_program(
        arguments.file,
        call,
        text=text,
        workspace=arguments.workspace,
        stdin=stdin,
        assume=arguments.assume,
        for_model=method.needs_model,
        budget=arguments.budget,
        settings=settings,
    )


def _predict(arguments: argparse.Namespace, method: Method, program: Program) -> Prediction:
    if method.evaluates:
        prepare_sandbox(program)
    if not method.needs_model:
        from remind_core.methods.evaluate import evaluate

        return evaluate(program)
    from exerscope_core.risk.profile import load_profile
    from remind_core.answer_risk import answer_risk
    from remind_core.predict import predict

    profile = load_profile(os.environ.get("REMIND_RISK_PROFILE"))  # Before a model is paid for.
    prediction = _with_model(
        arguments,
        method,
        lambda model: predict(
            program, method=method.name, model=model, rounds=arguments.rounds, progress=_progress
        ),
    )
    prediction.risk = answer_risk(program, prediction, profile)
    return prediction


def _with_model(
    arguments: argparse.Namespace,
    method: Method,
    work: "Callable[[ChatModel | None], Awaitable[T]]",
) -> T:
    import asyncio

    from remind_server.cli.models import opened_model

    async def opened() -> T:
        if not method.needs_model:
            return await work(None)
        async with opened_model(arguments) as model:
            return await work(model)

    try:
        return asyncio.run(opened())
    finally:
        _progress("")


def _progress(activity: str) -> None:
    """One line on a terminal, which each activity overwrites."""
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        print(f"\r\x1b[K{plain(activity)}", end="", file=sys.stderr, flush=True)


def _show_context(program: Program, method: Method, *, as_json: bool) -> int:
    from remind_core.agents.prompts import files_sent
    from remind_core.predict import preview

    text = preview(program, method.name)
    notes = [*program.notes] if text else [f"The method {method.name} sends nothing."]
    if as_json:
        files = [file.name for file in files_sent(program) if text]
        print_json({"version": 1, "text": text, "files": files, "notes": notes})
        return Exit.OK
    print(plain(text))
    for note in notes:
        notice(note)
    return Exit.OK


def _run_doctests(arguments: argparse.Namespace, method: Method) -> int:
    from remind_core.examples.doctests.predicting import predict_doctests

    if bool(arguments.doctests) == bool(arguments.call):
        raise InputError("--doctests takes the name of one function, and no call.")
    text, load = read_code(arguments.file), _loader(arguments, method)
    if method.evaluates:
        prepare_sandbox(engine_settings(arguments))
    results = _with_model(
        arguments,
        method,
        lambda model: predict_doctests(
            text,
            arguments.doctests or arguments.call,
            load,
            method=method.name,
            model=model,
            rounds=arguments.rounds,
            progress=_progress,
        ),
    )
    if arguments.json:
        examples = [
            {
                **{name: getattr(r.example, name) for name in ("line", "call", "expected")},
                "agrees": r.agrees,
                "remark": r.remark,
                "prediction": r.prediction.model_dump(mode="json"),
            }
            for r in results
        ]
        print_json({"version": 1, "examples": examples})
    elif all(result.prediction.status == "failed" for result in results):
        notice(f"remind: {results[0].prediction.reason}")
    else:
        show_doctests(results)
    if any(result.agrees is False for result in results):
        return Exit.CHECK_FAILED
    return Exit.OK if all(result.agrees for result in results) else Exit.NO_ANSWER


def _test_file_text(path: Path) -> str:
    from remind_core.examples.save_test import check_test_file

    existing = read_source(path) if path.suffix == ".py" and os.path.exists(path) else ""
    check_test_file(path, existing)
    return existing


def _save_test(path: Path, program: Program, prediction: Prediction) -> None:
    """Appends, in the file's own encoding and line ends, so that nothing in it is rewritten."""
    import io
    import tokenize

    from remind_core.examples.save_test import as_pytest

    try:
        existing = _test_file_text(path)
        saved = path.read_bytes() if existing else b""
        encoding = tokenize.detect_encoding(io.BytesIO(saved).readline)[0].removesuffix("-sig")
        case = as_pytest(program, prediction, None, existing=existing, path=path)
        newline = "\r\n" if b"\r\n" in saved else "\n"
        with path.open("a", encoding=encoding, errors="backslashreplace", newline=newline) as file:
            file.write(case)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    notice(f"Added a test to {path}.")
