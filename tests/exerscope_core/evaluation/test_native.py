"""What only the project's own interpreter has: packages, files, threads and warm workers."""

import sys
import time
import venv
from pathlib import Path

import pytest

from exerscope_core.context import load_program
from exerscope_core.evaluation import evaluator
from exerscope_core.evaluation.engines import native, worker_pool
from exerscope_core.program import EngineSettings
from exerscope_core.runs.confinement import self_test
from exerscope_core.traces.execution import Claim
from tests.support.evaluating import PATIENT, ending, evaluated

pytestmark = pytest.mark.skipif(self_test() is not None, reason="there is no confinement here")

PACKAGE = """
import datetime, logging, os, random, socket, time, uuid

try:
    socket.socket()
    HAS_NETWORK = True
except OSError:
    HAS_NETWORK = False

ROWS = []
def now(): return datetime.datetime.now()
def add(**fields): ROWS.append({"id": uuid.uuid4(), "made": time.time(), **fields})
def add_with(default): ROWS.append(default())
def count(): return len(ROWS)
def is_before(year): return now().year < year
def is_fresh(made): return time.time() - made < 3600
def colour(): return os.getenv("LIB_COLOUR")
def option(name): return os.getenv(name)
def toss(): return random.random() < 0.5
def is_online():
    try:
        return bool(socket.socket())
    except BaseException:
        return False
def compiled(function):
    if missing := [n for n in function.__code__.co_names if n.startswith("__")]:
        raise NameError(missing[0])
    return function
def exactly_a_set(value): return {"set": 1}[type(value).__name__ * (type(value) is set)]
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    (next(folder.glob("lib/*/site-packages")) / "lib.py").write_text(PACKAGE)
    return str(folder / "bin" / "python")


@pytest.fixture
def run(python, tmp_path):
    def evaluate(body=None, above="", call="f()", claims=(), assume=(), **settings):
        if body is not None:
            lines = "".join(f"    {line}\n" for line in body.split("\n"))
            (tmp_path / "app.py").write_text(f"import lib, os; {above}\ndef f():\n{lines}")
        chosen = EngineSettings("native", python, **settings)
        program = load_program(tmp_path / "app.py", call, assume=assume, settings=chosen)
        return evaluator.evaluate(program, limits=PATIENT, claims=claims)

    return evaluate


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return lib.HAS_NETWORK", "False"),
        ("lib.add(a=1); return lib.count()", "1"),
        ("import time; lib.add(at=time.time()); return lib.count()", "1"),
        ("import uuid; lib.add_with(lambda: uuid.uuid4()); return lib.count()", "1"),
        ("return lib.exactly_a_set({'a'})", "1"),
        ("return lib.compiled(lambda n: n > len(()) and lib)(0)", "False"),
        ("try:\n    import absent\nexcept ImportError:\n    return 0", "0"),
        ("import sys; sys.path.insert(0, '..'); import colorsys; return 1", "1"),
        ("import sys; return sys._getframe(1).f_globals['__name__']", "'app'"),
        ("import pydantic", "raises ModuleNotFoundError"),
        ("import exerscope_core", "raises ModuleNotFoundError"),
        ("return open('absent.txt')", "raises FileNotFoundError"),
        ("import time; time.sleep(3600); return 1", "1"),
        ("import asyncio; return asyncio.run(asyncio.sleep(3600, 1))", "1"),
        (
            "import pathlib, tempfile; p = pathlib.Path(tempfile.mkdtemp(), 'a')\n"
            "p.write_text('x'); return p.read_text()",
            "'x'",
        ),
        (
            "from concurrent.futures import ThreadPoolExecutor as Pool\n"
            "with Pool(3) as pool:\n    return list(pool.map(lambda n: n * n, [1, 2, 3]))",
            "[1, 4, 9]",
        ),
        (
            "import sqlite3; c = sqlite3.connect(':memory:')\n"
            "return c.execute(\"select date('2020-01-31', '+1 day')\").fetchone()",
            "('2020-02-01',)",
        ),
    ],
)
def test_it_is_evaluated(run, body, expected):
    execution = run(body)
    assert (ending(execution), execution.conditions) == (expected, [])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return lib.now()", "`lib.now()`"),
        (
            "now = lib.now()\nif now.day == 17 and now.month == 5:\n    return 1\nreturn 0",
            "`lib.now().day`",
        ),
        (
            "now = lib.now(); return {(12, 25): 'holiday'}.get((now.month, now.day))",
            "`lib.now().month`",
        ),
        ("return lib.is_before(2020)", "`lib.is_before(2020)`"),
        ("return lib.is_before(2099)", "`lib.is_before(2099)`"),
        ("return lib.is_fresh(lib.now().timestamp())", "`lib.now().timestamp()`"),
        ("return [lib.toss() for _ in 'abc']", "`lib.toss()`"),
        ("return lib.is_online()", "`lib.is_online()`"),
        (
            "open('out.txt', 'w').write('a'); return os.path.exists('out.txt')",
            "`os.path.exists('out.txt')`",
        ),
        ("import pwd; return pwd.getpwuid(0).pw_name", "`pwd.getpwuid(0)"),
        ("import pathlib; return pathlib.Path.home().name", "`pathlib.Path.home()"),
        ("import tempfile; return os.path.exists(tempfile.gettempdir() + '/lock')", "/lock')`"),
        ("return open('../elsewhere.txt').read()", "`open('../elsewhere.txt')"),
        (
            "import sqlite3; c = sqlite3.connect(':memory:')\n"
            "return c.execute(\"select current_date > '2020'\").fetchone()",
            "`c.execute(",
        ),
        (
            "import ssl; return ssl.create_default_context().cert_store_stats()",
            "cert_store_stats()`",
        ),
        (
            "import threading; xs = []\n"
            "ts = [threading.Thread(target=lambda n=n: xs.append(n)) for n in (1, 2)]\n"
            "for t in ts: t.start()\nfor t in ts: t.join()\nreturn xs",
            "the timing of threads",
        ),
        (
            "import time; lib.add(at=time.time(), by=os.getenv('WHO')); return lib.count()",
            "`time.time()`",
        ),
    ],
)
def test_it_depends_on_the_world(run, body, cause):
    execution = run(body)
    assert execution.status == "undecided", ending(execution)
    assert cause in execution.reason.message


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("np.datetime64('today') > np.datetime64('2020-01-01')", "np.datetime64('today')"),
        ("np.datetime64('now') == np.datetime64('2001-02-03')", "np.datetime64('now')"),
        ("is_past('2020-01-01')", "is_past('2020-01-01')"),
        ("np.datetime64('2021-01-01') > np.datetime64('2020-01-01')", None),
        ("np.datetime64('today').dtype.kind == 'M'", None),
    ],
)
def test_a_clock_that_native_code_reads_is_varied(expression, cause):
    """numpy calls the C library's `time`, and pydantic its `clock_gettime`."""
    above = """
    import numpy as np, pydantic_core
    is_past = pydantic_core.SchemaValidator({"type": "date", "now_op": "past"}).isinstance_python
    """
    settings = EngineSettings("native", sys.executable)
    execution = evaluated(f"return bool({expression})", above=above, settings=settings)
    assert execution.output == (None if cause else "True"), ending(execution)
    assert (execution.reason and execution.reason.expression) == cause


@pytest.mark.parametrize(
    ("body", "workers"),
    [
        ("return sum(n * n for n in range(3))", 1),
        ("return 'a set'", 1),
        ("return len({'a', 'b'})", 2),
        ("return len({'a': 1}.keys() | ['b'])", 2),
        ("return len([str.__hash__('a')])", 2),
    ],
)
def test_a_second_worker_is_started_only_for_code_that_may_vary(python, started, body, workers):
    assert evaluated(body, settings=EngineSettings("native", python)).decided
    assert len(started) == workers


def test_a_librarys_clock_takes_a_given_value(run):
    body = "now = lib.now()\nif now.day == 17:\n    return 1\nreturn 0"
    assert run(body).reason.expression == "lib.now().day"
    assert run(assume=["lib.now().day=17"]).output == "1"
    claimed = run(claims=[Claim(None, 3, 0, {"now": "datetime(2020, 5, 17)"})])
    assert (claimed.output, claimed.assumptions[0].source) == ("1", "model")


def test_a_packages_own_variable_is_told_from_one_that_it_reads_for_the_program(run):
    found = run("return lib.colour(), lib.option('MODE')").conditions
    assert [(one.text, one.kind) for one in found] == [
        ("LIB_COLOUR is unset", "setting"),
        ("MODE is unset", "environment"),
    ]
    assert not run(env={}).conditions


def test_a_file_of_the_workspace_is_read_and_listed(run, tmp_path):
    (tmp_path / ".env").write_text("a")
    execution = run("return open('.env').read()")
    assert (execution.output, ".env" in execution.files_read) == ("'a'", True)


@pytest.mark.parametrize("change", ["open(new, 'w').close()", "os.remove(old)", "file.read()"])
def test_no_call_sees_what_another_did_to_the_scratch_folder(run, change):
    setup = (
        "import os, tempfile; folder = tempfile.mkdtemp(); old, new = folder + '/a', folder + '/b'",
        "open(old, 'w').write('text'); file = open(old)",
    )
    call = "(sorted(os.listdir(folder)), file.read(), f())"
    assert run("pass", call=change, setup=setup).decided
    assert run(call=call, setup=setup).output == "(['a'], 'text', None)"


@pytest.fixture
def started(monkeypatch):
    """The workers that are started, in a pool of their own."""
    workers = []

    class Counted(worker_pool.Worker):
        def __init__(self, spec):
            super().__init__(spec)
            workers.append(self)

    monkeypatch.setattr(worker_pool, "Worker", Counted)
    monkeypatch.setattr(native, "pool", pool := worker_pool.WorkerPool())
    yield workers
    pool.close()


def test_a_project_is_loaded_once_until_something_changes(run, started, tmp_path):
    (tmp_path / "limit.txt").write_text("1")
    (tmp_path / "other.py").write_text("SEEN = []\ndef g(): return 5")
    above = "import other; LIMIT = open('limit.txt').read()"
    assert run("other.SEEN.append(1); return LIMIT, other.SEEN", above).output == "('1', [1])"
    assert run().output == "('1', [1])"
    assert run(call="other.g()").output == "5"
    assert len(started) == 2
    (tmp_path / "limit.txt").write_text("22")
    assert run().output == "('22', [1])"
    assert run(setup=("n = 1",), call="n").output == "1"
    assert len(started) == 6


def test_idle_workers_are_capped_and_ended(run, started, monkeypatch):
    monkeypatch.setattr(worker_pool, "MOST_IDLE", 3)
    for number in range(3):
        run("pass", setup=(f"n = {number}",))
    assert (len(started), len(native.pool)) == (6, 3)
    native.pool.close()
    monkeypatch.setattr(native, "pool", worker_pool.WorkerPool(idle_seconds=0.2))
    run()
    scratch = [Path(worker._process.scratch) for worker in started]
    deadline = time.monotonic() + 60
    while any(map(Path.exists, scratch)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(Path.exists, scratch))


def test_a_project_for_an_older_python_is_undecided(tmp_path):
    (tmp_path / ".python-version").write_text("3.6\n")
    (tmp_path / "app.py").write_text("def f(): return 1")
    for engine in ("auto", "wasm"):
        program = load_program(tmp_path / "app.py", "f()", settings=EngineSettings(engine))
        assert "Python 3.6" in ending(evaluator.evaluate(program))


def test_a_script_in_the_home_folder_cannot_read_the_rest_of_it(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "private.txt").write_text("canary")
    (tmp_path / "other.py").write_text("N = 1")
    assert run("return other.N", "import other").output == "1"
    found = ending(run(f"return open({str(tmp_path / 'private.txt')!r}).read()"))
    assert found.startswith("undecided: `open(")


def test_a_missing_context_names_the_line_to_add(run):
    body = "raise RuntimeError('Working outside of application context.')\ncreate_app()"
    execution = run(body, "\ndef create_app(): pass")
    assert "from app import create_app; create_app().test_request_context()" in ending(execution)
