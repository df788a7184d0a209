"""`remind risk`."""

import argparse
import math
import os
from dataclasses import asdict
from pathlib import Path

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings
from exerscope_core.risk.profile import LEVELS, Profile, load_profile
from exerscope_core.risk.score import assess_answer, assess_call, assess_program, rates_in_words
from exerscope_core.risk.survey import Entry, Survey, survey
from exerscope_core.source import parse
from exerscope_core.syntax.functions import called_function
from remind_server.cli import terminal
from remind_server.cli.options import add_engine_options, engine_settings, whole_call
from remind_server.cli.status import Exit
from remind_server.cli.terminal import Style, plain, style
from remind_server.wording import counted

_COLOURS: dict[str, Style] = {"low": "green", "medium": "yellow", "high": "red"}
_HEADER = "The risk that a model mispredicts the code. This is not a measure of bugs."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument("--call", help="rank one call in one file, with what its input reveals")
    parser.add_argument("--answer", help="with --call: rank a model's answer, and evaluate nothing")
    parser.add_argument("--tests", action="store_true", help="also rank the tests in folders")
    parser.add_argument(
        "--fail-above", type=int, metavar="RANK", help="exit with 1 if a rank is above this"
    )
    parser.add_argument(
        "--profile",
        default=os.environ.get("REMIND_RISK_PROFILE"),
        metavar="FILE",
        help="a profile from `remind refit` (default: $REMIND_RISK_PROFILE, or the built-in one)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    limit = 100 if arguments.fail_above is None else arguments.fail_above
    if not 0 <= limit <= 100:
        raise InputError("--fail-above takes a rank from 0 to 100.")
    if arguments.answer is not None and (arguments.call is None or not arguments.answer.strip()):
        raise InputError("--answer takes a model's answer, and goes with --call.")
    for path in arguments.paths:
        if path.suffix in (".java", ".ipynb") and not path.is_dir():
            raise InputError(f"Risk is for Python source files, and {path} is not one.")
    settings, profile = engine_settings(arguments), load_profile(arguments.profile)
    if arguments.call is None:
        with terminal.progress("Measuring files") as progress:
            result = survey(arguments.paths, profile, progress, tests=arguments.tests)
        code_rank = None
    else:
        result, code_rank = _one_call(
            arguments.paths, arguments.call, arguments.answer, profile, settings
        )
    if result.left_out and not result.entries:  # A gate that measured nothing must not pass.
        raise InputError(f"No function could be measured. {result.left_out[0]}")
    for sentence in result.left_out:
        terminal.notice(f"Left out: {sentence}")
    if arguments.json:
        _print_json(result, code_rank, profile, has_answer=arguments.answer is not None)
    else:
        _print_table(result, code_rank, profile)
    if above := sum(entry.risk.rank > limit for entry in result.entries):
        terminal.notice(f"Ranked above {limit}: {above} of {len(result.entries)}.")
        return Exit.CHECK_FAILED
    return Exit.OK


def _one_call(
    paths: list[Path], call: str, answer: str | None, profile: Profile, settings: EngineSettings
) -> tuple[Survey, int]:
    """The call's entry, and the rank of the code that it needs without the input."""
    if len(paths) != 1 or paths[0].is_dir():
        raise InputError("--call goes with one file.")
    call = whole_call(paths[0], call) or call
    program = load_program(paths[0], call, settings=settings)
    function = called_function(parse(program.entry.text), call)
    if answer is None:
        terminal.prepare_sandbox(program)
        risk = assess_call(program, profile)
    else:
        risk = assess_answer(program, answer, profile)
    entry = Entry(paths[0], function.node.lineno if function else 1, call, risk)
    return Survey([entry]), assess_program(program, profile).rank


def _print_json(result: Survey, code_rank: int | None, profile: Profile, has_answer: bool) -> None:
    rows = [
        {
            "file": entry.file.as_posix(),
            "line": entry.line,
            "function": entry.function,
            "risk": entry.risk.rank if code_rank is None else code_rank,
            "risk_with_input": None if code_rank is None or has_answer else entry.risk.rank,
            "risk_with_answer": entry.risk.rank if has_answer else None,
            **asdict(entry.risk),
        }
        for entry in result.entries
    ]
    terminal.print_json(
        {
            "version": 1,
            "models": profile.models,
            "functions": rows,
            "left_out": result.left_out,
            "test_files_left_out": result.test_files,
        }
    )


def _print_table(result: Survey, code_rank: int | None, profile: Profile) -> None:
    print(_HEADER)
    if result.test_files:
        print(f"Left out: {counted(result.test_files, 'file')} of tests. --tests ranks them too.")
    print()
    if not result.entries:
        print("No functions.")
        return
    header = ["Rank", "Level", "Function", "Where", "CC", "Cognitive"]
    header += ["Constructs", "Complexity", "Mainly from"]
    print(terminal.table(header, map(_row, result.entries)), end="\n\n")
    if len(result.entries) == 1:
        print(plain("\n".join(result.entries[0].risk.explanation())))
        if code_rank is not None:
            print(f"Without the input, the code has rank {code_rank}.")
    else:
        print(plain("\n".join(_legend(profile))))


def _legend(profile: Profile) -> list[str]:
    lines = [
        f"A rank is a place among {profile.peers}, and not a probability.",
        "Constructs and Complexity multiply the odds of a mistake, beside their average.",
        "Wrong answers at each level, by the models that the score was fitted on:",
    ]
    for level in LEVELS:
        if rates := profile.code.error_rates.get(level):
            lines.append(f"  {level}: {rates_in_words(rates)}")
    return lines


def _row(entry: Entry) -> list[str]:
    risk = entry.risk
    return [
        f"{risk.rank:>4}",
        style(risk.level, _COLOURS[risk.level]),
        plain(entry.function),
        plain(f"{entry.file}:{entry.line}"),
        str(risk.complexity.cyclomatic),
        str(risk.complexity.cognitive),
        *(f"×{math.exp(part):.2f}" for part in (risk.construct_part, risk.complexity_part)),
        "; ".join(contributor.in_words() for contributor in risk.contributors[:2]),
    ]
