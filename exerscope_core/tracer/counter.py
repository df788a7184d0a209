"""Counts statements, iterations and calls, at a fraction of the cost of recording them."""

import sys
from collections import Counter
from types import CodeType, FrameType
from typing import Any

from .markers import FIRST_MARKER
from .modules import Modules
from .observer import Observer, TraceFunction


class StepCounter(Observer):
    def __init__(self, modules: Modules) -> None:
        super().__init__(modules)
        self._passed: Counter[int] = Counter()
        self._lines: Counter[int] = Counter()
        self._active: Counter[CodeType] = Counter()
        self._totals = {"recursive_calls": 0, "recursion_depth": 0}

    def start(self) -> None:
        sys.settrace(self._enter)

    def report(self) -> dict[str, Any]:
        """`counts` has the fields of `runs.Dynamics`, with `loop_iterations` as pairs."""
        hits: Counter[int] = Counter()
        iterations: Counter[int] = Counter()
        steps = 0
        for line, count in self._passed.items():
            statement, branch, _ = self.modules.markers.table[line - FIRST_MARKER]
            if branch is None:
                steps += count
            if statement.file is None and branch is None:
                hits[statement.line] += count
            elif statement.file is None and statement.is_loop:
                iterations[statement.line] += count if branch else 0
        hits |= self._lines  # Only Python's own line events show a comprehension's iterations.
        longest = max(hits.values(), default=0)
        loops = {"loop_length": longest, "loop_iterations": sorted(iterations.items())}
        return {"counts": {**self._totals, **loops, "steps": steps}}

    def _enter(self, frame: FrameType, _event: str, _argument: object) -> TraceFunction | None:
        if not self.follows(frame):
            is_ours = frame.f_code.co_filename == self.modules.entry.path
            return self._line if is_ours and not self.modules.importing else None
        totals, nested = self._totals, self._active[frame.f_code]
        self._active[frame.f_code] += 1
        totals["recursion_depth"] = max(totals["recursion_depth"], nested)
        if frame.f_trace is None:  # Not a generator that resumes.
            totals["recursive_calls"] += nested > 0
        return self._step

    def _line(self, frame: FrameType, kind: str, _argument: object) -> None:
        if kind == "line":
            self._lines[frame.f_lineno] += 1

    def _step(self, frame: FrameType, kind: str, _argument: object) -> None:
        if kind == "line":
            if (line := frame.f_lineno) >= FIRST_MARKER:
                self._passed[line] += 1
            elif frame.f_code.co_filename == self.modules.entry.path:
                self._lines[line] += 1
        elif kind == "return":
            self._active[frame.f_code] -= 1
