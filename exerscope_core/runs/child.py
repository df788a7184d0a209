"""The child's side of a run. Any Python 3.10 can start this file: it needs no package.

It reads lines of JSON and answers each: first its settings, then jobs. With the setting `fork`
it runs every job in a copy of itself, and otherwise it runs one job itself. The program's
standard streams are files in the scratch folder, and its result is another, so nothing that it
prints can be taken for a result.
"""

import atexit
import gc
import importlib
import json
import os
import signal
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

if sys.platform != "win32":
    import resource

STDIN, STDOUT, RESULT = "stdin", "stdout", "result.json"

_PRELOADED = ("bisect", "collections", "heapq", "itertools", "math", "re", "string", "typing")


class TimeLimit(BaseException):
    """Stops a traced program in time to hand over its steps."""


def main() -> None:
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    sys.dont_write_bytecode = True
    settings = json.loads(sys.stdin.buffer.readline())
    tracer = _load_tracer()
    if settings["fork"] and sys.platform != "win32":
        _serve(tracer, settings["folder"])
    else:
        _run_once(tracer, settings["folder"])


def _load_tracer() -> ModuleType:
    """Loads `tracer.job` by its path, since this interpreter need not have ReMind installed."""
    package = sys.modules["_remind_tracer"] = ModuleType("_remind_tracer")
    package.__path__ = [os.path.join(os.path.dirname(os.path.dirname(__file__)), "tracer")]
    return importlib.import_module(".job", package.__name__)


def _serve(tracer: ModuleType, folder: str) -> None:
    for name in _PRELOADED:
        importlib.import_module(name)
    tracer.warm_up("count")
    gc.freeze()
    os.write(1, b"\n{}\n")
    while line := sys.stdin.buffer.readline():
        if (pid := os.fork()) == 0:
            status = 1
            try:
                _run(tracer, folder, json.loads(line))
                status = 0
            finally:
                os._exit(status)
        os.write(1, b'{"exit": %d}\n' % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _run_once(tracer: ModuleType, folder: str) -> None:
    os.write(os.dup(1), b"\n{}\n")  # The copy keeps the pipe open until this process ends.
    status = 1
    try:
        _run(tracer, folder, json.loads(sys.stdin.buffer.readline()))
        status = 0
    finally:
        os._exit(status)


def _run(tracer: ModuleType, folder: str, job: dict[str, Any]) -> None:
    # The program may replace any of these.
    dumps, write_file, pid = json.dumps, open, os.getpid()
    result_path = os.path.join(folder, RESULT)
    _enter(folder, job)
    result = _result(tracer, job)
    if os.getpid() == pid:
        with write_file(result_path, "wb") as file:
            file.write(dumps(result).encode("ascii"))


def _enter(folder: str, job: dict[str, Any]) -> None:
    binary = getattr(os, "O_BINARY", 0)
    streams = [(STDIN, os.O_RDONLY), (STDOUT, os.O_WRONLY | os.O_APPEND)]
    for target, (name, flags) in enumerate(streams):
        opened = os.open(os.path.join(folder, name), flags | binary)
        os.dup2(opened, target)
        os.close(opened)
    # New objects, since the old ones remember that they were pipes, which cannot seek.
    streams_now = {
        "stdin": open(0, encoding="utf-8", closefd=False),  # noqa: SIM115
        "stdout": open(1, "w", encoding="utf-8", newline="\n", closefd=False),  # noqa: SIM115
    }
    vars(sys).update(streams_now, **{f"__{name}__": one for name, one in streams_now.items()})
    sys.argv = [job["files"][0]["path"]]
    sys.path[:0] = job.get("import_roots", ())
    sys.path += job.get("last_roots", ())
    if sys.platform != "win32":
        with suppress(ValueError, OSError):  # A wider limit, in case the parent is starved.
            most = (2 * job["memory_mb"] + 2048) * 2**20
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def _result(tracer: ModuleType, job: dict[str, Any]) -> dict[str, Any]:
    stopped: list[int] = []

    def stop(number: int, _frame: object) -> None:
        stopped.append(number)
        raise TimeLimit

    interrupts = sys.platform != "win32" and job["mode"] == "trace"
    try:
        if interrupts:
            timer = signal.ITIMER_REAL if job["by_clock"] else signal.ITIMER_PROF
            signal.signal(signal.SIGALRM if job["by_clock"] else signal.SIGPROF, stop)
            signal.setitimer(timer, job["seconds"])
        result = tracer.run_job(job, on_call=_drop_output)
        if job["call"] is None and not stopped:
            _finish_script()
        if interrupts:
            signal.setitimer(timer, 0)
    except TimeLimit:
        result = {}
    _flush()
    return {**result, "timed_out": bool(stopped)}


def _drop_output() -> None:
    """What modules print while they load is not the call's output."""
    _flush()
    with suppress(OSError):
        os.ftruncate(1, 0)


def _finish_script() -> None:
    """Does what Python does at exit. Scripts often print from a thread or an exit handler."""
    if threading := sys.modules.get("threading"):
        with suppress(Exception):
            threading._shutdown()
    atexit._run_exitfuncs()


def _flush() -> None:
    for stream in (sys.stdout, sys.__stdout__):
        with suppress(Exception):
            if stream:
                stream.flush()


if __name__ == "__main__":
    main()
