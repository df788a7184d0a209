"""Traces of small functions, checked against an evaluation."""

import pytest

from exerscope_core.datasets.textfiles import json_lines
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import Program, SourceFile
from exerscope_core.traces.execution import Limits
from exerscope_core.traces.trace import Step, Trace
from exerscope_core.traces.trace_format import read_trace
from remind_core.checks.verdict import check, check_against
from tests.support.shared import data
from tests.support.shorthand import errors, program_of, trace_of, warnings

COUNT = """
    def f(nums):
        "Counts."
        count = 0
        for num in nums:
            if num > 10:
                count += 1
            else:
                last = num
        return count
    """
CALLS = """
    def double(n):
        twice = n * 2
        return twice
    def f(n):
        a = double(n)
        b = double(a)
        return a + b
    """
FACTORIAL = """
    def f(n):
        if n <= 1:
            return 1
        rest = f(n - 1)
        return n * rest
    """
PARSE = """
    def f(text):
        try:
            n = int(text)
        except ValueError:
            n = -1
        return n
    """
SUM = """
    def f(n):
        total = 0
        for i in range(n):
            total += i
        return total
    """
HALVE = """
    def f(n):
        while n > 1:
            n //= 2
        return n
    """
ALIAS = """
    def f(a):
        b = a
        b.append(1)
        return len(a)
    """
KIND = """
    def f(x):
        match x:
            case int():
                kind = 1
            case _:
                kind = 2
        return kind
    """


def verdict(code, call, text, **options):
    return check(program_of(code, call), trace_of(text), **options)


@pytest.mark.parametrize(
    ("code", "call", "text"),
    [
        (COUNT, "f([20, 3])", "3; 4; 5; 6; 4; 5; 8; 4; 9 -> 1"),
        (COUNT, "f([20, 3])", "1; 2; 3; 4 T; 5 T; 6; 4 T; 5 F; 7; 8; 4 F; 9; 9 -> 1"),
        (COUNT, "f([20, 3])", "3 count=0; 5; 6 count=1; 5; 8 last=3; 9 -> 1"),
        (COUNT, "f([20])", "3; 4 num=20; 5 big=True; 6; 9 result=1 -> 1"),
        (COUNT, "f([20, 3])", "... -> 1"),
        (CALLS, "f(1)", "5 a=2; 6 b=4; 7 -> 6"),
        (CALLS, "f(1)", "5 a=2; 6 b=4; 2 twice=4; 3; 7 -> 6"),
        (CALLS, "f(1)", "2 twice=2; 3; 5 a=2; 2 twice=4; 3; 6 b=4; 7 -> 6"),
        (CALLS, "f(1)", "5; 2; 3; 5 a=2; 6; ...; 6 b=4; 7 -> 6"),
        (FACTORIAL, "f(3)", "2 F; 4 rest=2; 5 -> 6"),
        (FACTORIAL, "f(3)", "2; 4; 2; 4; 2; 3; 4 rest=1; 5; 4 rest=2; 5 -> 6"),
        (FACTORIAL, "f(3)", "2; 4 n=2; 2; 4 n=1; 2; 3; 5; 5 -> 6"),
        (FACTORIAL, "f(9)", "2; 4; 2; 4; ...; 2 T; 3; 5; ...; 5 -> 362880"),
        (PARSE, "f('7')", "2; 3 n=7; 4; 6 -> 7"),
        (PARSE, "f('x')", "3; 5 n=-1; 6 -> -1"),
        (PARSE, "f(None)", "3 !builtins.TypeError: any text"),
        (SUM, "f(3)", "2; 4; 4; 4; 5 -> 3"),
        (SUM, "f(900)", "2; 3 i=0; 4; ...; 3 i=899; 4 total=404550; 3 F; 5 -> 404550"),
        (SUM, "f(900)", "2; 3; 4; ...; 3; 4; 5 -> 404550"),
        (SUM, "f(2)", "2 total=zero; 3; 4 total=0.0; 3; 4 total=...; 5 -> 1"),
        (KIND, "f('a')", "2; 6; 7 -> 2"),
    ],
)
def test_a_harmless_habit_gives_no_finding(code, call, text):
    result = verdict(code, call, text)
    assert result.findings == []
    assert result.confirmed


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("4; 5; 6; 4; 5; 8; 9 -> 1", [3]),
        ("3; 4; 6; 4; 8; 9 -> 1", [5]),
        ("3; 4; 5 T; 4; 5; 8; 9 -> 1", [6]),
        ("3; 4; 5 count=1; 4; 5; 8 -> 1", [6, 9]),
    ],
)
def test_a_statement_left_out_is_a_warning(text, lines):
    result = verdict(COUNT, "f([20, 3])", text)
    assert (errors(result.findings), warnings(result.findings)) == ([], lines)
    assert result.confirmed


@pytest.mark.parametrize(
    ("code", "call", "text", "kind", "line"),
    [
        (COUNT, "f([3])", "3; 4; 5 T; 6; 9 -> 1", "wrong-branch", 5),
        (COUNT, "f([3, 20])", "3; 4; 5; 6; 4; 5; 6; 9 -> 2", "wrong-branch", 5),
        (COUNT, "f([20])", "3; 4; 5; 7; 8; 9 -> 0", "wrong-branch", 5),
        (COUNT, "f([20])", "3; 4; 8; 9 -> 0", "wrong-branch", 5),
        (COUNT, "f([20])", "3; 4; 5; 6 count=5; 9 -> 1", "wrong-value", 6),
        (COUNT, "f([20])", "3; 4; 5; 6; 9 -> 2", "wrong-output", 9),
        (COUNT, "f([20])", "3; 4; 5; 6; 9; 3 -> 1", "infeasible-edge", 3),
        (COUNT, "f([20])", "3; 40 -> 1", "infeasible-edge", 9),
        (SUM, "f(3)", "2; 3; 4; 3; 4; 3; 5 -> 1", "loop-count", 3),
        (SUM, "f(3)", "2; 3 i=0; 4; 3 i=2; 4; 5 -> 2", "loop-count", 3),
        (SUM, "f(1)", "2; 3 i=0; 4; 3 i=1; 4; 5 -> 1", "loop-count", 3),
        (SUM, "f(2)", "2; 4; 4; 4; 5 -> 1", "loop-count", 3),
        (SUM, "f(3)", "2; 4; 5 -> 3", "loop-count", 3),
        (SUM, "f(900)", "2; ...; 3 i=899; 4 total=404551; 5 -> 404551", "wrong-value", 4),
        (SUM, "f(900)", "2; ...; 5 -> 404551", "wrong-output", 5),
        (HALVE, "f(4)", "2; 3; 2 F; 4 -> 2", "loop-count", 2),
        (HALVE, "f(2)", "2; 3; 2; 3; 2; 4 -> 0", "loop-count", 2),
        (ALIAS, "f([])", "2 b=[]; 3 b=[1] a=[]; 4 -> 0", "wrong-value", 3),
        (CALLS, "f(1)", "5; 2 twice=2; 3; 6; 2 twice=5; 3; 7 -> 7", "wrong-value", 2),
        (CALLS, "f(1)", "5 a=3; 2 twice=3; 3; 6 b=6; 7 -> 9", "wrong-value", 2),
        (CALLS, "f(1)", "5 a=3; 2 twice=2; 3; 6 b=6; 7 -> 9", "wrong-value", 5),
        (FACTORIAL, "f(3)", "2; 4 rest=1; 2; 3; 5 -> 3", "wrong-branch", 2),
        (FACTORIAL, "f(2)", "2; 4; 2; 4; 2; 3; 5; 5 -> 2", "wrong-branch", 2),
        (FACTORIAL, "f(3)", "2; 4; 2; 3; 5 -> 3", "wrong-branch", 2),
        (PARSE, "f('x')", "3 n=0; 6 -> 0", "wrong-branch", 3),
        (PARSE, "f('7')", "3; 4; 5; 6 -> -1", "wrong-branch", 3),
        (PARSE, "f(None)", "3; 6 -> 0", "wrong-branch", 3),
        (PARSE, "f('7')", "3 !ValueError", "wrong-output", 3),
        (PARSE, "f(None)", "3 !ValueError", "wrong-output", 3),
        (KIND, "f('a')", "2; 3; 4; 7 -> 1", "wrong-branch", 3),
    ],
)
def test_the_first_wrong_step_is_the_one_error(code, call, text, kind, line):
    result = verdict(code, call, text)
    assert errors(result.findings) == [(kind, line)]
    assert not result.confirmed


def test_a_message_stands_alone():
    result = verdict(COUNT, "f([71, 2, -33])", "3; 4; 5; 6; 4; 5; 8; 4; 5; 6 count=2; 9 -> 2")
    (finding,) = result.findings
    assert finding.message == (
        "`num > 10` is False here (num = -33, iteration 3), but the trace enters the branch."
    )
    assert (finding.step, finding.iteration) == (8, 3)
    assert (finding.claimed, finding.expected) == ("True", "False")
    assert (finding.range.start_column, finding.range.end_column) == (11, 19)
    assert (result.holds_until, result.checked_steps) == (8, 9)


def test_a_value_after_a_skip_is_not_pinned_on_a_guessed_iteration():
    (finding,) = verdict(SUM, "f(50)", "2; ...; 4 total=-1; 5 -> -1").findings
    assert (finding.kind, finding.iteration, finding.expected) == ("wrong-value", None, None)


def test_the_order_of_a_set_is_neither_accused_nor_confirmed():
    code = """
        def f():
            first = list({"a", "b", "c"})[0]
            return first
        """
    for letter in "abc":
        result = verdict(code, "f()", f"2 first='{letter}'; 3 -> '{letter}'")
        assert result.findings == []
        assert not result.confirmed


def test_past_the_last_event_the_graph_and_the_output_are_still_checked():
    steps, limits = "2; 3; 4; 3; 4; 3; 4; 5", Limits(events=3)
    right = verdict(SUM, "f(3)", f"{steps} -> 3", limits=limits)
    assert (right.confirmed, right.checked_steps) == (True, 2)
    assert errors(verdict(SUM, "f(3)", f"{steps} -> 4", limits=limits).findings) == [
        ("wrong-output", 5)
    ]
    assert errors(verdict(SUM, "f(3)", f"{steps}; 2 -> 3", limits=limits).findings) == [
        ("infeasible-edge", 2)
    ]


def test_a_script_is_judged_by_what_it_prints():
    program = program_of("n = int(input())\nprint(n + 1)", None, stdin="4")
    steps = trace_of("1 n=4; 2").steps
    assert check(program, Trace(steps=steps, stdout="5")).confirmed
    assert errors(check(program, Trace(steps=steps, stdout="4")).findings) == [("wrong-output", 2)]


def test_a_step_in_another_file_is_found_by_the_end_of_its_path():
    helper = SourceFile("pkg/rates.py", "pkg.rates", "def rate():\n    r = 2\n    return r\n")
    package = SourceFile("pkg/__init__.py", "pkg", "")
    entry = SourceFile("app.py", "app", "from pkg.rates import rate\ndef f():\n    return rate()\n")
    steps = [Step(line=3, file="/home/app.py"), Step(line=2, file="rates.py", set={"r": "3"})]
    program = Program(entry, "f()", (package, helper))
    (finding,) = check(program, Trace(steps=steps, output="3")).findings
    assert (finding.file, finding.line, finding.kind) == ("pkg/rates.py", 2, "wrong-value")


def test_a_long_trace_with_many_skips_is_checked_to_its_end():
    program = program_of(SUM, "f(3000)")
    execution = evaluate(program, limits=Limits(seconds=120))
    trace = execution.trace()
    trace.steps = [
        Step(skip=True) if i % 7 == 3 else Step(line=s.line) for i, s in enumerate(trace.steps)
    ]
    trace.steps.append(Step(line=5, set={"total": "-1"}))
    assert errors(check_against(program, trace, execution).findings) == [("wrong-value", 5)]


def test_real_model_traces_get_errors_only_where_they_are_wrong():
    rows = [row for _, row in json_lines(data("gpt4o-traces.jsonl"))]
    for row in rows[::3]:
        result = check(Program.from_code(row["code"], row["call"]), read_trace(row["trace"]))
        if row["label"] != "wrong-step":
            assert bool(errors(result.findings)) == (row["label"] == "wrong-output"), row["id"]


def test_a_branch_that_makes_a_lambda_is_not_taken_for_a_later_run_of_that_lambda():
    code = """
        def f(n):
            if n:
                box = [lambda: 0]
            else:
                box = [int]
            return box[0]()
        """
    wrong = check(program_of(code, "f(0)"), trace_of("2; 3; 6 -> 0"))
    assert errors(wrong.findings) == [("wrong-branch", 2)]
    assert check(program_of(code, "f(1)"), trace_of("2; 3; 6; 3 -> 0")).findings == []
