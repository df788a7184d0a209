"""The interface between evaluation and its engines: a job goes in, and a result comes out."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from exerscope_core.program import EngineName, Program, SourceFile
from exerscope_core.runs.tracer_jobs import describe_file, make_job, read_result, stopped_result
from exerscope_core.traces.execution import Claim, Execution, Limits

Data = dict[str, Any]


@dataclass(frozen=True)
class Probes:
    calls: tuple[str, ...]
    seconds: float
    """No further call is begun after this much processor time."""


@dataclass(frozen=True)
class Job:
    program: Program
    limits: Limits
    traced: bool = True
    claims: tuple[Claim, ...] = ()
    whole: bool = True
    """Whether the modules are loaded whole, or only the statements that the call needs."""
    tracks_unknowns: bool = False
    """Whether the code is compiled so that it can go on with unknown values, which is slower."""
    hooks: bool = True
    """False leaves the code as it is, for a library that compiles or inspects it."""
    chance: Literal["usual", "outside", "varied"] = "usual"
    """What the clock and random numbers are. Usually they are the outside world when the program
    asks for them, and are varied when a library does."""
    guess: bool | None = None
    """The truth value of every unknown condition, in a run that only looks for more unknowns."""
    any_order: bool = False
    """Whether the order of a set is varied even where it is the same in every real run."""
    probes: Probes | None = None
    """Calls to try in one process, in place of the program's own."""

    def as_data(self, root: Path | None) -> Data:
        """What every engine's guest reads. `root` is the workspace, if the guest can read it."""
        program = self.program
        data = make_job(program, "trace" if self.traced else "plain", self.limits, root)
        for file, described in zip(program.files, data["files"], strict=True):
            if self.whole and file.whole is not None:
                described |= {"text": file.whole, "shown": _shared_lines(file)}
        if self.whole and program.project and root is None:
            listed = {file.module for file in program.files}
            unlisted = (file for file in program.project.imported if file.module not in listed)
            data["files"] += [describe_file(file) | {"listed": False} for file in unlisted]
        env = program.settings.env
        return data | {
            "assume": dict(program.assume),
            "env": None if env is None else dict(env),
            "tracks_unknowns": self.tracks_unknowns,
            "follows": self.tracks_unknowns and bool(self.claims),
            "claims": [vars(claim) for claim in self.claims] if self.tracks_unknowns else [],
            "hooks": self.hooks,
            "chance": self.chance,
            "guess": self.guess,
            "any_order": self.any_order,
            "probes": self.probes and vars(self.probes),
        }


@dataclass(frozen=True)
class Cause:
    """Something that was varied, because a real run does not fix it."""

    kind: Literal["order", "address", "clock", "entropy", "threads"]
    what: str
    file: str | None
    line: int | None
    trials: int
    """How many trials it takes to try its possible values."""
    in_loading: bool = False


class Result(BaseModel, extra="allow"):
    """What the guest reports of one trial. Its further keys are the fields of `Execution`."""

    needs_unknowns: bool = False
    """The program met the outside world, so the job has to be run again with `tracks_unknowns`."""
    failed_to_load: bool = False
    error_class: str = ""
    """The qualified name of the exception that ended the call or the loading."""
    missing_modules: list[str] = []
    gave_chance_to_package: bool = False
    """The program read the clock or drew numbers, and a package was given an unknown value."""
    may_vary: bool = False
    """The code can reach a set, a hash or an address, which may differ in another process."""
    causes: list[Cause] = []
    operands: list[tuple[tuple[str | None, int], int]] = []
    """For each file and line: a checksum of the values that the conditions there looked at."""
    seconds: float = 0
    """The processor time that the trial took."""

    @property
    def data(self) -> Data:
        """The fields of `execution`, unparsed. Comparing these spares parsing the events."""
        return self.model_extra or {}

    @cached_property
    def execution(self) -> Execution:
        return read_result(self.data)


class Engine(Protocol):
    name: EngineName

    def trials(self, job: Job, cancel: threading.Event | None) -> Iterator[list[Result]]:
        """Gives the trials that the job needs in any case, and then one more whenever asked."""


def stopped(status: str, message: str, *, loading: bool = False) -> Result:
    """The result of a trial in which the guest could report nothing."""
    return Result(failed_to_load=loading, **stopped_result(status, message))


def cancelled() -> Result:
    return stopped("undecided", "The evaluation was cancelled.")


def too_slow_to_load(limits: Limits) -> Result:
    message = f"Loading did not finish within its time limit of {limits.loading_seconds:g} s."
    return stopped("limit", message, loading=True)


def _shared_lines(file: SourceFile) -> list[int]:
    """The lines that the slice has too. Only functions that begin on one are traced."""
    pairs = zip(file.text.split("\n"), (file.whole or "").split("\n"), strict=False)
    return [number for number, (kept, line) in enumerate(pairs, 1) if kept and kept == line]
