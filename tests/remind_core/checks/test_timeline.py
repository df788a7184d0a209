from itertools import pairwise

from exerscope_core.program import Program
from exerscope_core.traces.trace import Step, Trace
from remind_core.checks.read.timeline import Timeline

CODE = """\
def f(items):
    "Adds."
    total = 0
    for item in items:
        try:
            if item: total += g(item)
        except TypeError:
            pass
    return total
def g(total):
    return total
def unused():
    pass
"""


def timeline(*lines):
    """0 is a skip, and a negative line is a condition that was false."""
    steps = [Step(line=abs(n) or None, skip=not n, branch=False if n < 0 else None) for n in lines]
    return Timeline(Program.from_code(CODE, "f([1])"), Trace(steps=steps, output="1"))


def drawn(*lines):
    """The lines of the path's nodes, and of the ends of its edges."""
    laid = timeline(*lines)
    scope = laid.code.scope_at(None, 1)
    path, nodes = laid.path(scope), scope.cfg.nodes
    edges = {(nodes[edge.source].line, nodes[edge.target].line) for edge in path.edges}
    return [nodes[node].line for node in path.nodes], edges


def test_a_path_passes_through_lines_that_need_no_step():
    lines, edges = drawn(3, 4, 6, 6, 11, -4, 9)
    assert lines == [1, 2, 3, 4, 5, 6, 6, 4, 9, 9]
    assert edges == set(pairwise(lines))


def test_no_edge_is_drawn_over_a_skip_or_a_statement_left_out():
    assert drawn(3, 0, -4, 9)[1] == {(1, 2), (2, 3), (4, 9), (9, 9)}
    assert drawn(-4, 9)[1] == {(4, 9), (9, 9)}


def test_a_callee_does_not_end_a_loop():
    laid = timeline(3, 4, 6, 11, 4, 6, -4, 9)
    assert [step.iteration for step in laid.steps.values()] == [None, 1, 1, None, 2, 2, None, None]
    assert laid.loop_runs == [[1, 4]]


def test_iterations_are_not_counted_past_a_skip():
    assert [step.iteration for step in timeline(4, 6, 0, 4, 6).steps.values()] == [1, 1, None, None]


def test_only_functions_with_a_step_are_entered():
    assert [scope.cfg.name for scope in timeline(3, 11).scopes_entered()] == ["f", "g"]
