import csv
import gzip
import io
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.datasets.plain import write_plain
from exerscope_core.datasets.records import Case, Result, VariableValue, bad_rows_of
from exerscope_core.errors import InputError
from tests.support.shared import data

CODE = 'def f(a, b):\n\n    return a + "é; ,"'
ROWS = [
    {"id": "one", "code": CODE, "call": "f('x', 1)", "expected": "'xé; ,'", "prediction": "'x'"},
    {"id": "two", "code": CODE, "call": "f('', 2)", "expected": "True", "prediction": ""},
]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def table(rows, delimiter=",", titles=None):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([titles or rows[0], *(row.values() for row in rows)])
    return text.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="set.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


FORMS = {
    "JSON Lines": jsonl(ROWS),
    "blank lines": "\n \n" + jsonl(ROWS).replace("}\n", "}\n\n"),
    "JSON list": json.dumps(ROWS, indent=2),
    "CSV": table(ROWS),
    "semicolons": table(ROWS, ";"),
    "tabs": table(ROWS, "\t"),
    "a title and empty rows": "sep=;\nRun of May, second try\n\n" + table(ROWS, ";") + ";;;;\n",
    "typed titles": table(ROWS, titles=["ID", " Code", "CALL", "Expected ", "Predicted"]),
    "a spreadsheet's truth values": table(ROWS).replace("True", "TRUE"),
    "joined files": table(ROWS[:1]) + table(ROWS[1:]),
}
ENCODINGS = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_way_of_saving_gives_the_same_rows(saved, form, encoding):
    path = saved(ENCODINGS[encoding](FORMS[form]), "set.txt")
    dataset, results = read_dataset(path), read_results(path)
    assert dataset.cases == [
        Case(row["id"], "set", row["id"], CODE, row["call"], "", row["expected"]) for row in ROWS
    ]
    assert [(r.model, r.id, r.predictions) for r in results.rows] == [
        ("set", "one", ("'x'",)),
        ("set", "two", ("",)),
    ]
    assert dataset.bad_rows == results.bad_rows == []


def test_a_space_after_each_comma_leaves_quotes_working(saved):
    results = read_results(saved('id, prediction\none, "[1, 2]"\n'))
    assert results.rows[0].predictions == ("[1, 2]",)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": None}, "there is no `id`"),
        ({"id": ["x"]}, "`id` must be text"),
        ({"code": " "}, "there is no `code`"),
        ({"expected": None}, "there is no `expected`"),
        ({"call": "f(1,"}, "not a Python expression"),
        ({"call": None}, "there is no `call`"),
        ({"language": "cobol"}, "`language` must be"),
        ({"printed": "perhaps"}, "`printed` must be"),
        ({"version": 2}, "version 2"),
        ({"id": "one"}, "line 1 gives one another program"),
        ({"call": None, "code": "print(input())", "input": "3"}, "name it `call` or `stdin`"),
    ],
)
def test_a_bad_case_costs_its_own_row(saved, change, message):
    path = saved(jsonl([ROWS[0], ROWS[1] | change]))
    dataset = read_dataset(path)
    assert [case.id for case in dataset.cases] == ["one"]
    [bad] = dataset.bad_rows
    assert (bad.file, bad.line) == (str(path), 2)
    assert message in bad.message


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "two", "answer": "1"}, "there is no `prediction`"),
        ({"id": "one", "prediction": "1"}, "line 1 already has a prediction"),
        ({"id": "two", "predictions": "1"}, "must be a JSON list"),
        ({"id": "two", "prediction": "1", "verdict": "fine"}, "right or wrong"),
        ({"id": "two", "prediction": "1", "variables": [{"name": "x"}]}, "needs `line`"),
        ([1, 2], "not a JSON object"),
    ],
)
def test_a_bad_result_costs_its_own_row(saved, row, message):
    results = read_results(saved(jsonl([ROWS[0], row])))
    assert [result.id for result in results.rows] == ["one"]
    assert [(bad.line, message in bad.message) for bad in results.bad_rows] == [(2, True)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('{"id": "cut\n\n' + jsonl(ROWS) + "[" * 100_000, [1, 5]),
        (table(ROWS) + "three,too few\nfour,a,b,c,d,too many\n", [8, 9]),
        (table(ROWS) + 'three,"never closed\n', [8]),
        ("[\n" + json.dumps(ROWS[0]) + ",\n\n7,\n" + json.dumps(ROWS[1]) + "]", [4]),
    ],
    ids=["JSON Lines", "cell counts", "open quote", "JSON list"],
)
def test_bad_rows_are_named_by_their_line_in_the_file(saved, text, lines):
    dataset = read_dataset(saved(text))
    assert len(dataset.cases) == 2
    assert [bad.line for bad in dataset.bad_rows] == lines


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("\n", "a.jsonl", "is empty"),
        ("name,guess\na,1\n", "a.csv", "column named `id`"),
        ("id,prediction\n", "a.csv", "holds no predictions"),
        ("id,prediction,Prediction\na,1,2\n", "a.csv", "two columns named `prediction`"),
        ("id,output\na,1\n", "a.csv", "line 2: there is no `prediction`"),
        ('{\n"a": ["1"],\n}', "a.json", "not valid JSON at line"),
        ("id,prediction\né,1\n".encode("cp1252"), "a.csv", "not UTF-8"),
        (gzip.compress(jsonl(ROWS).encode())[:40], "a.gz", "cut short"),
        ("x", "a.tar.gz", "unpack it"),
        ("x", "a.xlsx", "save it as CSV"),
    ],
    ids=range(10),
)
def test_a_file_that_gives_nothing_is_refused_with_the_cause(saved, content, name, message):
    with pytest.raises(InputError, match=message):
        read_results(saved(content, name))


def test_json_values_stand_for_themselves_and_null_is_missing(saved):
    values = [[1, "a", None], True, 0, None]
    results = read_results(saved(jsonl({"id": n, "prediction": v} for n, v in enumerate(values))))
    assert {r.id: r.predictions[0] for r in results.rows} == {
        "0": "[1, 'a', None]",
        "1": "True",
        "2": "0",
    }


def test_numbered_rows_are_samples(saved):
    results = read_results(saved("id,sample,prediction\na,0,1\nb,0,5\na,1,2\n"))
    assert [(r.id, r.predictions) for r in results.rows] == [("a", ("1", "2")), ("b", ("5",))]


@pytest.mark.parametrize("indent", [None, 4])
@pytest.mark.parametrize("wrap", [lambda g: g, lambda g: {"raw_generations": g, "pass_at_1": 50}])
def test_generations_are_named_after_their_folder(saved, indent, wrap):
    text = json.dumps(wrap({"sample_0": ["1", "2"], "sample_1": ["'a'"]}), indent=indent)
    results = read_results(saved(text, "llama_output/generations.json"))
    assert [(r.model, r.id, r.predictions) for r in results.rows] == [
        ("llama_output", "sample_0", ("1", "2")),
        ("llama_output", "sample_1", ("'a'",)),
    ]


@pytest.mark.parametrize(
    ("given", "call"),
    [("1, [2]", "f(1, [2])"), ("", "f()"), ("list('ab')", "f(list('ab'))"), ("f(1)", "f(1)")],
)
def test_cruxeval_input_is_the_arguments_of_f(saved, given, call):
    row = {"code": "def f(*a):\n    return 1", "input": given, "output": "1", "id": "sample_0"}
    assert read_dataset(saved(jsonl([row]))).cases[0].call == call


def test_livecodebench_gets_the_imports_of_its_judge(saved):
    code = "def top(xs: List[int], count=1):\n    return bisect.bisect(xs, count) + isqrt(4)"
    row = {"id": "s", "question_id": 7, "function_name": "top", "code": code}
    [case] = read_dataset(saved(jsonl([row | {"input": "top(xs = [1])", "output": "3"}]))).cases
    assert (case.problem, case.call) == ("7", "top(xs = [1])")
    assert case.code == f"from math import isqrt\nfrom typing import List\nimport bisect\n\n{code}"


def test_livecodebenchs_results_are_named_after_their_folder(saved):
    row = {"id": "s", "code": "def g(): 1", "input": "g()", "output": "1", "pred_list": ["2"]}
    path = saved(json.dumps([row]), "GPT/Scenario.codeexecution_1_0.2.json")
    [result] = read_results(path).rows
    assert (result.model, result.predictions, result.expected) == ("GPT", ("2",), "1")


def test_output_beside_no_program_is_not_the_true_one(saved):
    [result] = read_results(saved("id,output,prediction\na,I think 1,1\n")).rows
    assert result.expected is None


def test_a_prediction_for_another_program_of_the_same_id_is_not_graded(saved):
    path = saved(jsonl([ROWS[0] | {"model": "a"}, ROWS[1] | {"model": "b", "id": "one"}]))
    grades = grade(read_dataset(path), read_results(path))
    assert (grades.models, [row.line for row in grades.unmatched]) == (["a"], [2])


def test_a_repeated_id_in_generations_is_a_bad_row(saved):
    results = read_results(saved('{\n"a": ["1"],\n"a": ["2"]\n}'))
    assert [result.predictions for result in results.rows] == [("1",)]
    assert [bad.line for bad in results.bad_rows] == [3]


def test_bad_rows_on_one_line_are_each_counted_once(saved):
    path = saved(json.dumps([ROWS[0], 1, 2]))
    assert len(bad_rows_of(read_dataset(path), read_results(path))) == 2


def test_rows_without_an_output_keep_their_model_and_variables(saved):
    variables = [{"line": 2, "name": "x", "expected": 1, "prediction": 2}]
    rows = [
        {"id": "a", "model": "m", "prediction": None},
        {"id": "a", "model": "m", "variables": variables},
        {"id": "a", "model": "m", "prediction": "1"},
    ]
    results = read_results(saved(jsonl(rows)))
    assert results.bad_rows == []
    assert [(r.predictions, len(r.variables)) for r in results.rows] == [
        (("1",), 0),
        ((), 0),
        ((), 1),
    ]
    with pytest.raises(InputError, match="holds no predictions"):
        read_results(saved(jsonl(rows[:1])))


def test_one_name_cannot_replace_two(saved):
    path = saved("model,id,prediction\na,1,1\nb,1,1\n")
    with pytest.raises(InputError, match="holds 2 models"):
        read_results(path, "mine")


TEXT = st.text(st.characters(exclude_characters="\r\ufeff"), max_size=20)


@settings(max_examples=40)
@given(TEXT, st.lists(TEXT, min_size=1, max_size=3), st.none() | st.booleans())
def test_what_is_written_is_read_back(text, predictions, verdict):
    case = Case("a", "set", "p", "print(input())", None, text, text)
    variables = (VariableValue(1, "x", "1", text),)
    result = Result("m", "set", "a", tuple(predictions), "own", variables, verdict)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "export.jsonl")
        write_plain(path, [(case, result), (replace(case, id="b"), None)])
        assert read_dataset(path).cases == [case, replace(case, id="b")]
        assert (read_results(path).rows, read_results(path).bad_rows) == ([result], [])


@pytest.mark.parametrize(
    ("name", "count"), [("cruxeval.jsonl", 800), ("livecodebench-execution-102.jsonl", 102)]
)
def test_public_files_are_read_whole(name, count):
    dataset = read_dataset(data(name))
    assert (len(dataset.cases), dataset.bad_rows) == (count, [])
