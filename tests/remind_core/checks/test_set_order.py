"""A trace may go through a set in any order."""

from itertools import permutations

import pytest

from exerscope_core.traces.trace_format import read_trace
from remind_core.checks.verdict import check
from tests.support.raw_traces import job_for, record
from tests.support.shorthand import errors, program_of, trace_of
from tests.support.styles import styled

BODIES = {
    "total": "n = 0\nfor w in s:\n    n += len(w)\nreturn n",
    "joined": "text = ''\nfor w in s:\n    text += w\nreturn text",
    "first match": "for w in s:\n    if len(w) > 1:\n        return w\nreturn None",
    "count until": "n = 0\nfor w in s:\n    if w == 'bb':\n        break\n    n += 1\nreturn n",
    "popped": "out = []\nwhile s:\n    w = s.pop()\n    out.append(w)\nreturn out",
    "listed": "words = list(s)\nfirst = words[0]\nif first == 'a':\n    return 1\nreturn 0",
    "tie": "best = max(s, key=len)\nreturn best",
    "keys": "sizes = {w: len(w) for w in s - {'a'}}\nfor w in sizes:\n    last = w\nreturn last",
    "unpacked": "a, b, *rest = s\nreturn len(a) < len(b)",
}
TOTAL = """
    def f(s):
        n = len(s) + 1
        for x in s:
            n += x
        return n
    """


def program(body):
    code = "def f(s):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    return program_of(code, "f({'a', 'bb', 'cc', 'd'})")


@pytest.fixture(scope="module")
def runs():
    jobs = [job_for(program(body)) for body in BODIES.values()]
    return [dict(zip(BODIES, record(jobs, hash_seed=seed), strict=True)) for seed in (1, 2, 3)]


@pytest.mark.parametrize("style", ["as CPython reports it", "with branches", "no loop headers"])
@pytest.mark.parametrize("name", BODIES)
def test_a_real_order_gets_no_error(runs, name, style):
    subject = program(BODIES[name])
    for run in runs:
        trace = styled(subject.entry.text, run[name]["trace"])[style]
        assert errors(check(subject, read_trace(trace)).findings) == []


def total_in(order, start=4, output=10):
    steps, n = [f"2 n={start}"], start
    for x in order:
        n += x
        steps += [f"3 x={x}", f"4 n={n}"]
    trace = trace_of(f"{'; '.join(steps)}; 3; 5 -> {output}")
    return check(program_of(TOTAL, "f({1, 2, 3})"), trace)


@pytest.mark.parametrize("order", list(permutations([1, 2, 3])))
def test_an_answer_that_no_order_changes_is_confirmed(order):
    result = total_in(order)
    assert result.findings == []
    assert result.confirmed


def test_a_mistake_before_the_loop_or_in_the_answer_is_caught():
    assert errors(total_in([3, 1, 2], start=3).findings) == [("wrong-value", 2)]
    assert errors(total_in([3, 1, 2], output=11).findings) == [("wrong-output", 5)]
