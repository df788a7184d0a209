"""A project with syntax up to 3.14, through each front end and on each engine."""

import json
import sys

import pytest

from exerscope_core.context import load_program
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import EngineSettings
from exerscope_core.runs import confinement
from remind_core.agents.masking import masked
from remind_core.agents.mutator import rewritten
from remind_core.checks.verdict import check
from remind_core.examples.explore.exploring import explore
from remind_core.examples.search.subject import SearchOptions
from tests.support.command import remind
from tests.support.evaluating import PATIENT, ending, real_python
from tests.support.projects import shown_text, write_project
from tests.support.repositories import edited_repository

SHAPES = """\
from dataclasses import dataclass
type Pair[T] = tuple[T, T]
type Tree[T] = T | list[Tree[T]]
class Base:
    size = 2
@dataclass
class Node[T = int]:
    value: T
    next: Node[T] | None = None
    def last(self) -> Node[T]:
        return self if self.next is None else self.next.last()
"""
APP = """\
import os
from shapes import Base, Node, Pair, Tree
def size[T: Base, *Ts, **P](n: int):
    '''
    >>> type Unit = int
    >>> size(1), t"{Unit.__name__}".values
    (3, ('Unit',))
    '''
    return T.__bound__.size + n
def number(text: str):
    try:
        return int(text)
    except ValueError, TypeError:
        return None
def lines(d):
    text = f"{d["a"]}: {"\\n".join(
        key  # it's {any} "key"
for key in d
    )}"
    return text
def greeting(name):
    template = t"Hi {name!r:>{2 + 1}} {os.getpid() if not name else 0}"
    return [part.value for part in template.interpolations]
def last(n):
    node = Node(1, Node(n))
    return node.last().value
def largest[Item: str](pair: Pair[int], tree: Tree[int], name: Item):
    if pair[0] > pair[1] and name == "top":
        return pair[0]
    return pair[1]
"""
ANSWERS = {
    "size(1)": "3",
    'number(f"{"x"}")': "None",
    "lines({'a': 1, 'b': 2})": r"'1: a\nb'",
    "greeting('Al')": "['Al', 0]",
    "last(5)": "5",
}
GENERIC = "def first[T](xs: list[T]) -> T:\n    return xs[0]\n"
FORWARD = "def first(xs: Rows):\n    return xs[0]\nRows = list\n"

needs_native = pytest.mark.skipif(bool(confinement.self_test()), reason="No native engine")
needs_older = pytest.mark.skipif(sys.version_info >= (3, 14), reason="Nothing is too new")


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def app(tmp_path):
    return write_project(tmp_path, {"app.py": APP, "shapes.py": SHAPES}) / "app.py"


def evaluated(path, call, assume=(), **settings):
    program = load_program(path, call, assume=assume, settings=EngineSettings(**settings))
    return evaluate(program, limits=PATIENT)


def answer(*words):
    return json.loads(remind(*words, "--json").stdout)


@pytest.mark.parametrize("engine", [pytest.param("native", marks=needs_native), "guarded", "wasm"])
@pytest.mark.other_pythons
def test_each_engine_answers_and_the_checks_accept_its_trace(app, engine):
    settings = EngineSettings(engine, None if engine == "wasm" else real_python(14))
    for call, output in ANSWERS.items():
        program = load_program(app, call, settings=settings)
        execution = evaluate(program, limits=PATIENT)
        assert ending(execution) == output
        assert not check(program, execution.trace(), limits=PATIENT).findings


def test_the_checks_find_a_wrong_value_after_a_field_on_several_lines(app):
    program = load_program(app, "lines({'a': 1})", settings=EngineSettings("wasm"))
    trace = evaluate(program, limits=PATIENT).trace()
    trace.steps[0].set["text"] = trace.output = "'2: a'"
    assert check(program, trace, limits=PATIENT).error.line == 16


def test_a_template_takes_a_value_for_the_outside_world(app):
    assert not evaluated(app, "greeting('')", engine="wasm").decided
    assert ending(evaluated(app, "greeting('')", ["os.getpid()=7"], engine="wasm")) == "['', 7]"


@pytest.mark.parametrize(
    ("text", "pin", "conditions"),
    [(GENERIC, "", 0), (FORWARD, "", 1), (FORWARD, "3.14", 0), (f"{FORWARD}x = t''", "", 0)],
)
def test_an_annotation_is_a_condition_only_if_an_older_python_may_evaluate_it(
    tmp_path, text, pin, conditions
):
    write_project(tmp_path, {"a.py": text, ".python-version": pin})
    execution = evaluated(tmp_path / "a.py", "first([1])", engine="wasm")
    assert (execution.output, len(execution.conditions)) == ("1", conditions)


@needs_native
@needs_older
@pytest.mark.parametrize(
    ("text", "call", "why"),
    [
        (
            "def f():\n    try: int('x')\n    except TypeError, ValueError: return 1",
            "f()",
            "Line 3 of a.py has `except` with no parentheses",
        ),
        ("def f():\n    import b\n    return 1", "f()", "Line 1 of b.py has a template string"),
        ("def f(x):\n    return x.values[0]", "f(t'{1}')", "The call has a template string"),
        ("class A:\n    def f(self: A): return 1", "A().f()", "Line 2 of a.py has an annotation"),
    ],
)
def test_with_no_interpreter_auto_takes_webassembly_and_says_why(tmp_path, text, call, why):
    write_project(tmp_path, {"a.py": text, "b.py": "x = t''"})
    prediction = answer("predict", tmp_path / "a.py", call)
    assert (prediction["output"], prediction["engine"]) == ("1", "wasm")
    assert any(why in note for note in prediction["notes"])
    ours = evaluated(tmp_path / "a.py", call, engine="native")
    assert not ours.decided
    assert why in ours.reason.message


def test_a_project_whose_python_is_too_old_is_told_so(tmp_path):
    path, python = write_project(tmp_path, {"a.py": GENERIC}) / "a.py", real_python(11)
    why = "Line 1 of a.py has type parameters, new in Python 3.12, and "
    execution = evaluated(path, "first([1])", engine="guarded", python=python)
    assert not execution.decided
    assert f"{why}{python} is 3.11." in execution.reason.message
    assert why in answer("run", path, "first([1])", "--python", python)["notes"][0]
    settings = EngineSettings("guarded", python)
    assert why in explore(path, "first", settings=settings).notes[0]


def test_webassembly_answers_for_too_old_a_project_only_on_a_condition(tmp_path):
    write_project(tmp_path, {"a.py": GENERIC, ".python-version": "3.10"})
    execution = evaluated(tmp_path / "a.py", "first([1])", trusted=False)
    assert execution.output == "1"
    assert [one.text for one in execution.conditions] == ["it is run on Python 3.12 or later"]


def test_a_model_is_shown_a_bound_and_no_credential_in_a_template(app):
    secret = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    app.write_text(f'{APP}def key():\n    return t"{{"ghp_" "{secret}"\n    }}", 1\n')
    program = load_program(app, "size(1), key()", for_model=True)
    shown = shown_text(masked(program))
    assert "class Base" in shown
    assert "class Node" not in shown
    assert "<credential-1>" in shown
    assert secret not in shown
    assert shown.split("\n")[32].endswith(", 1")


def test_the_mutator_keeps_a_variant_in_newer_syntax(app):
    program = load_program(app, "number('1')", for_model=True)
    assert rewritten(program, "def number[S: str](text: S):\n    return int(f'{text + ''}')\n")


def test_inputs_follow_aliases_and_bounds(app):
    found = explore(app, "largest", settings=EngineSettings("wasm"), options=SearchOptions(20))
    assert not found.uncovered_lines
    assert any("'top'" in one.call for one in found.calls)


def test_risk_graphs_and_doctests(app):
    risks = {one["function"]: one for one in answer("risk", app)["functions"]}
    assert len(risks) == 6
    assert json.loads(remind("cfg", app, "number").stdout)["cyclomatic"] == 2
    done = remind("predict", app, "--doctests", "size")
    assert (done.returncode, "1 of 1" in done.stdout) == (0, True)


@pytest.mark.other_pythons
def test_a_real_run_and_a_saved_test(app):
    python = real_python(14)
    assert answer("run", app, "last(5)", "--python", python)["output"] == "5"
    saved = app.with_name("test_app.py")
    saved.write_text("type Old = int\n")
    assert not remind("predict", app, 'number(t"{1}".values[0])', "--save-test", saved).returncode
    assert "number(t'{1}'.values[0])\n    assert result == 1" in saved.read_text()


def test_a_difference_is_found(tmp_path):
    edits = {"app.py": APP.replace("ValueError, TypeError", "KeyError, TypeError")}
    edited_repository(tmp_path, {"app.py": APP, "shapes.py": SHAPES}, edits)
    [function] = json.loads(remind("diff", "--json", cwd=tmp_path).stdout)["functions"]
    assert (function["function"], function["after"]["raises"]) == ("number", "ValueError")


def test_a_notebook(tmp_path):
    first = 'type A = int\ntext = f"{"(" * 2}{5\n% len("ab")}"\n%time 1'
    cells = [{"cell_type": "code", "source": one} for one in (first, GENERIC)]
    path = tmp_path / "a.ipynb"
    path.write_text(json.dumps({"cells": cells, "nbformat": 4, "metadata": {}}))
    assert answer("predict", path, "first([A.__name__ + text])")["output"] == "'A((1'"
