import pytest

from exerscope_core.datasets.grading.inputs import judge_input, predicted_call
from exerscope_core.datasets.records import Case

CASE = Case("a", "set", "a", "def f(x, y=1):\n    return 12 // x * y", "f(2)", "", "6")


@pytest.mark.parametrize(
    ("prediction", "call"),
    [
        (" f(4, 2)\n", "f(4, 2)"),
        ("4, y=2", "f(4, y=2)"),
        ("assert f(4, 2) == 6", "f(4, 2)"),
        ("f('==') == 6", "f('==')"),
        ("Try f(3).\n[ANSWER]\nassert f(4, 2) == 6\n[/ANSWER]", "f(4, 2)"),
        ("So: `assert f(4, 2) == 6`, as asked.", "f(4, 2)"),
        ("<think>f(3)</think>```python\nf(2)\n```", "f(2)"),
        ("[ANSWER]4, 2[/ANSWER]", "f(4, 2)"),
        ("f(1) and 6", None),
        ("1) and (6", None),
        ("g(2)", None),
        ("assert 6 == 6", None),
        ("f([1, 1, 1,", None),
        ("Unknown", None),
        ("", None),
    ],
)
def test_a_prediction_is_one_call_of_the_cases_function(prediction, call):
    assert predicted_call(CASE, prediction) == call


@pytest.mark.parametrize(
    ("prediction", "right", "outcome"),
    [
        ("f(4, 2)", True, "returns 6"),
        ("f(len('ab'))", True, "returns 6"),
        ("assert f(3) == 6", False, "returns 4"),
        ("f(0)", False, "raises ZeroDivisionError"),
        ("f(1) and 6", False, "is not a call of f"),
    ],
)
def test_any_input_that_gives_the_output_is_right(prediction, right, outcome):
    verdict = judge_input(CASE, prediction)
    assert (verdict.right, verdict.outcome, verdict.settled) == (right, outcome, True)


def test_an_input_that_touches_the_world_is_not_run(tmp_path):
    canary = tmp_path / "canary"
    verdict = judge_input(CASE, f"f(open({str(canary)!r}, 'w').write('ab'))")
    assert not verdict.right
    assert not canary.exists()
