"""The graph of one function, class body or module."""

import ast
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from exerscope_core.syntax.spans import Span

if TYPE_CHECKING:
    import networkx

NodeKind = Literal[
    "entry",
    "exit",
    "statement",
    "def",
    "class",
    "if",
    "while",
    "for",
    "try",
    "except",
    "with",
    "match",
    "case",
    "assert",
    "return",
    "raise",
    "break",
    "continue",
]
EdgeKind = Literal[
    "next", "true", "false", "break", "continue", "return", "raise", "exception", "recursion"
]

ENTRY, EXIT = 0, 1


@dataclass(frozen=True, slots=True)
class Node:
    """A simple statement, or the header of a compound one."""

    id: int
    kind: NodeKind
    line: int
    span: Span
    """The condition of an `if` or a `while`; else the statement or the header."""
    text: str
    syntax: ast.AST = field(repr=False)
    expressions: tuple[ast.AST, ...] = field(default=(), repr=False)
    """What this node itself evaluates, without the statements under it."""
    suspends: bool = False
    """It yields or awaits, so other code may run before the next node."""


@dataclass(frozen=True, slots=True)
class Edge:
    source: int
    target: int
    kind: EdgeKind
    reason: str
    implicit: bool = False
    """No statement spells it out: an exception, a jump that resumes after `finally`, recursion."""
    branch: bool | None = None
    """The outcome of the source's condition that takes it."""


@dataclass(frozen=True)
class Cfg:
    """`nodes[0]` is the entry and `nodes[1]` the exit. A node's `id` is its index."""

    name: str
    nodes: list[Node]
    edges: list[Edge]

    @cached_property
    def graph(self) -> "networkx.MultiDiGraph[int]":
        import networkx

        graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph(name=self.name)
        for node in self.nodes:
            graph.add_node(node.id, **_node_fields(node))
        for edge in self.edges:
            graph.add_edge(
                edge.source, edge.target, kind=edge.kind, reason=edge.reason, implicit=edge.implicit
            )
        return graph

    @cached_property
    def edges_from(self) -> list[list[Edge]]:
        """The edges that leave each node, by its id."""
        leaving: list[list[Edge]] = [[] for _ in self.nodes]
        for edge in self.edges:
            leaving[edge.source].append(edge)
        return leaving

    @property
    def cyclomatic(self) -> int:
        """E - N + 2, without the implicit edges."""
        return sum(not edge.implicit for edge in self.edges) - len(self.nodes) + 2

    def as_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "name": self.name,
            "cyclomatic": self.cyclomatic,
            "nodes": [
                {"id": node.id, **_node_fields(node), "span": asdict(node.span)}
                for node in self.nodes
            ],
            "edges": [asdict(edge) for edge in self.edges],
        }


def _node_fields(node: Node) -> dict[str, Any]:
    return {name: getattr(node, name) for name in ("kind", "line", "span", "text", "suspends")}
