"""Holds a child's group to its limits while an answer is awaited."""

import signal
import time
from dataclasses import dataclass
from typing import Literal

from exerscope_core.runs.supervisor.group import MOST_PROCESSES
from exerscope_core.runs.usage import Meter, Usage, exact_memory, scratch_used, shares_pages

MOST_THREADS = 1024
MOST_SCRATCH_MB = 256
MOST_SCRATCH_FILES = 20_000

_LONGEST_STEP = 0.25
"""If we were not run for longer than this, we do not know what the child did meanwhile."""
_PATIENCE = 30
"""How many times its limit a program may take by the clock, however busy the machine is."""
_SIGNALS = {-number.value: number.name for number in signal.Signals}

Kind = Literal["time", "waiting", "memory", "processes", "scratch", "exit", "cancelled"]


@dataclass(eq=False)
class Stopped(Exception):
    """The child gave no answer, and none of its processes is left."""

    status: Literal["limit", "crashed", "undecided"]
    message: str
    kind: Kind
    exit_status: int | None = None
    """Set if the child ended by itself. A signal's number is negative."""

    def __str__(self) -> str:
        return self.message


def too_slow(seconds: float) -> Stopped:
    message = f"The program did not end within the time limit of {seconds:g} s."
    return Stopped("limit", message, "time")


def cancelled() -> Stopped:
    return Stopped("limit", "The run was cancelled.", "cancelled")


def ended(status: int | None) -> Stopped:
    message = f"The program's process ended {how(status)}, and no result."
    return Stopped("crashed", message, "exit", status)


def how(status: int | None) -> str:
    """How a process ended, in words."""
    if status is None:
        return "with a kill from outside"
    return f"with signal {_SIGNALS[status]}" if status in _SIGNALS else f"with exit status {status}"


def too_many_processes() -> Stopped:
    message = f"The program started more than the limit of {MOST_PROCESSES} processes."
    return Stopped("limit", message, "processes")


class LimitMonitor:
    """Time and memory count from when it is made. With no `scratch`, only they are limited."""

    def __init__(self, meter: Meter, scratch: str | None, seconds: float, memory_mb: int) -> None:
        self._meter = meter
        self._scratch = scratch
        self._seconds = seconds
        self._memory_mb = memory_mb
        self._began = self._checked = time.monotonic()
        self._last = meter.measure(quick=True)
        self._memory_before = None if shares_pages(self._last) else self._last.memory
        """With shared pages this is slow to measure, so it waits for the first check."""
        self._spent = 0.0
        self._slept = 0.0

    def check(self) -> Stopped | None:
        usage, now = self._meter.measure(), time.monotonic()
        step = min(now - self._checked, _LONGEST_STEP)
        spent = max(0.0, usage.seconds - self._last.seconds)
        self._spent += spent
        self._slept += 0.0 if usage.is_running else step - spent
        self._last, self._checked = usage, now
        return self._check_caps(usage) or self._check_memory(usage) or self._check_time(now)

    def _check_time(self, now: float) -> Stopped | None:
        if self._spent > self._seconds:
            return too_slow(self._seconds)
        if self._slept > self._seconds or now - self._began > _PATIENCE * (self._seconds + 1):
            message = f"The program was still waiting at the time limit of {self._seconds:g} s."
            return Stopped("limit", message, "waiting")
        return None

    def _check_memory(self, usage: Usage) -> Stopped | None:
        if self._memory_before is None:
            self._memory_before = exact_memory(usage)
        most = self._memory_before + self._memory_mb * 2**20
        if usage.memory > most and exact_memory(usage) > most:
            message = f"The program needed more than the memory limit of {self._memory_mb} MB."
            return Stopped("limit", message, "memory")
        return None

    def _check_caps(self, usage: Usage) -> Stopped | None:
        if self._scratch is None:
            return None
        if len(usage.pids) > MOST_PROCESSES:
            return too_many_processes()
        if usage.threads > MOST_THREADS:
            message = f"The program started more than the limit of {MOST_THREADS} threads."
            return Stopped("limit", message, "processes")
        try:
            size, files = scratch_used(self._scratch, usage.pids, MOST_SCRATCH_FILES)
        except OSError as error:
            message = f"The program's scratch folder cannot be measured: {error.strerror}."
            return Stopped("limit", message, "scratch")
        if size > MOST_SCRATCH_MB * 2**20:
            limit = f"{MOST_SCRATCH_MB} MB"
        elif files > MOST_SCRATCH_FILES:
            limit = f"{MOST_SCRATCH_FILES:,} files"
        else:
            return None
        message = f"The program filled its scratch folder past the limit of {limit}."
        return Stopped("limit", message, "scratch")
