"""Predictions that are not written as `repr` would write them."""

from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from exerscope_core.datasets.grading.grades import grade
from exerscope_core.datasets.grading.verdicts import is_right
from exerscope_core.datasets.records import Case, Dataset, Result, Results, VariableValue
from exerscope_core.report.analysis import analyze

pytestmark = pytest.mark.filterwarnings("ignore:invalid (escape|decimal)")

CALL = Case("a", "set", "a", "def f(x): ...", "f('x')", "", "1")
PRINTED = replace(CALL, printed=True)
SCRIPT = replace(CALL, code="print(1)", call=None)


def graded(kind, expected, *predictions, compare="value"):
    result = Result("m", None, "a", predictions)
    return grade(Dataset([replace(kind, expected=expected)]), Results([result]), compare)


@pytest.mark.parametrize(
    ("kind", "expected", "prediction", "spelling"),
    [
        (CALL, "'no'", "no", "quotes"),
        (CALL, "' a, b '", " a, b ", "quotes"),
        (CALL, "'a#b'", "a#b", "quotes"),
        (CALL, "'007'", "007", "quotes"),
        (CALL, r"'a\tb'", r"a\tb", "quotes"),
        (CALL, r"'a\tb'", "a\tb", "quotes"),
        (CALL, r"'C:\\dir'", r"C:\dir", "quotes"),
        (CALL, '"it\'s"', "'it's'", "quotes"),
        (CALL, "['a']", "[\u2018a\u2019]", "quotes"),
        (PRINTED, "it's", "'it's'", "quotes"),
        (CALL, "12000", "12,000", "number"),
        (CALL, "-1250.25", "\u22121,250.25", "number"),
        (CALL, "1250.25", "1.250,25", "number"),
        (CALL, "1250.25", "1\u202f250,25", "number"),
        (CALL, "1234567", "1.234.567", "number"),
        (CALL, "1234567", "12,34,567", "number"),
        (CALL, "1234567", "1'234'567", "number"),
        (CALL, "[-1, '\u2212']", "[\u22121, '\u2212']", "number"),
        (CALL, "-8.5", "\uff0d\uff18\uff0e\uff15", "number"),
        (CALL, "12,000", "12000", "number"),
        (PRINTED, "12000", "12,000", "number"),
        (CALL, "True", "TRUE", "constants"),
        (CALL, "{'true': [None, False]}", '{"true": [null, false]}', "constants"),
        (CALL, "3", 'assert f("x") == 3', "wrapped"),
        (CALL, "Point(1)", "f('x') == Point(1)", "wrapped"),
        (CALL, "[3]", "`[3]`", "wrapped"),
        (CALL, "[3]", "```python\n[3]\n```", "wrapped"),
        (CALL, "'#'", "'#'  # the first one", "wrapped"),
        (SCRIPT, "1.50", "1.5", "digits"),
    ],
)
def test_an_unambiguous_spelling_is_right_and_counted(kind, expected, prediction, spelling):
    grades = graded(kind, expected, prediction)
    assert (grades.outcomes[0].right, grades.lenient, grades.notes) == (True, {spelling: 1}, [])
    strict = graded(kind, expected, prediction, compare="strict")
    assert (strict.outcomes[0].right, strict.lenient) == (False, {})
    assert "wrong only by their spelling: 1" in strict.notes[-1]


@pytest.mark.parametrize(
    ("kind", "expected", "prediction"),
    [
        (PRINTED, "a#b", "a#WRONG"),
        (PRINTED, "1#2", "1#3"),
        (PRINTED, "1 # one", "1"),
        (PRINTED, "a  ", "'a'"),
        (PRINTED, "a", "' a '"),
        (PRINTED, "a", r"'a\n'"),
        (PRINTED, "1 + 2", "1+2"),
        (PRINTED, "1_000", "1000"),
        (PRINTED, "0x10", "16"),
        (PRINTED, "12,000", "12000"),
        (PRINTED, "1.10", "1.1"),
        (PRINTED, '{"a":1}', "{'a': 1}"),
        (SCRIPT, "Case #1: 5", "Case #1: 7"),
        (SCRIPT, "x#..#", "x####"),
        (SCRIPT, "True", "1"),
        (SCRIPT, "1 + 2", "1+2"),
        (CALL, "'a#b'", "a#WRONG"),
        (CALL, "'a\"b'", "'a'b'"),
        (CALL, "'bcksrutq'", "'bcksrut'q'"),
        (CALL, "3", "assert f('y') == 3"),
        (CALL, "3", "assert f('x') != 3"),
        (CALL, "3", "3 or 4"),
        (CALL, "6", "2 * 3"),
        (CALL, "1250.25", "1,250.5"),
        (CALL, "120000", "12,0000"),
        (CALL, "0.3333333333333333", "0.33"),
    ],
)
def test_a_wrong_answer_stays_wrong_and_gets_no_excuse(kind, expected, prediction):
    grades = graded(kind, expected, prediction)
    assert not grades.outcomes[0].right
    assert not [note for note in grades.notes if "wrong only by" in note]


@pytest.mark.parametrize(
    ("kind", "expected", "prediction"),
    [
        (PRINTED, " a \n", "' a '"),
        (PRINTED, "'a'", "'a'"),
        (PRINTED, "{2, 1}", "{1,2}"),
        (PRINTED, "Point(x=1)", "Point(x=1.0)"),
        (PRINTED, "defaultdict(<class 'int'>, {1: 2})", "{1: 2}"),
        (PRINTED, "5", " 5"),
        (SCRIPT, " *\n***\n", "\n *\n***"),
    ],
)
def test_printed_text_that_needs_no_leniency(kind, expected, prediction):
    assert is_right(replace(kind, expected=expected), prediction, "strict")


@pytest.mark.parametrize(
    ("kind", "expected", "prediction", "cause"),
    [
        (PRINTED, " a ", "a", "spaces at their ends"),
        (PRINTED, "a", " a ", "spaces at their ends"),
        (PRINTED, " 5", "5", "spaces at their ends"),
        (SCRIPT, " *\n***", "*\n***", "spaces at their ends"),
        (CALL, "1.25", "1,250", "a decimal comma"),
        (CALL, "12000", "12.000", "a decimal comma or a point between thousands"),
        (CALL, "0.5", "50%", "a number's format"),
        (CALL, "50", "50 %", "a number's format"),
        (CALL, "1200.5", "$1,200.50", "a number's format"),
        (CALL, "-3", "(3)", "a number's format"),
        (CALL, "-3", "3-", "a number's format"),
        (CALL, "7", "007", "a number's format"),
        (CALL, "123456789012", "1.23457E+11", "rounding"),
        (CALL, "1234567890123456789", "1234567890123460000", "rounding"),
        (CALL, "0.6666666666666666", "0.666667", "rounding"),
        (CALL, "'minus'", "minus'", "a string's first quote"),
        (CALL, "'5'", "5", "quotes"),
        (CALL, "'true'", "true", "quotes"),
        (CALL, "'a'", " a", "quotes"),
        (CALL, "minus", "'minus'", "quotes"),
    ],
)
def test_an_ambiguous_spelling_is_wrong_with_a_note(kind, expected, prediction, cause):
    grades = graded(kind, expected, prediction)
    assert not grades.outcomes[0].right
    assert f"wrong only by {cause}" in grades.notes[-1]


def test_samples_variables_and_types_follow_the_meaning():
    variables = (VariableValue(1, "x", "12000", "12,000"),)
    result = Result("m", None, "a", ("no", "'no'", "no", "yes"), variables=variables)
    analysis = analyze(Dataset([replace(CALL, expected="'no'")]), Results([result]), risk=False)
    [row] = analysis.accuracy
    assert (row.lenient, row.lenient_samples, row.pass_at) == (1, 2, {1: 75})
    assert analysis.grades.lenient == {"quotes": 1, "number": 1}
    assert [(t.category, t.value_match.count) for t in analysis.types] == [
        ("String", 1),
        ("Int", 1),
    ]


TEXTS = st.text("a1 0,.#'\"\\\n`-[]", max_size=7)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(TEXTS, st.integers(0, 7), TEXTS.map(lambda text: text[:1]))
def test_no_text_is_right_for_two_strings(text, place, extra):
    near = {text, text.strip(), text[1:-1], text.partition("#")[0], text[:place] + extra}
    assume(len(near) > 1)
    assert sum(is_right(replace(CALL, expected=repr(value)), text) for value in near) <= 1
