"""Checks a trace against the control-flow graph alone. Nothing is evaluated."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from remind_core.checks.explain.wording import omission
from remind_core.checks.findings import Finding
from remind_core.checks.read.routes import Route, is_direct, route
from remind_core.checks.read.statement_index import Layout, Scope, Statement
from remind_core.checks.read.trace_steps import Mention, Reading

_MAX_DISTINCT = 200
"""Findings after which the rest of a trace is not worth a search of the graph for each step."""

_Position = tuple[Statement | None, bool | None]
"""A statement that a call may be at (`None` for its entry), and the branch stated for it."""


def structural_findings(layout: Layout, reading: Reading) -> list[Finding]:
    findings = list(islice(_Walk(layout, reading).findings(), _MAX_DISTINCT))
    return [*findings, reading.stray] if reading.stray else findings


class _Walk:
    """Follows each scope's steps through its own graph, whatever is listed between them."""

    def __init__(self, layout: Layout, reading: Reading) -> None:
        self._layout = layout
        self._reading = reading
        self._positions: dict[Scope, set[_Position]] = defaultdict(lambda: {(None, None)})
        self._listed: dict[Scope, set[Statement]] = defaultdict(set)
        self._last_step: dict[Scope, int] = {}
        self._last_skip = -1

    def findings(self) -> Iterator[Finding]:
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

    def _judge(self, mention: Mention, skipped: bool) -> Iterator[Finding]:
        target, scope = mention.statement, mention.statement.scope
        way = self._shortest(scope, target, skipped)
        if way and (skipped or not way.omitted):
            return
        if not self._runs_once(scope):
            fresh = route(scope, None, target)
            if fresh and not skipped and _takes_other_branch(mention):
                yield _infeasible(mention)
            elif fresh is None:
                yield _unreachable(mention)
            elif fresh.omitted and not skipped and not self._resumes(target):
                yield omission((way or fresh).omitted, mention.step)
        elif way:
            yield omission(way.omitted, mention.step)
        else:
            yield _infeasible(mention) if route(scope, None, target) else _unreachable(mention)

    def _judge_end(self) -> Iterator[Finding]:
        if self._reading.ends_open or self._reading.raises or not self._reading.mentions:
            return
        last = self._reading.mentions[-1]
        way = self._shortest(last.statement.scope, None, skipped=False)
        if way and way.omitted and not last.statement.suspends:
            yield omission(way.omitted, last.step)

    def _shortest(self, scope: Scope, target: Statement | None, skipped: bool) -> Route | None:
        ways = [
            Route((), 0)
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
        return len(self._reading.starts) == 1 and self._layout.runs_once(scope)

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


def _infeasible(mention: Mention) -> Finding:
    target, source = mention.statement, mention.previous
    while source and source.floats:
        source = source.previous
    if source is None:
        return _unreachable(mention)
    origin = source.statement
    message = (
        f"The trace goes from `{origin.head.text}` on line {origin.line} to line {target.line},"
        " but no path leads there."
    )
    if source.branch is not None and route(target.scope, origin, target):
        message = (
            f"The trace says that `{origin.head.text}` on line {origin.line} is {source.branch},"
            f" but goes on to line {target.line}, where only {not source.branch} leads."
        )
    return target.finding("infeasible-edge", mention.step, message)


def _unreachable(mention: Mention) -> Finding:
    target = mention.statement
    message = f"The trace lists `{target.head.text}` on line {target.line}, which no path reaches."
    return target.finding("infeasible-edge", mention.step, message)
