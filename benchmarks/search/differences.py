"""Models' solutions against the canonical ones, and applications against a reformatted copy."""

import ast
import shutil
import subprocess
import symtable
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.search import crosshair_runs
from benchmarks.search.humaneval import Problem
from exerscope_core.program import EngineSettings, Program
from exerscope_core.runs import run_many
from exerscope_core.traces.execution import Execution
from exerscope_core.traces.values import same_value
from remind_core.examples.diff.comparing import compare
from remind_core.examples.search.budget import SearchOptions


@contextmanager
def _repository() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", folder], check=True)
        yield Path(folder)


def _commit(folder: Path) -> None:
    who = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", "add", "-A"], cwd=folder, check=True)
    subprocess.run(["git", *who, "commit", "-qm", "Before"], cwd=folder, check=True)


def by_remind(problem: Problem, seconds: float) -> dict:
    with _repository() as folder:
        (folder / "solution.py").write_text(problem.canonical)
        _commit(folder)
        (folder / "solution.py").write_text(problem.solution)
        began, options = time.monotonic(), SearchOptions(seconds)
        found = compare(folder, functions=[problem.function], options=options).functions
        row = {"seconds": time.monotonic() - began, "found": False}
    if not found or not (difference := found[0].difference):
        return row | {"reason": found[0].reason if found else "untouched"}
    runs = _real_runs(problem, difference.call)
    said = (difference.before.execution, difference.after.execution)
    holds = not _alike(*runs) and all(map(_alike, runs, said))
    typed = problem.has_intended_types(difference.call)
    return row | {"found": True, "call": difference.call, "holds": holds, "typed": holds and typed}


def by_crosshair(problem: Problem, seconds: float) -> dict:
    """It may show several calls, and the best one counts."""
    began, versions = time.monotonic(), (problem.canonical, problem.solution)
    calls = crosshair_runs.different_calls(*versions, problem.function, seconds)
    row = {"seconds": time.monotonic() - began, "found": bool(calls)}
    real = [call for call in calls if not _alike(*_real_runs(problem, call))]
    typed = [call for call in real if problem.has_intended_types(call)]
    return row | {"call": (typed + calls)[:1], "holds": bool(real), "typed": bool(typed)}


def _real_runs(problem: Problem, call: str) -> list[Execution]:
    programs = [Program.from_code(code, call) for code in (problem.canonical, problem.solution)]
    return list(run_many(programs, workers=1))


def _alike(one: Execution, other: Execution) -> bool:
    changes = [[*run.mutated.values()] for run in (one, other)]
    is_same = (one.raises, one.stdout, changes[0]) == (other.raises, other.stdout, changes[1])
    return is_same and same_value(one.output or "", other.output or "")


def reformatted(package: Path, settings: EngineSettings, seconds: float) -> dict:
    """Compares a whole package with a copy that has another layout and other local names."""
    with _repository() as folder:
        shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("*.pyc"))
        _commit(folder)
        files, renamed = sorted(folder.rglob("*.py")), 0
        for path in files:
            tree = ast.parse(text := path.read_text())
            renamed += _rename_locals(tree, text)
            path.write_text(ast.unparse(tree) + "\n")
        began = time.monotonic()
        found = compare(folder, settings=settings, options=SearchOptions(seconds)).functions
        return {
            "seconds": time.monotonic() - began,
            "files": len(files),
            "renamed": renamed,
            "searched": [f"{one.file}:{one.function}" for one in found],
            "differ": sum(one.verdict == "differs" for one in found),
        }


def _rename_locals(tree: ast.Module, text: str) -> int:
    """Python's own symbol table says which names are local. A name that an inner scope binds
    too, or that anything but an assignment binds, stays."""
    tables, count = {}, 0
    for table in (pending := [symtable.symtable(text, "", "exec")]):
        pending += table.get_children()
        tables[table.get_name(), table.get_lineno()] = table
    for function in ast.walk(tree):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        table = tables[function.name, function.lineno]
        names = {one.get_name() for one in table.get_symbols() if one.is_local()}
        for inner in (pending := list(table.get_children())):
            pending += inner.get_children()
            names -= {one.get_name() for one in inner.get_symbols() if not one.is_free()}
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        for node in (*ast.walk(function.args), *nodes):
            if not isinstance(node, ast.Name | ast.Constant | ast.Attribute | ast.keyword):
                values = [*vars(node).values(), *getattr(node, "names", ())]
                names -= {value.partition(".")[0] for value in values if isinstance(value, str)}
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in names:
                node.id += "_renamed"
        count += len(names)
    return count
