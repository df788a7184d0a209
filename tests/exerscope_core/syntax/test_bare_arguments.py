"""Arguments alone become a call, and a method gets an object."""

import pytest

from exerscope_core.source import parse
from exerscope_core.syntax.calls.bare_arguments import as_call
from exerscope_core.syntax.functions import find_function

CODE = """\
def one(items): ...
def two(a, b): ...
class Size(Enum):
    SMALL = 1
@dataclass
class Item:
    size: Size
    tags: list[str] = field(default_factory=list)
class Cart:
    def __init__(self, items: "list[Item]", tax=0): ...
    def add(self, item): ...
    def __add__(self, other): ...
    @classmethod
    def of(cls, *items): ...
class Node:
    def __init__(self, parent: "Node"): ...
    def depth(self): ...
"""


@pytest.mark.parametrize(
    ("name", "typed", "call"),
    [
        ("one", "[1, 2, 3]", "one([1, 2, 3])"),
        ("one", "(1, 2)", "one((1, 2))"),
        ("one", "'one'", "one('one')"),
        ("one", "Cart([])", "one(Cart([]))"),
        ("two", "(1, 2)", "two(1, 2)"),
        ("two", " 1, b=2 ", "two(1, b=2)"),
        ("add", "5", "Cart(items=[Item(size=Size.SMALL)]).add(5)"),
        ("of", "1, 2", "Cart.of(1, 2)"),
        ("Cart.__init__", "[]", "Cart([])"),
        ("depth", "()", "Node(parent=...).depth()"),
        *(("one", whole, whole) for whole in ("list(one(1))", "two(1, 2)", "one(", "1), (2", "")),
        ("__add__", "Cart([]) + Cart([])", "Cart([]) + Cart([])"),
    ],
)
def test_typed_text_becomes_a_call(name, typed, call):
    assert as_call(CODE, find_function(parse(CODE), name), typed) == call
