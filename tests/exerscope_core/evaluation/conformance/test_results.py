"""Each engine beside real runs, and at its limits."""

import threading
from dataclasses import replace

import pytest

from exerscope_core.program import Program, SourceFile
from exerscope_core.traces.execution import Limits
from tests.support.evaluating import PATIENT, ending, function_of
from tests.support.generated import generated_programs

EVERYDAY = """
import contextlib, dataclasses, enum, functools

class Colour(enum.Enum):
    RED = 1

@dataclasses.dataclass
class Shape:
    size: int
    @property
    def area(self):
        return self.size ** 2
    @classmethod
    def unit(cls):
        return cls(1)
    @staticmethod
    def sides():
        return 4

class Cube(Shape):
    @property
    def area(self):
        return 6 * super().area

def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step

def countdown(n):
    while n:
        yield n
        n -= 1

async def doubled(n):
    return 2 * n

@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def drop(table, key):
    del table[key]
    print("dropped", key)

def unbound(flag):
    if flag:
        late = 1
    return abs(late)
"""


def test_generated_programs_have_the_events_of_a_real_run(evaluated):
    for program in generated_programs(20, 0):
        real = evaluated.real_run(program)
        if "except*" in program.entry.text and real.status == "crashed":  # Python 3.10 lacks it.
            continue
        assert real.decided
        for assume in ({}, {"range.no()": "1"}):
            execution = evaluated.evaluate(replace(program, assume=assume))
            assert (execution.events, ending(execution)) == (real.events, ending(real))
            assert (execution.stdout, execution.mutated) == (real.stdout, real.mutated)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("Cube(2).area", "24"),
        ("Cube.unit()", "Cube(size=1)"),
        ("Shape.sides()", "4"),
        ("Colour(1)", "<Colour.RED: 1>"),
        ("counter()()", "1"),
        ("countdown(3)", "[3, 2, 1]"),
        ("doubled(4)", "8"),
        ("fibonacci(60)", "1548008755920"),
        ("drop({}, 1)", "raises KeyError"),
        ("unbound(False)", "raises UnboundLocalError"),
    ],
)
def test_everyday_python(evaluated, call, expected):
    assert ending(evaluated.evaluate(Program.from_code(EVERYDAY, call))) == expected


def test_printed_text_and_changed_arguments_are_reported(evaluated):
    execution = evaluated.evaluate(Program.from_code(EVERYDAY, "drop({1: 2}, 1)"))
    assert (execution.stdout, execution.mutated) == ("dropped 1\n", {"table": "{}"})


@pytest.mark.parametrize(
    ("body", "limits", "named"),
    [
        ("return 9**9**9", Limits(seconds=0.3), "time limit of 0.3 s"),
        ("while True: pass", Limits(seconds=0.3), "time limit of 0.3 s"),
        ("x = []\nwhile True: x.append(' ' * 2**20)", Limits(120, 16), "memory limit of 16 MB"),
        ("while True: print('a' * 10**6)", PATIENT, "limit of 10 MB"),
    ],
)
def test_a_limit_is_named_and_the_next_call_is_served(evaluated, body, limits, named):
    execution = evaluated(body, limits=limits)
    assert execution.status == "limit"
    assert named in execution.reason.message
    assert evaluated("return 1").output == "1"


@pytest.mark.parametrize(
    "body", ["return f()", "import functools\n@functools.cache\ndef g(n): return g(n + 1)\ng(0)"]
)
def test_endless_recursion(evaluated, body):
    execution = evaluated(body)
    if evaluated.is_wasm:
        assert "recursion limit" in ending(execution)
    else:
        assert ending(execution) == "raises RecursionError"


def test_loading_has_a_limit_of_its_own(evaluated):
    execution = evaluated("return 1", above="while True: pass", limits=Limits(loading_seconds=0.5))
    assert ending(execution) == "limit: Loading did not finish within its time limit of 0.5 s."


def test_an_exception_comes_with_its_message_and_line(evaluated):
    execution = evaluated("x = -1\nraise ValueError(f'negative: {x}')")
    assert (execution.raises, execution.message) == ("ValueError", "negative: -1")
    assert execution.raised_at.line == 3


@pytest.mark.parametrize(
    ("test", "message"),
    [("len(xs) == 3", "assert 2 == 3"), ("xs and 5 in xs, 'no'", "no (assert 5 in [1, 2])")],
)
def test_a_failed_assertion_shows_its_operands(evaluated, test, message):
    assert evaluated(f"xs = [1, 2]\nassert {test}").message == message


def test_an_argument_is_dropped_when_the_call_returns(evaluated):
    code = "def g():\n    try: yield 1\n    finally: print('closed')"
    execution = evaluated.evaluate(Program.from_code(code, "next(g())"))
    assert (execution.output, execution.stdout) == ("1", "closed\n")


def test_a_long_run_keeps_its_result_past_the_last_event(evaluated):
    body = "n = 0\nfor i in range(1000):\n    n += i\nreturn n"
    execution = evaluated(body, limits=replace(PATIENT, events=50))
    assert (execution.output, len(execution.events), execution.complete) == ("499500", 50, False)


def test_an_evaluation_can_be_cancelled(evaluated):
    cancel = threading.Event()
    cancel.set()
    execution = evaluated.evaluate(function_of("while True: pass"), cancel=cancel)
    assert ending(execution) == "undecided: The evaluation was cancelled."


def test_one_call_leaves_nothing_for_the_next(evaluated):
    evaluated("import math; math.pi = 3")
    assert evaluated("import math; return math.pi > 3").output == "True"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("hasattr(settings, 'MISSING')", "False"),
        ("settings.MISSING", "raises AttributeError"),
        ("settings.version, settings.path, settings.modules", "(1, 2, 3)"),
    ],
)
def test_the_programs_modules_are_plain_ones(evaluated, call, expected):
    settings = SourceFile("settings.py", "settings", "version, path, modules = 1, 2, 3\n")
    program = replace(Program.from_code("import settings\n", call), others=(settings,))
    assert ending(evaluated.evaluate(program)) == expected


def test_a_module_that_may_have_been_changed_is_unknown_from_within_too(evaluated):
    settings = SourceFile("settings.py", "settings", "SIZE = 1\ndef size(): return SIZE\n")
    code = "import lib, settings\nfrom settings import size\nif lib.ON: settings.SIZE = 2\n"
    program = replace(Program.from_code(code, "size()"), others=(settings,))
    assert ending(evaluated.evaluate(program)).startswith("undecided: `lib.ON` depends")
