"""Constructs and complexity of Java, through the optional tree-sitter parser."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from exerscope_core.errors import InputError
from exerscope_core.metrics.complexity import Complexity
from exerscope_core.metrics.constructs import Construct, Tag, recursive_calls
from exerscope_core.syntax.spans import Span

if TYPE_CHECKING:
    from tree_sitter import Language, Node


_TAGGED: dict[str, Construct] = {
    "if_statement": "if",
    "for_statement": "for",
    "enhanced_for_statement": "for",
    "while_statement": "while",
    "do_statement": "while",
    "try_statement": "try",
    "try_with_resources_statement": "try",
    "switch_expression": "match",
}
_LOOPS = {name for name, construct in _TAGGED.items() if construct in ("for", "while")}
_METHODS = {"method_declaration", "constructor_declaration", "compact_constructor_declaration"}
_FORKS = {*_LOOPS, "if_statement", "catch_clause"}
_NESTING = {*_FORKS, "switch_expression", "ternary_expression"}
_CONDITIONS = ("condition", "init", "update", "value")


@dataclass(frozen=True)
class _Place:
    """A node of the syntax tree, with the method and the constructs that enclose it."""

    node: "Node"
    method: "Node | None" = None
    in_if: bool = False
    in_loop: bool = False
    nesting: int = 0
    is_else_if: bool = False


def measure_java(code: str) -> tuple[list[Tag], Complexity]:
    """The tags and complexity of a whole file. `switch` is `match`, and `do` is `while`."""
    places = list(_walk(_parse(code)))
    lines = code.encode(errors="replace").split(b"\n")
    recursive = _recursive_calls(places)
    found = [(construct, place.node) for place in places for construct in _constructs(place)]
    found += [("recursion", place.node) for place in recursive]
    tags = [Tag(construct, _span(node, lines)) for construct, node in found]
    return (
        sorted(tags, key=lambda tag: tag.span) or [Tag("basic", _span(places[0].node, lines))],
        Complexity(
            lines_of_code=len({row for place in places for row in _rows_of_code(place.node)}),
            cyclomatic=max(1, sum(_paths(place.node) for place in places)),
            cognitive=sum(map(_cognitive, places)) + len({place.method for place in recursive}),
        ),
    )


@cache
def _language() -> "Language":
    try:
        import tree_sitter_java
        from tree_sitter import Language
    except ImportError:
        raise InputError("Java needs an extra: pip install 'remind-lsp[java]'.") from None
    return Language(tree_sitter_java.language())


def _parse(code: str) -> "Node":
    language = _language()
    from tree_sitter import Parser

    root = node = Parser(language).parse(code.encode(errors="replace")).root_node
    if not root.has_error:
        return root
    while faulty := [child for child in node.children if child.has_error]:
        node = faulty[0]
    raise InputError(f"The code has a syntax error on line {node.start_point[0] + 1}.")


def _walk(root: "Node") -> Iterator[_Place]:
    pending = [_Place(root)]
    while pending:
        place = pending.pop()
        yield place
        for index, child in enumerate(place.node.children):
            pending.append(_inside(place, child, place.node.field_name_for_child(index)))


def _inside(outer: _Place, child: "Node", field: str | None) -> _Place:
    kind = outer.node.type
    if kind in _METHODS:
        return _Place(child, outer.node, nesting=outer.nesting + (outer.method is not None))
    is_else_if = field == "alternative" and kind == child.type == "if_statement"
    enters = not is_else_if and field not in _CONDITIONS
    return _Place(
        child,
        outer.method,
        in_if=outer.in_if or (enters and kind == "if_statement"),
        in_loop=outer.in_loop or (enters and kind in _LOOPS),
        nesting=outer.nesting + (enters and (kind in _NESTING or kind == "lambda_expression")),
        is_else_if=is_else_if,
    )


def _constructs(place: _Place) -> Iterator[Construct]:
    if construct := _TAGGED.get(place.node.type):
        yield construct
    if construct == "if" and place.in_if:
        yield "nested-if"
    if place.node.type in _LOOPS and place.in_loop:
        yield "nested-loop"


def _recursive_calls(places: list[_Place]) -> list[_Place]:
    """Calls that can lead back to their method. The number of arguments tells overloads apart."""
    calls = []
    for place in places:
        if place.method and place.node.type == "method_invocation":
            receiver = place.node.child_by_field_name("object")
            if receiver is None or receiver.type == "this":
                caller = _signature(place.method, "parameters")
                calls.append((caller, _signature(place.node, "arguments"), place))
    return recursive_calls(calls)


def _signature(node: "Node", list_field: str) -> tuple[bytes | None, int]:
    name, items = node.child_by_field_name("name"), node.child_by_field_name(list_field)
    count = sum(not item.is_extra for item in items.named_children) if items else 0
    return name.text if name else None, count


def _logical_operator(node: "Node | None") -> str | None:
    if node is None or node.type != "binary_expression":
        return None
    operator = node.child_by_field_name("operator")
    return operator.type if operator and operator.type in ("&&", "||") else None


def _paths(node: "Node") -> int:
    """What a node adds to E - N + 2P: one for a method, and one for a statement that forks.

    As in Python's graph, `&&`, `||` and `?:` stay within one statement, and add nothing.
    """
    if node.type in _METHODS:
        return node.child_by_field_name("body") is not None
    if node.type == "switch_label":
        return node.children[0].type == "case"
    return node.type in _FORKS


def _cognitive(place: _Place) -> int:
    """The increments of Campbell's definition, but for recursion."""
    node = place.node
    if node.type in _NESTING:
        return 1 if place.is_else_if else 1 + place.nesting
    if node.type == "else":
        other = node.parent.child_by_field_name("alternative") if node.parent else None
        return other is not None and other.type != "if_statement"
    if node.type in ("break_statement", "continue_statement"):
        return any(child.type == "identifier" for child in node.children)
    operator = _logical_operator(node)
    return operator is not None and operator != _logical_operator(node.parent)


def _rows_of_code(node: "Node") -> range:
    is_token = not node.child_count and not node.is_extra and node.end_byte > node.start_byte
    return range(node.start_point[0], node.end_point[0] + 1) if is_token else range(0)


def _span(node: "Node", lines: list[bytes]) -> Span:
    (first, start), (last, end) = node.start_point, node.end_point
    return Span(
        first + 1, len(lines[first][:start].decode()), last + 1, len(lines[last][:end].decode())
    )
