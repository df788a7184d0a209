import os
import sys
import threading
import venv
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.runs import profile_many, run_many
from exerscope_core.runs.single import run
from exerscope_core.tracer.job import CAN_FORK
from exerscope_core.traces.execution import Limits
from tests.support.projects import write_project

PATIENT = Limits(seconds=300)
each_way = pytest.mark.parametrize("fork", sorted({False, CAN_FORK}))


def results(codes, *, fork, limits=PATIENT, stdin=""):
    programs = [Program.from_code(code, stdin=stdin) for code in codes]
    return list(run_many(programs, limits=limits, fork=fork, workers=1, allow_unconfined=True))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_call_gives_its_result_steps_output_and_changed_arguments():
    code = "print('loading')\ndef f(xs):\n    xs.append(2)\n    print('é')\n    return len(xs)"
    found = run(Program.from_code(code, "f([1])"), limits=PATIENT)
    assert (found.status, found.output, found.stdout) == ("returned", "2", "é\n")
    assert [event.line for event in found.events] == [3, 4, 5]
    assert found.mutated == {"xs": "[1, 2]"}


def test_a_call_may_pass_a_lambda_and_a_global_and_may_raise():
    program = Program.from_code("N = 0\ndef f(g, n): return g(n)", "f(lambda x: 1 / x, N)")
    assert run(program, limits=PATIENT, traced=False).raises == "ZeroDivisionError"


@each_way
def test_scripts_have_real_streams_and_exits(fork):
    scripts = [
        "print(input(), input())",
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().replace(b'\\n', b' ', 1))",
        "print(*open(0).read().split())",
        "import os; os.write(1, b' '.join(os.read(0, os.fstat(0).st_size).split()) + b'\\n')",
        "import sys; print('a b'); sys.exit(); print('never')",
        "import os; print('a b', flush=True); os._exit(0)",
        "import atexit; atexit.register(print, 'a b')",
        "import threading; threading.Timer(0.01, print, ['a b']).start()",
    ]
    found = results(scripts, fork=fork, stdin="a\nb\n")
    assert [(one.status, one.stdout) for one in found] == [("returned", "a b\n")] * len(scripts)


@each_way
def test_a_program_cannot_spoil_its_result_or_the_next_program(fork):
    spoiler = """if True:
        import builtins, json, math, os, sys
        print('{"status": "raised"}\\n0\\n0')
        open("left", "w").write("x")
        sys.stdout.flush()
        os.closerange(0, 100)
        os.environ["LEFT"] = "x"
        math.pi = json.dumps = builtins.open = None
    """
    witness = "import math, os; print(math.pi, os.listdir(), os.environ.get('LEFT'))"
    first, second = results([spoiler, witness], fork=fork)
    assert (first.status, first.stdout) == ("returned", '{"status": "raised"}\n0\n0\n')
    assert second.stdout == "3.141592653589793 [] None\n"


@each_way
def test_a_bad_program_costs_only_its_own_row(fork):
    bad = {
        "import os; os.abort()": "ended with",
        "import os; os._exit(3)": "exit status 3",
        "x = []\nwhile True: x.append('a' * 10**6)": "memory limit of 150 MB",
        "while True: print('a' * 10**5)": "limit of 10 MB",
        "def (": "SyntaxError",
    }
    codes = [code for one in bad for code in (one, "print(1)")]
    found = results(codes, fork=fork, limits=Limits(seconds=300, memory_mb=150))
    assert [one.stdout for one in found[1::2]] == ["1\n"] * len(bad)
    for execution, cause in zip(found[::2], bad.values(), strict=True):
        assert not execution.decided
        assert cause in execution.reason.message


@each_way
def test_a_time_out_is_reported_as_one(fork):
    codes = ["while True: pass", "import time; time.sleep(9999)"]
    for execution in results(codes, fork=fork, limits=Limits(seconds=0.2)):
        assert (execution.status, execution.raises) == ("limit", None)
        assert "time limit of 0.2 s" in execution.reason.message


def test_a_traced_program_cannot_catch_its_time_out():
    code = "def f():\n    try:\n        while True: pass\n    except BaseException: return 1"
    found = run(Program.from_code(code, "f()"), limits=Limits(seconds=0.3, events=50))
    assert (found.status, found.output) == ("limit", None)


SLEEPER = """
import subprocess, sys
print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(500)'], {}).pid)
"""


@each_way
def test_children_end_before_the_next_program(fork):
    programs = [Program.from_code(code) for code in (SLEEPER.format(""), "while True: pass")]
    found = run_many(programs, limits=PATIENT, fork=fork, workers=1, allow_unconfined=True)
    with closing(found):
        assert has_ended(int(next(found).stdout))


def test_a_child_in_a_session_of_its_own_ends_with_a_real_run():
    found = run(Program.from_code(SLEEPER.format("start_new_session=True")), limits=PATIENT)
    assert has_ended(int(found.stdout))


def test_no_key_is_passed_on_and_the_scratch_folder_goes(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    monkeypatch.setenv("ANY_TOKEN", "sk-test")
    code = "import os\nprint(os.getcwd())\nprint(os.environ)\nopen('made', 'w')"
    folder, environment = run(Program.from_code(code), limits=PATIENT).stdout.splitlines()
    assert "sk-test" not in environment
    assert folder != os.getcwd()
    assert not Path(folder).exists()


def test_cancelling_ends_a_batch_and_its_processes():
    before = set(psutil.Process().children(recursive=True))
    cancel = threading.Event()
    programs = [Program.from_code(code) for code in ["", *["while True: pass"] * 3]]
    found = run_many(programs, limits=PATIENT, cancel=cancel, workers=1, allow_unconfined=True)
    assert next(found).decided
    started = set(psutil.Process().children(recursive=True)) - before
    cancel.set()
    assert list(found) == []
    assert started
    assert all(has_ended(process.pid) for process in started)


def test_an_interpreter_without_our_package_imports_the_real_project(tmp_path):
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    files = {
        "p/app/__init__.py": "",
        "p/app/rate.txt": "7",
        "p/app/extra.py": "N = 1",
        "p/app/main.py": """
            import importlib.util, pathlib
            def f():
                rate = pathlib.Path(__file__).with_name("rate.txt").read_text()
                extra = importlib.import_module("app." + "extra")
                return rate, extra.N, importlib.util.find_spec("pydantic")
        """,
    }
    path = write_project(tmp_path, files) / "p/app/main.py"
    python = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    found = run(load_program(path, "f()", whole=True), limits=PATIENT, python=python)
    assert found.output == "('7', 1, None)"
    assert not list((tmp_path / "p").rglob("__pycache__"))


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_a_wrong_interpreter_is_bad_input(tmp_path):
    program, old = Program.from_code(""), tmp_path / "old"
    with pytest.raises(InputError, match="no Python interpreter"):
        run(program, python=old)
    old.write_text("#!/bin/sh\nexit 2\n")
    old.chmod(0o755)
    with pytest.raises(InputError, match=r"3\.10 or later"):
        run(program, python=old)


def test_results_keep_their_order_and_report_progress():
    seen = []
    programs = [Program.from_code("", str(n)) for n in range(12)]
    found = run_many(programs, limits=PATIENT, workers=2, progress=lambda *step: seen.append(step))
    assert [one.output for one in found] == [str(n) for n in range(12)]
    assert seen == [(n + 1, 12) for n in range(12)]


@each_way
def test_dynamic_properties(fork):
    loops = "def f(n):\n for i in range(n):\n  for j in range(i):\n   pass\n while 0: pass"
    fib = "def f(n):\n if n < 2:\n  return n\n return f(n - 1) + f(n - 2)"
    programs = [Program.from_code(code, "f(4)") for code in (loops, fib, "def (")]
    looping, recursive, broken = profile_many(programs, limits=PATIENT, fork=fork)
    assert looping.loop_iterations == {2: 4, 3: 6, 5: 0}
    assert (looping.loop_length, looping.steps, looping.recursive_calls) == (10, 22, 0)
    assert (recursive.recursion_depth, recursive.recursive_calls) == (3, 8)
    assert recursive.execution.output == "3"
    assert not broken.execution.decided
    assert "SyntaxError" in broken.execution.reason.message
