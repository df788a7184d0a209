"""The way that a trace takes through a CFG, for drawing. Judging it is the Inspector's job."""

import ast
from dataclasses import dataclass, field

from exerscope_core.cfg.graph import ENTRY, EXIT, Cfg, Edge, Node
from exerscope_core.traces.trace import Trace
from remind_server.lsp.state.timeline import Timeline


@dataclass
class Route:
    node_on_line: dict[int, int]
    """The first node on each line."""
    path: list[int] = field(default_factory=list)
    edges: set[Edge] = field(default_factory=set)
    nodes: dict[int, int] = field(default_factory=dict)
    """By the index of a step."""


def route_of(cfg: Cfg, timeline: Timeline, trace: Trace | None) -> Route:
    on_line: dict[int, list[int]] = {}
    for node in cfg.nodes[EXIT + 1 :]:
        for line in range(node.line, max(node.line, node.span.end_line) + 1):
            on_line.setdefault(line, []).append(node.id)
    route = Route({line: nodes[0] for line, nodes in on_line.items()})
    if trace is None or not trace.steps:
        return route
    route.path.append(ENTRY)
    leaving = cfg.edges_from[ENTRY]
    for index, step in enumerate(trace.steps):
        visit = timeline.visits.get(index)
        if visit is None:
            leaving = []
        elif visit.line[0] is None and (nodes := on_line.get(visit.line[1])):
            route.nodes[index] = here = _go(cfg, route, leaving, nodes)
            leaving = [
                edge
                for edge in cfg.edges_from[here]
                if step.branch is None or edge.branch in (None, step.branch)
            ]
    if (trace.output, trace.raises, trace.stdout) != (None, None, None):
        _go(cfg, route, leaving, [EXIT])
    return route


def _go(cfg: Cfg, route: Route, leaving: list[Edge], candidates: list[int]) -> int:
    way = _way(cfg, leaving, candidates)
    route.edges.update(way)
    route.path += [edge.target for edge in way] or candidates[:1]
    return route.path[-1]


def _way(cfg: Cfg, leaving: list[Edge], candidates: list[int]) -> list[Edge]:
    """The edges to one of the candidates, through nodes for which a trace needs no step."""
    ways = [[edge] for edge in sorted(leaving, key=lambda edge: edge.implicit)]
    seen = set()
    for way in ways:
        end = way[-1].target
        if end in candidates:
            return way
        if end not in seen and _is_silent(cfg.nodes[end]):
            seen.add(end)
            ways += [[*way, edge] for edge in cfg.edges_from[end] if not edge.implicit]
    return []


def _is_silent(node: Node) -> bool:
    match node.syntax:
        case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            return True
    return node.kind == "try" or isinstance(node.syntax, ast.Global | ast.Nonlocal | ast.Pass)
