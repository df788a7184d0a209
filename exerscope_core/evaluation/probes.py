"""Tries many calls on one program cheaply, to find those that are worth evaluating.

A probe is a lead and no fact: the calls share a process, and nothing is varied.
"""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from exerscope_core.evaluation import evaluator
from exerscope_core.evaluation.engines.protocol import Job, Probes
from exerscope_core.evaluation.trials import Outcome
from exerscope_core.program import Program
from exerscope_core.traces.execution import Limits

Line = tuple[str | None, int]
"""A file, which is `None` for the entry file, and a line of it."""
Passage = tuple[str | None, int, bool | None]
"""A file and a line where a statement started or, with a truth value, where its test came out."""

_JOB_SECONDS = 0.5
_LIMITS = Limits(seconds=2.5)


class LoadingError(Exception):
    """The program does not load. The message is one sentence."""

    def __init__(self, message: str, program: Program) -> None:
        super().__init__(message)
        self.program = program


@dataclass(slots=True)
class Probe:
    status: Literal["returned", "raised", "undecided", "limit"]
    passed: dict[Passage, int] = field(default_factory=dict)
    """How often the call came by each."""
    output: str | None = None
    raises: str | None = None
    message: str | None = None
    """The exception's text, or why there is no result."""
    raised_at: Line | None = None
    """`None` if a library raised the exception."""
    stdout: str = ""
    mutated: dict[str, str] = field(default_factory=dict)
    effects: list[str] = field(default_factory=list)
    operands: list[tuple[str | None, int, Any]] = field(default_factory=list)
    """The first numbers and texts that were compared, other than literals, with their lines."""

    @property
    def decided(self) -> bool:
        return self.status in ("returned", "raised")


class Prober:
    """The program's own call is not made. It only has to name all that the probes will use."""

    def __init__(self, program: Program, cancel: threading.Event | None = None) -> None:
        self.program = program
        self.loading_seconds = 0.0
        """The time that has gone into loading the program, by the clock."""
        self.files_read: set[str] = set()
        """The workspace's files that loading or any probe has imported or opened."""
        self.notes: list[str] = []
        """Why the modules could not be loaded whole, if only their slices were."""
        self._job = Job(program, _LIMITS)
        self._cancel = cancel
        self._is_loaded = False

    def probe(self, calls: Sequence[str]) -> list[Probe]:
        """Probes the first of the calls, and as many more as fit into about half a second.

        Gives none only if loading was cancelled. Raises `LoadingError`.
        """
        if not self._is_loaded:
            began = time.monotonic()
            loading = self._run([], self._cancel).execution
            self.loading_seconds += time.monotonic() - began
            if self._cancel and self._cancel.is_set():
                return []
            if loading.reason:
                raise LoadingError(loading.reason.message, self.program)
            self._is_loaded, self.notes = True, loading.notes
        # Cancelling a job ends its worker, which is still needed to confirm what was found.
        data = self._run(calls, None).first.data
        if "probes" not in data:  # One of the calls took the whole job down.
            self._is_loaded = False
            if calls[1:]:
                return self.probe(calls[:1])
            return [Probe("limit", message=data.get("reason", {}).get("message"))]
        if any(one["status"] == "outside" for one in data["probes"]):
            self._job, self._is_loaded = replace(self._job, tracks_unknowns=True), False
            return self.probe(calls)
        markers = {line: [tuple(step) for step in steps] for line, steps in data["markers"]}
        return [_read(one, markers) for one in data["probes"]]

    def _run(self, calls: Sequence[str], cancel: threading.Event | None) -> Outcome:
        job = replace(self._job, probes=Probes(tuple(calls), _JOB_SECONDS))
        outcome = evaluator.run_probes(job, cancel)
        self._job = replace(self._job, tracks_unknowns=outcome.job.tracks_unknowns)
        self.files_read.update(outcome.first.data.get("files_read", ()))
        return outcome


def _read(data: dict[str, Any], markers: dict[int, list[Any]]) -> Probe:
    passed = {step: count for line, count in data["passed"] for step in markers[line]}
    place = data.get("raised_at")
    fields: dict[str, Any] = data | {"passed": passed, "raised_at": place and tuple(place)}
    fields["operands"] = list(map(tuple, data["operands"]))
    return Probe(**fields)
