"""Evaluates the doctests of five libraries, each copied into a project folder.

Run `python -m benchmarks.doctests [PACKAGE...] [--every N] [--engine NAME] [--in-place]
[--list]`, with the `bench` extra.

The rule that selects an example: it is in the docstring of a module, class or function outside
the package's tests; it is one call; it is not skipped; and each name in it is a builtin or bound
by its own module, and by no earlier example of that docstring. The true answer and the true trace
come from a real run of the whole, unsliced files.
"""

import argparse
import ast
import importlib.util
import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings
from exerscope_core.runs.single import run
from exerscope_core.source import parse, read_source
from exerscope_core.syntax.calls.examples import Example, all_examples
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.names import PREDEFINED, bindings, free_names
from exerscope_core.traces.execution import Limits
from exerscope_core.traces.values import same_stdout, same_value
from remind_core.checks.verdict import check

PACKAGES = ("statistics", "difflib", "more_itertools", "toolz", "boltons")
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Case:
    package: str
    workspace: Path
    path: Path
    example: Example


def examples_in(text, node):
    """The examples of a docstring that are expressions with a call or a result."""
    try:
        return [one for one in all_examples(text, node) if one.is_expression and not one.is_set_up]
    except InputError:
        return []


def files(package, project):
    """The workspace and the path of each of its files, but for its tests. `project` gets a copy."""
    origin = Path(importlib.util.find_spec(package).origin)
    if origin.stem != "__init__":
        return [(origin.parent, origin)]
    workspace = folder = origin.parent
    if project:
        workspace, folder = project, shutil.copytree(folder, project / package)
    paths = sorted(folder.rglob("*.py"))
    return [(workspace, path) for path in paths if "tests" not in path.relative_to(folder).parts]


def cases(package, project):
    for workspace, path in files(package, project):
        text = read_source(path)
        tree = parse(text)
        known = PREDEFINED | {name for name, _ in bindings(tree.body)}
        for node in (node for node in ast.walk(tree) if isinstance(node, DOCUMENTED)):
            for example in examples_in(text, node):
                call = parse_call(example.call)
                is_call = isinstance(call, ast.Call) and example.self_contained
                if is_call and known.issuperset(free_names(call)):
                    yield Case(package, workspace, path, example)


def judge(case, settings):
    """The outcomes to count, and a line about whatever is not plainly right."""
    place = {"workspace": case.workspace, "settings": settings}
    program = load_program(case.path, case.example.call, **place)
    whole = load_program(case.path, case.example.call, **place, whole=True)
    truth = run(whole, limits=Limits(seconds=30))
    found = evaluator.evaluate(program, limits=Limits(seconds=30))
    outcomes, remarks = ["examples"], []
    if not truth.decided:
        return [*outcomes, "no real result"], truth.reason.message
    if not found.decided:
        remarks.append(f"undecided: {found.reason.message}")
    elif same_answer(found, truth):
        outcomes += ["decided", "right", *["conditional"] * bool(found.conditions)]
    else:
        outcomes += ["decided", "wrong", *["conditional"] * bool(found.conditions)]
        remarks.append(f"WRONG: {found.output or found.raises} for {truth.output or truth.raises}")
    errors = [one for one in check(program, truth.trace()).findings if one.severity == "error"]
    if errors:
        outcomes.append("false errors")
        remarks.append(f"FALSE ERROR: {errors[0].file}:{errors[0].line}: {errors[0].message}")
    return outcomes, "; ".join(remarks)


def same_answer(found, truth):
    same_output = same_value(found.output or "None", truth.output or "None")
    return same_output and found.raises == truth.raises and same_stdout(found.stdout, truth.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth example")
    parser.add_argument("--engine", choices=("auto", "native", "wasm"), default="auto")
    parser.add_argument("--list", action="store_true", help="name each example that is not right")
    parser.add_argument(
        "--in-place", action="store_true", help="take a package's own folder as the workspace"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = None if arguments.in_place else Path(folder)
        chosen = [case for package in arguments.packages for case in cases(package, project)]
        measure(chosen[:: arguments.every], arguments)


def measure(chosen, arguments):
    settings = EngineSettings(arguments.engine)
    evaluator.prepare(settings)
    counts = {name: Counter() for name in (*arguments.packages, "all")}
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        judged = pool.map(lambda case: judge(case, settings), chosen)
        for case, (outcomes, remark) in zip(chosen, judged, strict=True):
            counts[case.package].update(outcomes)
            counts["all"].update(outcomes)
            if remark and (arguments.list or not remark.startswith("undecided")):
                place = f"{case.package}/{case.path.name}:{case.example.line}"
                print(f"{place} {case.example.call[:80]!r}: {remark[:300]}", flush=True)
    columns = ("examples", "decided", "conditional", "wrong", "false errors", "no real result")
    print(f"{'':16}" + "".join(f"{column:>16}" for column in (*columns, "share decided")))
    for name, count in counts.items():
        share = count["decided"] / max(1, count["examples"])
        print(
            f"{name:16}" + "".join(f"{count[column]:16}" for column in columns) + f"{share:16.1%}"
        )
    print(f"{time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
