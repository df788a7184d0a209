"""How one model did on one case, and pass@k over many."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

from exerscope_core.datasets.grading.inputs import InputVerdict
from exerscope_core.datasets.grading.spellings import Reading
from exerscope_core.datasets.records import Case, Result, Task, VariableValue


@dataclass(frozen=True)
class Outcome:
    """How one model did on one case. With several samples, `right` is about the first."""

    model: str
    case: Case
    result: Result
    right: bool
    right_samples: int
    changed: bool
    """True if the other way of comparing (`Grades.other`) gives the opposite verdict."""
    reading: Reading | None = None
    """Set if the first sample is right only because it was read leniently."""
    lenient_samples: int = 0
    evaluation: InputVerdict | None = None
    """For a predicted input that was graded here: what evaluating the first sample gave."""

    @property
    def task(self) -> Task:
        return self.result.task or "output"

    @property
    def prediction(self) -> str:
        return self.result.predictions[0]

    @property
    def samples(self) -> int:
        return len(self.result.predictions)

    @property
    def unanswered(self) -> bool:
        return not self.right and not self.prediction.strip()


@dataclass(frozen=True)
class VariableOutcome:
    model: str
    case: Case
    variable: VariableValue
    right: bool
    reading: Reading | None = None


def pass_at(k: int, outcomes: Sequence[Outcome]) -> float | None:
    """The unbiased estimate of Chen et al. (2021), 0 to 1. `None` with under k samples a case."""
    if not outcomes or any(outcome.samples < k for outcome in outcomes):
        return None
    failing = (comb(o.samples - o.right_samples, k) / comb(o.samples, k) for o in outcomes)
    return 1 - sum(failing) / len(outcomes)
