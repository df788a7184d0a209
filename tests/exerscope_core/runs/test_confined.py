"""The boundary and the limits, on a real child. All that it aims at is the test's own."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from exerscope_core.context.interpreter import find_interpreter
from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings, Program
from exerscope_core.report.recorded import check_recorded
from exerscope_core.runs import confined, confinement, profile_many, run_many, usage
from exerscope_core.runs import limits as caps
from exerscope_core.runs.confined import ConfinedProcess, Stopped
from exerscope_core.traces.execution import Limits
from tests.support.canaries import (
    ATTEMPTS,
    BOMB_IMPORTS,
    BOMBS,
    canaries_in,
    make_venv,
    needs_boundary,
    processes_in,
)
from tests.support.waiting import wait_until

pytestmark = needs_boundary

PATIENT = {"seconds": 120, "memory_mb": 1000}
SERVER = """
import json, sys
names = {}
print("{}", flush=True)
for line in sys.stdin:
    exec(json.loads(line)["code"], names)
    print(json.dumps({"result": names.pop("result", None)}), flush=True)
"""


@pytest.fixture
def scratches(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("s")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def start(tmp_path, scratches):
    def started(python=None, *, ready=True, **options):
        found = find_interpreter(None, EngineSettings(python=python and str(python)))
        process = ConfinedProcess(
            [found.path, *["-S"] * found.is_ours, "-c", SERVER],
            readable=[*found.readable, str(tmp_path)],
            **{"cwd": None, "env": dict(found.environment), **options},
        )
        cleanup.enter_context(closing(process))
        if ready:
            process.receive(**PATIENT)
        return process

    with ExitStack() as cleanup:
        yield started
    assert not processes_in(scratches)
    assert not list(scratches.iterdir())


def ask(process, code, **limits):
    process.send({"code": code})
    return process.receive(**PATIENT | limits)["result"]


def stop(process, code, **limits):
    with pytest.raises(Stopped) as caught:
        ask(process, code, **limits)
    assert not processes_in(process.scratch)
    assert not process.is_alive()
    return caught.value


def test_without_the_boundary_every_attempt_works_and_is_seen(start, tmp_path):
    with canaries_in(tmp_path) as canaries:
        worked = ask(start(confine=False), f"{canaries.module}result = attack()")
        assert set(worked) == set(ATTEMPTS)
        assert canaries.harmed() >= {"files", "signals", "limits", "TCP", "UDP", "UNIX", "DATAGRAM"}


@pytest.mark.parametrize("landlock", [1, 3, 99])
def test_no_attempt_works_with_any_version_of_landlock(start, tmp_path, monkeypatch, landlock):
    from exerscope_core.runs.supervisor import kernel

    version = min(landlock, kernel.landlock_version())
    monkeypatch.setattr(kernel, "landlock_version", lambda: version)
    with canaries_in(tmp_path) as canaries:
        assert ask(start(), f"{canaries.module}result = attack()") == {}
        assert not canaries.harmed()


def test_a_pth_file_is_confined_too(start, tmp_path):
    python, packages = make_venv(tmp_path / "env")
    with canaries_in(tmp_path) as canaries:
        (packages / "early.py").write_text(f"{canaries.module}WORKED = attack()\nprint('noise')")
        (packages / "early.pth").write_text("import early")
        assert ask(start(python), "import sys; result = sys.modules['early'].WORKED") == {}
        assert not canaries.harmed()


def test_the_kernels_other_doors_are_shut(start):
    """With these arguments, a call that the filter let through would do nothing."""
    import pyseccomp

    names = """io_uring_setup mount umount2 unshare setns chroot keyctl add_key msgget shmget semget
        bpf perf_event_open userfaultfd pidfd_open pidfd_getfd process_vm_readv open_by_handle_at
        openat2 clone3 seccomp setuid ioprio_set inotify_add_watch"""
    numbers = {n: pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, n) for n in names.split()}
    code = f"""if True:
        import ctypes, errno
        libc = ctypes.CDLL(None, use_errno=True)
        def error(number):
            libc.syscall(*map(ctypes.c_long, [number, -1, -1, -1, -1, -1]))
            return errno.errorcode[ctypes.set_errno(0)]
        result = {{name: error(number) for name, number in {numbers}.items()}}
    """
    assert ask(start(), code) == dict.fromkeys(numbers, "ENOSYS")


def test_a_child_can_neither_leave_its_group_nor_signal_its_supervisor(start):
    code = """if True:
        import os
        parent = os.getppid()
        def is_refused(act):
            if (pid := os.fork()) == 0:
                try:
                    act()
                except PermissionError:
                    os._exit(1)
                os._exit(0)
            return os.waitpid(pid, 0)[1] != 0
        result = [is_refused(act) for act in (os.setsid, os.setpgrp, lambda: os.kill(parent, 0))]
    """
    assert ask(start(), code) == [True] * 3


def test_ordinary_work_goes_on_inside(start):
    code = """if True:
        import asyncio, os, pathlib, shutil, signal, sqlite3, subprocess, time
        os.makedirs("a/b")
        pathlib.Path("a/b/file").write_text("text")
        os.chmod("a/b/file", 0o640)
        os.utime("a/b/file", (5, 6))
        os.symlink("file", "a/b/link")
        shutil.copytree("a", "c", symlinks=True)
        os.truncate("c/b/link", 2)
        shutil.move("c", os.environ["HOME"])
        copied, cut = os.stat("a/b/file"), os.stat(os.path.expanduser("~/c/b/file"))
        sqlite3.connect("db").execute("create table t (x)")
        if (pid := os.fork()) == 0:
            time.sleep(60)
        os.kill(pid, signal.SIGTERM)
        result = [
            copied.st_mtime, oct(cut.st_mode), cut.st_size, os.waitpid(pid, 0)[1],
            asyncio.run(asyncio.to_thread(abs, -1)),
            subprocess.check_output(["/bin/sh", "-c", "echo hi"], text=True),
        ]
    """
    assert ask(start(), code) == [6, "0o100640", 2, signal.SIGTERM, 1, "hi\n"]


@pytest.mark.parametrize("confine", [True, False])
def test_its_folders_and_environment(start, tmp_path, monkeypatch, confine):
    monkeypatch.setenv("ANY_TOKEN", "sk-test")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    process = start(cwd=tmp_path, env={"GIVEN": "1"}, confine=confine)
    cwd, found = ask(process, "import os; result = os.getcwd(), dict(os.environ)")
    assert cwd == str(tmp_path)
    assert {name: found[name] for name in found if not name.startswith(("LC_", "LANG"))} == {
        "GIVEN": "1",
        "TZ": "Asia/Tokyo",
        "HOME": str(process.scratch / "home"),
        **dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(process.scratch / "tmp")),
    }


MORE_BOMBS = [
    ("memory limit", "m = mmap.mmap(-1, 2**29)\nfor n in range(400): m.write(bytes(2**20))"),
    ("memory limit", "for _ in range(3): os.fork()\nkept = os.urandom(2**10) * 50_000"),
    ("256 MB", "f = tempfile.TemporaryFile()\nfor _ in range(400): f.write(bytes(2**20))"),
    (
        "256 MB",
        "f = ctypes.CDLL(None).memfd_create(b'f', 0)\n"
        "for _ in range(400): os.write(f, bytes(2**20))",
    ),
]


@pytest.mark.parametrize(("sentence", "code"), [*BOMBS.items(), *MORE_BOMBS])
def test_a_bomb_gives_its_sentence_and_leaves_no_process(start, sentence, code):
    stopped = stop(start(), f"{BOMB_IMPORTS}{code}\ntime.sleep(60)", memory_mb=100)
    assert stopped.status == "limit"
    assert sentence in stopped.message


def test_too_many_files(start, monkeypatch):
    monkeypatch.setattr(caps, "MOST_SCRATCH_FILES", 100)
    code = f"{BOMB_IMPORTS}for n in range(200): open(str(n), 'w')\ntime.sleep(60)"
    assert "limit of 100 files" in stop(start(), code).message


def test_a_thread_cannot_fill_the_machine_between_two_answers(start, monkeypatch):
    monkeypatch.setattr(caps, "MOST_SCRATCH_MB", 1)
    process = start()
    ask(
        process,
        f"{BOMB_IMPORTS}threading.Timer(0.1, open('f', 'wb').write, [bytes(2**22)]).start()",
    )
    wait_until(lambda: not process.is_alive())
    assert stop(process, "").kind == "scratch"


def test_memory_that_was_there_or_is_shared_with_a_fork_is_no_growth(start):
    process = start()
    ask(process, f"{BOMB_IMPORTS}kept = os.urandom(1000) * 120_000")
    assert process.memory_mb() > 110
    code = (
        "if (pid := os.fork()) == 0:\n time.sleep(0.2); os._exit(0)\nresult = os.waitpid(pid, 0)[1]"
    )
    assert ask(process, code, memory_mb=50) == 0


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("while True: pass", "time"),
        ("while True:\n if not os.fork(): sum(range(10**7)); os._exit(0)\n os.wait()", "time"),
        ("time.sleep(999)", "waiting"),
        ("while True: time.sleep(0.01)", "waiting"),
        ("os.close(1); time.sleep(999)", "waiting"),
    ],
)
def test_work_and_sleep_are_told_apart(start, code, kind):
    stopped = stop(start(), BOMB_IMPORTS + code, seconds=0.3)
    assert stopped.kind == kind
    assert "time limit of 0.3 s" in stopped.message


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("while True: pass", "time limit"),
        ("os.fork(); kept = os.urandom(1) * 2**27; time.sleep(60)", "memory limit"),
        ("os._exit(3)", "exit status 3"),
        ("time.sleep(600)", "still waiting"),
    ],
)
def test_limits_with_no_proc_folder_as_on_macos(start, monkeypatch, code, sentence):
    monkeypatch.setattr(usage, "sys", SimpleNamespace(platform="darwin"))
    process = start(confine=False)
    seconds = 0.2 if "while" in code else 1 if "600" in code else 120
    with pytest.raises(Stopped) as caught:
        ask(process, BOMB_IMPORTS + code, seconds=seconds, memory_mb=100)
    assert sentence in caught.value.message
    wait_until(lambda: not processes_in(process.scratch))


def test_a_crash_in_native_code(start):
    stopped = stop(start(), "import ctypes; ctypes.string_at(0)")
    assert (stopped.status, stopped.kind) == ("crashed", "exit")
    assert stopped.message == "The program's process ended with signal SIGSEGV, and no result."


@pytest.mark.parametrize(
    ("script", "sentence"),
    [
        (
            "#!/bin/sh\necho 'libpython: not found' >&2; exit 1",
            "did not start: libpython: not found.",
        ),
        ("#!/bin/sh\nexit 2", "did not start: it ended with exit status 2."),
        ("no program", ": Exec format error."),
        ("#!/bin/sh\nsleep 999", "gave no answer within the time limit of 0.5 s."),
    ],
)
def test_a_broken_or_hanging_interpreter(start, tmp_path, script, sentence):
    python = tmp_path / "python"
    python.write_text(script)
    python.chmod(0o755)
    process = start(python, ready=False)
    message = stop(process, "x" * 10**6, seconds=0.5).message
    assert str(python) in message
    assert message.endswith(sentence)


def test_an_endless_answer(start, monkeypatch):
    monkeypatch.setattr(confined, "MOST_ANSWER_MB", 1)
    assert "limit of 1 MB" in stop(start(), "result = 'x' * 2**22").message


def test_cancelling_and_closing_from_another_thread(start):
    cancel = threading.Event()
    threading.Timer(0.05, cancel.set).start()
    assert stop(start(), "while True: pass", cancel=cancel).kind == "cancelled"
    process = start()
    closer = threading.Timer(0.05, process.close)
    closer.start()
    assert stop(process, "while True: pass").kind == "cancelled"
    closer.join()


def test_it_outlives_the_thread_that_started_it(start):
    started = []
    thread = threading.Thread(target=lambda: started.append(start()))
    thread.start()
    thread.join()
    assert ask(started[0], "result = 1") == 1


def test_folders_too_deep_to_name_are_removed(start):
    process = start()
    code = f"{BOMB_IMPORTS}for _ in range(1500): os.mkdir('deep'); os.chdir('deep')\ntime.sleep(60)"
    assert stop(process, code).kind == "scratch"
    process.close()
    assert not process.scratch.exists()


def test_all_ends_and_is_removed_when_we_are_killed(scratches):
    code = """if True:
        from exerscope_core.program import Program
        from exerscope_core.runs import run_many
        from exerscope_core.traces.execution import Limits
        busy = Program.from_code("import os, time; os.fork(); time.sleep(200)")
        list(run_many([busy], limits=Limits(seconds=200)))
    """
    env = {**os.environ, "TMPDIR": str(scratches)}
    with subprocess.Popen([sys.executable, "-c", code], env=env) as ours:
        try:
            wait_until(lambda: len(processes_in(scratches)) == 3)
        finally:
            ours.kill()
    wait_until(lambda: not processes_in(scratches) and not list(scratches.iterdir()))


@pytest.mark.parametrize("fork", [True, False])
def test_a_studys_program_is_confined(tmp_path, monkeypatch, fork):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with canaries_in(tmp_path) as canaries:
        swap = (
            "for name in ('stdout', 'result.json'):\n"
            "    os.remove(f'../{name}'); os.symlink(SECRET_FILE, f'../{name}')"
        )
        programs = [
            Program.from_code(canaries.module, "attack()"),
            Program.from_code(canaries.prelude + swap),
            Program.from_code("import numpy", "int(numpy.ones(3).sum())"),
        ]
        limits = Limits(seconds=120)
        found = run_many(programs, limits=limits, fork=fork, workers=1, allow_unconfined=True)
        assert [(one.output, one.stdout) for one in found] == [("{}", ""), (None, ""), ("3", "")]
        assert not canaries.harmed()


def test_with_no_boundary_webassembly_serves_or_the_user_must_allow_a_real_run(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(confinement, "self_test", lambda: "This kernel is too old.")
    file, limits = tmp_path / "file", Limits(seconds=120)
    file.touch()
    pure = Program.from_code("def f(n): return n + 1", "f(1)")
    deleting = Program.from_code("import os\ndef f(p): os.remove(p)", f"f({str(file)!r})")
    assert [one.output for one in run_many([pure], limits=limits)] == ["2"]
    loop = Program.from_code("def f(n):\n    for i in range(n):\n        pass", "f(4)")
    assert next(profile_many([loop], limits=limits)).loop_iterations == {2: 4}
    worded = "def f():\n try: 1 % 0\n except ArithmeticError as error: return str(error)"
    (of_3_14,) = run_many([Program.from_code(worded, "f()")], limits=limits)
    of_3_11 = "'integer modulo by zero'"
    case = Case(id="a", dataset="d", problem="a", stdin="", code="", call="f()", expected=of_3_11)
    assert check_recorded(case, of_3_14).verdict == "unclear"
    for many in (run_many, profile_many):
        with pytest.raises(InputError, match=r"too old.*--allow-unconfined"):
            list(many([deleting], limits=limits))
    assert file.exists()
    assert next(run_many([deleting], limits=limits, allow_unconfined=True)).decided
    assert not file.exists()


def test_the_self_test_passes_in_a_python_built_for_an_old_c_library():
    code = """if True:
        import os
        vars(os).pop("memfd_create", None)
        from exerscope_core.runs.confinement import self_test
        print(self_test())
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "None\n"


def test_the_self_test_fails_where_a_container_forbids_landlock():
    code = """if True:
        import errno, pyseccomp
        from exerscope_core.runs.confinement import self_test
        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        rules.add_rule(pyseccomp.ERRNO({}), {})
        rules.load()
        print(self_test())
    """
    for error, number, sentence in [
        ("errno.ENOSYS", 444, "Landlock is not available here"),
        ("errno.EPERM", 446, "does not let a process confine itself"),
        (0, 446, "a confined process could read a file"),
    ]:
        said = subprocess.check_output(
            [sys.executable, "-c", code.format(error, number)], text=True
        )
        assert sentence in said
