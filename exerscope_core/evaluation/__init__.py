"""Computes what a call does, with no side effect, and says what it had to suppose."""

from exerscope_core.evaluation.evaluator import close, evaluate, is_ready, prepare

__all__ = ["close", "evaluate", "is_ready", "prepare"]
