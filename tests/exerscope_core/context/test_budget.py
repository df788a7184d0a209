import pytest

from exerscope_core.context import load_program
from exerscope_core.context.budget import estimated_tokens
from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluate

PADDING = "    padding = 'some words that take up room'\n" * 40


def within(budget, text, call):
    program = load_program(None, call, text=text, for_model=True, budget=budget)
    assert estimated_tokens(program) <= budget
    return program


def test_the_farthest_helper_goes_first_and_becomes_unknown():
    text = (
        f"def far():\n{PADDING}    return 1\n"
        f"def near(x):\n{PADDING}    return x or far()\n"
        "def f(x): return near(x)\n"
    )
    program = within(800, text, "f(0)")
    assert program.notes == ("Left out to stay within the budget of 800 tokens: far.",)
    assert program.entry.text.split("\n").index("def near(x):") == 42
    assert evaluate(program).status == "undecided"
    assert evaluate(within(800, text, "f(2)")).output == "2"
    assert within(5000, text, "f(0)").notes == ()


def test_unused_methods_go_before_any_helper():
    padding = PADDING.replace("    ", "        ")
    text = (
        "def helper(): return 1\n"
        f"class C:\n    def unused(self):\n{padding}"
        "    def inner(self): return helper()\n"
        "    def used(self): return self.inner()\n"
    )
    program = within(200, text, "C().used()")
    assert program.notes[0].endswith(": C.unused.")
    assert evaluate(program).output == "1"


def test_a_variable_is_unknown_once_the_code_that_fills_it_is_left_out():
    text = (
        f"TABLE = []\ndef fill():\n{PADDING}    TABLE.append(1)\nfill()\ndef f(): return len(TABLE)"
    )
    assert evaluate(within(200, text, "f()")).status == "undecided"


def test_a_function_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="over the budget of 100"):
        within(100, f"def f():\n{PADDING}", "f()")
