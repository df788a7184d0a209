from exerscope_core.program import Program
from exerscope_core.traces.trace import Step, Trace
from remind_core.checks.read.timeline import Timeline
from remind_server.call_tree import CallTree
from remind_server.cli.display import show_trace
from remind_server.cli.folding import shown_rows

CODE = """\
def f(n):
    for i in range(n):
        for j in range(n):
            g()
    return n
def g():
    pass
"""
PROGRAM = Program.from_code(CODE, "f(1)")


def steps(outer, inner):
    lines = [2, *[3, 4, 7] * inner, -3] * outer + [-2, 5]
    return [Step(line=abs(n), branch=n > 0 if abs(n) < 4 else None) for n in lines]


def shown_steps(program, steps, marked, depth=None):
    rows = shown_rows(CallTree(Timeline(program, Trace(steps=steps))), marked, depth)
    return [row.step.index for row in rows if row.kind == "step"]


def test_a_short_trace_is_shown_whole():
    assert shown_steps(PROGRAM, steps(1, 8), []) == list(range(28))


def test_a_long_loop_keeps_its_first_two_iterations_and_its_last():
    assert shown_steps(PROGRAM, steps(1, 50), []) == [*range(7), *range(148, 154)]


def test_a_marked_iteration_is_kept():
    assert shown_steps(PROGRAM, steps(1, 50), [62]) == [*range(7), 61, 62, 63, *range(148, 154)]


def test_nested_loops_fold_at_each_level():
    assert len(shown_steps(PROGRAM, steps(50, 50), [])) == 3 * 11 + 2


def test_a_long_trace_with_no_loop_keeps_its_ends_and_its_marks():
    shown = shown_steps(PROGRAM, [Step(line=4)] * 1000, [500])
    assert shown == [*range(40), *range(498, 503), *range(980, 1000)]


def test_calls_are_open_to_a_depth_and_where_a_step_is_marked():
    assert shown_steps(PROGRAM, steps(1, 2), [], depth=0) == [0, 1, 2, 4, 5, 7, 8, 9]
    assert shown_steps(PROGRAM, steps(1, 2), [6], depth=0) == [0, 1, 2, 4, 5, 6, 7, 8, 9]


def test_the_table_says_how_much_is_folded(capsys):
    show_trace(PROGRAM, Trace(steps=steps(1, 50)))
    assert "… 141 steps folded" in capsys.readouterr().out
