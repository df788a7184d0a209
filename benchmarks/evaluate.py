"""Evaluation's answers beside those of real runs, on CRUXEval and ExeRScope's programs.

Run `python -m benchmarks.evaluate [--engine native|wasm] [--only NAME] [--list]`.

A ClassEval program counts as pure if it imports the standard library alone, and the code that
its call can reach names nothing that leads to a file, a database, a network, a clock or random
numbers.
"""

import argparse
import ast
import re
import sys
from collections import Counter, defaultdict
from dataclasses import replace

from exerscope_core import runs
from exerscope_core.context.loading import slice_program
from exerscope_core.datasets.detect import read_dataset
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings, Program
from exerscope_core.source import parse
from exerscope_core.syntax.reachability import reachable_code
from exerscope_core.traces.execution import Limits
from exerscope_core.traces.values import same_stdout, same_value
from remind_server.cli.terminal import table
from tests.support.shared import data, unpacked

OUTSIDE_MODULES = {"os", "shutil", "tempfile", "zipfile", "sqlite3", "socket", "time", "random"}
OUTSIDE_CALLS = re.compile(r"\b(open|now|today|ET\.parse)\(")
LIMITS = Limits(seconds=20)
COLUMNS = (
    "programs",
    "evaluated",
    "conditional",
    "condition fails",
    "wrong",
    "undecided",
    "no real result",
)


def is_pure(case):
    reached = Program.from_code(reachable_code(case.code, case.call), case.call)
    needed = slice_program(reached).entry.text
    is_standard = imported_by(case.code) <= sys.stdlib_module_names
    return is_standard and not (
        imported_by(needed) & OUTSIDE_MODULES or OUTSIDE_CALLS.search(needed)
    )


def imported_by(code):
    imported = set()
    for node in ast.walk(parse(code)):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add((node.module or "").partition(".")[0])
    return imported


def groups():
    found = defaultdict(list, {"CRUXEval": read_dataset(data("cruxeval.jsonl")).cases})
    for case in read_dataset(unpacked("exerscope-artifact.tar.gz") / "dataset").cases:
        if case.dataset == "classeval":
            found["ClassEval, pure" if is_pure(case) else "ClassEval, other"].append(case)
        elif case.dataset != "cruxeval":
            found[case.dataset].append(case)
    return found


def outcome(found, real):
    if not found.decided:
        return "undecided"
    if not real.decided:
        return "no real result"
    same = found.raises == real.raises and same_value(found.output or "None", real.output or "None")
    if same and same_stdout(found.stdout, real.stdout):
        return "conditional" if found.conditions else "evaluated"
    return "condition fails" if found.conditions else "wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--list", action="store_true", help="name each program that is not right")
    parser.add_argument("--engine", choices=["native", "wasm"], default="native")
    parser.add_argument("--only", default="", help="the data sets whose names have this text")
    options = parser.parse_args()
    is_listing, settings = options.list, EngineSettings(options.engine)
    rows = []
    for name, cases in groups().items():
        if options.only not in name:
            continue
        counts = Counter(programs=len(cases))
        programs = [case.program() for case in cases]
        reals = list(runs.run_many(programs, limits=LIMITS))
        for case, program, real in zip(cases, programs, reals, strict=True):
            found = evaluator.evaluate(replace(program, settings=settings), limits=LIMITS)
            counts[verdict := outcome(found, real)] += 1
            if verdict == "wrong" or (is_listing and verdict != "evaluated"):
                answers = [
                    e.reason.message
                    if e.reason
                    else f"{e.output or e.raises or e.stdout} {e.conditions[:1]}"
                    for e in (found, real)
                ]
                print(f"{name}: {case.id}: {verdict}: {answers[0][:150]} | {answers[1][:80]}")
        rows.append([name, *(str(counts[column]) for column in COLUMNS)])
    print(table(["", *COLUMNS], rows))


if __name__ == "__main__":
    main()
