"""The calls of a written trace are worked out from its lines. Real runs say what is right."""

import pytest

from exerscope_core.program import Program
from exerscope_core.runs import single
from exerscope_core.traces.trace import Trace
from remind_core.checks.read.timeline import Timeline

CODE = """\
def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)
def short(n):
    if n < 2: return n
    return short(n - 1) + short(n - 2)
def walk(tree):
    for child in tree:
        walk(child)
def count(n):
    total = 0
    for i in range(n):
        total += count(i) + size([i]) + size([])
    return total
def size(xs):
    return len(xs)
def even(n):
    return n == 0 or odd(n - 1)
def odd(n):
    return n != 0 and even(n - 1)
class Box:
    def __init__(self, n):
        self.n = sum(size([i]) for i in range(n))
def box(n):
    return Box(n)
def sort(xs):
    if len(xs) < 2:
        return xs
    left = sort(xs[:1])
    right = sort(xs[1:])
    while left:
        right.append(left.pop())
    return right
"""


def shape(timeline):
    return [
        (step.call.number, len([*step.call.with_callers()]), step.call.depth, step.iteration)
        for step in timeline.steps.values()
    ]


@pytest.mark.parametrize(
    "call",
    [
        "fib(4)",
        "short(4)",
        "walk([[[], []], []])",
        "count(3)",
        "even(4)",
        "box(2)",
        "sort([3, 2, 1])",
    ],
)
def test_a_written_trace_has_the_calls_and_iterations_of_the_real_run(call):
    program = Program.from_code(CODE, call)
    real = single.run(program).trace()
    recorded, written = Timeline(program, real), Timeline(program, Trace(**real.model_dump()))
    assert (recorded.is_recorded, written.is_recorded) == (True, False)
    assert len(recorded.calls) > 2
    assert shape(written) == shape(recorded)


def test_a_statement_may_be_listed_after_its_callees():
    lines = [2, 2, 2, 3, 2, 3, 4, 2, 3, 4]
    trace = Trace(steps=[{"line": line} for line in lines])
    timeline = Timeline(Program.from_code(CODE, "fib(3)"), trace)
    assert [step.call.depth for step in timeline.steps.values()] == [1, 2, 3, 3, 3, 3, 2, 2, 2, 1]
