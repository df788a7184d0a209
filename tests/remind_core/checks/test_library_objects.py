"""Steps and answers that hold a library's objects, checked against a real run."""

import pytest

from exerscope_core.runs import single
from exerscope_core.traces.execution import Limits
from remind_core.checks.verdict import check_against
from tests.support.shorthand import errors, program_of, trace_of

PROGRAM = program_of(
    """
    import markupsafe, numpy as np, pandas as pd, pydantic
    class User(pydantic.BaseModel):
        name: str
    def f(a):
        mean = a.mean()
        a += 1
        shares = pd.Series(a) / 3
        user = User(name="a")
        text = markupsafe.escape("a")
        return shares
    """,
    "f(np.array([0, 1]))",
)


@pytest.fixture(scope="module")
def execution():
    return single.run(PROGRAM, limits=Limits(seconds=120, memory_mb=4096))


@pytest.mark.parametrize(
    "text",
    [
        "5 mean=0.5; 6 a=[1, 2]; 7 shares=[0.333, 0.667]; 8 user=<User: a>; 9 text='a'; 10",
        "5 mean=np.float64(0.5); 6 a=np.array([1, 2]); 7 shares={0: 0.33, 1: 0.67}; 8; 9; 10",
    ],
)
@pytest.mark.parametrize("answer", ["[0.33333333, 0.66666667]", "pd.Series([1 / 3, 2 / 3])"])
def test_another_spelling_is_no_error_and_confirms_nothing(execution, text, answer):
    verdict = check_against(PROGRAM, trace_of(f"{text} -> {answer}"), execution)
    assert (verdict.findings, verdict.confirmed, verdict.checked_steps) == ([], False, 6)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("5 mean=1.5; ...", ("wrong-value", 5)),
        ("5; 6 a=[0, 1]; ...", ("wrong-value", 6)),
        ("5; 6; 7 shares=[0.333, 0.5]; ...", ("wrong-value", 7)),
        ("5; 6; 7; 8 user=User(name='b'); ...", ("wrong-value", 8)),
        ("5; 6; 7; 8; 9 text='b'; ...", ("wrong-value", 9)),
        ("5; 6; 7; 8; 9; 10 -> [1, 2]", ("wrong-output", 10)),
    ],
)
def test_other_data_is_an_error(execution, text, error):
    assert errors(check_against(PROGRAM, trace_of(text), execution).findings) == [error]


def test_the_attributes_of_an_awaited_object_are_checked():
    code = """
        class User:
            def __init__(self):
                self.age = 1
        async def find():
            return User()
        async def f():
            user = await find()
            return user.age
        """
    program = program_of(code, "f()")
    verdict = check_against(program, trace_of("7 user.age=2; 8 -> 2"), single.run(program))
    assert errors(verdict.findings) == [("wrong-value", 7)]
