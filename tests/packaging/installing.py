"""Builds ReMind's distributions, and installs them as a user does."""

import os
import subprocess
import sys
from pathlib import Path


def run(*words, cwd=None, status=0):
    """In no environment of the tests' own, so that only what was installed can be found."""
    ours = ("PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    done = subprocess.run(
        [*map(str, words)], cwd=cwd, env=env, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def build(checkout, kind, folder):
    """`kind` is `wheel` or `sdist`."""
    run(sys.executable, "-m", "build", f"--{kind}", "--no-isolation", "-o", folder, checkout)
    [built] = folder.iterdir()
    return built


class Environment:
    def __init__(self, folder: Path):
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        self.python = folder / "bin" / "python"
        self.remind = folder / "bin" / "remind"
        [self.packages] = folder.glob("lib/*/site-packages")

    def install(self, *words):
        run(sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", *words)
