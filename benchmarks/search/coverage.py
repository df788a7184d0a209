"""The branches that found calls cover: by a real run, or in an application by evaluation."""

import ast
import tempfile
import time
from pathlib import Path

from benchmarks.search import crosshair_runs
from benchmarks.search.humaneval import Problem
from exerscope_core.program import EngineSettings, Program
from exerscope_core.runs import run_many
from exerscope_core.syntax.functions import find_function
from exerscope_core.traces.execution import Limits
from remind_core.examples.explore.exploring import explore
from remind_core.examples.search.budget import SearchOptions

_TESTING = ast.If | ast.While | ast.For | ast.AsyncFor


def by_remind(problem: Problem, seconds: float) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "solution.py")).write_text(problem.canonical)
        began = time.monotonic()
        found = explore(path, problem.function, options=SearchOptions(seconds))
    return _judged(problem, [one.call for one in found.calls], time.monotonic() - began)


def by_crosshair(problem: Problem, seconds: float) -> dict:
    began = time.monotonic()
    calls = crosshair_runs.covering_calls(problem.canonical, problem.function, seconds)
    return _judged(problem, calls, time.monotonic() - began)


def _judged(problem: Problem, calls: list[str], seconds: float) -> dict:
    """Each `if`, `while` and `for` of the function has two branches, reachable or not."""
    function = find_function(ast.parse(problem.canonical), problem.function).node
    tests = [node.lineno for node in ast.walk(function) if isinstance(node, _TESTING)]
    branches = {(line, way) for line in tests for way in (True, False)}
    programs = [Program.from_code(problem.canonical, call) for call in calls]
    runs = run_many(programs, traced=True, workers=1, limits=Limits(seconds=1))
    missed = branches - {(event.line, event.branch) for run in runs for event in run.events}
    return {
        "seconds": seconds,
        "branches": len(branches),
        "missed": sorted(missed),
        "calls": calls,
        "typed": sum(map(problem.has_intended_types, calls)),
    }


def in_application(
    root: Path, file: str, name: str, settings: EngineSettings, seconds: float
) -> dict:
    """A call is `past` the first branch once it has taken one, in the function itself."""
    began = time.monotonic()
    found = explore(
        root / file, name, workspace=root, settings=settings, options=SearchOptions(seconds)
    )
    return {
        "seconds": time.monotonic() - began,
        "past": len(found.uncovered_branches) < len(found.branches),
        "branches": len(found.branches),
        "missed": found.uncovered_branches,
        "calls": [one.call for one in found.calls],
        "notes": found.notes,
    }
