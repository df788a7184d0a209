import json
from collections import Counter
from dataclasses import replace

import pytest

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.datasets.grading.outcomes import pass_at
from exerscope_core.datasets.grading.verdicts import is_right
from exerscope_core.datasets.records import Case, Dataset, Result, Results, VariableValue
from exerscope_core.errors import InputError
from tests.support.published import ACCURACIES, ARTIFACT
from tests.support.shared import data, unpacked

CALL = Case("a", "set", "a", "def f(): ...", "f()", "", "1")
PRINTED = replace(CALL, printed=True)
SCRIPT = replace(CALL, call=None)


def result(prediction="1", *, id="a", model="m", dataset=None, **fields):
    samples = (prediction,) if isinstance(prediction, str) else prediction
    return Result(model, dataset, id, samples, **fields)


def graded(results, cases=(CALL,), **options):
    return grade(Dataset([*cases]), Results(results), **options)


@pytest.mark.parametrize(
    ("kind", "expected", "prediction", "by_value", "by_text"),
    [
        (CALL, "1", "'1'", False, False),
        (CALL, "'ab'", "'a b'", False, True),
        (CALL, "8.5", "8.50", True, False),
        (CALL, "{1: 2, 3: 4}", "{3: 4, 1: 2}", True, False),
        (CALL, "'a'", '"a"', True, True),
        (CALL, '"it\'s"', "'it's'", True, True),
        (CALL, "[0.3]", "[0.30000000000000004]", True, False),
        (CALL, "10000000000000000", "10000000000000001", False, False),
        (CALL, "nan", "nan", True, True),
        (CALL, "<A object at 0x10>", "<A object at 0x20>", True, False),
        (CALL, "'a'", "a", True, False),
        (CALL, "''", "", False, False),
        (CALL, "2", "__import__('os').getpid() and 2", False, False),
        (PRINTED, "NO", '"NO"', True, False),
        (PRINTED, "NO", "NO", True, True),
        (PRINTED, "a b", "'a  b'", False, False),
        (PRINTED, "[1, 2]", "[1,2]", True, True),
        (SCRIPT, "0.5000000000\n", "0.5", True, False),
        (SCRIPT, "1 2\n3\n", "1 2 \n3", True, True),
        (SCRIPT, "1 2\n", "12", False, True),
    ],
)
def test_comparisons(kind, expected, prediction, by_value, by_text):
    case = replace(kind, expected=expected)
    assert (is_right(case, prediction), is_right(case, prediction, "text")) == (by_value, by_text)
    [outcome] = graded([result(prediction)], [case]).outcomes
    assert outcome.changed == (by_value != by_text)


def test_empty_is_wrong_and_missing_is_reported():
    cases = [CALL, replace(CALL, id="b")]
    grades = graded([result(" "), result(id="c", file="r.csv", line=3)], cases)
    assert [(o.case.id, o.right, o.unanswered) for o in grades.outcomes] == [("a", False, True)]
    assert grades.missing == {"m": [cases[1]]}
    assert [*map(str, grades.unmatched)] == ["r.csv, line 3: there is no program c"]


def test_a_frameworks_verdict_stands():
    [outcome] = graded([result("1", verdict=False)]).outcomes
    assert (outcome.right, outcome.changed) == (False, False)


def test_overlapping_frameworks_stay_apart_unless_merged():
    results = [result("2", framework="x/one/r.csv"), result("1", framework="x/two/r.csv")]
    apart = {o.model: o.right for o in graded(results).outcomes}
    assert apart == {"m (one/r.csv)": False, "m (two/r.csv)": True}
    for order in (results, results[::-1]):
        assert [(o.model, o.right) for o in graded(order, merge=True).outcomes] == [("m", True)]


def test_a_merged_verdict_changes_only_if_no_framework_keeps_it():
    results = [result("1.0", framework="one"), result("1", framework="two")]
    assert [o.changed for o in graded(results, merge=True).outcomes] == [False]


def test_one_model_in_two_files_that_do_not_overlap_is_one_model():
    results = [result(framework="one"), result(id="b", framework="two")]
    assert graded(results, [CALL, replace(CALL, id="b")]).models == ["m"]


def test_an_id_in_two_data_sets_needs_the_sets_name():
    cases = [CALL, replace(CALL, dataset="other")]
    grades = graded([result(), result(dataset="OTHER"), result(dataset="third")], cases)
    assert [o.case.dataset for o in grades.outcomes] == ["other"]
    assert len(grades.unmatched) == 2


def test_one_set_under_two_names_is_paired_with_a_note():
    assert graded([result(dataset="copy")]).notes == [
        "Results for copy were paired with set by id."
    ]


def test_a_renamed_set_is_found_among_others_only_if_the_ids_leave_no_doubt():
    cases = [CALL, replace(CALL, dataset="second", id="b")]
    results = [result(dataset="copy"), result(dataset="second", id="b")]
    assert len(graded(results, cases).outcomes) == 2
    for rival in ("set", "another copy"):
        grades = graded([*results, result(model="n", dataset=rival)], cases)
        assert "there is no program a in copy" in [row.message for row in grades.unmatched]


def test_a_stated_output_tells_namesakes_apart():
    other = replace(CALL, dataset="other", expected="[2]")
    grades = graded([result(expected="[ 2 ]"), result(model="n", expected="3")], [CALL, other])
    assert [(o.model, o.case) for o in grades.outcomes] == [("m", other)]
    assert ["expected output is not that of a" in row.message for row in grades.unmatched] == [True]


def test_a_model_with_no_prediction_at_all_is_reported():
    grades = graded([result(), result((), model="silent"), result(())])
    assert (grades.missing, grades.unmatched) == ({"silent": [CALL]}, [])


def test_variables_survive_a_merge_and_need_no_output():
    def values(*predictions):
        return tuple(VariableValue(2, "x", "1", prediction) for prediction in predictions)

    results = [
        result("1", framework="one"),
        result("2", framework="two", variables=values("0", "0")),
        result((), framework="three", variables=values("1")),
    ]
    merged = graded(results, merge=True)
    assert [(v.model, v.right) for v in merged.variables] == [("m", True), ("m", False)]
    alone = graded(results[2:])
    assert (alone.outcomes, len(alone.variables), alone.missing) == ([], 1, {"m": [CALL]})


@pytest.mark.parametrize(
    ("expected", "prediction", "merge", "note"),
    [
        ("1", "2", False, None),
        ("(8, 6)", "8,5", False, None),
        ("1", "1", True, "Nothing was merged"),
        ("1", "g(3)", False, "not Python values, such as `g(3)`"),
        ("1", "assert f() ==\n1", False, "not Python values, such as `assert f() == 1`"),
        ("8.5", "8,5", False, "decimal comma"),
        ("8,5", "8.50", False, "decimal comma"),
    ],
)
def test_a_likely_mistake_in_the_files_gets_a_note(expected, prediction, merge, note):
    notes = graded([result(prediction)], [replace(CALL, expected=expected)], merge=merge).notes
    assert [note in text for text in notes] == ([True] if note else [])


def test_what_cannot_be_graded_is_refused():
    with pytest.raises(InputError, match="No prediction belongs"):
        graded([result(id="z")])
    with pytest.raises(InputError, match="Two data sets are named set"):
        graded([result()], [CALL, CALL])


def test_pass_at_k():
    outcomes = graded([result(("2", "1", "2", "2"))]).outcomes
    assert not outcomes[0].right
    assert [pass_at(k, outcomes) for k in (1, 2, 4, 5)] == [0.25, 0.5, 1, None]


def test_the_published_accuracies_and_every_published_verdict():
    tree = unpacked(ARTIFACT)
    outcomes = grade(read_dataset(tree), read_results(tree), "text").outcomes
    total = Counter((o.model, o.case.dataset) for o in outcomes)
    right = Counter((o.model, o.case.dataset) for o in outcomes if o.right)
    assert {key: (right[key], total[key]) for key in total} == ACCURACIES
    for model, dataset in total:
        labels = tree / f"Experiment_Results/result_stat/ER/{model}_{dataset}.json"
        ours = {
            o.case.id: o.right for o in outcomes if (o.model, o.case.dataset) == (model, dataset)
        }
        assert ours == json.loads(labels.read_text())


def test_code_llamas_samples():
    samples = read_results(data("cruxeval-codellama7b-generations.json"))
    outcomes = grade(read_dataset(data("cruxeval.jsonl")), samples).outcomes
    assert [round(100 * pass_at(k, outcomes), 4) for k in (1, 5)] == [34.2125, 40.2867]


def test_replies_without_quotes_score_as_zeroeval_published():
    answers = read_results(data("zeroeval/answers.jsonl.gz"))
    answers.rows = [row for row in answers.rows if row.model == "gpt-4o-2024-05-13"]
    outcomes = grade(read_dataset(data("cruxeval.jsonl")), answers).outcomes
    assert 100 * pass_at(1, outcomes) == pytest.approx(86.12, abs=1.5)
