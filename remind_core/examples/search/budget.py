"""How long a search may go on, how it is stopped, and how it says where it is."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from exerscope_core.errors import InputError
from exerscope_core.evaluation.probes import Prober
from exerscope_core.traces.execution import Limits

DEFAULT_SECONDS = 5.0


@dataclass(frozen=True)
class Progress:
    function: str
    calls: int
    """How many calls of this function have been tried."""
    done: int
    total: int
    """Of the function's lines and branches when exploring, and of functions when comparing."""


@dataclass(frozen=True)
class SearchOptions:
    seconds: float = DEFAULT_SECONDS
    """For each function, by the clock. Loading the project and confirming do not count."""
    seed: int = 0
    progress: Callable[[Progress], None] = lambda _: None
    """Called in the searching thread, a few times a second."""
    cancel: threading.Event = field(default_factory=threading.Event)
    """Once it is set, the search confirms what it has found, and returns that."""
    may_use: Callable[[Path], bool] = lambda _: True
    """Whether calls may be taken from a file, and its functions compared."""
    on_version: Callable[[Prober], None] = lambda _: None
    """Gets the prober of each version of a function, before that is loaded."""

    def __post_init__(self) -> None:
        if not 0 < self.seconds < math.inf:
            raise InputError("The time for a search must be a positive number of seconds.")

    def limits(self, *, may_be_endless: bool) -> Limits:
        """For the evaluation of one call. An endless one must not outlast the search."""
        if not may_be_endless:
            return Limits()
        return Limits(seconds=min(max(self.seconds / 3, 1.0), Limits().seconds))


class Budget:
    def __init__(self, options: SearchOptions, probers: Sequence[Prober]) -> None:
        self._options = options
        self._probers = probers
        self._began = time.monotonic() - self._loading_seconds()

    def _loading_seconds(self) -> float:
        return sum(prober.loading_seconds for prober in self._probers)

    def has_left(self, share: float = 1.0, grace: float = 0.0) -> bool:
        """Whether less than this share of the time, and `grace` seconds more, is spent."""
        spent = time.monotonic() - self._began - self._loading_seconds()
        return spent < share * self._options.seconds + grace and not self._options.cancel.is_set()

    @contextmanager
    def paused(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._began += time.monotonic() - began
