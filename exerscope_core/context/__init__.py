"""Gathers the code that a call needs from the user's project, without running any of it."""

from exerscope_core.context.loading import load_program, shrunk, slice_program
from exerscope_core.context.narrowing.budget import DEFAULT_BUDGET, estimated_tokens
from exerscope_core.context.slices.widening import with_traced_code
from exerscope_core.context.workspace import workspace_of

__all__ = [
    "DEFAULT_BUDGET",
    "estimated_tokens",
    "load_program",
    "shrunk",
    "slice_program",
    "with_traced_code",
    "workspace_of",
]
