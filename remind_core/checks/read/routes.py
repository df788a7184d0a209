"""Paths through a graph from one listed statement to the next."""

import heapq
from dataclasses import dataclass
from functools import lru_cache

from exerscope_core.cfg.graph import ENTRY, EXIT, Edge
from remind_core.checks.read.statement_index import Scope, Statement


@dataclass(frozen=True)
class Route:
    omitted: tuple[Statement, ...] = ()
    """The statements on the way that a trace ought to list."""
    edges: tuple[Edge, ...] = ()

    @property
    def length(self) -> tuple[int, int]:
        return len(self.omitted), len(self.edges)


def route(
    scope: Scope,
    source: Statement | None,
    target: Statement | None,
    branch: bool | None = None,
    *,
    raising: bool = True,
) -> Route | None:
    """`shortest` between statements. A missing source is the entry, a missing target the exit."""
    start, goal = source.head.id if source else ENTRY, target.head.id if target else EXIT
    return shortest(scope, start, (goal,), branch, raising=raising)


def is_direct(source: Statement, target: Statement | None, branch: bool | None) -> bool:
    """Whether `target` is what a trace would list next, if `source` went this way."""
    way = route(source.scope, source, target, branch, raising=False)
    return way is not None and not way.omitted


@lru_cache(maxsize=1024)
def shortest(
    scope: Scope, start: int, goals: tuple[int, ...], branch: bool | None, *, raising: bool = True
) -> Route | None:
    """The path from a node to one of the goals that leaves out least, by Dijkstra's algorithm.

    `branch` is the start's outcome. A path may come back to a loop's header and take the other
    way there, but not to an `if`. Without `raising`, no exception is raised on the way.
    """
    source, leaving = scope.statements.get(start), scope.cfg.edges_from
    queue: list[tuple[int, int, int, int, bool, int]] = []
    came_by: dict[int, Edge] = {}

    def leave(node: int, omitted: int, hops: int, outcome: bool | None) -> None:
        for number, edge in enumerate(leaving[node]):
            if _may_take(edge, outcome, raising):
                heapq.heappush(queue, (omitted, hops + 1, edge.target, node, edge.implicit, number))

    leave(start, 0, 0, branch)
    while queue:
        omitted, hops, node, previous, _, number = heapq.heappop(queue)
        if node in came_by:
            continue
        came_by[node] = leaving[previous][number]
        if node in goals:
            edges = [came_by[node]]
            while len(edges) < hops:
                edges.append(came_by[edges[-1].source])
            passed = (e.source for e in edges[-2::-1] if _is_missed(scope, e.source, source))
            return Route(tuple(scope.statements[n] for n in passed), tuple(reversed(edges)))
        if node != start or branch is None or (source and source.is_loop):
            leave(node, omitted + _is_missed(scope, node, source), hops, None)
    return None


def _may_take(edge: Edge, outcome: bool | None, raising: bool) -> bool:
    if edge.kind == "recursion" or (outcome is not None and edge.branch is (not outcome)):
        return False
    suppressed = edge.implicit and edge.kind == "next"
    return raising or not (suppressed or edge.kind == "exception")


def _is_missed(scope: Scope, node: int, source: Statement | None) -> bool:
    statement = scope.statements.get(node)
    if statement is None or statement is source:
        return False
    return statement.head.id == node and not statement.is_optional
