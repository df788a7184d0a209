"""Checks a trace against the control-flow graph alone. Nothing is evaluated."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from remind_core.checks.read.routes import Route, is_direct, route
from remind_core.checks.read.statement_index import Scope, Statement
from remind_core.checks.read.trace_steps import Mention, Reading

_MAX_DISTINCT = 200
"""Flaws after which the rest of a trace is not worth a search of the graph for each step."""

_Position = tuple[Statement | None, bool | None]
"""A statement that a call may be at (`None` for its entry), and the branch stated for it."""


class Jump(NamedTuple):
    """No path leads to a mention from the one before it or, unless `is_reachable`, at all."""

    step: int
    mention: Mention
    is_reachable: bool


class Omission(NamedTuple):
    """Every path to a step goes through statements that the trace does not list."""

    step: int
    omitted: tuple[Statement, ...]


def graph_flaws(reading: Reading) -> list[Jump | Omission]:
    return list(islice(_Walk(reading).flaws(), _MAX_DISTINCT))


class _Walk:
    """Follows each scope's steps through its own graph, whatever is listed between them."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._positions: dict[Scope, set[_Position]] = defaultdict(lambda: {(None, None)})
        self._listed: dict[Scope, set[Statement]] = defaultdict(set)
        self._last_step: dict[Scope, int] = {}
        self._last_skip = -1

    def flaws(self) -> Iterator[Jump | Omission]:
        judged: set[tuple[Statement, bool, frozenset[_Position]]] = set()
        for mention in self._reading.mentions:
            statement, scope = mention.statement, mention.statement.scope
            if mention.after_skip:
                self._last_skip = mention.step
            if mention.floats:
                self._positions[scope].add((statement, None))
            else:
                skipped = self._skipped_in(scope)
                case = (statement, skipped, frozenset(self._positions[scope]))
                if case not in judged:
                    judged.add(case)
                    yield from self._judge(mention, skipped)
                self._positions[scope] = {(statement, mention.branch)}
                self._last_step[scope] = mention.step
            self._listed[scope].add(statement)
        yield from self._judge_end()

    def _judge(self, mention: Mention, skipped: bool) -> Iterator[Jump | Omission]:
        target, scope = mention.statement, mention.statement.scope
        way = self._shortest(scope, target, skipped)
        if way and (skipped or not way.omitted):
            return
        if not self._runs_once(scope):
            fresh = route(scope, None, target)
            if fresh and not skipped and _takes_other_branch(mention):
                yield Jump(mention.step, mention, is_reachable=True)
            elif fresh is None:
                yield Jump(mention.step, mention, is_reachable=False)
            elif fresh.omitted and not skipped and not self._resumes(target):
                yield Omission(mention.step, (way or fresh).omitted)
        elif way:
            yield Omission(mention.step, way.omitted)
        else:
            yield Jump(mention.step, mention, is_reachable=route(scope, None, target) is not None)

    def _judge_end(self) -> Iterator[Jump | Omission]:
        if self._reading.ends_open or self._reading.trace.raises or not self._reading.mentions:
            return
        last = self._reading.mentions[-1]
        way = self._shortest(last.statement.scope, None, skipped=False)
        if way and way.omitted and not last.statement.suspends:
            yield Omission(last.step, way.omitted)

    def _shortest(self, scope: Scope, target: Statement | None, skipped: bool) -> Route | None:
        ways = [
            Route()
            if target and source is target
            else route(scope, source, target, None if skipped else branch)
            for source, branch in sorted(
                self._positions[scope], key=lambda position: position[0].line if position[0] else 0
            )
        ]
        return min(filter(None, ways), key=lambda way: way.length, default=None)

    def _resumes(self, target: Statement) -> bool:
        """Whether an earlier call of the same function, still waiting, could go on here."""
        return any(
            source is target or ((way := route(target.scope, source, target)) and not way.omitted)
            for source in self._listed[target.scope]
            if source.may_wait
        )

    def _runs_once(self, scope: Scope) -> bool:
        return len(self._reading.starts) == 1 and self._reading.code.runs_once(scope)

    def _skipped_in(self, scope: Scope) -> bool:
        return self._last_skip > self._last_step.get(scope, -1)


def _takes_other_branch(mention: Mention) -> bool:
    """A stated branch, and then the first step of the other one, which no other call explains."""
    source, target = mention.previous, mention.statement
    if source is None or source.branch is None or source.statement.head.kind != "if":
        return False
    condition, scope = source.statement, target.scope
    fresh = route(scope, None, target)
    return (
        route(scope, condition, target, source.branch) is None
        and is_direct(condition, target, not source.branch)
        and not is_direct(condition, None, source.branch)
        and fresh is not None
        and bool(fresh.omitted)
    )
