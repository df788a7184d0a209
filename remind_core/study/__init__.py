"""The batch study: the paper's protocol over benchmarks, models and methods. See docs/study.md."""

from remind_core.study.config import StudyConfig, make_config, read_settings
from remind_core.study.estimate import Estimate, estimate_study
from remind_core.study.observer import Observer
from remind_core.study.reporting.summary import Cell, Summary
from remind_core.study.runner import StudyResult, run_study

__all__ = [
    "Cell",
    "Estimate",
    "Observer",
    "StudyConfig",
    "StudyResult",
    "Summary",
    "estimate_study",
    "make_config",
    "read_settings",
    "run_study",
]
