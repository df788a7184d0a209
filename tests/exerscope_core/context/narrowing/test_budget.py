import pytest

from exerscope_core.context import load_program
from exerscope_core.context.narrowing.budget import estimated_tokens
from exerscope_core.errors import InputError
from exerscope_core.evaluation.evaluator import evaluate
from tests.support.projects import shown_text

PADDING = "    padding = 'some words that take up room'\n" * 40


def within(budget, text, call):
    program = load_program(None, call, text=text, for_model=True, budget=budget)
    assert estimated_tokens(program) <= budget
    return program


def test_the_farthest_helper_goes_first_and_is_still_evaluated():
    text = (
        f"def far():\n{PADDING}    return 1\n"
        f"def near(x):\n{PADDING}    return x or far()\n"
        "def f(x): return near(x)\n"
    )
    program = within(800, text, "f(0)")
    assert program.notes == ("Left out to stay within the budget of 800 tokens: far.",)
    lines = shown_text(program).split("\n")
    assert (lines[0], lines[42]) == ("from left_out import far", "def near(x):")
    assert evaluate(program).output == "1"
    assert within(5000, text, "f(0)").notes == ()


def test_a_method_that_is_only_guessed_at_gives_way_to_one_that_is_sure():
    padding = PADDING.replace("    ", "        ")
    text = (
        "def helper(text): return text.strip()\n"
        f"class C:\n    def strip(self):\n{padding}"
        "    def inner(self): return helper(' ')\n"
        "    def used(self): return self.inner()\n"
    )
    program = within(1000, text, "C().used()")
    assert program.notes == ("Not shown to the model, though the call may reach them: C.strip.",)
    assert "def helper" in shown_text(program)
    assert "def strip" in shown_text(within(5000, text, "C().used()"))


def test_the_code_that_fills_a_variable_is_named_when_it_is_left_out():
    text = (
        f"TABLE = []\ndef fill():\n{PADDING}    TABLE.append(1)\nfill()\ndef f(): return len(TABLE)"
    )
    program = within(200, text, "f()")
    assert program.notes[0].endswith(": fill.")
    assert "fill()" in shown_text(program)
    assert evaluate(program).output == "1"


def test_a_function_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="over the budget of 100"):
        within(100, f"def f():\n{PADDING}", "f()")
