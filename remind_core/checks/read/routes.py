"""Paths through a graph from one listed statement to the next."""

import heapq
from dataclasses import dataclass
from functools import lru_cache

from exerscope_core.cfg.graph import ENTRY, EXIT, Edge
from remind_core.checks.read.statement_index import Scope, Statement


@dataclass(frozen=True)
class Route:
    omitted: tuple[Statement, ...]
    """The statements on the way that a trace ought to list."""
    edges: int

    @property
    def length(self) -> tuple[int, int]:
        return len(self.omitted), self.edges


@lru_cache(maxsize=1024)
def route(
    scope: Scope,
    source: Statement | None,
    target: Statement | None,
    branch: bool | None = None,
    *,
    raising: bool = True,
) -> Route | None:
    """The path that leaves out least. A missing source is the entry, a missing target the exit.

    `branch` is the source's outcome. A path may come back to a loop's header and take the other
    way there, but not to an `if`. Without `raising`, no exception is raised on the way.
    """
    start = source.head.id if source else ENTRY
    goal = target.head.id if target else EXIT
    queue: list[tuple[int, int, int, int]] = []
    came_from: dict[int, int | None] = {}

    def leave(node: int, omitted: int, hops: int, outcome: bool | None) -> None:
        for edge in scope.cfg.edges_from[node]:
            if _may_take(edge, outcome, raising):
                heapq.heappush(queue, (omitted, hops + 1, edge.target, node if hops else -1))

    leave(start, 0, 0, branch)
    while queue:
        omitted, hops, node, previous = heapq.heappop(queue)
        if node in came_from:
            continue
        came_from[node] = previous if previous >= 0 else None
        if node == goal:
            return Route(_omitted(scope, came_from, goal, source), hops)
        if node != start or branch is None or (source and source.is_loop):
            leave(node, omitted + _is_missed(scope, node, source), hops, None)
    return None


def is_direct(source: Statement, target: Statement | None, branch: bool | None) -> bool:
    """Whether `target` is what a trace would list next, if `source` went this way."""
    way = route(source.scope, source, target, branch, raising=False)
    return way is not None and not way.omitted


def _may_take(edge: Edge, outcome: bool | None, raising: bool) -> bool:
    if edge.kind == "recursion" or (outcome is not None and edge.branch is (not outcome)):
        return False
    suppressed = edge.implicit and edge.kind == "next"
    return raising or not (suppressed or edge.kind == "exception")


def _is_missed(scope: Scope, node: int, source: Statement | None) -> bool:
    statement = scope.statements.get(node)
    if statement is None or statement is source:
        return False
    return statement.head.id == node and not statement.is_quiet


def _omitted(
    scope: Scope, came_from: dict[int, int | None], goal: int, source: Statement | None
) -> tuple[Statement, ...]:
    passed = []
    node = came_from[goal]
    while node is not None:
        if _is_missed(scope, node, source):
            passed.append(scope.statements[node])
        node = came_from[node]
    return tuple(reversed(passed))
