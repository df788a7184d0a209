"""Evaluates calls into real applications, beside their real results and a plain process.

    python -m benchmarks.applications ROWS INSTALLED [--env] [--speed]

ROWS holds `projects.json` and `calls.jsonl`. INSTALLED has a folder for each project, with its
package and a `.venv`. An open row depends on the world, and is never run for real.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from exerscope_core.context import load_program
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings, Program
from exerscope_core.traces.execution import Execution
from exerscope_core.traces.values import same_value

_PLAIN = """
import asyncio, importlib, inspect, sys
names = {"__name__": "__setup__"}
exec(sys.argv[1], names)
try:
    value = eval(sys.argv[3], names | vars(importlib.import_module(sys.argv[2])))
    repr(asyncio.run(value) if inspect.iscoroutine(value) else value)
except Exception:
    pass
"""


@dataclass(frozen=True)
class Row:
    project: str
    root: Path
    file: str
    function: str
    call: str
    setup: tuple[str, ...]
    is_closed: bool
    output: str | None
    raises: str | None

    @property
    def python(self) -> str:
        return str(self.root / ".venv" / "bin" / "python")

    def program(self, *, with_env: bool = False, for_model: bool = False) -> Program:
        settings = EngineSettings(
            python=self.python, setup=self.setup, env={} if with_env else None
        )
        path = self.root / self.file
        return load_program(
            path, self.call, workspace=self.root, settings=settings, for_model=for_model
        )

    def is_right(self, execution: Execution) -> bool:
        if self.raises or execution.raises:
            return self.raises == execution.raises
        return same_value(self.output or "", execution.output or "")


def read_rows(folder: Path, installed: Path) -> list[Row]:
    projects = json.loads((folder / "projects.json").read_text())
    rows = map(json.loads, (folder / "calls.jsonl").read_text().splitlines())
    return [
        Row(
            row["project"],
            installed / row["project"],
            row["file"],
            row["function"],
            row["call"],
            tuple(filter(None, (projects[row["project"]].get("setup"), row.get("setup")))),
            row["kind"] == "closed",
            row.get("output"),
            row.get("raises"),
        )
        for row in rows
    ]


def measure_answers(rows: list[Row], *, with_env: bool) -> None:
    counts: Counter[str] = Counter()
    for row in rows:
        execution = evaluator.evaluate(row.program(with_env=with_env))
        status = "conditional" if execution.conditions else "evaluated"
        status = status if execution.decided else "undecided"
        verdict = f"open, {status}"
        if row.is_closed:
            is_wrong = execution.decided and not row.is_right(execution)
            verdict = f"closed, {status}" + (", WRONG" if is_wrong else "")
        counts[verdict] += 1
        if verdict != "closed, evaluated":
            said = execution.reason or [one.text for one in execution.conditions]
            answer = execution.output or execution.raises
            print(f"{verdict}: {row.file} {row.call[:70]} -> {answer} {said}", flush=True)
    for verdict, count in sorted(counts.items()):
        print(f"{count:4} {verdict}")


def measure_speed(rows: list[Row]) -> None:
    """Each row's times are taken one after another, and the medians are of their ratios."""
    predict = [sys.executable, "-m", "remind_server", "predict", "--method", "evaluate"]
    first, warm = [], []
    for row in rows:
        options = ["--python", row.python, "--workspace", ".", *(f"--setup={c}" for c in row.setup)]
        baseline = time_plain_process(row)
        start_up = _time_command([*predict, "--help"], row.root)
        answer = _time_command([*predict, row.file, row.call, *options], row.root)
        evaluator.evaluate(program := row.program())
        further = _time(partial(evaluator.evaluate, program))
        first.append((answer - start_up) / baseline)
        warm.append(further / baseline)
        print(
            f"{row.project}: plain {baseline:.2f} s, {first[-1]:.2f}x, {warm[-1]:.3f}x", flush=True
        )
    print(f"First answer, less ReMind's start-up: {median(first):.2f} times a plain process")
    print(f"A further call: {median(warm):.3f} times a plain process")


def time_plain_process(row: Row) -> float:
    """The seconds that the project's Python takes to set up, import and call."""
    assert row.is_closed
    plain = [row.python, "-c", _PLAIN, "\n".join(row.setup), row.program().entry.module, row.call]
    _time_command(plain, row.root)  # It writes the bytecode, as the user's own runs have.
    return _time_command(plain, row.root)


def _time_command(command: list[str], folder: Path) -> float:
    return _time(partial(subprocess.run, command, cwd=folder, capture_output=True, check=False))


def _time(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("installed", type=Path)
    parser.add_argument("--env", action="store_true", help="give an empty environment")
    parser.add_argument("--speed", action="store_true", help="time the closed rows")
    parser.add_argument("--only", default="", help="rows whose file or call has this text")
    parser.add_argument("--every", type=int, default=1, help="time only each Nth closed row")
    options = parser.parse_args()
    rows = read_rows(options.rows, options.installed.absolute())
    rows = [row for row in rows if options.only in row.file + row.call]
    if options.speed:
        measure_speed([row for row in rows if row.is_closed][:: options.every])
    else:
        measure_answers(rows, with_env=options.env)


if __name__ == "__main__":
    main()
