"""A stretch of source text."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Span:
    """Lines count from 1. Columns count characters from 0, and the end is exclusive."""

    start_line: int
    start_column: int
    end_line: int
    end_column: int
