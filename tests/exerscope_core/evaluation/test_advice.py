"""Advice names what its reader can do: an option in a terminal, and a command in an editor."""

import pytest

from exerscope_core.context import load_program
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import EngineSettings
from exerscope_core.runs.single import run
from tests.support.projects import write_project

MISSING = "import no_such_package\ndef f():\n    return no_such_package.N + 1\n"
NO_CONTEXT = "def f():\n    raise RuntimeError('Working outside of application context.')\n"


@pytest.mark.parametrize(
    ("carry_out", "engine", "code", "option", "in_editor"),
    [
        (evaluate, "wasm", MISSING, "--engine", "Choose engine"),
        (evaluate, "guarded", MISSING, "--python", "Select Interpreter"),
        (evaluate, "guarded", NO_CONTEXT, "--setup", "[tool.remind]"),
        (run, "auto", MISSING, "--python", "Select Interpreter"),
    ],
)
def test_an_editor_is_told_of_no_option(
    tmp_path, monkeypatch, carry_out, engine, code, option, in_editor
):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    path = write_project(tmp_path, {"app.py": code}) / "app.py"

    def advice(**place):
        execution = carry_out(load_program(path, "f()", settings=EngineSettings(engine, **place)))
        return " ".join([execution.reason.message if execution.reason else "", *execution.notes])

    assert option in advice()
    assert in_editor in (said := advice(in_editor=True))
    assert "--" not in said
