"""Which predictions are right, which are missing, and pass@k."""

from exerscope_core.datasets.grading.grades import Grades, grade
from exerscope_core.datasets.grading.outcomes import Outcome, VariableOutcome, pass_at
from exerscope_core.datasets.grading.spellings import SPELLINGS
from exerscope_core.datasets.grading.verdicts import COMPARISONS, Comparison, is_recorded, is_right

__all__ = [
    "COMPARISONS",
    "SPELLINGS",
    "Comparison",
    "Grades",
    "Outcome",
    "VariableOutcome",
    "grade",
    "is_recorded",
    "is_right",
    "pass_at",
]
