"""The sandbox beside real runs, at its limits, and in its cache."""

import threading
from dataclasses import replace

import pytest
from wasmtime import Config, Engine

from exerscope_core import evaluation, runs
from exerscope_core.evaluation import store
from exerscope_core.execution import Limits
from exerscope_core.program import Program, SourceFile
from tests.support.evaluating import PATIENT, ending, evaluated, function_of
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


@pytest.mark.parametrize("first_seed", range(0, 60, 15))
def test_generated_programs_have_the_events_of_a_real_run(first_seed):
    for program in generated_programs(15, first_seed):
        real = runs.run(program, limits=PATIENT)
        assert real.decided
        assert evaluation.evaluate(program, limits=PATIENT) == real
        assert evaluation.evaluate(replace(program, assume={"no()": "1"}), limits=PATIENT) == real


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
def test_everyday_python(call, expected):
    assert (
        ending(evaluation.evaluate(Program.from_code(EVERYDAY, call), limits=PATIENT)) == expected
    )


def test_printed_text_and_changed_arguments_are_reported():
    execution = evaluation.evaluate(Program.from_code(EVERYDAY, "drop({1: 2}, 1)"), limits=PATIENT)
    assert (execution.stdout, execution.mutated) == ("dropped 1\n", {"table": "{}"})


@pytest.mark.parametrize(
    ("body", "limits", "named"),
    [
        ("return 9**9**9", Limits(seconds=0.3), "time limit of 0.3 s"),
        ("while True: pass", Limits(seconds=0.3), "time limit of 0.3 s"),
        ("x = []\nwhile True: x.append(' ' * 2**20)", Limits(120, 16), "memory limit of 16 MB"),
        ("try: b' ' * 2**30\nexcept MemoryError: return 0", Limits(120, 16), "memory limit"),
        ("return f()", PATIENT, "recursion limit"),
        (
            "import functools\n@functools.cache\ndef g(n): return g(n + 1)\ng(0)",
            PATIENT,
            "recursion",
        ),
        ("while True: print('a' * 10**6)", PATIENT, "limit of 10 MB"),
    ],
)
def test_a_limit_is_named_and_the_next_call_is_served(body, limits, named):
    execution = evaluated(body, limits=limits)
    assert execution.status == "limit"
    assert named in execution.reason.message
    assert evaluated("return 1").output == "1"


def test_a_long_run_keeps_its_result_past_the_last_event():
    body = "n = 0\nfor i in range(1000):\n    n += i\nreturn n"
    execution = evaluated(body, limits=replace(PATIENT, events=50))
    assert (execution.output, len(execution.events), execution.complete) == ("499500", 50, False)


def test_an_evaluation_can_be_cancelled():
    cancel = threading.Event()
    cancel.set()
    execution = evaluation.evaluate(function_of("while True: pass"), limits=PATIENT, cancel=cancel)
    assert ending(execution) == "undecided: The evaluation was cancelled."


def test_one_call_leaves_nothing_for_the_next():
    evaluated("import math; math.pi = 3")
    assert evaluated("import math; return math.pi > 3").output == "True"


def test_a_damaged_compiled_file_is_never_loaded(tmp_path, monkeypatch):
    evaluation.prepare()
    source = store.compiled_path()
    monkeypatch.setenv("REMIND_SANDBOX_DIR", str(tmp_path))
    data = bytearray(source.read_bytes())
    store.compiled_path().write_bytes(data)
    store.compiled_path().with_suffix(".seal").write_text(source.with_suffix(".seal").read_text())

    def compile_anew(_engine):
        raise NotImplementedError

    monkeypatch.setattr(store, "_compile", compile_anew)
    config = Config()
    config.epoch_interruption = True
    engine = Engine(config)
    assert store.load_component(engine)
    data[len(data) // 2] ^= 1
    store.compiled_path().unlink()
    store.compiled_path().write_bytes(data)
    with pytest.raises(NotImplementedError):
        store.load_component(engine)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("hasattr(settings, 'MISSING')", "False"),
        ("settings.MISSING", "raises AttributeError"),
        ("settings.version, settings.path, settings.modules", "(1, 2, 3)"),
    ],
)
def test_the_programs_modules_are_plain_ones(call, expected):
    settings = SourceFile("settings.py", "settings", "version, path, modules = 1, 2, 3\n")
    program = replace(Program.from_code("import settings\n", call), others=(settings,))
    assert ending(evaluation.evaluate(program, limits=PATIENT)) == expected


@pytest.mark.parametrize("change", ["lib.load(settings)", "if lib.ON: settings.SIZE = 2"])
def test_a_module_that_may_have_been_changed_is_unknown_from_within_too(change):
    settings = SourceFile("settings.py", "settings", "SIZE = 1\ndef size(): return SIZE\n")
    code = f"import lib, settings\nfrom settings import size\n{change}\n"
    program = replace(Program.from_code(code, "size()"), others=(settings,))
    assert evaluation.evaluate(program, limits=PATIENT).status == "undecided"


def test_what_a_package_lacks_is_unknown_and_stops_nothing():
    package = SourceFile("shop/__init__.py", "shop", "")
    program = replace(function_of("from shop import left_out\nreturn 1"), others=(package,))
    assert ending(evaluation.evaluate(program, limits=PATIENT)) == "1"
