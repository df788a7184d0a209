"""What CPython reports is a valid trace, and stays one under a model's harmless habits."""

from random import Random

import pytest

from exerscope_core.context.loading import slice_program
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.traces.execution import Limits
from exerscope_core.traces.trace import Step
from exerscope_core.traces.trace_format import read_trace
from remind_core.checks.verdict import check, check_against, check_structure
from tests.support import faults
from tests.support.generated import generated_programs
from tests.support.raw_traces import job_for, record, true_traces
from tests.support.shorthand import errors, program_of

PROGRAMS = list(generated_programs(40))
AWKWARD = {
    "multi-line statements": """
        def g(a):
            a.append(1)
            return len(a)
        def f(x):
            a = []
            for i in range(
                x
            ):
                x = (g(a) +
                     g(a) +
                     x)
                if (x > 3 and
                    g(a) > 2
                ):
                    a.extend([
                        g(a),
                        x])
            return (x,
                    a)
        """,
    "comprehensions that shadow and capture": """
        def f(x):
            a = [5, 6]
            for i in range(2):
                a = [a[0] + i for i in range(x)]
                a.append(sum(a[i] for i in range(len(a))))
                b = {x: [y := x + k for k in a] for x in a}
                x = [x for x in range(x)][-1] + 1
            return a, b, y
        """,
    "lambdas and generator expressions that run later": """
        def f(x):
            double = lambda x: x * 2
            lazy = (double(n) for n in range(x))
            total = 0
            for n in lazy:
                total += double(n)
            for n in map(lambda total: total + 1, [1, 2]):
                total += n
            return sorted([3, total], key=double)
        """,
    "leaving with and finally": """
        from contextlib import contextmanager, suppress
        @contextmanager
        def held(log):
            try:
                yield log
            finally:
                log.append("out")
        def g(log, x):
            with held(log) as a, suppress(KeyError):
                with held(a):
                    try:
                        return {1: 2}[x]
                    finally:
                        log.append(x)
        def f(x):
            log = []
            for i in range(x):
                with held(log):
                    if g(log, i): continue
                    if i == 2:
                        break
            return log
        """,
    "decorators and class bodies": """
        def twice(function):
            def wrapper(n):
                return function(function(n))
            return wrapper
        def f(x):
            @twice
            @twice
            def bump(n): return n + 1
            class Local:
                size = bump(x)
                for _ in range(2):
                    size += 1
                def get(self): return self.size
            return Local().get()
        """,
    "dunder methods, properties and callbacks": """
        class N:
            def __init__(self, n):
                self.n = n
            def __lt__(self, other):
                return self.n < other.n
            def __add__(self, other):
                total = self.n + other.n
                return N(total)
            def __bool__(self):
                return self.n > 2
            @property
            def half(self):
                return self.n // 2
        def key(item):
            if item:
                return -item.half
            return 0
        def f(x):
            items = sorted([N(x), N(1), N(7), N(2)])
            top = items[0] + items[1] + items[2]
            return [item.n for item in sorted(items, key=key)], top.half
        """,
    "generators": """
        def count(n):
            for i in range(n):
                got = yield i
                if got:
                    yield from count(1)
        def f(x):
            a, b = count(x), count(x)
            out = [next(a), a.send(1), next(b)]
            for p, q in zip(a, b):
                out.append(p + q)
            return out + [i for i in count(2)] + list(count(3))
        """,
    "async": """
        async def leaf(n):
            return n + 1
        async def tree(n):
            total = 0
            for i in range(n):
                total += await leaf(i)
            return total
        def f(x):
            try:
                tree(x).send(None)
            except StopIteration as stop:
                return stop.value
        """,
    "recursion": """
        def fib(n):
            if n < 2:
                return n
            a = fib(n - 1)
            b = fib(n - 2)
            return a + b
        def f(x):
            return x if x < 1 else f(x - 1) + fib(x + 2)
        """,
    "statements that share lines": """
        def f(x):
            a = 0; b = 1; a = 2
            for i in range(x): a += i; b *= 2
            while b > 1: b //= 2
            for i in range(x):
                if i == 1: continue
                elif i == 2: a += 1; break
                else: b += 1
            try: a //= 0
            except KeyError: a = -1
            except ZeroDivisionError: b = -1
            finally: a += 1
            return a, b
        """,
    "except* and match": """
        def f(x):
            seen = []
            try:
                raise ExceptionGroup("g", [KeyError(), ValueError()])
            except* OSError:
                seen.append(0)
            except* KeyError:
                seen.append(1)
            except* ValueError:
                seen.append(2)
            for item in ([1, 2], {"k": x}, 5, None):
                match item:
                    case [a, b] if a > b: seen.append("down")
                    case [a, b]:
                        seen.append(a)
                    case {"k": v}:
                        seen.append(v)
                    case int(): continue
            return seen
        """,
    "a decorator that runs before the call": """
        def logged(function):
            calls = []
            def wrapper(n):
                calls.append(n)
                return function(n) + len(calls)
            return wrapper
        @logged
        def f(x):
            return x
        """,
    "a module that calls the function first": """
        SIZES = [n for n in range(3)]
        def f(x):
            total = 0
            for n in SIZES:
                total += n * x
            return total
        FIRST = f(1)
        LAST = f(2)
        """,
}


@pytest.fixture(scope="module")
def cases():
    programs = [*PROGRAMS, *(program_of(code, "f(3)") for code in AWKWARD.values())]
    return list(zip(programs, true_traces(programs), map(evaluate, programs), strict=True))


def accusations(program, trace, execution):
    findings = check_against(program, trace, execution).findings + check_structure(program, trace)
    return [f"{f.step}: {f.message}" for f in findings if f.severity == "error"]


def test_raw_line_events_are_confirmed_without_a_warning(cases):
    for program, trace, execution in cases:
        verdict = check_against(program, trace, execution)
        assert verdict.findings == check_structure(program, trace) == [], program.entry.text
        assert verdict.confirmed, program.entry.text
        assert verdict.checked_steps == len(trace.steps)


def test_the_lines_of_the_module_may_come_first(cases):
    programs = [program for program, _, _ in cases]
    for (program, _, execution), trace in zip(
        cases, true_traces(programs, setup=True), strict=True
    ):
        assert not accusations(program, trace, execution), program.entry.text


def test_steps_of_module_lines_that_slicing_took_out_are_passed_over():
    whole = program_of("def f(x):\n    y = x\n    return y\nassert f(1) == 1\n", "f(3)")
    (trace,), sliced = true_traces([whole], setup=True), slice_program(whole)
    assert "assert" not in sliced.entry.text
    assert not accusations(sliced, trace, evaluate(sliced))


def test_the_sandboxes_own_trace_is_confirmed(cases):
    for program, _, execution in cases:
        trace = execution.trace()
        assert not accusations(program, trace, execution), program.entry.text


def without_values(program, execution, steps, random):
    return [Step(line=step.line) for step in steps]


def without_loop_headers(program, execution, steps, random):
    lines = program.entry.text.split("\n")
    return [s for s in steps if not lines[s.line - 1].strip().startswith(("for ", "while "))]


def with_callees_stepped_over(program, execution, steps, random):
    kept, hidden_below, hidden = [], None, {}
    for step, event in zip(steps, execution.events, strict=True):
        if hidden_below is not None and event.depth < hidden_below:
            hidden_below = None
        if hidden_below is None and hidden.setdefault(
            event.frame, event.depth * random.random() > 0.5
        ):
            hidden_below = event.depth
        if hidden_below is None:
            kept.append(step)
    return kept


def with_skips(program, execution, steps, random):
    steps = list(steps)
    for _ in range(3):
        start = random.randrange(len(steps))
        steps[start : start + random.randrange(12)] = [Step(skip=True)]
    return steps


def with_neutral_lines(program, execution, steps, random):
    lines = program.entry.text.split("\n")
    neutral = [
        n for n, line in enumerate(lines, 1) if line.strip() in ("else:", "try:", "finally:")
    ]
    steps = list(steps)
    for line in neutral:
        steps.insert(random.randrange(len(steps)), Step(line=line, set={"helper": "1"}))
    return steps


@pytest.mark.parametrize(
    "habit",
    [
        without_values,
        without_loop_headers,
        with_callees_stepped_over,
        with_skips,
        with_neutral_lines,
    ],
)
def test_a_harmless_habit_is_never_an_error(cases, habit):
    for seed, (program, _, execution) in enumerate(cases):
        trace = execution.trace()
        trace.steps = habit(program, execution, trace.steps, Random(seed))
        assert not accusations(program, trace, execution), (program.entry.text, trace)


def test_skips_in_raw_line_events_are_never_an_error(cases):
    for seed, (program, trace, execution) in enumerate(cases):
        steps = with_skips(program, execution, trace.steps, Random(seed))
        skipping = trace.model_copy(update={"steps": steps})
        assert not accusations(program, skipping, execution), (program.entry.text, skipping)


def test_a_skip_may_end_between_two_items_of_a_generator():
    """From Python 3.12, a comprehension's line is an event after each item."""
    code = (
        "def count(n):\n    for i in range(n):\n        got = yield i\n        if got:\n"
        "            break\ndef f():\n    return [i for i in count(2)] + list(count(3))\n"
    )
    program = program_of(code, "f()")
    second = [
        one for i in "012" for one in (Step(line=2, set={"i": i}), Step(line=3), Step(line=4))
    ]
    execution = evaluate(program)
    trace = execution.trace()
    trace.steps = [Step(skip=True), Step(line=7), Step(line=4), Step(line=2), *second, Step(line=2)]
    assert not accusations(program, trace, execution)


def test_events_that_stop_early_accuse_nothing(cases):
    for seed, (program, trace, execution) in enumerate(cases):
        cut = evaluate(program, limits=Limits(events=Random(seed).randrange(len(execution.events))))
        assert not cut.complete
        assert not accusations(program, trace, cut), (program.entry.text, len(cut.events))


def test_impossible_edges_are_caught_by_the_graph_alone(cases):
    caught = 0
    for seed, (program, trace, _) in enumerate(cases[: len(PROGRAMS)]):
        first = program.entry.text.count("\n", 0, program.entry.text.index("def f("))
        fault = faults.impossible_jump(job_for(program), trace.model_dump(), Random(seed))
        if fault and fault.line > first:
            found = errors(check_structure(program, read_trace(fault.trace)))
            caught += found[:1] == [("infeasible-edge", fault.line)]
    assert caught >= 15


def test_flipped_branches_are_caught_on_their_line(cases):
    jobs = {}
    for seed, (program, trace, _) in enumerate(cases[: len(PROGRAMS)]):
        if job := faults.bend_for(job_for(program), trace.model_dump(), "branch", Random(seed)):
            jobs[seed] = job
    placed = []
    for (seed, job), result in zip(jobs.items(), record(list(jobs.values())), strict=True):
        program, trace, _ = cases[seed]
        if fault := faults.bent_fault("branch", job, result, trace.model_dump()):
            found = errors(check(program, read_trace(fault.trace)).findings)
            placed.append([line for _, line in found] == [fault.line])
    assert len(placed) >= 15
    assert sum(placed) >= 0.9 * len(placed)
