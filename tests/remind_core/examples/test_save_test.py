import ast
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings, Program
from exerscope_core.traces.execution import Assumption, Condition, Execution, Reason
from remind_core.examples.save_test import as_pytest
from remind_core.predict import predict
from remind_core.prediction import Prediction
from tests.support.projects import write_project

FILES = {
    "shapes.py": """
        from dataclasses import dataclass
        class Refused(Exception): pass
        @dataclass
        class Point:
            x: int
        class Plain: pass
        def same(x): return x
        def refuse(): raise Refused
        def greet(): print("hi", input())
        def count(n): yield from range(n)
        def endless(n):
            while True: yield 1 // n
        async def later(x): return x
        async def stream(): yield 1
        def test_like(): return 1
        def handed_on(): return later(3)
    """,
    "my-script.py": "def twice(x): return 2 * x\nif __name__ == '__main__': print(twice(input()))",
}
CALLS = [
    *("same({1: 'a'})", "same(0.1 + 0.2)", "same(None)", "same(float('inf'))", "Point(1)"),
    *("Plain()", "refuse()", "same(1) / 0", "greet()", "count(3)", "same(map(str, [1]))"),
    *("handed_on()", "Point({'a', 'b', 'c', 'd', 'e'})"),
    *("later(2)", "stream()", "test_like()", "endless(1)", "endless(0)"),
]
ONE = Program.from_code("def f(): return 1", "f()")


def run_pytest(folder, text):
    (folder / "test_saved.py").write_text(text, encoding="utf-8")
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "test_saved.py"],
        cwd=folder,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
        check=False,
    )


async def test_saved_cases_pass_under_pytest(tmp_path):
    write_project(tmp_path, FILES)
    wanted = [("shapes.py", call) for call in CALLS]
    wanted += [("my-script.py", "twice(2)"), ("my-script.py", None)]
    text = ""
    for name, call in wanted:
        program = load_program(tmp_path / name, call, stdin="é\n")
        text += as_pytest(program, await predict(program), None, existing=text)
    done = run_pytest(tmp_path, text)
    assert f"{len(wanted)} passed" in done.stdout, done.stdout + text
    assert text.count("from shapes import same\n") == 1
    assert text.count("# Only predicted, not run") == len(wanted)


def test_a_function_named_as_the_cases_variable_is_imported_inside_it():
    program = Program.from_code("def result(): return 1", "result()")
    text = as_pytest(program, Prediction(method="cot", status="unchecked", output="1"))
    assert "    from main import result\n    result = result()" in text


def test_a_real_run_supplies_the_value_and_says_so():
    prediction = Prediction(method="cot", status="unchecked", output="2")
    assert "a model's answer (cot, unchecked)" in as_pytest(ONE, prediction, None)
    assert as_pytest(ONE, prediction, Execution("returned", output="1")) == (
        "from main import f\n\n\ndef test_f():\n    # The expected value is from a real run.\n"
        "    result = f()\n    assert result == 1\n"
    )


def test_a_case_that_reaches_outside_is_skipped_and_a_models_text_is_never_code():
    assumption = Assumption(line=1, expression="get()", value="1\rboom()\nboom()")
    prediction = Prediction(
        method="remind", status="consistent", output="boom()", assumptions=[assumption]
    )
    text = as_pytest(ONE, prediction, None)
    assert "@pytest.mark.skip" in text
    assert "# Assumes get() = 1 boom()" in text
    assert "boom" not in {
        node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)
    }


def test_a_case_is_skipped_too_if_the_outside_world_was_not_evaluated():
    answer = Prediction(method="remind", status="consistent", output="1")
    stopped = answer.model_copy(update={"stopped_at": Reason(message="No."), "reason": "No."})
    assert "skip" not in as_pytest(ONE, answer)
    assert "@pytest.mark.skip" in as_pytest(ONE, stopped)
    assert "@pytest.mark.skip" in as_pytest(replace(ONE, assume={"get()": "1"}), answer)


def test_no_answer_is_no_test():
    with pytest.raises(InputError, match="no answer"):
        as_pytest(ONE, Prediction(method="evaluate", status="undecided"), None)


@pytest.mark.parametrize(
    ("kind", "is_skipped"),
    [("call", True), ("loading", True), ("environment", False), ("python", False)],
)
def test_a_case_states_its_conditions_and_makes_no_unmade_call(kind, is_skipped):
    conditions = [Condition(text="all goes well", kind=kind)]
    answer = Prediction(method="evaluate", status="conditional", output="1", conditions=conditions)
    text = as_pytest(ONE, answer)
    assert "# Holds if all goes well" in text
    assert ("@pytest.mark.skip" in text) == is_skipped


def test_a_case_repeats_its_set_up_before_the_import(tmp_path):
    app = """
        import os, registry
        LOADED = os.environ["MODE"] + registry.suffix
        def f(x): return LOADED + x
        if __name__ == "__main__": print(LOADED)
    """
    write_project(tmp_path, {"app.py": app, "registry.py": "suffix = ''"})
    setup = "import registry\nregistry.suffix = '!'\ntail = '''a\nb'''"
    text = ""
    for call, code, answer in [
        ("f(tail)", setup, {"output": repr("fast!a\nb")}),
        (None, setup, {"stdout": "fast!\n"}),
        ("f('')", "from registry import *", {"output": "'fast'"}),
    ]:
        settings = EngineSettings(setup=(code,), env={"MODE": "fast"})
        program = load_program(tmp_path / "app.py", call, settings=settings)
        prediction = Prediction(method="cot", status="unchecked", **answer)
        text += as_pytest(program, prediction, existing=text)
    assert "2 passed, 1 skipped" in run_pytest(tmp_path, text).stdout, text
    assert "# Set-up: from registry import *" in text
