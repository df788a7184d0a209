"""`remind analyze`."""

import argparse
import os
from pathlib import Path

from exerscope_core.datasets.grading.spellings import SPELLINGS
from exerscope_core.datasets.records import PROBE_TASKS
from exerscope_core.errors import InputError
from exerscope_core.report.analysis import Analysis, analyze
from exerscope_core.report.breakdowns import Accuracy
from exerscope_core.report.output import foreign_files, write_report, written_files
from exerscope_core.report.probes import ProbeAccuracy
from exerscope_core.risk.profile import load_profile
from remind_server.cli import recorded, terminal
from remind_server.cli.options import add_unconfined_option
from remind_server.cli.status import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    recorded.add_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the report")
    parser.add_argument(
        "--dynamic",
        action="store_true",
        help="run the programs, confined, for loop lengths and to check recorded outputs",
    )
    add_unconfined_option(parser)
    risk = parser.add_mutually_exclusive_group()
    risk.add_argument(
        "--profile",
        default=os.environ.get("REMIND_RISK_PROFILE"),
        metavar="FILE",
        help="a risk profile from `remind refit`",
    )
    risk.add_argument("--no-risk", action="store_true", help="leave out risk, which takes longest")


def run(arguments: argparse.Namespace) -> int:
    dataset, results = recorded.read(arguments)
    profile = None if arguments.no_risk else load_profile(arguments.profile)
    _check_folder(arguments)
    if profile and any(case.language == "python" for case in dataset.cases):
        terminal.prepare_sandbox()
    analysis = analyze(
        dataset,
        results,
        compare=arguments.compare,
        merge=arguments.merge,
        dynamic=arguments.dynamic,
        allow_unconfined=arguments.allow_unconfined,
        risk=profile or False,
        progress=terminal.progress,
    )
    with terminal.progress("Writing the report"):
        page = write_report(analysis, arguments.out)
    _name_left_out(analysis)
    _summarize(analysis)
    print(terminal.plain(f"Wrote {page}, with report.json, tables/ and figures/ beside it."))
    return Exit.OK


def _check_folder(arguments: argparse.Namespace) -> None:
    recorded.refuse_overwriting(arguments, written_files(arguments.out))
    recorded.require_writable(arguments.out)
    if foreign := foreign_files(arguments.out):
        raise InputError(
            f"{foreign[0]} is not from `remind analyze`, and would be lost: choose another --out."
        )


def _name_left_out(analysis: Analysis) -> None:
    grades = analysis.grades
    unmeasured = [f"{p.case.id}: {p.unmeasured}" for p in analysis.unmeasured]
    for title, rows in (
        ("Bad rows", analysis.bad_rows),
        ("Unmatched predictions", grades.unmatched),
        ("Programs that could not be analysed", unmeasured),
    ):
        recorded.name_rows(title, rows, "The others are in report.json.")
    for note in grades.notes:
        terminal.notice(note)


def _summarize(analysis: Analysis) -> None:
    grades = analysis.grades
    sampled = any(row.pass_at for row in analysis.accuracy)
    header = ["Model", "Data set", "Right", "Accuracy", "95% interval", "No answer", "Missing"]
    header += ["pass@1", "pass@5"] if sampled else []
    if analysis.accuracy or not analysis.probes:
        print(terminal.table(header, [_cells(row)[: len(header)] for row in analysis.accuracy]))
    if analysis.probes:
        header = ["Model", "Coverage", "State", "Path", "Coverage F1", "Consistency"]
        table = terminal.table(header, [*map(_probe_cells, analysis.probes)])
        print(f"\n{table}" if analysis.accuracy else table)
    changed = sum(outcome.changed for outcome in grades.outcomes)
    print(f"\nVerdicts that --compare {grades.other} would change: {changed:,}")
    if lenient := grades.lenient:
        print(f"Read leniently, and wrong by --compare strict: {lenient.total():,}")
        for spelling, count in lenient.most_common():
            print(f"  {SPELLINGS[spelling].capitalize()}: {count:,}")
    if missing := sum(map(len, grades.missing.values())):
        print(f"Missing predictions, which are in no denominator: {missing:,}")
    if grades.variables:
        right = sum(outcome.right for outcome in grades.variables)
        print(f"Values of variables that are right: {right:,} of {len(grades.variables):,}")
    if analysis.dynamic:
        runs = sum(properties.run is not None for properties in analysis.programs)
        contradicted = len(analysis.runs("contradicts"))
        print(f"Recorded outputs that a real run contradicts: {contradicted:,} of {runs:,} run")
        print(f"Runs that did not finish: {len(analysis.runs('unfinished')):,}")
    if any(properties.case.language == "java" for properties in analysis.programs):
        print("Dynamic properties and risk are for Python only.")


def _probe_cells(row: ProbeAccuracy) -> list[str]:
    shares = (row.right.get(task) for task in PROBE_TASKS)
    return [
        recorded.cell(row.model),
        *(f"{one.percent:.1f}% of {one.total}" if one else "–" for one in shares),
        *("–" if score is None else f"{score:.2f}" for score in (row.coverage_f1, row.consistency)),
    ]


def _cells(row: Accuracy) -> list[str]:
    return [
        recorded.cell(row.model),
        recorded.cell(row.dataset),
        f"{row.right.count}/{row.right.total}",
        f"{row.right.percent:.1f}%",
        "{:.1f}–{:.1f}".format(*row.right.interval),
        str(row.unanswered),
        str(row.missing),
        *(f"{row.pass_at[k]:.2f}" if k in row.pass_at else "–" for k in (1, 5)),
    ]
