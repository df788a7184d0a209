"""Evaluates a call in CPython inside WebAssembly, and abstains where the result may differ."""

from exerscope_core.evaluation.turns import evaluate, is_ready, prepare

__all__ = ["evaluate", "is_ready", "prepare"]
