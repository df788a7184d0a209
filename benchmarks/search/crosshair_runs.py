"""Runs CrossHair's commands in a scratch folder. It executes the code, so HumanEval alone."""

import re
import subprocess
import sys
import tempfile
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

    It can overrun that without end, and is then stopped at twice the time.
    """
    command = [sys.executable, "-m", "crosshair", *words, f"--per_condition_timeout={seconds}"]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=seconds * 2)
        except subprocess.TimeoutExpired as late:
            return (late.stdout or b"").decode(errors="replace")
        return done.stdout.decode(errors="replace")
