"""Gathers the code that a call needs from the user's project, without running any of it."""

from exerscope_core.context.loading import load_program

__all__ = ["load_program"]
