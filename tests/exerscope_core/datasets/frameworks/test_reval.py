"""The rows here have the fields that REval's `evaluation.py` reads and writes."""

import json

import pytest

from exerscope_core.datasets.detect import read_dataset, read_datasets, read_results
from exerscope_core.datasets.frameworks.reval import Probe, read_probes
from exerscope_core.datasets.grading.verdicts import is_recorded
from exerscope_core.errors import InputError
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.report.analysis import analyze
from exerscope_core.report.output import write_report
from tests.support.shared import data

FUNCTION = {
    "task_id": "DREval/0",
    "entry_point": "half",
    "code": "def half(n):\n    n //= 2\n    return n\n",
    "inputs": ["(4,)", "(7,)", "(0,)"],
    "outputs": ["2", "3", "0"],
    "test": None,
}
CLASS = {
    "task_id": "DREval/1",
    "entry_point": "Bag",
    "code": "class Bag(list):\n    def add(self, x):\n        self.append(x)\n        return self",
    "inputs": ["", ""],
    "outputs": [],
    "test": """import unittest
class BagTestAdd(unittest.TestCase):
    def setUp(self):
        self.bag = Bag()
    def test_1(self):
        self.assertEqual([1], self.bag.add(1))
        self.assertAlmostEqual(self.bag.add(2)[1], 2.001, places=2)
        self.assertNotIn(3, self.bag)
        with self.assertRaises(TypeError):
            self.bag.add()
    def test_2(self):
        self.fail()
class BagTest(unittest.TestCase):
    def test_all(self):
        self.assertEqual(len(Bag().add(0)), 1)
""",
}
PROBES = [{"input_idx": index, "task": [{"lineno": 2, "var": "n"}] * 2} for index in (0, 1)]
COVERAGE = [(True, True), (False, False), (True, True), (True, False)]
ANSWERS = {
    "coverage": [{"response": said, "expected": runs} for said, runs in COVERAGE],
    "state": [{"eq": right} for right in (True, False, True, True)],
    "path": [{"response": said, "expected": [3, -1]} for said in ([3], [-2], [1, 3], [-1])],
}


def write(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_run(folder, task, first, second, time="24-05-02-10-00"):
    inputs = [{"input_idx": i, "results": own} for i, own in enumerate([first, second])]
    path = folder / f"model_generations/{task}@m_direct_temp0.8/{time}.jsonl"
    return write(path, {"task_id": "DREval/0", "generation": inputs}, {"acc": 0.5})


@pytest.fixture
def files(tmp_path):
    write(tmp_path / "data.jsonl", FUNCTION, CLASS)
    write(tmp_path / "tasks.jsonl", {"task_id": "DREval/0", "idx": 0, "tasks": PROBES})
    for task, answers in ANSWERS.items():
        write_run(tmp_path, task, answers[:2], answers[2:])
    write_run(tmp_path, "state", [{"eq": False}], [], time="24-05-01-10-00")
    right = {"generated": "assert half(4) == 2\n[/ANSWER]", "pass": True}
    write_run(tmp_path, "output", [right], [{"generated": "assert half(7) == 3.5", "pass": False}])
    return tmp_path


def test_each_input_and_each_first_test_is_a_case_that_gives_its_output(files):
    cases = read_dataset(files / "data.jsonl").cases
    assert [(case.id, case.expected) for case in cases[2:]] == [
        ("DREval/0#2", "0"),
        ("DREval/1#0", "[[1], True, False]"),
        ("DREval/1#1", "1"),
    ]
    assert (cases[0].call, cases[3].problem) == ("half(4)", "DREval/1")
    assert cases[3].code.startswith(CLASS["code"])
    for case in cases[3:]:
        assert evaluate(case.program(), traced=False).output == case.expected


def test_the_four_tasks_give_revals_figures(files):
    dataset = read_datasets((None, files / name) for name in ("data.jsonl", "tasks.jsonl"))
    assert "DREval/0#2" not in [case.id for case in dataset.cases]
    assert read_probes(files / "tasks.jsonl", [])["DREval/0#1"] == (Probe(2, "n"),) * 2
    analysis = analyze(dataset, read_results(files / "model_generations"), risk=False)
    outcomes = [(o.model, o.prediction, o.right) for o in analysis.grades.outcomes]
    assert outcomes == [("m_direct_temp0.8", "2", True), ("m_direct_temp0.8", "3.5", False)]
    [row] = analysis.probes
    assert [share.count for share in row.right.values()] == [3, 3, 3]
    # Two true positives and one false. The probes are worth 1, 0, 0.5 and 0: a right
    # answer after a wrong one spoils a probe.
    assert (row.coverage_f1, row.consistency) == (80, 37.5)
    assert not analysis.bad_rows
    assert "<td>37.50</td>" in write_report(analysis, files / "out").read_text("utf-8")


def test_one_task_alone_has_no_consistency(files):
    results = read_results(next(files.glob("*/path@*/*")))
    analysis = analyze(read_dataset(files / "data.jsonl"), results, risk=False)
    assert [([*row.right], row.consistency) for row in analysis.probes] == [(["path"], None)]
    assert not analysis.grades.missing


@pytest.mark.parametrize(
    ("read", "pattern", "sentence"),
    [
        (read_dataset, "tasks.jsonl", "REval with probes, but no programs"),
        (read_dataset, "*/output@*/*", "REval with results, but no programs"),
        (read_results, "data.jsonl", "REval with programs, but no predictions"),
    ],
)
def test_a_file_in_the_wrong_place_is_named(files, read, pattern, sentence):
    with pytest.raises(InputError, match=sentence):
        read(next(files.glob(pattern)))


def test_the_published_data():
    dataset = read_datasets((None, data(f"reval-{name}.jsonl.gz")) for name in ("data", "tasks"))
    assert (len(dataset.cases), dataset.bad_rows) == (690, [])
    assert is_recorded(dataset.cases[0], "True")
