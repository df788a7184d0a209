"""After an edit, a warm worker gives what a fresh load gives, and loads again only if it must."""

import os
import random
import sys
from pathlib import Path

import pytest

from exerscope_core.context import load_program
from exerscope_core.evaluation import evaluator
from exerscope_core.evaluation.engines import native, worker_pool
from exerscope_core.program import EngineSettings
from exerscope_core.runs.confinement import self_test
from tests.support.evaluating import ON_REAL_PYTHONS, PATIENT

pytestmark = pytest.mark.skipif(self_test() is not None, reason="there is no confinement here")

APP = '''\
import functools, inspect, os
from helper import scale

def noted(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments), "noted"
    return wrapper

def table():
    return {"a": 1}

def numbers():
    yield 10

def looked_into():
    return 2000

def f(x):
    """Adds up."""
    total = x + 1
    return total, g(x), Box().size(), TABLE, next(NUMBERS), CONSTANTS, HALF(8), scale(x)

@noted
def g(x):
    return [x * 2 for _ in "a"]

class Box:
    def size(self):
        return 3

TABLE = table()
NUMBERS = numbers()
CONSTANTS = [n for n in looked_into.__code__.co_consts if type(n) is int]
SIGNATURE = inspect.signature(f)
HALF = lambda n: n // 2
LIMIT = 7
'''
BARE_PYTHON = sys._base_executable
"""The tests' own has the checkout on its path, where any new file rightly costs a load."""
HELPER = "def scale(x):\n    return x * 100\n"


class Project:
    def __init__(self, folder, monkeypatch, python=BARE_PYTHON):
        self.folder, self.loads, self.python = folder, 0, python
        self._monkeypatch = monkeypatch
        self.warm = worker_pool.WorkerPool()
        (folder / "app.py").write_text(APP)
        (folder / "helper.py").write_text(HELPER)
        (folder / "unused.py").write_text("")
        project = self

        class Counted(worker_pool.Worker):
            def __init__(self, spec):
                project.loads += spec.hash_seed == 1
                super().__init__(spec)

        monkeypatch.setattr(worker_pool, "Worker", Counted)

    def evaluate(self, pool, call="f(1)", **texts):
        self._monkeypatch.setattr(native, "pool", pool)
        buffers = {self.folder / f"{name}.py": text for name, text in texts.items()}
        settings = EngineSettings("native", self.python)
        program = load_program(self.folder / "app.py", call, buffers=buffers, settings=settings)
        return evaluator.evaluate(program, limits=PATIENT)

    def loads_for(self, call="f(1)", **texts):
        """Evaluates with the warm workers, and checks that new ones give the same."""
        before = self.loads
        edited = self.evaluate(self.warm, call, **texts)
        loads = self.loads - before
        fresh = worker_pool.WorkerPool()
        try:
            assert edited == self.evaluate(fresh, call, **texts)
        finally:
            fresh.close()
        return loads


@pytest.fixture
def project(tmp_path, monkeypatch, request):
    project = Project(tmp_path, monkeypatch, getattr(request, "param", BARE_PYTHON))
    yield project
    project.warm.close()


@pytest.mark.parametrize("project", [BARE_PYTHON, *ON_REAL_PYTHONS], indirect=True)
def test_edits_to_bodies_need_no_load(project):
    first = project.evaluate(project.warm)
    assert first.output == "(2, ([2], 'noted'), 3, {'a': 1}, 10, [2000], 4, 100)"
    app = APP.replace("x + 1", "x + 2").replace("return 3", "return 4")
    assert project.loads_for(app=app) == 0
    app = app.replace("    total =", "    for _ in range(2):\n        x += 1\n    total =")
    assert project.loads_for(app=app, unused="x = 1") == 0
    app = app.replace('[x * 2 for _ in "a"]', "x / 0")
    assert project.loads_for(app=app, helper=HELPER.replace("100", "5")) == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('{"a": 1}', '{"a": 2}'),
        ("yield 10", "yield 11"),
        ("return 2000", "return 2001"),
        ('"noted"', '"seen"'),
        ("n // 2", "n // 4"),
        ("def g(x):", "def g(x, y=1):"),
        ("Adds up", "Sums"),
        ("return 3", "yield 3"),
        ("return 3", "return __class__.__name__"),
    ],
)
def test_an_edit_that_loading_may_have_seen_loads_again(project, old, new):
    project.evaluate(project.warm)
    assert project.loads_for(app=APP.replace(old, new)) == 1


def test_a_condition_from_loading_keeps_its_line(project):
    app = APP + "DEBUG = os.getenv('DEBUG')\n"
    project.evaluate(project.warm, "f(1), DEBUG", app=app)
    assert project.loads_for("f(1), DEBUG", app=app.replace("x + 1", "x + 2")) == 0
    assert project.loads_for("f(1), DEBUG", app=app.replace("x + 1", "x + 2\n")) == 1


def test_code_with_unknown_values_takes_edits_too(project):
    app = APP.replace("    total =", "    os.remove('a')\n    total =")
    assert project.evaluate(project.warm, app=app).conditions
    assert project.loads_for(app=app.replace("    os.remove('a')", "\n    os.remove('b')")) == 0


def test_a_file_that_loading_read_is_loaded_again_when_it_is_saved(project):
    app = APP + "SIZE = len(open(__file__).read())\n"
    path = Path(project.folder, "app.py")
    path.write_text(app)
    project.evaluate(project.warm, "SIZE, f(1)")
    path.write_text(app.replace("x + 1", "x + 1000"))
    os.utime(path, (1, 1))
    assert project.loads_for("SIZE, f(1)") == 1


@pytest.mark.parametrize(("old", "new"), [("x + 1", "x + 2"), ("LIMIT = 7", "LIMIT = 8")])
def test_two_versions_that_alternate_get_a_worker_each(project, old, new):
    for text in [APP, APP.replace(old, new)] * 6:
        project.evaluate(project.warm, app=text)
    assert project.loads <= 3
    assert len(project.warm) == 4


def test_a_series_of_random_edits(project):
    chance, lines = random.Random(5), APP.split("\n")
    project.evaluate(project.warm)
    loads = []
    for number in range(8):
        at = chance.choice([n for n, line in enumerate(lines) if line.startswith("    total")])
        lines.insert(at, chance.choice(["", f"    x += {number}", "    x = (lambda: 3)()"]))
        loads.append(project.loads_for(app="\n".join(lines)))
    assert not any(loads)
