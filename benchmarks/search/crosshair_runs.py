"""Runs CrossHair's commands in a scratch folder. It executes the code, so HumanEval alone."""

import math
import re
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path


def different_calls(old: str, new: str, function: str, seconds: float) -> list[str]:
    files = {"before.py": old, "after.py": new}
    printed = _run(files, seconds, "diffbehavior", f"before.{function}", f"after.{function}")
    return [function + given for given in re.findall(r"^Given: (\(.*\)),$", printed, re.MULTILINE)]


def covering_calls(code: str, function: str, seconds: float) -> list[str]:
    printed = _run({"subject.py": code}, seconds, "cover", f"subject.{function}")
    return [line for line in printed.splitlines() if line.startswith(f"{function}(")]


def _run(files: dict[str, str], seconds: float, *words: str) -> str:
    """The limit is CrossHair's own, which counts processor time and leaves out its start-up.

    It can overrun that without end, and is then stopped at twice that processor time.
    """
    command = [sys.executable, "-um", "crosshair", *words, f"--per_condition_timeout={seconds}"]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (math.ceil(seconds * 2),) * 2)
        done = subprocess.run(command, cwd=folder, capture_output=True, preexec_fn=limit)
        return done.stdout.decode(errors="replace")
