import pytest

from exerscope_core.errors import InputError
from exerscope_core.source import parse
from exerscope_core.syntax.functions import called_function, find_function, functions

TREE = parse("""
def outer():
    def inner(): pass
if True:
    async def fetch(): pass
class Base:
    def __init__(self): pass
    def pop(self): pass
class Stack(Base):
    @property
    def size(self): pass
    @size.setter
    def size(self, value): pass
    @classmethod
    def of(cls): pass
    class Node:
        def pop(self): pass
""")


def test_functions_are_found_at_every_depth():
    assert [(f.qualname, f.inner, f.owner and f.owner.name) for f in functions(TREE)] == [
        ("outer", False, None),
        ("outer.inner", True, None),
        ("fetch", False, None),
        ("Base.__init__", False, "Base"),
        ("Base.pop", False, "Base"),
        ("Stack.size", False, "Stack"),
        ("Stack.size", False, "Stack"),
        ("Stack.of", False, "Stack"),
        ("Stack.Node.pop", False, "Node"),
    ]


@pytest.mark.parametrize(
    ("name", "line"), [("size", 11), ("outer.<locals>.inner", 3), ("Node.pop", 17)]
)
def test_a_function_is_found_by_the_end_of_its_name(name, line):
    assert find_function(TREE, name).node.lineno == line


@pytest.mark.parametrize(
    ("name", "message"), [("pop", "Base.pop, Stack.Node.pop"), ("fech", r"did you mean fetch\?")]
)
def test_an_unclear_name_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        find_function(TREE, name)


@pytest.mark.parametrize(
    ("call", "qualname"),
    [
        ("list(outer(fetch()))", "outer"),
        ("Stack()", "Base.__init__"),
        ("Stack().size", "Stack.size"),
        ("Stack.of().pop()", "Base.pop"),
        ("Stack.Node().pop()", "Stack.Node.pop"),
        ("(s := Stack(), s.pop())[0].size", "Stack.size"),
        ("[s := Stack(), s.size, s.pop()][-1]", "Base.pop"),
        ("outer().upper()", "outer"),
        ("inner()", None),
        ("outer(", None),
        (None, None),
    ],
)
def test_the_function_that_a_call_names(call, qualname):
    found = called_function(TREE, call)
    assert (found and found.qualname) == qualname
