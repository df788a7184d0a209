"""A trace may run through code of the workspace that no name leads to."""

from dataclasses import replace

import pytest

from exerscope_core.context import load_program
from exerscope_core.context.slices.widening import with_traced_code
from exerscope_core.program import EngineSettings, SourceFile
from exerscope_core.traces.trace import Step, Trace
from remind_core.checks.verdict import check
from tests.support.shorthand import errors

APP = """\
import rules
def f(n, hook):
    n = rules.first(n)
    return hook(n)
"""
RULES = "def first(n):\n    return n\ndef second(n):\n    m = n + 1\n    return m\n"
PLUGIN = "from rules import second\ndef run(n):\n    return second(n)\n"


@pytest.fixture
def program(tmp_path):
    (root := tmp_path / "project").mkdir()
    (tmp_path / "outside.py").write_text("x = 1\n")
    for name, text in {"app": APP, "rules": RULES, "plugin": PLUGIN, "broken": "def"}.items():
        (root / f"{name}.py").write_text(text)
    settings = EngineSettings(setup=("from plugin import run",))
    whole = load_program(root / "app.py", "f(1, run)", workspace=root, settings=settings)
    part = SourceFile("rules.py", "rules", RULES.partition("def second")[0], RULES)
    return replace(whole, others=(part,), project=replace(whole.project, imported=()))


def trace(m):
    places = [(None, 3), ("rules.py", 2), (None, 4), ("plugin.py", 3), ("rules.py", 4)]
    steps = [Step(file=file, line=line) for file, line in [*places, ("rules.py", 5)]]
    steps[4].set = {"m": m}
    return Trace(steps=steps, output="2")


def test_steps_past_the_end_of_a_slice_are_no_error(program):
    assert errors(check(program, trace("2")).findings) == []


def test_they_are_checked_once_their_code_is_added(program):
    widened = with_traced_code(program, trace("2"))
    verdict = check(widened, trace("2"))
    assert (verdict.findings, verdict.checked_steps, verdict.confirmed) == ([], 6, True)
    assert errors(check(widened, trace("3")).findings) == [("wrong-value", 4)]


@pytest.mark.parametrize("name", ["../outside.py", "broken.py", "missing.py", ".", "a\0.py"])
def test_only_modules_of_the_workspace_are_added(program, name):
    assert with_traced_code(program, Trace(steps=[Step(file=name, line=1)])) == program
