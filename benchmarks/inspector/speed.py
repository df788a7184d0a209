"""The time of a check, as ratios within one run."""

import gc
from statistics import median
from time import perf_counter

from exerscope_core.datasets.textfiles import json_lines
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import Program
from exerscope_core.traces.trace import Step
from exerscope_core.traces.trace_format import read_trace
from remind_core.checks.verdict import check, check_structure
from tests.support.shared import data

LOOP = """\
def f(n):
    total = 0
    for i in range(n):
        if i % 3:
            total += i
    return total
"""


def report(options):
    times = {"untraced": [], "evaluated": [], "structure only": []}
    for _, row in json_lines(data("gpt4o-traces.jsonl")):
        program, trace = Program.from_code(row["code"], row["call"]), read_trace(row["trace"])
        times["evaluated"].append(_seconds(check, program, trace))
        times["structure only"].append(_seconds(check_structure, program, trace))
        times["untraced"].append(_seconds(evaluate, program, traced=False))
    untraced = median(times.pop("untraced"))
    print(f"\nMedian check of a GPT-4o trace; an untraced evaluation takes {untraced * 1e3:.1f} ms")
    for mode, seconds in times.items():
        print(f"  {mode}: {median(seconds) / untraced:.2f} times as long")

    print("A trace ten times longer (200 and 2,000 iterations)")
    for label, shape in (("every step", _whole), ("with skips", _skipping), ("wrong", _wrong)):
        short, long = (shape(count) for count in (200, 2000))
        for mode, function in (("evaluated", check), ("structure only", check_structure)):
            pairs = [(_seconds(function, *short), _seconds(function, *long)) for _ in range(5)]
            fast, slow = map(min, zip(*pairs, strict=True))
            print(f"  {label}, {mode}: {slow / fast:.1f} times as long")


def _whole(count):
    program = Program.from_code(LOOP, f"f({count})")
    return program, evaluate(program).trace()


def _skipping(count):
    program, trace = _whole(count)
    trace.steps = [Step(skip=True) if i % 10 == 5 else step for i, step in enumerate(trace.steps)]
    return program, trace


def _wrong(count):
    """With skips, and a wrong value at the very end, so that every reading must be ruled out."""
    program, trace = _skipping(count)
    trace.steps.append(Step(line=6, set={"total": "-1"}))
    return program, trace


def _seconds(function, *arguments, **options):
    gc.collect(1)
    start = perf_counter()
    function(*arguments, **options)
    return perf_counter() - start
