import pytest

from exerscope_core.evaluation.probes import LoadingError, Prober
from exerscope_core.program import EngineSettings, Program, SourceFile

CODE = """\
import os, time
def f(n, xs=None):
    if n == 1:
        xs.append(n)
        print("one")
    while n == 2:
        pass
    if n == 3:
        os.remove("a.txt")
    if n == 4:
        return time.time() > 0
    return 6 // n
"""


@pytest.fixture(params=["auto", "wasm"])
def prober(request):
    def make(code):
        settings = EngineSettings(engine=request.param)
        return Prober(Program(SourceFile("main.py", "main", code), "f", settings=settings))

    return make


def test_each_call_has_its_own_ending_whatever_came_before(prober):
    calls, found, probing = ["f(2)", "f(4)", "f(3)", "f(0)", "f(1, [])", "f(6)"], [], prober(CODE)
    while calls[len(found) :]:
        found += probing.probe(calls[len(found) :])
    endless, clock, removing, failing, changing, plain = found
    assert (endless.status, clock.status) == ("limit", "undecided")
    assert (removing.output, removing.effects) == ("2", ["os.remove('a.txt')"])
    assert (failing.raises, failing.raised_at) == ("ZeroDivisionError", (None, 12))
    assert (changing.stdout, changing.mutated) == ("one\n", {"xs": "[1]"})
    assert (plain.output, plain.stdout, plain.effects, plain.mutated) == ("1", "", [], {})
    assert (None, 3, True) in changing.passed
    assert (None, 3, True) not in plain.passed
    assert (None, 3, 6) in plain.operands


def test_a_program_that_does_not_load_says_why(prober):
    with pytest.raises(LoadingError, match="ZeroDivisionError"):
        prober("X = 1 / 0\ndef f(): return X").probe(["f()"])
