"""Programs that use a package which only real runs have, and their true traces."""

import textwrap
import tomllib

from exerscope_core.program import Program
from tests.support.raw_traces import job_for, record
from tests.support.shared import ROOT

FOLDER = ROOT / "tests" / "fixtures" / "outside_world"
_TAIL = "m = n + 1\nm = m * 2\nreturn m\n"


def _program(body, helpers=""):
    # Each evaluation imports anew, and asyncio takes longer than all the rest of one.
    modules = "asyncio, os, time" if "asyncio" in body + helpers else "os, time"
    code = f"import {modules}\nimport shop\n{helpers}def f():\n"
    return Program.from_code(code + textwrap.indent(body + _TAIL, "    "), "f()")


PROGRAMS = {
    name: _program(**parts)
    for name, parts in tomllib.loads((FOLDER / "programs.toml").read_text("utf-8")).items()
}


def true_traces():
    results = record([job_for(program) for program in PROGRAMS.values()], import_from=FOLDER)
    return {name: result["trace"] for name, result in zip(PROGRAMS, results, strict=True)}


def with_late_mistake(trace):
    """The trace with `m * 2` miscalculated, and that step's line. `None` if it raises."""
    if "output" not in trace:
        return None
    *before, step, last = trace["steps"]
    wrong = {"m": str(int(step["set"]["m"]) + 1)}
    steps = [*before, {**step, "set": step["set"] | wrong}, {"line": last["line"]}]
    return {"steps": steps, "output": wrong["m"]}, step["line"]
