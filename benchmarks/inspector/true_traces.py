"""True CPython traces of the ExeRScope programs, as they are and with one seeded fault."""

from collections import Counter
from functools import partial
from random import Random

from benchmarks.inspector.recordings import kept_results
from benchmarks.inspector.scoring import Tally, first_errors
from exerscope_core.context.loading import slice_program
from exerscope_core.datasets.detect import read_dataset
from exerscope_core.program import Program
from tests.support import faults
from tests.support.raw_traces import RECORDER, job_for, record
from tests.support.shared import unpacked


def report(options):
    cases = programs(options.sample)
    jobs = {name: job_for(program) for name, program in cases.items()}
    traces = _measure("", jobs, options)
    outside = {
        name: job
        for name, trace in traces.items()
        if (job := faults.with_outside_call(jobs[name], trace, Random(name)))
    }
    _measure(", with one call into a missing module", outside, options)


def programs(sample=None):
    """By `data set/id`."""
    by_set = {}
    for case in read_dataset(unpacked("exerscope-artifact.tar.gz") / "dataset").cases:
        by_set.setdefault(case.dataset, []).append(case)
    return {
        f"{name}/{case.id}": case.program()
        for name, cases in by_set.items()
        for case in Random(0).sample(cases, min(sample or len(cases), len(cases)))
    }


def _measure(variant, jobs, options):
    results = _recorded(jobs)
    traces = {name: result["trace"] for name, result in results.items() if "trace" in result}
    true, checked, steps = Tally(f"True traces{variant}"), 0, 0
    for name, trace in traces.items():
        errors, verdict = first_errors(_program(jobs[name]), trace)
        for row in (name.partition("/")[0], "total"):
            true.add(row, errors)
        checked += verdict.checked_steps / max(len(trace["steps"]), 1)
        steps += len(trace["steps"])
        if options.show and any(errors):
            print("FALSE ERROR", name, *(error and error.message for error in errors))
    true.print()
    print(f"{steps:,} steps; on average {checked / len(traces):.1%} of a trace's were checked.")
    reasons = Counter(result["left_out"] for result in results.values() if "left_out" in result)
    for reason, count in reasons.most_common():
        print(f"Left out: {count}, as {reason}.")

    faulty = Tally(f"One seeded fault{variant}")
    for name, fault in _faults(jobs, traces).items():
        errors, verdict = first_errors(_program(jobs[name]), fault.trace)
        data_set = name.partition("/")[0]
        rows = [data_set]
        if data_set in ("cruxeval", "humaneval"):
            rows += ["cruxeval + humaneval", f"cruxeval + humaneval: {fault.kind}"]
        for row in rows:
            faulty.add(row, errors, fault.line)
        if options.show and not (errors[0] and errors[0].line == fault.line):
            seen = errors[0] or verdict.execution.reason
            print("MISS", name, fault.kind, fault.line, seen and (seen.line, seen.message))
    faulty.print()
    return traces


def _faults(jobs, traces):
    """One for each program that can have one, of a kind drawn from those that it can have."""
    afters = {name: _outside_step(jobs[name], trace) for name, trace in traces.items()}
    found = {name: [] for name in traces}
    for kind in ("branch", "iteration"):
        bent = {
            name: job
            for name, trace in traces.items()
            if (job := faults.bend_for(jobs[name], trace, kind, Random(name), afters[name]))
        }
        for name, result in _recorded(bent).items():
            found[name].append(
                faults.bent_fault(kind, bent[name], result, traces[name], afters[name])
            )
    chosen = {}
    for name, trace in traces.items():
        random, job = Random(name), jobs[name]
        options = [
            *found[name],
            faults.changed_value(trace, random, afters[name]),
            faults.impossible_jump(job, trace, random, afters[name]),
        ]
        # What the trace says that the outside world answered cannot be wrong.
        if options := [f for f in options if f and str(f.line) not in job.get("always", ())]:
            chosen[name] = random.choice(options)
    return chosen


def _outside_step(job, trace):
    lines = job.get("always", ())
    return next((i for i, step in enumerate(trace["steps"]) if str(step["line"]) in lines), -1)


def _program(job):
    return slice_program(Program.from_code(job["code"], job["call"], stdin=job["stdin"]))


def _recorded(jobs):
    return kept_results(jobs, partial(record, seconds=30), [RECORDER])
