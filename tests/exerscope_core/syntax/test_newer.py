"""Syntax up to 3.14 on the Python that runs the tests, against what the real Pythons make of it."""

import ast
from random import Random

import pytest

from exerscope_core.errors import InputError
from exerscope_core.metrics.lines import count_lines
from exerscope_core.source import check_compiles, is_one_entry, lines_of, parse, parse_module
from exerscope_core.syntax.newer.versions import deferred_annotation, newest_syntax
from exerscope_core.syntax.strings import comments_in, scan, with_inner
from exerscope_core.syntax.unparsing import unparse
from tests.support.evaluating import real_python
from tests.support.newer_code import as_data, parsed_by, parsed_on, random_code, with_a_slip

pytestmark = pytest.mark.filterwarnings("ignore:.*invalid escape sequence")

RANDOM = Random(0)
TEXTS = [random_code(RANDOM) for _ in range(300)]
NEWER = """\
type Pair[T] = tuple[T, T]
def first[
    T: (int, str) = int,  # ]
](d):
    try:
        return f"{d["a"]:>{3}} {
    d  # it's
}", t"{d}"
    except KeyError, TypeError:
        pass
"""


def is_error(parsed):
    return isinstance(parsed, int)


def is_newer_than_us(text):
    return is_error(parsed_by(ast.parse, text))


def trips_cpython(text):
    """It can take a `#` in a nested string for a comment, and cut the text that a field keeps."""
    nested = (one for token in scan(text) for one in with_inner([token]) if one is not token)
    return any("#" in text[one.start : one.end] and not one.is_comment for one in nested)


@pytest.mark.other_pythons
def test_trees_and_their_positions_are_those_of_python_3_14():
    texts = [NEWER, *(one for one in TEXTS if is_newer_than_us(one) and not trips_cpython(one))]
    for text, expected in zip(texts, parsed_on(real_python(14), texts), strict=True):
        found = parsed_by(parse_module, text)
        assert found == expected or (is_error(found) and is_error(expected)), text


@pytest.mark.other_pythons
def test_a_slip_is_an_error_exactly_if_it_is_one_in_python_3_14():
    random = Random(1)
    texts = [*filter(is_newer_than_us, (with_a_slip(random, text) for text in TEXTS * 2))]
    expected = [*map(is_error, parsed_on(real_python(14), texts))]
    assert sum(expected) > 100
    for text, fails in zip(texts, expected, strict=True):
        assert is_error(parsed_by(parse_module, text)) == fails, text


def valid_texts():
    return [text for text in TEXTS if not is_error(parsed_by(parse_module, text))]


def test_a_tree_is_written_as_code_that_has_the_same_tree():
    sound = (one for one in valid_texts() if is_newer_than_us(one) or not trips_cpython(one))
    for tree in map(parse_module, sound):
        before = as_data(tree)
        again = parse_module(unparse(tree))
        assert as_data(again, places=False) == as_data(tree, places=False), unparse(tree)
        assert as_data(tree) == before


@pytest.mark.parametrize("minor", [11, 12, 13, 14])
@pytest.mark.other_pythons
def test_code_needs_a_newer_python_exactly_if_an_older_one_refuses_it(minor):
    texts = valid_texts()
    for text, parsed in zip(texts, parsed_on(real_python(minor), texts), strict=True):
        found = newest_syntax(text)
        assert is_error(parsed) == bool(found and found.version > (3, minor)), text


def test_an_f_string_is_written_for_an_old_python_if_it_can_be():
    written = unparse(parse("""f"{d['k']!r:>{w}} it's\\n{(lambda: 1)()}" f'{ {1} }'"""))
    assert written == """f"{d['k']!r:>{w}} it's\\n{(lambda: 1)()}{ {1}}\""""


@pytest.mark.parametrize(
    "broken",
    [
        *("x = (1 +", "def g[T](x)", "def g[](): pass", "def g[*Ts: int](): pass", "class A[T:"),
        *("type A[T] = ", "type A = 1, 2", "x = type A = 1", 'f"{d["a"] +}"', 'f"{d["a"]!z}"'),
        *('f"{d["a"]"', 't"{x}" "y"', 't"}"', 'print "a"'),
    ],
)
def test_a_real_error_is_reported_at_its_own_line(broken):
    with pytest.raises(InputError, match="has a syntax error on line 11: "):
        parse(f"{NEWER}{broken}\n")


def test_several_exception_types_need_parentheses_before_as():
    with pytest.raises(InputError, match="line 13: multiple exception types must be paren"):
        parse(f"{NEWER}try:\n    pass\nexcept A, B as error:\n    pass\n")


def test_the_compiler_checks_newer_code_too():
    check_compiles(f"{NEWER}def g():\n    type A = int\n    def h():\n        nonlocal A\n")
    with pytest.raises(InputError, match="line 11: 'break' outside loop"):
        check_compiles(f"{NEWER}break\n")
    assert is_one_entry("type A = int\n")
    assert not is_one_entry("type A = int\ntype B = int\n")


def test_comments_are_found_inside_fields_and_not_inside_their_strings():
    assert [*comments_in(f'{NEWER}f"{{"#"}}"  # end')] == [
        (3, 26, "# ]"),
        (7, 7, "# it's"),
        (11, 10, "# end"),
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("class A:\n    def copy(self) -> A: ...", 2),
        ("def f(a: list[A]): ...\nclass A: ...", 1),
        ("if TYPE_CHECKING:\n    from a import A\nx: A = 1", 3),
        ("class A: ...\ndef f(a: A, b: 'B') -> list: ...\nclass B: ...\nlist = 1", None),
        ("from __future__ import annotations\ndef f(a: A): ...\nclass A: ...", None),
        ("def f():\n    def g(a: A): ...\nclass A: ...", None),
        ("def f[T](a: T): ...\nT = 1", None),
    ],
)
def test_annotations_that_only_python_3_14_can_load(text, line):
    found = deferred_annotation(text)
    assert (found and found.line) == line


def test_lines_are_counted_alike_whatever_a_field_holds():
    text = 'def f(d):\n    x = f"{d["#"]:{d[\'"\']}};{\n    d  # it\'s\n    }"\n    return x\n'
    assert count_lines(parse(text), lines_of(text)) == (5, 3)
