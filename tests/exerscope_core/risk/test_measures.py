"""What the score sees in a function, in its file, and in a model's answer."""

import pytest

from exerscope_core.program import Program
from exerscope_core.risk.call_measures import with_answer
from exerscope_core.risk.features import RETURNS
from exerscope_core.risk.file_measures import FileMeasures, subject_of

FILE = """\
import json
import numpy as np
from .store import load

def helper(rows):
    for row in rows:
        yield row[1:]

def unused():
    while True:
        pass

class Table(Base):
    def size(self):
        return len(self.rows) > 0

    def fill(self, source):
        rows = load(json.dumps(source.name()))
        self.rows = np.array(helper(rows), copy=True)
        self.inherited()
        rows.append(1)
        return self.size()
"""


def measures(code, qualname="f"):
    file = FileMeasures(code, "a.py")
    return file.subject(next(f for f in file.functions if f.qualname == qualname)).measures


def test_calls_are_told_apart_by_where_they_lead():
    lines = measures(FILE, "Table.fill").lines
    assert lines["package-call"] == lines["state"] == lines["keyword"] == [19]
    assert lines["file-call"] == [18, 20]
    assert lines["object-call"] == [18]
    assert lines["reach"] == [19, 22]


def test_what_a_function_reaches_counts_half_and_the_rest_of_the_file_not_at_all():
    amounts = measures(FILE, "Table.fill").amounts
    assert (amounts["reach"], amounts["for"], amounts.get("while")) == (2, 0.5, None)
    assert amounts["returns-boolean"] == 1


def test_a_parameter_hides_an_import_and_a_function():
    amounts = measures(f"{FILE}\ndef f(np, helper):\n    helper(np.array())\n").amounts
    assert (amounts["object-call"], amounts["reach"], amounts.get("package-call")) == (2, 0, None)


def test_a_line_that_rarely_runs_counts_little():
    guarded = "import np\ndef f(x):\n    if x:\n        raise np.error()\n    np.run()\n"
    assert measures(guarded).amounts["package-call"] == pytest.approx(0.05 + 0.95)


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("return x > 1 and x", {"boolean": 1, "few-values": 1}),
        ("x.append(1)", {"constant": 1, "few-values": 1}),
        ("return self", {"self": 1}),
        ("return self.name", {"argument": 1}),
        ("y = [x]\n    return y", {"collection": 1}),
        ("y = 0\n    y += x\n    return y", {}),
        ("return np.mean(x)", {"package": 1}),
        ("return x.build()", {"object": 1}),
        ("return f'{x}' if x else x + 1", {"text": 0.5, "arithmetic": 0.5}),
        ("if x:\n        return [x]", {"collection": 0.25, "constant": 0.75}),
    ],
)
def test_the_kind_of_thing_that_is_returned(body, kinds):
    amounts = measures(f"import np\ndef f(self, x):\n    {body}\n").amounts
    assert {n.removeprefix("returns-"): amounts[n] for n in RETURNS if amounts.get(n)} == kinds


@pytest.mark.parametrize("call", ["Table().fill(1)", "table.fill(source=1)", "fill(**given)"])
def test_a_call_is_scored_on_the_function_that_it_names(call):
    assert subject_of(Program.from_code(FILE, call)).measures == measures(FILE, "Table.fill")


def answered(answer):
    program = Program.from_code("def f(x):\n    return x > 1\n", "f(2)")
    return with_answer(subject_of(program), program, answer).amounts


@pytest.mark.parametrize(
    ("one", "other"), [("true", "True"), ('"a b"', "'a b'"), ("hello there", "'hello there'")]
)
def test_an_answer_counts_the_same_however_it_is_spelt(one, other):
    assert answered(one) == answered(other)


def test_an_answer_of_a_kind_that_the_code_does_not_return():
    assert (answered("True")["unlikely-output"], answered("[1]")["unlikely-output"]) == (0, 1)
