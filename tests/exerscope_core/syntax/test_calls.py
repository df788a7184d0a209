import re

import pytest

from exerscope_core.errors import InputError
from exerscope_core.source import parse
from exerscope_core.syntax.calls.checking import check_call
from exerscope_core.syntax.calls.examples import doctest_examples
from exerscope_core.syntax.calls.parsing import parse_assumption
from exerscope_core.syntax.calls.suggestions import suggest_calls
from exerscope_core.syntax.functions import find_function

CODE = """
import functools
from dataclasses import dataclass
from elsewhere import Remote, decorate
LIMIT = 3
def special_filter(nums, /, scale=1, *, key=None):
    def inner(): pass
@decorate
def wrapped(a, b): pass
@functools.lru_cache(8)
def cached(n): pass
def rebound(a): pass
rebound = functools.partial(rebound, 1)
def setup():
    global MADE
    MADE = 1
class Base:
    def __init__(self, items: list[str]): self.top = None
    def push(self, item: int): pass
    @staticmethod
    def make(n): pass
    @classmethod
    def of(cls, n: float): pass
    @property
    def caller(self): return len
class Stack(Base): pass
class Client(Remote): pass
class Mixed(Remote, Base): pass
@dataclass
class Point(Base):
    x: int
    y: int = 0
    def norm(self): pass
"""


@pytest.mark.parametrize(
    "call",
    [
        " special_filter([LIMIT, MADE], key=lambda v: v)  # why not\n",
        "special_filter(*[[1]], **{})",
        "special_filter([n for n in range(3)])",
        "wrapped()",
        "rebound()",
        "Stack([]).push(1)",
        "Stack([]).make(1), Stack.make(1), Stack.of(1), Stack([]).of(1)",
        "Base.push(Stack([]), 1)",
        "Stack([]).caller('abc'), Stack([]).top",
        "Client(1, 2).anything(), Mixed().push()",
        "Point(1, 2)",
        "(s := Stack([]), s.push(1))",
    ],
)
def test_a_call_that_may_work_is_let_through(call):
    assert check_call(CODE, call) is None


def test_any_name_may_come_from_a_star_import():
    assert check_call("from a import *", "anything()") is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("specialFilter([1])", "named specialFilter in the file; did you mean special_filter?"),
        ("cached(abc)", "There is no function or variable named abc in the file."),
        ("cached(1", "The call `cached(1` does not parse: '(' was never closed."),
        ("x = 1", "does not parse"),
        ("cached('\0')", "does not parse"),
        ("(" * 5000, "does not parse"),
        ("", "The call is empty"),
        ("1" * 1_000_001, "longer than the limit"),
        ("cached", "Give cached its arguments"),
        ("cached()", "does not fit `cached(n)`: missing a required argument: 'n'."),
        ("special_filter([], 1, 2)", "too many positional arguments"),
        ("list(special_filter([], size=2))", "unexpected keyword argument 'size'"),
        ("Stack()", "missing a required argument: 'items'"),
        ("Stack([]).psuh(1)", "Stack has no method or attribute named psuh; did you mean push?"),
        ("Point.norm()", "norm needs an object: call it as Point(...).norm(...)."),
        ("push(1)", "push is a method: call it as Base(...).push(...)."),
        ("inner()", "inner is defined inside special_filter"),
    ],
    ids=lambda text: text[:20].replace("\0", ""),
)
def test_a_call_that_cannot_work_gets_one_sentence(call, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        check_call(CODE, call)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ('rate("a=b", fresh=True) = 1.08', ('rate("a=b", fresh=True)', "1.08")),
        ("now().hour == 3=False", ("now().hour == 3", "False")),
        ("get(u).json()=dict(a='=')", ("get(u).json()", "dict(a='=')")),
    ],
)
def test_an_assumption_splits_at_its_own_sign(text, sides):
    assert parse_assumption(text) == sides


@pytest.mark.parametrize("text", ["rate()", "=1", "rate()=", "rate(=1", "name()=two words"])
def test_a_malformed_assumption_is_refused(text):
    with pytest.raises(InputError):
        parse_assumption(text)


DOCUMENTED = '''def f(x):
    """Splits at "\\n".

    >>> f(1)  # doctest: +ELLIPSIS
    2
    >>> data = [1]
    >>> f(data)
    3
    >>> f(0)  # doctest: +SKIP
    >>> f(
    ...     None)
    Traceback (most recent call last):
    errors.Refused: no
    """
assert f([4, 5]) == 1
for local in range(3):
    f(local)
'''.replace('"\\n"', '"\\n    "')


def test_doctest_examples_that_stand_by_themselves():
    found = [
        (e.call, e.expected if not e.raises else e.raises, e.line)
        for e in doctest_examples(DOCUMENTED, find_function(parse(DOCUMENTED), "f"))
    ]
    assert found == [("f(1)", "2", 4), ("f(\n    None)", "Refused", 10)]


def test_suggestions_come_from_the_docstring_the_file_and_the_signature():
    found = suggest_calls(DOCUMENTED, find_function(parse(DOCUMENTED), "f"))
    assert [(s.call, s.origin, s.complete) for s in found] == [
        ("f(1)", "doctest", True),
        ("f(\n    None)", "doctest", True),
        ("f([4, 5])", "call", True),
        ("f(x=...)", "signature", False),
    ]


@pytest.mark.parametrize(
    ("function", "call"),
    [
        ("push", "Base(items=['abc']).push(item=3)"),
        ("of", "Base.of(n=1.5)"),
        ("caller", "Base(items=['abc']).caller"),
        ("norm", "Point(x=3).norm()"),
        ("special_filter", "special_filter(...)"),
    ],
)
def test_a_call_is_made_from_the_signature(function, call):
    assert suggest_calls(CODE, find_function(parse(CODE), function))[-1].call == call
    check_call(CODE, call)
