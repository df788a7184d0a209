"""Child processes with limits and a scratch folder: confined ones, and the one real run."""

from exerscope_core.runs.batch import Dynamics, profile_many, run_many
from exerscope_core.runs.single import run

__all__ = ["Dynamics", "profile_many", "run", "run_many"]
