import pytest
from hypothesis import given
from hypothesis import strategies as st

from exerscope_core.traces.values import Opaque, compare, parse_value, same_stdout, same_value


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ("'1'", "1", False),
        ("'a b'", "'ab'", False),
        ("'a  b'", "'a b'", False),
        ("8.50", "8.5", True),
        ("2", "2.0", True),
        ('"x"', "'x'", True),
        ("{'a': 1, 'b': 2}", "{'b': 2, 'a': 1}", True),
        ("{'a': 1}", "{'a': 2}", False),
        ("{'a': 1}", "{'b': 1}", False),
        ("{1, 2}", "{2, 1}", True),
        ("{1, 2}", "{1, 3}", False),
        ("{0.30000000000000004}", "{0.3}", True),
        ("[0.30000000000000004]", "[0.3]", True),
        ("0.3333", "0.3333333333333333", False),
        ("10000000000000000001", "10000000000000000000", False),
        ("1" + "0" * 400, "1.0", False),
        ("[1]", "(1,)", False),
        ("set()", "{}", False),
        ("[inf, -inf, nan]", "[float('inf'), -math.inf, float('nan')]", True),
        ("inf", "-inf", False),
        ("(1+2j)", "1.0+2j", True),
        ("Counter({'a': 2, 'b': 1})", "{'b': 1, 'a': 2}", True),
        ("defaultdict(<class 'list'>, {1: [2]})", "{1: [2]}", True),
        ("OrderedDict([('a', 1)])", "OrderedDict({'a': 1})", True),
        ("OrderedDict(a=1, b=2)", "OrderedDict(b=2, a=1)", False),
        ("deque([1], maxlen=2)", "deque([1])", True),
        ("range(3)", "range(0, 3)", True),
        ("Decimal('1.50')", "Decimal('1.5')", True),
        ("Decimal('1.50')", "Decimal('1.6')", False),
        ("Point(x=1, y=2)", "Point(x=1,y=2.0)", True),
        ("Point(x=1, y=2)", "Point(x=1, y=3)", False),
        ("Point(x=1, y=2)", "Point(1, 2)", None),
        ("[<Color.RED: 1>]", "[ <Color.RED: 1> ]", True),
        ("<A object at 0x1>", "<A object at 0x1>", None),
        ("[1, <A object at 0x1>]", "[2, <A object at 0x2>]", False),
        ("'<a>'", "'<b>'", False),
        ("[1, ..., 9]", "[1, 2, 3, 9]", None),
        ("{...}", "{1: 2}", None),
        ("'...'", "'...'", True),
        ("hello", "'hello'", None),
        ("a#b", "a#WRONG", None),
        ("1#2", "1#3", None),
        ("[Ticket#1\n]", "[Ticket#2\n]", None),
        ("'''a'b''' # '", '"a\'b"', None),
        ("['#1', <Ticket #1>]", '["#1", <Ticket #1>]', True),
        ("'#1'", "'#2'", False),
        ("x+1", "x + 1", None),
        ("[é, x+1]", "[é,x+1]", True),
        ("[x+0x10]", "[x+16]", None),
        ("(a)", "a", None),
        ("ﬁ", "fi", None),
        ("Query(1).limit(2)", "Query(5).limit(2)", None),
        ("datetime.date(2020, 1, 2)", "date(2020, 1, 2)", True),
        ("10000000001", "1e10", False),
        ("3", "3.0000000000000004", True),
    ],
)
def test_compare(a, b, verdict):
    assert compare(a, b) is verdict
    assert compare(b, a) is verdict


def test_objects_that_read_alike_are_the_same_answer():
    assert same_value("<A object at 0x1f>", "<A object at 0x2e>")
    assert not same_value("<A object at 0x1f>", "<B object at 0x1f>")


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "9**9**9",
        "set(range(10000000000))",
        "dict([range(10000000000)])",
        "bytearray(10000000000)",
        "[" * 5000,
        "-" * 5000 + "1",
        "{[1]}",
        "\0",
        "",
    ],
    ids=lambda text: repr(text[:20]),
)
def test_what_is_not_plain_data_stays_text(text):
    assert isinstance(parse_value(text), Opaque)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("0.3", "0.30000000000000004\n", True),
        ("Python 3.10", "Python 3.1", False),
        ("5", "5.0", False),
        (" a", "a", False),
        ("1 2 \r\n3\r\n", "1 2\n3", True),
        ("007", "7", False),
        ("a b", "ab", False),
        ("a  b", "a b", False),
        ("1\n\n2", "1\n2", False),
    ],
)
def test_printed_text(a, b, same):
    assert same_stdout(a, b) is same


def test_printed_floats_may_be_allowed_any_digits():
    assert same_stdout("0.5 5", "0.5000000000 5.0", any_digits=True)
    assert not same_stdout("10000000001", "10000000000.0", any_digits=True)


ATOMS = st.none() | st.integers() | st.floats() | st.text() | st.binary()
VALUES = st.recursive(
    ATOMS | st.frozensets(st.integers()),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES)
def test_a_repr_parses_to_an_equal_value(value):
    assert compare(repr(value), f" {value!r} ") is True
    assert compare(repr([value]), repr([value, 0])) is False


@given(st.text("[](){}<>,:'\"-+.01aj =\\"))
def test_any_text_is_the_same_as_itself(text):
    assert same_value(text, text + " ")
