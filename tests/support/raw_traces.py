"""True CPython traces, from a child process that knows nothing of the product."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from exerscope_core.traces.trace_format import read_trace

RECORDER = Path(__file__).with_name("raw_recorder.py")


def job_for(program, **options):
    return {"code": program.entry.text, "call": program.call, "stdin": program.stdin, **options}


def record(jobs, seconds=120, import_from="", hash_seed=0):
    """A result for each job. A job that hangs or kills the child costs only its own."""
    settings = {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": str(import_from)}
    results = []
    while len(results) < len(jobs):
        results += _record_in_child(jobs[len(results) :], seconds, settings) or [
            {"left_out": "it hangs or crashes"}
        ]
    return results


def true_traces(programs, **options):
    results = record([job_for(program, **options) for program in programs])
    return [read_trace(result["trace"]) for result in results]


def _record_in_child(jobs, seconds, settings):
    python = os.environ.get("REMIND_RECORDING_PYTHON", sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.jsonl")
        results.touch()
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [python, "-B", "-P", RECORDER, results],
                input="".join(f"{json.dumps(job)}\n" for job in jobs).encode(),
                cwd=folder,
                env={**os.environ, **settings, "HOME": folder},
                capture_output=True,
                timeout=seconds,
                check=False,
            )
        return [json.loads(line) for line in results.read_text().split("\n")[:-1]]
