"""Each name that the WebAssembly engine takes for portable, beside real Pythons."""

import builtins
import collections
import sys
from dataclasses import replace

import pytest

from exerscope_core.evaluation import evaluator
from exerscope_core.evaluation.guest.wasm import portable_names as portable
from exerscope_core.program import EngineSettings, Program
from exerscope_core.runs import single
from tests.support.evaluating import ON_REAL_PYTHONS, PATIENT

WASM = EngineSettings("wasm")
OWNERS = {
    str: "' aB c,\\tß1\\n'",
    bytes: "b' aB c'",
    list: "[3, 1, 2]",
    dict: "{1: 2, 'a': 3}",
    set: "{1}",
    int: "(-37)",
    collections.deque: "collections.deque([1, 2])",
    collections.Counter: "collections.Counter('aab')",
}
# These are no functions of their arguments alone, and are tried in `STATEMENTS`.
STATEFUL = {"id", "input", "print", "super", "exit", "quit", "object", "type", "set", "frozenset"}
TRIAL = """
import bisect, collections, copy, dataclasses, functools, heapq, itertools, math, string

def values():
    return [0, 3, -7, 2.5, "a", "a B", b"a", [2, 1], {1: 2}, None, abs]

def shown(value):
    if isinstance(value, (set, frozenset)):
        return sorted(map(repr, value))
    if hasattr(value, "__next__"):
        return [shown(part) for part in itertools.islice(value, 9)]
    text = repr(value)
    return type(value).__name__ if " at 0x" in text or callable(value) else text

def trial(name, make, most):
    if not callable(make()):
        return print(name, shown(make()))
    count = range(len(values()))
    for picks in [(), *zip(count), *itertools.product(count, count)]:
        arguments = [values()[pick] for pick in picks[:most]]
        try:
            outcome = shown(make()(*arguments)), list(map(shown, arguments))
        except Exception as error:
            outcome = type(error).__name__
        print(name, picks, outcome)
"""
STATEMENTS = """
{types}
@dataclasses.dataclass
class Point:
    x: int
class Child(Point):
    def __init__(self): super().__init__(1)
print(Child(), Child().__class__.__name__, type(object()), id(Point) == id(Point), input())
print([1].__len__(), [1].__getitem__(0), [1].__contains__(1), set("a"), frozenset([1]))
print(sorted("bA", key=str.lower, reverse=True), max([], default=1), sep="|", end="!", flush=True)
print(list(enumerate("a", start=2)), "a b".split(maxsplit=0), "a\\n".splitlines(keepends=True))
print("é".encode(encoding="ascii", errors="replace"), int("11", base=2), 2**0.5, 10**-3, 7 / 3)
print(list(itertools.product("a", repeat=2)), collections.deque("ab", maxlen=1), f"{{2.675:.2f}}")
quit()
"""


def program():
    tried = [n for n in portable.BUILTINS - STATEFUL if hasattr(builtins, n) and n[:2] != "__"]
    tried += [f"{module}.{n}" for module, names in portable.MODULES.items() for n in names]
    for name in portable.ATTRIBUTES:
        owners = [text for kind, text in OWNERS.items() if hasattr(kind, name)]
        assert owners, name
        tried += [f"{owner}.{name}" for owner in owners]
    most = {name: portable.MOST_ARGUMENTS.get(name.rpartition(".")[2], 2) for name in tried}
    trials = "".join(f"trial({name!r}, lambda: {name}, {most[name]})\n" for name in sorted(tried))
    types = [f"from {m} import {n}" for m, names in portable.TYPES.items() for n in sorted(names)]
    statements = STATEMENTS.format(types="\n".join(one for one in types if "*" not in one))
    return Program.from_code(TRIAL + trials + statements, stdin="typed")


@pytest.fixture(scope="module")
def in_webassembly():
    return evaluator.evaluate(replace(program(), settings=WASM), limits=PATIENT, traced=False)


@pytest.mark.parametrize("python", [sys.executable, *ON_REAL_PYTHONS])
def test_portable_names_behave_as_in_a_real_python(in_webassembly, python):
    real = single.run(program(), python=python, limits=PATIENT, traced=False)
    assert (real.status, in_webassembly.status) == ("returned", "returned"), in_webassembly.reason
    pairs = zip(in_webassembly.stdout.split("\n"), real.stdout.split("\n"), strict=True)
    assert [pair for pair in pairs if pair[0] != pair[1]][:20] == []


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("import math\ndef f(): return math.gcd(4, 6), sum([0.5, 0.25]), 'a'.title()", None),
        ("import math\ndef g():\n    return math.sin(1)\ndef f(): return 1", None),
        ("import math\ndef f(): return math.sin(1)", "`math.sin`"),
        ("from collections.abc import Mapping\ntype M = Mapping\ndef f[T: Mapping](): pass", None),
        ("from collections.abc import Mapping\ndef f(): return Mapping", "abc.Mapping`"),
        ("def f(): return 'aa'.replace('a', 'b', count=1)", "`replace(count=)`"),
        ("def f(): return sum([0.1] * 10)", "the rounding in `sum`"),
    ],
)
def test_the_condition_names_what_is_not_portable(code, named):
    execution = evaluator.evaluate(replace(Program.from_code(code, "f()"), settings=WASM))
    assert [str(named) in condition.text for condition in execution.conditions] == [True] * bool(
        named
    )
    assert execution.decided
