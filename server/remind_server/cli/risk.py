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
from exerscope_core.risk.score import Contributor, assess_call, assess_program
from exerscope_core.risk.survey import Entry, Survey, survey
from exerscope_core.source import parse
from exerscope_core.syntax.functions import called_function
from remind_server.cli import terminal
from remind_server.cli.options import add_engine_options, engine_settings, whole_call
from remind_server.cli.status import Exit
from remind_server.cli.terminal import Style, plain, style

_COLOURS: dict[str, Style] = {"low": "green", "medium": "yellow", "high": "red"}
_LINES_SHOWN = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument("--call", help="rank one call in one file, with what its input reveals")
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
    for path in arguments.paths:
        if path.suffix in (".java", ".ipynb") and not path.is_dir():
            raise InputError(f"Risk is for Python source files, and {path} is not one.")
    settings, profile = engine_settings(arguments), load_profile(arguments.profile)
    if arguments.call is None:
        with terminal.progress("Measuring files") as progress:
            result, code_rank = survey(arguments.paths, profile, progress), None
    else:
        result, code_rank = _one_call(arguments.paths, arguments.call, profile, settings)
    if result.left_out and not result.entries:  # A gate that measured nothing must not pass.
        raise InputError(f"No function could be measured. {result.left_out[0]}")
    for sentence in result.left_out:
        terminal.notice(f"Left out: {sentence}")
    if arguments.json:
        _print_json(result, code_rank, profile)
    else:
        _print_table(result, code_rank, profile)
    if above := sum(entry.risk.rank > limit for entry in result.entries):
        terminal.notice(f"Ranked above {limit}: {above} of {len(result.entries)}.")
        return Exit.CHECK_FAILED
    return Exit.OK


def _one_call(
    paths: list[Path], call: str, profile: Profile, settings: EngineSettings
) -> tuple[Survey, int]:
    """The call's entry, and the rank of the code that it needs without the input."""
    if len(paths) != 1 or paths[0].is_dir():
        raise InputError("--call goes with one file.")
    call = whole_call(paths[0], call) or call
    program = load_program(paths[0], call, settings=settings)
    function = called_function(parse(program.entry.text), call)
    terminal.prepare_sandbox(program.settings)
    entry = Entry(
        paths[0], function.node.lineno if function else 1, call, assess_call(program, profile)
    )
    return Survey([entry]), assess_program(program, profile).rank


def _print_json(result: Survey, code_rank: int | None, profile: Profile) -> None:
    rows = [
        {
            "file": str(entry.file),
            "line": entry.line,
            "function": entry.function,
            "risk": entry.risk.rank if code_rank is None else code_rank,
            "risk_with_input": None if code_rank is None else entry.risk.rank,
            **asdict(entry.risk),
        }
        for entry in result.entries
    ]
    terminal.print_json(
        {"version": 1, "models": profile.models, "functions": rows, "left_out": result.left_out}
    )


def _print_table(result: Survey, code_rank: int | None, profile: Profile) -> None:
    if not result.entries:
        print("No functions.")
        return
    header = ["Rank", "Level", "Function", "Where", "CC", "Cognitive"]
    header += ["Constructs", "Complexity", "Mainly from"]
    print(terminal.table(header, map(_row, result.entries)), end="\n\n")
    if len(result.entries) == 1:
        if code_rank is not None:
            print(f"Without the input, the code has rank {code_rank}.")
        print(plain("\n".join(result.entries[0].risk.explanation())))
    else:
        print(plain("\n".join(_legend(profile))))


def _legend(profile: Profile) -> list[str]:
    lines = [
        f"A rank is a place among {profile.programs:,} programs, and not a probability.",
        "Constructs and Complexity multiply the odds of a mistake, beside the average program.",
        "Wrong answers at each level, by the models that the score was fitted on:",
    ]
    for model in profile.models:
        rates = ((level, profile.code.error_rates.get(level, {}).get(model)) for level in LEVELS)
        seen = ", ".join(f"{level} {rate:.0%}" for level, rate in rates if rate is not None)
        lines.append(f"  {model}: {seen}")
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
        "; ".join(map(_cause, risk.contributors[:2])),
    ]


def _cause(contributor: Contributor) -> str:
    lines = contributor.lines
    if not lines:
        return contributor.label
    shown = ", ".join(map(str, lines[:_LINES_SHOWN])) + (", …" if len(lines) > _LINES_SHOWN else "")
    return f"{contributor.label} (line{'s' * (len(lines) > 1)} {shown})"
