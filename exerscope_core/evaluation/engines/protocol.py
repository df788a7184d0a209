"""The seam between evaluation and its engines: a job goes in, and a result comes out."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

from exerscope_core.program import EngineName, Program, SourceFile
from exerscope_core.runs.tracer_jobs import make_job, read_result
from exerscope_core.traces.execution import Claim, Condition, Execution, Limits, Reason

Data = dict[str, Any]


@dataclass(frozen=True)
class Job:
    program: Program
    limits: Limits
    traced: bool = True
    claims: tuple[Claim, ...] = ()
    whole: bool = True
    """Whether the modules are loaded whole, or only the statements that the call needs."""
    prepared: bool = False
    """Whether the code is compiled so that it can go on with unknown values, which is slower."""
    hooks: bool = True
    """False leaves the code as it is, for a library that compiles or inspects it."""
    chance: Literal["usual", "outside", "varied"] = "usual"
    """What the clock and random numbers are. Usually they are the outside world when the program
    asks for them, and are varied when a library does."""
    guess: bool | None = None
    """What each unknown condition gives, in a run that only looks ahead for more unknowns."""
    any_order: bool = False
    """Whether the order of a set is varied even where it is the same in every real run."""

    def as_data(self, *, has_disk: bool) -> Data:
        """What every engine's guest reads. An engine adds `turn`, and what it alone needs."""
        program, mode = self.program, "trace" if self.traced else "plain"
        data = make_job(program, mode=mode, limits=self.limits)  # type: ignore[arg-type]
        for file, described in zip(program.files, data["files"], strict=True):
            if self.whole and file.whole is not None:
                described |= {"text": file.whole, "shown": _shared_lines(file)}
        if self.whole and program.project and not has_disk:
            listed = {file.module for file in program.files}
            data["files"] += [
                {
                    "name": f.name,
                    "module": f.module,
                    "text": f.text,
                    "path": f.name,
                    "listed": False,
                }
                for f in program.project.imported
                if f.module not in listed
            ]
        env = program.settings.env
        return data | {
            "assume": dict(program.assume),
            "env": None if env is None else dict(env),
            "prepared": self.prepared,
            "follows": self.prepared and bool(self.claims),
            "claims": [vars(claim) for claim in self.claims] if self.prepared else [],
            "hooks": self.hooks,
            "chance": self.chance,
            "guess": self.guess,
            "any_order": self.any_order,
        }


@dataclass(frozen=True)
class Cause:
    """Something that was varied, because a real run does not fix it."""

    kind: Literal["order", "address", "clock", "entropy", "threads"]
    what: str
    file: str | None
    line: int | None
    turns: int
    """How many it takes to try it."""
    in_loading: bool = False


@dataclass(frozen=True)
class Result:
    """Of one turn. `data` is what the guest's `conclude` wrote."""

    data: Data = field(repr=False)

    @classmethod
    def stopped(cls, status: str, message: str, *, loading: bool = False) -> "Result":
        reason = {"message": message}
        return cls({"status": status, "complete": False, "reason": reason, "loading": loading})

    @property
    def must_prepare(self) -> bool:
        """The program met the outside world, and the job has to be run again, `prepared`."""
        return bool(self.data["status"] == "prepare")

    @property
    def failed_to_load(self) -> bool:
        return bool(self.data.get("loading"))

    @property
    def error_class(self) -> str:
        """The qualified name of the exception that ended the call or the loading."""
        return self.data.get("class") or ""

    @property
    def missing_modules(self) -> list[str]:
        return list(self.data.get("missing", ()))

    @property
    def gave_chance_to_package(self) -> bool:
        """The program read the clock or drew numbers, and a package was given an unknown value."""
        return bool(self.data.get("met_chance") and self.data.get("passed_unknown"))

    @property
    def causes(self) -> list[Cause]:
        return [Cause(**cause) for cause in self.data.get("causes", ())]

    @property
    def operands(self) -> dict[tuple[str | None, int], int]:
        """By file and line: a checksum of the values that the conditions there looked at."""
        return {(file, line): total for file, line, total in self.data.get("operands", ())}

    @property
    def seconds(self) -> float:
        """Of processor time."""
        return float(self.data.get("seconds", 0))

    def is_same_run(self, other: "Result") -> bool:
        """A quick test, which spares reading the events of both."""
        keys = (
            "status",
            "output",
            "raises",
            "message",
            "stdout",
            "mutated",
            "conditions",
            "events",
        )
        return all(self.data.get(key) == other.data.get(key) for key in keys)

    @cached_property
    def execution(self) -> Execution:
        data, execution = self.data, read_result(self.data)
        execution.conditions = list(map(Condition.model_validate, data.get("conditions", ())))
        execution.unknowns = list(map(Reason.model_validate, data.get("unknowns", ())))
        execution.returns, execution.python = data.get("returns"), data.get("python")
        execution.files_read = list(data.get("files_read", ()))
        return execution


class Engine(Protocol):
    name: EngineName

    def first_turns(self, job: Job) -> int:
        """How many turns the job takes at least, since an engine cannot see all that varies."""

    def run(self, job: Job, turns: Sequence[int], cancel: threading.Event | None) -> list[Result]:
        """One result for each of these turns, which may run at the same time."""


CANCELLED = Result.stopped("undecided", "The evaluation was cancelled.")


def too_slow_to_load(limits: Limits) -> Result:
    message = f"Loading did not finish within its time limit of {limits.loading_seconds:g} s."
    return Result.stopped("limit", message, loading=True)


def _shared_lines(file: SourceFile) -> list[int]:
    """The lines that the slice has too. Only functions that begin on one are traced."""
    pairs = zip(file.text.split("\n"), (file.whole or "").split("\n"), strict=False)
    return [number for number, (kept, line) in enumerate(pairs, 1) if kept and kept == line]
