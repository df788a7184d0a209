"""Child processes with limits and a scratch folder: confined ones, and the one real run.

Every evaluation imports this package for its confinement, so the rest loads on first use.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exerscope_core.runs.batch import Dynamics, profile_many, run_many

__all__ = ["Dynamics", "profile_many", "run_many"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from exerscope_core.runs import batch

        return getattr(batch, name)
