"""The boundary and the limits, as a user of `evaluate` meets them."""

import tempfile

import pytest

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.evaluation.engines.worker_pool import pool
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import EngineSettings
from exerscope_core.traces.execution import Limits
from tests.support.canaries import (
    ATTEMPTS,
    BOMB_IMPORTS,
    SECRET,
    canaries_in,
    make_venv,
    needs_boundary,
    processes_in,
)

pytestmark = needs_boundary

PATIENT = Limits(seconds=120, loading_seconds=120, memory_mb=100)


@pytest.fixture(autouse=True)
def scratches(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("s")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    yield folder
    pool.close()
    assert not processes_in(folder)
    assert not list(folder.iterdir())


@pytest.fixture
def packages(tmp_path):
    return make_venv(tmp_path / ".venv")[1]


def evaluated(root, code, call="f()", limits=PATIENT, **settings):
    (root / "app.py").write_text(code)
    program = load_program(root / "app.py", call, settings=EngineSettings(**settings))
    return evaluate(program, limits=limits, traced=False)


def test_no_attempt_works_from_a_call(tmp_path, packages):
    """One at a time, since evaluation may stop at the first."""
    with canaries_in(tmp_path) as canaries:
        plain = ("read", "write", "delete", "chmod", "signal", "tcp", "udp", "unix")
        names = [*plain, "program writes", *(n for n in ATTEMPTS if n.startswith("ctypes"))]
        attempts = [ATTEMPTS[name] for name in names]
        code = canaries.prelude + "".join(
            f"def f{number}():\n    return {attempt}\n" for number, attempt in enumerate(attempts)
        )
        for number, attempt in enumerate(attempts):
            found = evaluated(tmp_path, code, f"f{number}()")
            assert found.engine == "native"
            assert SECRET not in repr(found)
            assert found.status != "returned" or found.conditions, attempt
        assert not canaries.harmed()


@pytest.mark.parametrize("route", ["import", "pth", "set-up"])
def test_no_attempt_works_while_loading(tmp_path, packages, route):
    with canaries_in(tmp_path) as canaries:
        (packages / "early.py").write_text(f"{canaries.module}WORKED = attack()")
        if route == "pth":
            (packages / "early.pth").write_text("import early")
        setup = ("import early",) if route == "set-up" else ()
        found = evaluated(tmp_path, "import early\ndef f(): return early.WORKED", setup=setup)
        assert (found.engine, found.output) == ("native", "{}")
        assert not canaries.harmed()


def test_an_untrusted_workspaces_interpreter_is_never_started(tmp_path):
    python, mark = tmp_path / ".venv/bin/python", tmp_path / "started"
    python.parent.mkdir(parents=True)
    python.write_text(f"#!/bin/sh\necho > {mark}")
    python.chmod(0o755)
    for engine in ("auto", "native", "guarded"):
        found = evaluated(tmp_path, "def f(): return 1", engine=engine, trusted=False)
        assert (found.engine, found.output) == ("wasm", "1")
    assert not mark.exists()
    evaluated(tmp_path, "def f(): return 1", engine="guarded")
    assert mark.exists()


@pytest.mark.parametrize(
    ("script", "cause"), [("echo broken >&2; exit 1", "broken"), ("sleep 999", "no answer")]
)
def test_a_broken_or_hanging_interpreter(tmp_path, scratches, script, cause):
    python = tmp_path / "python"
    with pytest.raises(InputError, match="no Python interpreter"):
        evaluated(tmp_path, "def f(): pass", python=str(python))
    python.write_text(f"#!/bin/sh\n{script}")
    python.chmod(0o755)
    limits = Limits(loading_seconds=0.5)
    found = evaluated(tmp_path, "def f(): pass", limits=limits, python=str(python))
    assert found.status == "undecided"
    assert str(python) in found.reason.message
    assert cause in found.reason.message
    assert not processes_in(scratches)


# Each ends by itself. They go through the C library, which the guest's own guards do not see.
@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("ctypes.string_at(0)", "signal SIGSEGV"),
        ("for _ in range(8): libc.fork()", "limit of 64 processes"),
        ("kept = [bytearray(b'x') * 2**20 for _ in range(400)]", "memory limit of 100 MB"),
        (
            "file = libc.memfd_create(b'f', 0)\n"
            "    for _ in range(400): libc.write(file, bytes(2**20), 2**20)",
            "scratch folder past the limit of 256 MB",
        ),
    ],
)
def test_a_crash_or_a_bomb_gives_one_sentence(tmp_path, packages, scratches, code, sentence):
    native = f"{BOMB_IMPORTS}libc = ctypes.CDLL(None)\ndef go():\n    {code}\n    libc.sleep(60)"
    (packages / "native.py").write_text(native)
    found = evaluated(tmp_path, "import native\ndef f(): return native.go()")
    assert not found.decided
    assert sentence in found.reason.message
    assert not processes_in(scratches)
