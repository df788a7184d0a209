"""`remind refit`."""

import argparse
import os
from pathlib import Path

from exerscope_core.datasets.grading.grades import Grades, grade
from exerscope_core.datasets.records import bad_rows_of
from exerscope_core.datasets.textfiles import read_json
from exerscope_core.errors import InputError
from exerscope_core.risk.fit import fit_profile
from exerscope_core.risk.profile import LEVELS, Profile
from exerscope_core.risk.samples import samples_of
from remind_server.cli import recorded, terminal
from remind_server.cli.status import Exit

_WEAK_AUC = 0.55


def configure(parser: argparse.ArgumentParser) -> None:
    recorded.add_options(parser)
    parser.add_argument("--model", action="append", help="fit on this model alone; repeats")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the profile")


def run(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out
    recorded.refuse_overwriting(arguments, [out])
    _check_replaceable(out)
    recorded.require_writable(out.parent)
    dataset, results = recorded.read(arguments)
    grades = grade(dataset, results, arguments.compare, merge=arguments.merge)
    if arguments.model:
        _keep_models(grades, arguments.model)
    others = "`remind analyze` lists the others."
    recorded.name_rows("Bad rows", bad_rows_of(dataset, results), others)
    recorded.name_rows("Unmatched predictions", grades.unmatched, others)
    _note_unused(grades)
    terminal.prepare_sandbox()
    with terminal.progress("Evaluating programs") as progress:
        samples, left_out = samples_of(grades, progress)
    recorded.name_rows("Programs that could not be analysed", left_out, others)
    profile = fit_profile(samples)
    if not profile.code.auc:
        raise InputError("There is nothing to fit: each model is always right, or always wrong.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(profile.model_dump_json(indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    _summarize(profile, out)
    return Exit.OK


def _check_replaceable(out: Path) -> None:
    if os.path.isdir(out):
        raise InputError(f"{out} is a folder: --out names the profile's file.")
    if os.path.isfile(out) and os.path.getsize(out):
        try:
            data = read_json(out)
        except InputError:
            data = None
        if not (isinstance(data, dict) and "with_input" in data):
            raise InputError(
                f"{out} is not a risk profile, and would be lost: choose another --out."
            )


def _keep_models(grades: Grades, models: list[str]) -> None:
    if unknown := set(models) - set(grades.models):
        known = ", ".join(grades.models)
        raise InputError(f"The results have no model named {min(unknown)}, only {known}.")
    grades.outcomes = [outcome for outcome in grades.outcomes if outcome.model in models]
    grades.missing = {model: cases for model, cases in grades.missing.items() if model in models}


def _note_unused(grades: Grades) -> None:
    if missing := sum(map(len, grades.missing.values())):
        terminal.notice(f"Missing predictions, which the fit leaves out: {missing:,}")
    if java := sum(outcome.case.language == "java" for outcome in grades.outcomes):
        terminal.notice(f"Predictions for Java, which the fit leaves out: {java:,}")
    if inputs := sum(outcome.task == "input" for outcome in grades.outcomes):
        terminal.notice(f"Predictions of inputs, which the fit leaves out: {inputs:,}")
    for note in grades.notes:
        terminal.notice(note)


def _summarize(profile: Profile, out: Path) -> None:
    print(terminal.plain(f"Wrote {out}, fitted on {profile.programs:,} programs."))
    print("On programs held out of the fit, in five folds:\n")
    scales = {"risk": profile.code, "risk_with_input": profile.with_input}
    if profile.with_answer:
        scales["risk_with_answer"] = profile.with_answer
    rows = [
        [
            name,
            recorded.cell(model),
            f"{auc:.3f}",
            *(_percent(scale.error_rates[level].get(model)) for level in LEVELS),
        ]
        for name, scale in scales.items()
        for model, auc in scale.auc.items()
    ]
    print(terminal.table(["Score", "Model", "AUC", *(f"Wrong at {x}" for x in LEVELS)], rows))
    if max(profile.code.auc.values()) < _WEAK_AUC:
        print("\nFrom the code alone, this profile does hardly better than chance (AUC 0.5).")
    print(terminal.plain(f"\nTo use it, give --profile {out}, or set REMIND_RISK_PROFILE."))


def _percent(rate: float | None) -> str:
    return "none there" if rate is None else f"{rate:.0%}"
