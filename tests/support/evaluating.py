"""Evaluates a few lines as the body of a function."""

import os
import subprocess
import sys
import textwrap
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings, Program
from exerscope_core.traces.execution import Limits

PATIENT = Limits(seconds=120)
REAL_PYTHONS = [
    path for path in os.environ.get("REMIND_TEST_PYTHONS", "").split(os.pathsep) if path
]
"""Further interpreters to test on. `make test-exhaustive` runs the tests that use them."""
ON_REAL_PYTHONS = [
    pytest.param(path, marks=pytest.mark.other_pythons, id=Path(path).parents[1].name)
    for path in REAL_PYTHONS
]


def function_of(body, *, above="", assume=None, stdin="", settings=EngineSettings()):  # noqa: B008
    """The body starts on line 2 if there is nothing above it."""
    head = textwrap.dedent(above).strip("\n") + "\n" if above else ""
    indented = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    program = Program.from_code(f"{head}def f():\n{indented}\n", "f()", stdin=stdin)
    return replace(program, assume=assume or {}, settings=settings)


def evaluated(body, *, limits=PATIENT, **options):
    return evaluator.evaluate(function_of(body, **options), limits=limits)


def ending(execution):
    """The output, `raises Name`, or the status with its reason."""
    if execution.decided:
        return execution.output or f"raises {execution.raises}"
    return f"{execution.status}: {execution.reason.message}"


@cache
def minor_version(python):
    code = "import sys; print(sys.version_info.minor)"
    return int(subprocess.check_output([python, "-c", code], text=True))


def real_python(minor):
    """The path of Python 3.`minor`. The test is skipped without one."""
    for python in (*REAL_PYTHONS, sys.executable):
        if minor_version(python) == minor:
            return python
    pytest.skip(f"REMIND_TEST_PYTHONS has no Python 3.{minor}")
