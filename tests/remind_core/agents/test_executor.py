import json
from dataclasses import replace

import pytest

from exerscope_core.context import load_program
from exerscope_core.program import EngineSettings, Program, SourceFile
from remind_core.agents import executor, prompts
from remind_core.agents.conversation import UnusableReplyError
from tests.support import fig5
from tests.support.model_server import completion
from tests.support.predicting import predicted
from tests.support.projects import write_project

SCRIPT = Program.from_code("print(1)\n")
STEPS = [{"line": 3}]


def read(program=fig5.PROGRAM, **trace):
    return executor.read_reply(json.dumps({"steps": STEPS, **trace}), program)


def test_both_shapes_of_set_are_read():
    strict = {"line": 3, "branch": None, "set": [{"name": "count", "value": "0"}]}
    plain = {"line": 3, "set": {"count": "0"}}
    assert read(steps=[strict], output="0", raises=None, stdout="") == read(steps=[plain], output=0)


@pytest.mark.parametrize(
    ("program", "ending", "expected"),
    [
        (fig5.PROGRAM, {"output": None}, ("None", None, None)),
        (fig5.PROGRAM, {"raises": "KeyError: 'a'"}, (None, "KeyError", None)),
        (fig5.PROGRAM, {"raises": "KeyError('a')", "output": None}, (None, "KeyError", None)),
        (SCRIPT, {"output": "None", "stdout": "1\n"}, (None, None, "1\n")),
        (SCRIPT, {"output": "'1\\n'"}, (None, None, "1\n")),
        (SCRIPT, {"output": "1"}, (None, None, "1")),
        (SCRIPT, {}, (None, None, "")),
    ],
)
def test_the_ending_suits_the_program(program, ending, expected):
    trace = read(program, **ending)
    assert (trace.output, trace.raises, trace.stdout) == expected


@pytest.mark.parametrize(
    "trace", [{}, {"steps": [], "output": None}, {"steps": [{"line": "x"}], "output": "1"}]
)
def test_what_is_no_trace_is_unusable(trace):
    with pytest.raises(UnusableReplyError):
        read(**trace)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("prices.py", "shop/prices.py"), ("shop.prices", "shop/prices.py"), ("main.py", None)],
)
def test_a_file_is_known_by_its_short_names(written, meant):
    program = replace(fig5.PROGRAM, others=(SourceFile("shop/prices.py", "shop.prices", "A = 1"),))
    assert read(program, steps=[{"line": 1, "file": written}], output="1").steps[0].file == meant


def test_a_listing_keeps_the_files_numbers_and_the_blank_lines_of_strings():
    code = "\n" * 8 + 'def f():\n\n    return """```\n\n"""\n'
    listing = 'Code:\n````\n 9 | def f():\n11 |     return """```\n12 | \n13 | """\n````'
    assert listing in prompts.task(Program.from_code(code, "f()"))


async def test_a_cut_off_reply_is_asked_for_again_in_short():
    replies = iter([completion(json.dumps(fig5.RIGHT_TRACE)[:200], "length"), fig5.RIGHT_TRACE])
    prediction, server = await predicted(lambda body: next(replies), "remind-no-mutator", rounds=0)
    assert prediction.output == "3"
    assert "was cut off" in server.requests[1]["messages"][-1]["content"]


async def test_a_reply_that_is_always_cut_off_fails_and_says_so():
    prediction, _ = await predicted(lambda body: completion('{"steps": [', "length"), None)
    assert (prediction.status, prediction.usage.calls) == ("failed", 2)
    assert "cut off" in prediction.reason


async def test_a_full_context_is_not_tried_again():
    prediction, server = await predicted(lambda body: completion("", "length"), None)
    assert (prediction.status, len(server.requests)) == ("failed", 1)
    assert "context" in prediction.reason


def test_the_prompt_states_the_call_twice_the_python_and_the_set_up(tmp_path):
    files = {"main.py": "def f(x): return x", ".python-version": "3.13"}
    settings = EngineSettings(setup=("n = 2",), env={})
    path = write_project(tmp_path, files) / "main.py"
    task = prompts.task(load_program(path, "f(n)", settings=settings, for_model=True))
    assert task.startswith("Python 3.13 loads the code below, the file main.py")
    assert task.index("f(n)") < task.index("def f") < task.index("n = 2") < task.rindex("f(n)")
    assert "environment variable that the code names is unset" in task
    assert "left_out" not in task


def test_a_stand_in_is_explained():
    code = "def g():\n" + "    x = 'some words that take up room'\n" * 40 + "def f(): return g()"
    task = prompts.task(load_program(None, "f()", text=code, for_model=True, budget=100))
    assert "from left_out import g" in task and prompts.prompt("left_out") in task


def test_the_executor_may_reason_before_its_steps():
    assert next(iter(executor.trace_request(fig5.PROGRAM).schema["properties"])) == "reasoning"
    reply = json.dumps({"reasoning": "So {it} is 3.", "steps": STEPS, "output": "3"})
    assert executor.read_reply(f"Let me think: {{}}.\n{reply}", fig5.PROGRAM).output == "3"
