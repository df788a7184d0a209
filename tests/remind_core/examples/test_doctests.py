import json
import subprocess
import sys

import pytest

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings
from remind_core.examples.doctests.predicting import predict_doctests
from remind_core.models.settings import open_model
from tests.support.model_server import ScriptedServer
from tests.support.shared import ROOT

WORKSPACE = ROOT / "tests/fixtures/doctests"
STOCK = WORKSPACE / "shop/stock.py"
REAL_DOCTEST = """
import doctest, json, sys
from shop import stock

class Runner(doctest.DocTestRunner):
    def report_success(self, out, test, example, got):
        verdicts[test.lineno + example.lineno + 1] = True
    def report_failure(self, out, test, example, got):
        verdicts[test.lineno + example.lineno + 1] = False
    report_unexpected_exception = report_failure

verdicts = {}
[test] = doctest.DocTestFinder().find(getattr(stock, sys.argv[1]))
Runner().run(test)
print(json.dumps(list(verdicts.items())))
"""


def documented(*lines, above=""):
    docstring = "".join(f"    {line}\n" for line in lines)
    return f'{above}\ndef f(x):\n    """\n{docstring}    """\n    return x\n'


async def predicted(text, function="f", path=None, engine="wasm", **options):
    """Each example is a program of its own, which the WebAssembly engine starts soonest."""

    def load(call, text):
        return load_program(
            path, call, text=text, workspace=path and WORKSPACE, settings=EngineSettings(engine)
        )

    return await predict_doctests(text, function, load, **options)


@pytest.mark.parametrize(
    ("function", "engine"),
    [
        *((name, "wasm") for name in ("statements", "exceptions", "flags", "spellings", "state")),
        ("statements", "auto"),
        ("state", "auto"),
    ],
)
async def test_the_verdicts_are_those_of_the_real_doctest(function, engine):
    command = [sys.executable, "-B", "-c", REAL_DOCTEST, function]
    ran = subprocess.run(command, cwd=WORKSPACE, capture_output=True, check=True)
    real = dict(json.loads(ran.stdout))
    results = await predicted(STOCK.read_text(), function, STOCK, engine)
    ours = {result.example.line: result.agrees for result in results}
    assert len(ours) >= 5
    assert dict.fromkeys(real, True) | ours == real


async def test_what_only_sets_up_is_not_listed_and_a_difference_is_explained():
    text = documented(
        *(">>> import json", ">>> f([1, 2])", "[1, ...]", ">>> json.loads('')"),
        *("Traceback (most recent call last):", "JSONDecodeError: no"),
    )
    dots, error = await predicted(text)
    assert (dots.prediction.output, dots.agrees, error.agrees) == ("[1, 2]", False, False)
    assert "+ELLIPSIS" in dots.remark
    assert "json.decoder.JSONDecodeError: Expecting value" in error.remark


async def test_an_option_of_another_tool_drops_no_example():
    text = documented(
        *(">>> f(1)  # doctest: +NUMBER", "1", ">>> f(0.125)  # doctest: +NUMBER", "0.12"),
        *(">>> f(2)", "3"),
    )
    results = await predicted(text)
    assert [result.agrees for result in results] == [True, None, False]
    assert "+NUMBER" in results[1].remark


async def test_a_set_whose_order_varies_settles_nothing_unless_its_members_differ():
    text = documented(">>> f({'a', 'b'})", "{'a', 'b'}", ">>> f({'a', 'b'})", "{'a', 'c'}")
    assert [result.agrees for result in await predicted(text)] == [None, False]


@pytest.mark.parametrize("engine", ["wasm", "auto"])
async def test_an_example_that_cannot_be_evaluated_spoils_no_later_one(engine):
    text = documented(
        *(">>> import time", ">>> if time.time() % 2 > 1:", "...     late = True"),
        *(">>> f(1)", "1"),
    )
    stopped, later = await predicted(text, engine=engine)
    assert (stopped.agrees, stopped.prediction.stopped_at.line) == (None, 5)
    assert "at line 5:" in stopped.prediction.reason
    assert later.agrees is True


async def test_a_place_in_the_documented_file_keeps_its_line():
    [result] = await predicted(documented(">>> g()", above="def g():\n    raise KeyError"))
    assert result.prediction.raised_at.model_dump() == {"file": None, "line": 2}


@pytest.mark.parametrize(
    ("lines", "message"), [(["No example."], "no example"), ([">>>f(1)"], "lacks blank")]
)
async def test_a_docstring_with_nothing_to_run_is_bad_input(lines, message):
    with pytest.raises(InputError, match=message):
        await predicted(documented(*lines))


async def test_a_model_sees_the_earlier_examples_that_it_needs_and_may_spell_values_its_own_way():
    text = documented(">>> f('a')", "'a'", ">>> unused = 7", ">>> word = 'b'", ">>> f(word)", "'b'")
    with ScriptedServer(lambda body: '[ANSWER]"a"[/ANSWER]') as server:
        async with open_model("m", base_url=server.url, cache=False) as model:
            results = await predicted(text, method="cot", model=model)
    assert [(r.prediction.status, r.agrees) for r in results] == [
        ("unchecked", True),
        ("unchecked", False),
    ]
    prompts = [request["messages"][-1]["content"] for request in server.requests]
    assert sorted("\nword = 'b'" in prompt for prompt in prompts) == [False, True]
    assert not any("\nunused = 7" in prompt for prompt in prompts)


async def test_a_models_answer_never_overrides_the_evaluated_verdict():
    text = documented(">>> n = 2", ">>> f(n)", "7", ">>> print(f(n)); n = 3", "2")
    with ScriptedServer(lambda body: {"steps": [], "output": "7"}) as server:
        async with open_model("m", base_url=server.url, cache=False) as model:
            value, statement = await predicted(text, engine="auto", model=model, rounds=0)
    assert (value.agrees, value.prediction.status) == (False, "disputed")
    assert (value.prediction.output, value.prediction.evaluated_output) == ("7", "2")
    assert {finding.file for finding in value.prediction.findings} == {"untitled.py"}
    assert (statement.agrees, statement.prediction.evaluated_stdout) == (True, "2\n")
