import json

import pytest

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.runs import run_many
from remind_core.agents.conversation import UnusableReplyError
from remind_core.study.tasks.asking import read_answer
from remind_core.study.tasks.grading import is_right_at_probe
from remind_core.study.tasks.probes import choose_probes
from remind_core.study.tasks.questions import Question, Truth
from remind_core.study.tasks.truths import truth_at
from tests.support.model_server import ScriptedServer
from tests.support.study import doubling_rows, study, write_rows

CODE = """\
LIMIT = 3
class Box:
    def __init__(self):
        self.items = {}
    def put(self, key):
        self.items[key] = [len(self.items)]
        if key == "b": return key
        thing = object()
def f(keys):
    box = Box()
    for key in keys:
        box.put(key)
    return [k for k in keys], LIMIT
"""
CASE = Case("c", "d", "p", CODE, "f('ab')", "", "(['a', 'b'], 3)")


def test_probes_are_the_last_statement_of_each_stretch():
    def chosen(is_script, most):
        return [(p.line, p.variable) for p in choose_probes(CODE, is_script, most)]

    inside = [(4, "self.items"), (6, "self.items"), (8, "thing"), (10, "box"), (12, "box")]
    assert chosen(False, 10) == [*inside, (13, "keys")]
    assert chosen(False, 2) == [inside[0], inside[3]]
    assert chosen(True, 1) == [(1, "LIMIT")]


def test_truths_follow_calls_attributes_and_items():
    (run,) = run_many([CASE.program()], traced=True)
    expected = {
        (6, "self.items"): Truth(True, (7,), ("{'a': [0]}", "{'a': [0], 'b': [1]}")),
        (6, "self.items[key][-1]"): Truth(True, (7,), ("0", "1")),
        (12, "(key, keys)"): Truth(True, (6,), ("('a', 'ab')", "('b', 'ab')")),
        (7, "key"): Truth(True, (8, 11), ("'a'", "'b'")),
        (8, "thing"): Truth(True, (11,), None),
        (13, "keys"): Truth(True, (-1,), ("'ab'",)),
        (1, "LIMIT"): Truth(False, (-1,), ()),
    }
    assert {probe: truth_at(Probe(*probe), run.events) for probe in expected} == expected


def test_statements_on_one_line_are_one_visit():
    program = Program.from_code("def f(x):\n    if x: x = 0\n    return x\n", "f(5)")
    (run,) = run_many([program], traced=True)
    assert truth_at(Probe(2, "x"), run.events) == Truth(True, (3,), ("0",))


@pytest.mark.parametrize(
    ("task", "values", "reply", "right"),
    [
        ("coverage", ("1",), "[ANSWER] yes [/ANSWER]", True),
        ("coverage", ("1",), "It is hard to say.", False),
        ("coverage", (), "It is hard to say.", True),
        ("coverage", (), "<think>[ANSWER]NO[/ANSWER]</think>Answer: YES", False),
        ("state", ("1", "2"), "[ANSWER]2[/ANSWER]", True),
        ("state", ("1",), "[ANSWER]True[/ANSWER]", False),
        ("state", ("1",), "[ANSWER]1; int[/ANSWER]", True),
        ("state", ("1",), "[ANSWER]1; float[/ANSWER]", False),
        ("state", ("'a;b'",), "[ANSWER]'a;b'[/ANSWER]", True),
        ("state", ("'a b'",), "[ANSWER]a b; str[/ANSWER]", True),
        ("state", ("0.30000000000000004",), "[ANSWER]0.3000001[/ANSWER]", True),
        ("state", ("0.3",), "[ANSWER]0.30001[/ANSWER]", False),
        ("state", ("None",), "[ANSWER]Nil[/ANSWER]", False),
        ("state", (), "[ANSWER]nil[/ANSWER]", True),
        ("state", (), "It is hard to say.", False),
        ("path", ("1",), "[ANSWER]for key in keys:[/ANSWER]", True),
        ("path", ("1",), "[ANSWER]11 |     for key in keys:[/ANSWER]", True),
        ("path", ("1",), "[ANSWER]12[/ANSWER]", False),
        ("path", ("1",), "[ANSWER]-1[/ANSWER]", False),
        ("path", (), "[ANSWER]-1[/ANSWER]", True),
    ],
)
def test_answers_are_graded_by_revals_rules(task, values, reply, right):
    truth = Truth(bool(values), (11,) if values else (-1,), values)
    question = Question(task, CASE, Probe(10, "box"), truth)
    try:
        answer = read_answer(question, reply)
    except UnusableReplyError:
        answer = None
    assert is_right_at_probe(question, answer) == right


def test_an_input_is_asked_for_without_the_recorded_one_and_must_be_a_call(tmp_path):
    row = {"id": "a", "code": "def f(x):\n    return x % 10", "input": "4711", "output": "1"}
    data = write_rows(tmp_path / "set.jsonl", [row])
    answers = {"right": "f(21)", "wrong": "f(22)", "cheat": "f(0) or 1"}
    with ScriptedServer(lambda body: f"[ANSWER]{answers[body['model']]}[/ANSWER]") as server:
        models = [{"name": name, "base_url": server.url} for name in answers]
        summary = study(tmp_path / "out", server, data, models=models, tasks=["input"]).summary
    assert "4711" not in json.dumps(server.requests)
    assert (summary.cells, [cell.accuracy for cell in summary.task_cells]) == ([], [1, 0, 0])


def test_a_run_that_contradicts_the_record_gives_no_truths(tmp_path):
    rows = doubling_rows(2)
    rows[0]["output"] = "99"
    with ScriptedServer(lambda _: "[ANSWER]YES[/ANSWER]") as server:
        data = write_rows(tmp_path / "set.jsonl", rows)
        summary = study(tmp_path / "out", server, data, tasks=["coverage"]).summary
    assert [(c.questions, c.accuracy, c.complete) for c in summary.task_cells] == [(1, 1, True)]
    assert "gives another output than the recorded one" in summary.cautions()[0]


def test_published_probes_move_with_the_stripped_docstring(tmp_path):
    code = 'def f(x):\n    """Two\n    lines."""\n    y = x + 1\n    # So:\n    return y\n'
    row = {"entry_point": "f", "code": code, "inputs": ["(1,)", "(2,)"], "outputs": ["2", "3"]}
    asked = [{"input_idx": 1, "task": [{"lineno": 4, "var": "y"}, {"lineno": 6, "var": "x"}]}]
    data = write_rows(tmp_path / "data.jsonl", [{"task_id": "DREval/0", **row}])
    file = write_rows(tmp_path / "tasks.jsonl", [{"task_id": "DREval/0", "idx": 0, "tasks": asked}])
    with ScriptedServer(lambda _: "[ANSWER]3[/ANSWER]") as server:
        result = study(tmp_path / "o", server, data, benchmark={"probes": file}, tasks=["state"])
        with pytest.raises(InputError, match="give it with --probes"):
            study(tmp_path / "o", server, file)
    assert [(cell.questions, cell.right) for cell in result.summary.task_cells] == [(2, 1)]
    assert "`x` just after line 3 (`return y`)" in json.dumps(server.requests)
