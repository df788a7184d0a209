"""Calls as users write them: checking one, and finding some to offer."""

from exerscope_core.syntax.calls.checking import check_call
from exerscope_core.syntax.calls.examples import (
    Example,
    all_examples,
    doctest_examples,
    examples_in,
)
from exerscope_core.syntax.calls.parsing import parse_assumption, parse_call
from exerscope_core.syntax.calls.suggestions import Suggestion, suggest_calls

__all__ = [
    "Example",
    "Suggestion",
    "all_examples",
    "check_call",
    "doctest_examples",
    "examples_in",
    "parse_assumption",
    "parse_call",
    "suggest_calls",
]
