"""Runs a `check` function on a solution, and records the calls that it really makes.

Nothing here is called in ReMind's own process. The file's text is run as a script, in a child
process, with the job as JSON on standard input.
"""

import contextlib
import io
import json
import random
import sys
from collections.abc import Callable
from typing import Any


def judge() -> dict[str, object]:
    job = json.load(sys.stdin)
    sys.stdin = io.StringIO()
    calls: list[str] = []
    last_call = ""

    def recording(function: Callable[..., Any]) -> Callable[..., Any]:
        def candidate(*arguments: object, **keywords: object) -> Any:
            nonlocal last_call
            last_call = _call_text(job["callee"], arguments, keywords)
            fits = last_call and len(last_call) <= job["characters"]
            if fits and len(calls) < job["calls"] and last_call not in calls:
                calls.append(last_call)
            return function(*arguments, **keywords)

        return candidate

    try:
        with contextlib.redirect_stdout(io.StringIO()):
            solution: dict[str, Any] = {"__name__": "solution"}
            exec(job["solution"], solution)
            function = eval(job["callee"], solution)
            tests: dict[str, Any] = {"__name__": "tests", "DATA": job["data"]}
            exec(job["check"], tests)
            tests[job["callee"]] = function
            random.seed(0)  # Some checks draw their inputs.
            tests["check"](recording(function))
    except AssertionError:
        return {"fault": "gives a wrong result", "detail": last_call[:200]}
    except (Exception, SystemExit) as error:
        return {"fault": "raises an exception", "detail": type(error).__name__}
    return {"calls": calls}


def _call_text(callee: str, arguments: tuple[object, ...], keywords: dict[str, object]) -> str:
    try:
        written = [*map(_literal, arguments), *(f"{k}={_literal(v)}" for k, v in keywords.items())]
    except ValueError:  # An integer too long to write.
        return ""
    return f"{callee}({', '.join(written)})"


def _literal(value: object) -> str:
    """Like `repr`, but the same in every process, and valid Python for `inf` and `nan`."""
    if isinstance(value, float) and value - value != 0:
        return f"float('{value}')"
    if type(value) is list:
        return f"[{', '.join(map(_literal, value))}]"
    if type(value) is tuple:
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if type(value) is dict:
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if type(value) is set and value:
        return "{" + ", ".join(sorted(map(_literal, value))) + "}"
    return repr(value)


if __name__ == "__main__":
    print(json.dumps(judge()))
