"""What there is to cover in a function: each statement, and each way out of a condition."""

import ast
from collections.abc import Iterable

from exerscope_core.errors import InputError
from exerscope_core.syntax.functions import Function
from exerscope_core.syntax.reachability import extent_of
from exerscope_core.traces.execution import Execution
from remind_core.examples.search.statements import line_of, steps_within

Goal = tuple[int, bool | None]
"""A line on which a statement starts or, with a truth value, on which its test comes out so."""


def goals_of(function: Function) -> set[Goal]:
    goals = set[Goal]()
    for step in steps_within(function.node):
        line = line_of(step)
        if isinstance(step, ast.ExceptHandler | ast.match_case):
            goals.add((line, True))
        elif isinstance(step, ast.If | ast.While | ast.For | ast.AsyncFor):
            test = getattr(step, "test", None)
            ways = [bool(test.value)] if isinstance(test, ast.Constant) else [True, False]
            goals |= {(line, None), *((line, way) for way in ways)}
        else:
            goals.add((line, None))
        if isinstance(step, ast.Match) and not _matches_all(step.cases[-1]):
            goals.add((line_of(step.cases[-1]), False))
    return goals


def _matches_all(case: ast.match_case) -> bool:
    return isinstance(case.pattern, ast.MatchAs) and not (case.pattern.pattern or case.guard)


def goal_at(function: Function, line: int) -> Goal:
    """The statement that a line belongs to. For `else:` or a comment, the one that follows."""
    extent = extent_of(function.node)
    if line not in extent:
        where = f"lines {extent[0]} to {extent[-1]}"
        raise InputError(f"Line {line} is not in {function.qualname}, which has {where}.")
    steps = list(steps_within(function.node))
    holding = [step for step in steps if line in _header_lines(step)]
    step = next(iter(holding + [step for step in steps if line_of(step) > line]), None)
    if step is None:
        raise InputError(f"Line {line} has no statement that could be reached.")
    return line_of(step), True if isinstance(step, ast.ExceptHandler | ast.match_case) else None


def _header_lines(step: ast.AST) -> range:
    if next(steps_within(step), None) is None:
        return range(line_of(step), getattr(step, "end_lineno", 0) + 1)
    parts = (n for n in ast.iter_child_nodes(step) if isinstance(n, ast.expr | ast.pattern))
    return range(line_of(step), max([line_of(step), *(n.end_lineno or 0 for n in parts)]) + 1)


def covered_by(execution: Execution) -> set[Goal]:
    own = [event for event in execution.events if event.file is None and event.line]
    return {(event.line or 0, way) for event in own for way in (None, event.branch)}


def lines_without(goals: Iterable[Goal], covered: set[Goal]) -> list[int]:
    """The lines on which nothing ran. A clause runs only if it matches."""
    by_line: dict[int, list[Goal]] = {}
    for goal in goals:
        by_line.setdefault(goal[0], []).append(goal)
    return sorted(line for line, own in by_line.items() if covered.isdisjoint(own))
