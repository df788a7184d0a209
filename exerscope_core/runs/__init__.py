"""Child processes with limits and a scratch folder: confined ones, and the one real run.

Every evaluation imports this package for its confinement, so the rest loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exerscope_core.runs.batch import Dynamics, profile_many, run_many
    from exerscope_core.runs.single import run

__all__ = ["Dynamics", "profile_many", "run", "run_many"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{'single' if name == 'run' else 'batch'}"), name)
