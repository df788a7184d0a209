import json

import pytest

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.datasets.grading.outcomes import pass_at

CODE = "def f(x):\n    return x"


def graded(folder, rows, compare="value"):
    path = folder / "rows.jsonl"
    rows = [
        {"id": n, "code": CODE, "call": "f(3)", "expected": "3"} | r for n, r in enumerate(rows)
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return grade(read_dataset(path), read_results(path), compare)


@pytest.mark.parametrize("field", ["reply", "response", "prediction"])
@pytest.mark.parametrize(
    ("expected", "reply", "answer"),
    [
        ("3", "It is not 4.\n[ANSWER]\nassert f(3) == 3\n[/ANSWER]", "3"),
        ("3", "<think>[ANSWER]3[/ANSWER]</think>The answer is 4.", "4"),
        ("3", "[THOUGHT]\nx stays.\n[/THOUGHT]\n[ANSWER]\n3\n", "3"),
        ("3", "3\n[/ANSWER]\n[PYTHON]\nassert f(5) == ??", "3"),
        ("3", "I need no [ANSWER] tags.\nAnswer: 3", "3"),
        ("3", '{"reasoning": "x stays", "answer": 3}', "3"),
        ("3", "Output: 3", "3"),
        ("3", "[ANSWER]raises KeyError[/ANSWER]", "raises KeyError"),
        ("3", "<think>[ANSWER]3[/ANSWER]", ""),
        ("'a b'", "It stays.\nANSWER: a b", "a b"),
    ],
    ids=range(10),
)
def test_the_answer_is_taken_from_a_whole_reply(tmp_path, field, expected, reply, answer):
    [outcome] = graded(tmp_path, [{"expected": expected, field: reply}]).outcomes
    assert (outcome.prediction, outcome.result.replies) == (answer, (reply,))
    assert outcome.right == (answer == expected.strip("'"))


def test_among_plain_answers_a_text_that_a_program_could_return_is_no_reply(tmp_path):
    values = ["1", "2", "4", "'Result: 5'", '{"answer": 5}']
    rows = [{"expected": value, "prediction": value.strip("'")} for value in values]
    rows.append({"prediction": "Let me see.\nThe answer is 3."})
    assert all(outcome.right for outcome in graded(tmp_path, rows).outcomes)
    assert not graded(tmp_path, rows, "strict").outcomes[-1].right


def test_a_scripts_reply(tmp_path):
    row = {"code": "print(' a')", "call": None, "expected": " a\n"}
    replies = ["It prints:\n[ANSWER]\n a\n[/ANSWER]", "[ANSWER]a[/ANSWER]"]
    assert graded(tmp_path, [row | {"replies": replies}]).outcomes[0].right_samples == 1


def test_calls_are_predicted_inputs(tmp_path):
    samples = [["f(1 + 2)", "f(4)"], ["assert f(3.0) == 3", "f(3"], ["3", "f(3) + 0"]]
    grades = graded(tmp_path, [{"predictions": each} for each in samples])
    assert {outcome.task for outcome in grades.outcomes} == {"input"}
    assert pass_at(1, grades.outcomes) == 0.5
    assert "graded by evaluating them" in grades.notes[0]


def test_a_few_echoes_of_the_call_are_wrong_outputs(tmp_path):
    grades = graded(tmp_path, [{"prediction": text} for text in ("f(3)", "3", "assert f(3) == 3")])
    assert [outcome.right for outcome in grades.outcomes] == [False, True, True]


def test_a_row_can_say_that_it_is_an_input(tmp_path):
    row = {"id": "a", "model": "m", "prediction": "x=3"}
    grades = graded(tmp_path, [row | {"task": "input"}, row | {"task": "output"}])
    assert {o.model: o.right for o in grades.outcomes} == {"m (input)": True, "m": False}
