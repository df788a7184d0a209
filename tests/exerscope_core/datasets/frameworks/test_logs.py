"""ZeroEval, lm-evaluation-harness and Inspect."""

import json
import shutil

import pytest

from exerscope_core.datasets.detect import read_dataset, read_datasets, read_results
from exerscope_core.datasets.frameworks.questions import Question, question_in
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.datasets.grading.outcomes import pass_at
from exerscope_core.errors import InputError
from tests.support.published import ZEROEVAL
from tests.support.shared import ROOT, data

TOOLS = ROOT / "tests/fixtures/other_tools"
PROGRAMS = TOOLS / "programs.jsonl"
[OUTPUTS], [INPUTS], [TOTALS] = (
    TOOLS.glob(f"lm_eval/*/{name}_*") for name in ("*_output", "*_input", "results")
)
EVAL, LOG = TOOLS / "inspect/tiny.eval", TOOLS / "inspect/tiny.json"
CODE = "def f(x):\n    return x"


def verdicts(results, programs=None):
    grades = grade(read_dataset(programs or results), read_results(results))
    return {outcome.case.id: outcome.right_samples for outcome in grades.outcomes}, grades


def written(folder, document):
    (folder / "run.json").write_text(json.dumps(document))
    return folder / "run.json"


def zeroeval_row(number, truth, reply):
    return {
        "id": f"crux-test-#{number}",
        "generator": "lab/m",
        "dataset": "crux",
        "question": f"Complete it.\n[PYTHON]\n{CODE}\nassert f({truth}) == ??\n[/PYTHON]",
        "answer": truth,
        "output": [reply],
    }


@pytest.mark.parametrize("programs", [None, PROGRAMS], ids=["its own programs", "a data set"])
@pytest.mark.parametrize(
    ("path", "model", "right"),
    [
        (OUTPUTS, "lab/scripted", {"twice": 2, "shout": 2, "evens": 0, "halves": 2}),
        (INPUTS, "lab/scripted", {"twice": 0, "shout": 2, "evens": 2, "halves": 0}),
        (EVAL, "openai-api/lab/scripted", {"twice": 2, "shout": 2, "evens": 0, "halves": 2}),
        (LOG, "openai-api/lab/scripted", {"shout": 1, "evens": 0, "halves": 1}),
    ],
    ids=["outputs", "inputs", "eval", "json"],
)
def test_what_the_tools_wrote_is_graded(path, model, right, programs):
    found, grades = verdicts(path, programs)
    assert (found, grades.models, grades.unmatched) == (right, [model], [])


@pytest.mark.parametrize("path", [OUTPUTS, INPUTS, EVAL, LOG], ids=range(4))
def test_a_log_gives_back_the_programs_that_went_in(path):
    def programs(source):
        return {(c.id, c.code, c.call, c.expected) for c in read_dataset(source).cases}

    assert programs(path) == programs(PROGRAMS)


def test_a_failed_request_is_missing_and_other_verdicts_are_counted():
    _, grades = verdicts(LOG)
    assert [case.id for case in grades.missing[grades.models[0]]] == ["twice"]
    assert "wrong by the framework's own score: 1, such as" in grades.notes[0]


def test_samples_without_their_totals_are_named_after_the_file(tmp_path):
    rows = [json.loads(line) for line in OUTPUTS.read_text().splitlines()]
    again = [row | {"filter": "second"} for row in rows]
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows + again)))
    _, grades = verdicts(tmp_path / "mine.jsonl")
    assert (grades.models, len(grades.outcomes), grades.unmatched) == (["mine"], 4, [])


def test_a_target_that_is_only_a_tag_is_not_the_true_answer(tmp_path):
    row = json.loads(OUTPUTS.read_text().splitlines()[0])
    del row["doc"]["code"]
    assert read_dataset(written(tmp_path, [row])).cases[0].expected == "42"


def test_zeroevals_quotes_may_be_a_strings_own(tmp_path):
    answers = [("'12'", "12"), ("12", "12"), ("''", ""), ("'a '", "a "), ("'a'", "'a'")]
    answers += [("'a\\nb'", '"a\nb"'), ("12", "'12'"), ("'a b'", "ab")]
    rows = [
        zeroeval_row(number, truth, json.dumps({"reasoning": "", "answer": answer}))
        for number, (truth, answer) in enumerate(answers)
    ]
    path = written(tmp_path, rows)
    found, grades = verdicts(path)
    assert found == {f"sample_{number}": number < 6 for number in range(8)}
    assert grades.models == ["lab/m"]
    assert len(read_datasets([(None, path), (None, shutil.copy(path, tmp_path / "b"))]).cases) == 8


@pytest.mark.parametrize(("model", "published"), ZEROEVAL.items())
def test_zeroevals_published_files(model, published):
    _, grades = verdicts(data(f"zeroeval/{model}.json.gz"), data("cruxeval.jsonl"))
    assert len(grades.outcomes) == 800
    assert -1 <= 100 * pass_at(1, grades.outcomes) - published <= 2.5


SAMPLE = {"doc_id": 0, "doc": {"question": "2 + 2?"}, "target": "4", "resps": [["It is 4"]]}
HEADER = {"version": 2, "status": "success", "eval": {"model": "m", "task": "t"}}


@pytest.mark.parametrize(
    ("document", "sentence"),
    [
        ([zeroeval_row(0, "1", "1") | {"dataset": "gsm"}], "ZeroEval for `gsm`, which has no prog"),
        ([zeroeval_row(0, "1", "1") | {"output": []}], "ZeroEval, but has no reply"),
        ([zeroeval_row(0, "1", "I wonder.")], "ZeroEval, but no reply in it states an answer"),
        (json.loads(TOTALS.read_text()), "harness with totals, but no replies.*--log_samples"),
        ([SAMPLE], "harness, but has no program"),
        ([SAMPLE | {"resps": [[["-1.5", "False"]]]}], "harness with likelihoods"),
        (HEADER, "Inspect, but has no samples"),
        (HEADER | {"samples": [{"id": 1, "input": "Hi", "target": "x"}]}, "Inspect, but has no pr"),
    ],
    ids=range(8),
)
def test_a_file_of_no_use_is_named_with_what_it_lacks(tmp_path, document, sentence):
    with pytest.raises(InputError, match=sentence):
        verdicts(written(tmp_path, document))


def test_a_log_about_other_questions_gets_no_score(tmp_path):
    programs = tmp_path / "set.jsonl"
    programs.write_text(json.dumps({"id": 0, "code": CODE, "call": "f(1)", "expected": "1"}))
    with pytest.raises(InputError, match="harness, but the data set has none of its programs"):
        verdicts(written(tmp_path, [SAMPLE]), programs)


def test_an_archive_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "cut.eval").write_bytes(EVAL.read_bytes()[:5000])
    with pytest.raises(InputError, match="a log of Inspect, but cannot be read"):
        read_results(tmp_path / "cut.eval")


EXAMPLE = "[PYTHON]\ndef f(): pass\nassert f() == ??\n[/PYTHON]\n[ANSWER]None[/ANSWER]\n"


@pytest.mark.parametrize(
    ("prompt", "question"),
    [
        (f"{EXAMPLE}[PYTHON]\n{CODE}\nassert f(1) == ??\n[/PYTHON]", Question(CODE, "f(1)")),
        (f"```\n{CODE}\nassert f(??) == 1\n```", Question(CODE, function="f", output="1")),
        (f"```py\n{CODE}\n```\nWhat is f(')', f(2)) (exactly)?", Question(CODE, "f(')', f(2))")),
        (f"Finish this.\n{CODE}\n\nassert f(1) == ", Question(CODE, "f(1)")),
        (f"```py\n{CODE}\n```\nf(1) is 1. And f(2)?", Question(CODE)),
        ("What is 2 + 2?", Question()),
    ],
    ids=range(6),
)
def test_the_question_in_a_prompt(prompt, question):
    assert question_in(prompt) == question
