"""Traces in one line: `2 n=0; 3 T; ...; 5 -> 3` or `2; 4 !KeyError`."""

import re
import textwrap

from exerscope_core.program import Program
from exerscope_core.traces.trace import Step, Trace


def program_of(code, call, **options):
    return Program.from_code(textwrap.dedent(code).lstrip("\n"), call, **options)


def trace_of(text):
    text, _, output = text.partition(" -> ")
    text, _, raises = text.partition(" !")
    steps = [_step(part.strip()) for part in text.split(";") if part.strip()]
    return Trace(steps=steps, output=output or None, raises=raises or None)


def _step(text):
    if text == "...":
        return Step(skip=True)
    head, *pairs = re.split(r" ([\w.]+)=", text)
    line, _, branch = head.partition(" ")
    values = dict(zip(pairs[::2], pairs[1::2], strict=True))
    return Step(line=int(line), set=values, branch={"T": True, "F": False, "": None}[branch])


def errors(findings):
    return [(finding.kind, finding.line) for finding in findings if finding.severity == "error"]


def warnings(findings):
    return [finding.line for finding in findings if finding.severity == "warning"]
