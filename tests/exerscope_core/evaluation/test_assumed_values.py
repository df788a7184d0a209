"""Which values fit an expression, by the code's imports and annotations."""

from dataclasses import replace

import pytest

from exerscope_core.errors import InputError
from exerscope_core.evaluation.assumed_values import check_assumed_values, example_for
from exerscope_core.program import Program
from exerscope_core.syntax.calls.parsing import parse_assumptions

CODE = """\
import datetime as dt, os, random, uuid
from datetime import datetime
from time import time as clock
from bank import now
def rates(currency) -> list[float] | None: ...
def f(time): ...
"""
PROGRAM = Program.from_code(CODE, "f(1)")


def check(expression, value):
    check_assumed_values(replace(PROGRAM, assume={expression: value}))


@pytest.mark.parametrize(
    ("expression", "example"),
    [
        ("datetime.now()", "datetime(2030, 1, 2, 9, 30)"),
        ("dt.date.today()", "date(2030, 1, 2)"),
        ("datetime.now()#2.hour", "9"),
        ("datetime.now().strftime('%Y')", "'2030'"),
        ("clock()#2", "1893576600.0"),
        ("random.randint(3, 6)", "3"),
        ("random.choice(['a', 'b'])", "'a'"),
        ("os.environ['A']", "'text'"),
        ("rates('EUR')", "[1.5]"),
        ("now()", None),
        ("time.time()", None),
        ("(a > 1)", None),
    ],
)
def test_an_example_has_the_right_type(expression, example):
    assert example_for(PROGRAM, expression) == example
    check(expression, example or "'anything'")


@pytest.mark.parametrize(
    ("expression", "value", "cause"),
    [
        ("datetime.now()", "'2030-01-02'", "of type str, but must be of type datetime"),
        ("dt.datetime.now()", "date(2030, 1, 2)", "of type date"),
        ("datetime.now()", "datetime(2030, 13, 1)", "month"),
        ("datetime.now().hour", "'9'", "must be of type int"),
        ("clock()", "None", "is None"),
        ("uuid.uuid4()", "7", "UUID"),
    ],
)
def test_a_value_that_cannot_be_is_refused(expression, value, cause):
    with pytest.raises(InputError, match=cause):
        check(expression, value)


@pytest.mark.parametrize("value", ["dt.datetime(2030, 1, 2)", "Moment(hour=1)", "OSError()", "..."])
def test_a_class_that_may_fit_is_left_to_evaluation(value):
    check("datetime.now()", value)


def test_several_values_for_one_call_are_numbered():
    given = parse_assumptions(["clock()=1", "clock()=2", "g(clock()#2)=3", "x=4", "x=5"])
    assert given == {"clock()": "1", "clock()#2": "2", "g(clock()#2)": "3", "x": "5"}
