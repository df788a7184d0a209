"""A trace gets no error for what a failed condition could explain, and still gets one otherwise."""

import re
from dataclasses import replace
from random import Random

import pytest

from exerscope_core.program import Program
from exerscope_core.runs import single
from exerscope_core.traces.execution import Condition
from exerscope_core.traces.trace_format import read_trace
from remind_core.checks.verdict import check, check_against
from tests.support.outside_world import PROGRAMS, true_traces, with_late_mistake
from tests.support.shorthand import errors, program_of, trace_of

FILLED = """
    import bank
    def f(n):
        rates = {}
        same = rates
        bank.fill(rates)
        count = len(same)
        m = n + 1
        return count * m
    """
CHECKED = """
    import bank
    def f(n):
        bank.check(n)
        return n + 1
    """
RATE = """
    import os
    RATE = int(os.environ.get("SHOP_RATE", "2"))
    DOUBLE = RATE * 2
    def f(n):
        a = n * DOUBLE
        b = n + 1
        c = a + 1
        return c
    """
DEBUG = """
    import os
    def setting(name):
        return os.getenv(name)
    class Config:
        debug = bool(setting("SHOP_DEBUG"))
    def f(n):
        n += 1
        if Config.debug:
            n *= 10
        return n
    """
HELPER = """
    import os
    LIMIT = int(os.getenv("SHOP_LIMIT", 5))
    def clip(n, limit=LIMIT):
        if n > limit:
            return limit
        return n
    def f(n):
        low = clip(n)
        high = n * 2
        return high
    """
REGISTRY = """
    import plugins
    NAMES = ["a"]
    SIZES = [1]
    plugins.add_to(NAMES)
    def f():
        a = len(NAMES)
        b = len(SIZES)
        return a
    """
PASSED = """
    import plugins
    NAMES = ["a"]
    def extend(names):
        plugins.add_to(names)
    extend(NAMES)
    def f():
        return len(NAMES)
    """
SHADOWED = """
    import os
    def rate(): return RATE
    RATE = os.getenv("SHOP_RATE")
    def f(rate):
        m = rate + 1
        return m + (RATE is None)
    """
UNUSED = """
    import bank
    SIZES = [1]
    def f(n):
        m = n + len(SIZES)
        return m
    """


@pytest.mark.parametrize(
    ("code", "call", "text"),
    [
        (FILLED, "f(1)", "3 rates={}; 4; 5 rates={1: 2}; 6 count=1; 7 m=2; 8 -> 2"),
        (FILLED, "f(1)", "3 rates={}; 4; 5; 6 count=1; 7 m=2; 8 -> 2"),
        (FILLED, "f(1)", "3; 4; 5; 6; 7; 8 -> 2"),
        (CHECKED, "f(1)", "3 !ValueError"),
        (RATE, "f(1)", "5 a=6; 6 b=2; 7 c=7; 8 -> 7"),
        (RATE, "f(1)", "5; 6; 7; 8 -> 7"),
        (DEBUG, "f(1)", "7 n=2; 8 T; 9 n=20; 10 -> 20"),
        (DEBUG, "f(1)", "7; 8; 9; 10 -> 20"),
        (DEBUG, "f(1)", "7; ...; 10 -> 20"),
        (HELPER, "f(7)", "8 low=7; 9 high=14; 10 -> 14"),
        (HELPER, "f(7)", "8; 4 F; 6; 9 high=14; 10 -> 14"),
        (REGISTRY, "f()", "6 a=3; 7 b=1; 8 -> 3"),
        (PASSED, "f()", "7 -> 3"),
    ],
)
def test_what_a_condition_could_explain_is_no_error(code, call, text):
    verdict = check(program_of(code, call), trace_of(text))
    assert errors(verdict.findings) == []
    assert not verdict.confirmed
    assert verdict.execution.engine and verdict.execution.python and verdict.execution.conditions


@pytest.mark.parametrize(
    ("code", "call", "text", "error"),
    [
        (FILLED, "f(1)", "3 rates={}; 4; 5; 6 count=1; 7 m=3; 8 -> 3", ("wrong-value", 7)),
        (FILLED, "f(1)", "3; 4; 5; 6 count=0; 7 m=2; 8 -> 2", ("wrong-output", 8)),
        (CHECKED, "f(1)", "3; 4 -> 3", ("wrong-output", 4)),
        (RATE, "f(1)", "5 a=6; 6 b=3; 7 c=7; 8 -> 7", ("wrong-value", 6)),
        (RATE, "f(1)", "5 a=4; 6 b=2; 7 c=6; 8 -> 6", ("wrong-value", 7)),
        (DEBUG, "f(1)", "7 n=3; 8 T; 9 n=30; 10 -> 30", ("wrong-value", 7)),
        (DEBUG, "f(1)", "7 n=2; 8 F; 10 -> 3", ("wrong-output", 10)),
        (HELPER, "f(7)", "8 low=7; 9 high=15; 10 -> 15", ("wrong-value", 9)),
        (REGISTRY, "f()", "6 a=3; 7 b=2; 8 -> 3", ("wrong-value", 7)),
        (SHADOWED, "f(1)", "5 m=3; 6 -> 3", ("wrong-value", 5)),
        (UNUSED, "f(1)", "4 m=3; 5 -> 3", ("wrong-value", 4)),
    ],
)
def test_what_no_condition_could_explain_is_an_error(code, call, text, error):
    assert errors(check(program_of(code, call), trace_of(text)).findings) == [error]


def test_an_answer_that_agrees_is_confirmed_only_with_no_condition():
    program, trace = program_of(RATE, "f(1)"), trace_of("5 a=4; 6 b=2; 7 c=5; 8 -> 5")
    assert not check(program, trace).confirmed
    given = replace(program, settings=replace(program.settings, env={}))
    assert check(given, trace).confirmed
    assert errors(check(given, trace_of("5 a=6; ...")).findings) == [("wrong-value", 5)]


@pytest.mark.parametrize(
    ("line", "text", "found"),
    [
        (3, "2 a=3; 3 b=4; 4 -> 4", [("wrong-value", 2)]),
        (3, "2 a=2; 3 b=5; 4 -> 5", []),
        (3, "2 a=2; 3 !ValueError", []),
        (None, "2 a=3; 3 b=6; 4 -> 6", []),
    ],
)
def test_another_python_may_differ_from_the_line_of_its_condition_on(line, text, found):
    program = program_of("def f(n):\n    a = n + 1\n    b = a * 2\n    return b", "f(1)")
    condition = Condition(text="your Python does the same", line=line, kind="python")
    execution = replace(single.run(program), conditions=[condition], files_read=["main.py"])
    verdict = check_against(program, trace_of(text), execution)
    assert errors(verdict.findings) == found
    assert verdict.execution.files_read == ["main.py"]


def test_a_variable_that_a_library_read_during_the_call_excuses_only_what_came_of_it():
    code = "import textwrap\ndef f(n):\n    a = textwrap.fill('a')\n    n += 1\n    return a"
    program = program_of(code, "f(1)")
    condition = Condition(text="WIDTH is unset", line=3, kind="environment")
    execution = replace(single.run(program), conditions=[condition])
    for n, found in ((2, []), (3, [("wrong-value", 4)])):
        trace = trace_of(f"3 a='b'; 4 n={n}; 5 -> 'b'")
        assert errors(check_against(program, trace, execution).findings) == found


VERBS = """get save validate log append update abort error extend sort join pop write print exit
    send check require format sum""".split()  # noqa: SIM905
USES = [
    ("import bank", "bank.{}"),
    ("from bank import {}", "{}"),
    ("import bank; link = bank.connect()", "link.{}"),
]
BODIES = {
    "rates = {}\nCALL(rates)\nn = len(rates)\nreturn n + 1": (
        "3 rates={}; 4; 5 n=0; 6 -> 1",
        "3 rates={}; 4; 5 n=2; 6 -> 3",
        "3; 4; 5 n=0; 6 -> 2",
        "3; 4 !KeyError",
    ),
    "try:\n    n = CALL()\nexcept OSError as e:\n    CALL(e)\n    n = 0\nreturn n + 1": (
        "4; 6; 7 n=0; 8 -> 1",
        "4; 6; 7 n=1; 8 -> 2",
        "4 n=3; 8 -> 5",
    ),
    "n = 0\nif CALL(1) or CALL(2):\n    n += 1\nreturn n": (
        "3; 4 T; 5 n=1; 6 -> 1",
        "3; 4 T; 5 n=2; 6 -> 2",
    ),
    "n = 1 if CALL() else 2\nreturn n + 1": ("3 n=1; 4 -> 2", "3 n=1; 4 -> 3"),
    "CALL(x for x in 'ab')\nn = 1\nreturn n": ("3; 4 n=1; 3; 5 -> 1", "3; 4 n=2; 5 -> 2"),
}


def summary(program, trace):
    verdict = check(program, trace)
    return errors(verdict.findings), verdict.confirmed, verdict.checked_steps


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(("head", "use"), USES)
def test_renaming_an_outside_function_never_changes_a_verdict(body, head, use):
    def verdicts(name):
        lines = body.replace("CALL", use.format(name)).replace("\n", "\n    ")
        program = Program.from_code(f"{head.format(name)}\ndef f():\n    {lines}\n", "f()")
        return [summary(program, trace_of(text)) for text in BODIES[body]]

    expected = verdicts("frobnicate")
    for verb in Random(body + use).sample(VERBS, 3):
        assert verdicts(verb) == expected, verb


def test_nor_does_it_in_programs_that_raise_change_arguments_and_call_back():
    random, traces = Random(0), true_traces()
    for name in random.sample(sorted(PROGRAMS), 12):
        code = PROGRAMS[name].entry.text
        used = sorted(set(re.findall(r"\bshop\.([a-z]\w*)\(", code)))
        unused = [verb for verb in VERBS if not re.search(rf"\b{verb}\b", code)]
        for old, new in zip(used, random.sample(unused, len(used)), strict=True):
            code = code.replace(f"shop.{old}(", f"shop.{new}(")
        faulty = with_late_mistake(traces[name])
        trace = read_trace(faulty[0] if faulty else traces[name])
        assert summary(Program.from_code(code, "f()"), trace) == summary(PROGRAMS[name], trace), (
            code
        )
