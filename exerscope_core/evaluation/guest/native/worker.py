"""Loads a project once, and evaluates each call in a copy of this process.

The host sends the job to load, and then one job for each call. Each call is answered twice: with
`{"loaded": true}` as it begins, and with its result. Messages are lines of JSON.
"""

import ast
import gc
import os
import random
import site
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from json import dumps, loads
from os import _exit, getpid, waitpid
from typing import IO, Any

from ....tracer.job import (
    CAN_FORK,
    WARM_UP_CODE,
    Job,
    Result,
    Run,
    too_much_output,
    traceback_entries,
    warm_up,
)
from ....tracer.streams import MAX_OUTPUT_BYTES
from ..instrument.every_program import Rewriter
from ..probing import probe, processor_timer
from .sandbox import NativeSandbox
from .scratch import Scratch


def serve(greeting: dict[str, Any]) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _send(replies, greeting)
    if line := requests.readline():
        with _reporting_faults(replies):
            _Worker(loads(line), replies).serve(requests)


@contextmanager
def _reporting_faults(replies: IO[bytes]) -> Iterator[None]:
    """Ends the process afterwards. An exception here is ours, or comes from a damaged Python."""
    try:
        yield
    except BaseException as error:
        entry = traceback_entries(error)[-1]
        place = f"{entry.tb_frame.f_code.co_filename}:{entry.tb_lineno}"
        _send(replies, {"error": f"{error!r} at {place}"})
    finally:
        _exit(0)


def _send(replies: IO[bytes], message: dict[str, Any]) -> None:
    replies.write(dumps(message).encode("ascii") + b"\n")
    replies.flush()


class _Worker:
    def __init__(self, job: Job, replies: IO[bytes]) -> None:
        self._replies = replies
        self._scratch = Scratch(job["scratch"])
        self._sandbox = NativeSandbox(job, lambda: _send(replies, {"loaded": True}))
        self._run: Run | None = None
        self._failure: Result | None = None

    def serve(self, requests: IO[bytes]) -> None:
        job = self._sandbox.job
        if job["has_packages"]:
            site.main()
        else:
            site.setquit()
        sys.path[:0] = job["import_roots"]
        if job["preloads"]:
            self._load(job)
        else:
            warm_up("trace")
            Rewriter(WARM_UP_CODE, None, watches_operands=True).visit(ast.parse(WARM_UP_CODE))
        with self._sandbox.unwatched():
            self._scratch.remember()
        # A copy would have none of the threads that loading started.
        is_reusable = bool(self._failure) or (CAN_FORK and threading.active_count() == 1)
        if not job["tracks_unknowns"]:  # `gc.get_referrers` would miss frozen objects.
            gc.freeze()
        _send(self._replies, {"reusable": is_reusable, **self._sandbox.report_loading()})
        for line in requests:
            with self._sandbox.unwatched():
                is_restored = self._scratch.restore()
            if not self._take_edits(job := loads(line)):
                _send(self._replies, {"stale": True})
            elif self._failure:
                _send(self._replies, self._failure)
            elif not is_restored:
                _send(self._replies, {"stale": True})
            elif is_reusable:
                self._call_in_copy(job)
            else:
                self._call(job)
                return

    def _take_edits(self, job: Job) -> bool:
        if self._run is None:
            return True
        modules = self._run.modules
        texts = {f["path"]: f["text"] for f in job["files"]}
        edited = {path: text for path, text in texts.items() if text != modules.paths[path].text}
        try:
            return not edited or (not self._failure and self._sandbox.take_edits(modules, edited))
        except (SyntaxError, RecursionError):
            return False  # Loading the new text says what is wrong with it.

    def _load(self, job: Job) -> None:
        self._run = Run(job, self._sandbox)
        self._installed = self._run.installed()
        self._installed.__enter__()  # For the rest of this process's life.
        if job["stdin"] or job["call"] is None:
            self._scratch.give_input(job["stdin"])
        failure = self._run.load()
        if failure or self._sandbox.halted:
            failure = failure or {"status": "crashed", "stdout": ""}
            self._failure = self._sandbox.final_result(failure)

    def _call_in_copy(self, job: Job) -> None:
        with self._sandbox.unwatched():
            generator: Any = vars(random)["_inst"]
            seeded = generator.getstate() if vars(generator).get("_is_seeded") else None
            pid = os.fork()
        if pid == 0:
            with _reporting_faults(self._replies):
                if seeded:  # Python seeds it anew in a copy.
                    generator.setstate(seeded)
                self._call(job)
        if status := os.waitstatus_to_exitcode(waitpid(pid, 0)[1]):
            _send(self._replies, {"exit": status})

    def _call(self, job: Job) -> None:
        pid = getpid()
        self._sandbox.take(job)
        if self._run is None:
            self._load(job)
        assert self._run
        result = self._failure or self._result(self._run, job)
        if getpid() == pid:  # A process that the program forked must not answer too.
            _send(self._replies, result)

    def _result(self, run: Run, job: Job) -> Result:
        if job["probes"]:
            timer = processor_timer if sys.platform != "win32" else None
            return probe(run, self._sandbox, job, timer)
        result = run.call(job, self._scratch.drop_output)
        with self._sandbox.unwatched(), suppress(OSError):
            written = self._scratch.output(MAX_OUTPUT_BYTES + 1)
            result["stdout"] = written.decode(errors="replace") + result["stdout"]
            if len(written) > MAX_OUTPUT_BYTES:
                result |= too_much_output() | {"output": None}
        return self._sandbox.final_result(result)
